"""Training batches: texts of like length, freshly drawn, varied and shuffled in every epoch."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from ..data.batch import Batch
from ..data.batching import buckets, chunked, make_batch
from ..data.extract import Extract, numbered
from ..errors import InputError, check_count
from ..io.texts import CorpusLike, texts_of
from ..ops.padding import padded
from ..orderer import ModelLike, as_orderer
from ..runtime.devices import Budget, Cost, warn_of_unpinned_memory
from ..text.views import Reading

_LONGEST_EXCERPT = 32
_DEV_BUDGET = Budget(cost=Cost(cell=1024, character=64))
_warn_once_of_unpinned_memory = cache(warn_of_unpinned_memory)

Augmentation = Callable[[Extract, random.Random], Extract]
_Step = tuple[str, Sequence[int]]
"""A seed and the indices of one step's texts, from which any process can make its share of the batch."""


class Example(NamedTuple):
    batch: Batch
    """Shuffled texts."""
    order: Tensor
    """`[B, n]`: their right orders."""
    weights: Tensor
    """`[B]`: weigh losses by these and sum them. Averaged over processes, that is the mean over the step's texts."""

    def pin_memory(self) -> "Example":
        """Pin it for a `DataLoader`, if the host allows. Memory that is not pinned only makes the copy slower."""
        try:
            return Example(self.batch.pin_memory(), self.order.pin_memory(), self.weights.pin_memory())
        except RuntimeError:
            _warn_once_of_unpinned_memory()
            return self


class DataHooks:
    """Batches of texts of like length, in a new order and with newly shuffled sentences in each epoch.

    Under DDP the processes share out each batch, so no text is repeated or dropped, and every step is that of a
    single process. Each item has `batch`, its right `order`, and `weights` for its texts' losses.

    Args:
        orderer: the model that the batches are for.
        train, dev: corpora, as `fit` takes them. They are held in memory.
        batch_size: for all processes together.
    """

    trainer: Any
    _augment: Augmentation | None = None
    _least_steps = 1  # a small corpus is gone through more than once in an epoch, until it has given this many
    _epochs_begun = 0

    def __init__(
        self,
        orderer: ModelLike,
        train: CorpusLike,
        dev: CorpusLike = (),
        *,
        batch_size: int = 32,
        seed: int = 0,
        num_workers: int = 0,
    ) -> None:
        super().__init__()
        check_count("batch_size", batch_size)
        ensemble = as_orderer(orderer, "orderer").ensemble
        self.train = [text for text in numbered(ensemble.check, texts_of("train", train)) if len(text) > 1]
        self.dev = [text for text in numbered(ensemble.check, texts_of("dev", dev)) if len(text) > 1]
        if not self.train:
            raise InputError("the corpus has no text of two or more sentences")
        self.batch_size = batch_size
        self.seed = seed
        self.num_workers = num_workers
        self._reading = ensemble.reading(has_sources=any(any(text.documents) for text in (*self.train, *self.dev)))

    def train_dataloader(self) -> DataLoader[Example]:
        steps = math.ceil(len(self.train) / self.batch_size)
        passes = math.ceil(self._least_steps / steps)
        return self._loader(self.train, _StepSampler(lambda: self._epoch(passes), passes * steps), self._augment)

    def val_dataloader(self) -> DataLoader[Example] | list[DataLoader[Example]]:
        steps = [(str(each[0]), each) for each in buckets(self.dev, _DEV_BUDGET)]
        return self._loader(self.dev, _StepSampler(steps.__iter__, len(steps)), None) if steps else []

    def _epoch(self, passes: int) -> Iterator[_Step]:
        """A trainer knows the epoch even just after resuming; without one, the epochs are counted here."""
        epoch = self._epochs_begun if self.trainer is None else self.trainer.current_epoch
        self._epochs_begun += 1
        rng = random.Random(f"{self.seed} {epoch}")
        for _ in range(passes):
            # A little noise in the lengths, so that a text does not always meet the same few others.
            indices = sorted(range(len(self.train)), key=lambda index: len(self.train[index]) + 1.5 * rng.random())
            batches = list(chunked(indices, self.batch_size))
            for batch in rng.sample(batches, len(batches)):
                yield str(rng.random()), batch

    def _loader(
        self, texts: Sequence[Extract], sampler: "_StepSampler", augment: Augmentation | None
    ) -> DataLoader[Example]:
        rank, ranks = (0, 1) if self.trainer is None else (self.trainer.global_rank, self.trainer.world_size)
        on_gpu = self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"
        examples = _Examples(texts, self._reading, rank, ranks, augment)
        return DataLoader(examples, None, sampler=sampler, num_workers=self.num_workers, pin_memory=on_gpu)


class _StepSampler(DistributedSampler[_Step]):
    """It has this base class only so that Lightning does not share the steps out again, with repeats to even them."""

    def __init__(self, steps: Callable[[], Iterator[_Step]], count: int) -> None:
        self.steps = steps
        self.count = count
        self.shuffle = False

    def __iter__(self) -> Iterator[_Step]:
        yield from self.steps()

    def __len__(self) -> int:
        return self.count


@dataclass
class _Examples(Dataset[Example]):
    """Makes one process's share of each step."""

    texts: Sequence[Extract]
    reading: Reading
    rank: int
    ranks: int
    augment: Augmentation | None

    def __getitem__(self, step: _Step) -> Example:
        seed, indices = step
        rng = random.Random(seed)
        texts = [self.texts[index] for index in indices]
        if self.augment is not None:
            texts = [self.augment(text, rng) for text in texts]
        texts = [text.rearranged(rng.sample(range(len(text)), len(text))) for text in texts]
        orders = [rng.choice(text.references) for text in texts]
        # A process with no text of its own must still take the step, so it borrows one that counts for nothing.
        has_own = self.rank < len(texts)
        own = slice(self.rank, None, self.ranks) if has_own else slice(1)
        batch = make_batch(texts[own], self.reading)
        return Example(batch, padded(orders[own]), torch.full((len(batch),), has_own * self.ranks / len(texts)))


def excerpt(text: Extract, rng: random.Random, thinned_share: float) -> Extract:
    """Return a text in a right order. A long one gives a run of its sentences, and `thinned_share` lose some."""
    sentences = [text.sentences[index] for index in rng.choice(text.right_orders)]
    if len(sentences) > _LONGEST_EXCERPT:
        begin = 0 if rng.random() < 0.6 else rng.randint(0, len(sentences) - _LONGEST_EXCERPT)
        sentences = sentences[begin : begin + _LONGEST_EXCERPT]
    if len(sentences) > 4 and rng.random() < thinned_share:
        kept = rng.sample(range(len(sentences)), rng.randint(max(3, len(sentences) // 2), len(sentences) - 1))
        sentences = [sentences[index] for index in sorted(kept)]
    rng.random()  # without this draw a seed would give other shuffles, and stored checkpoints would end otherwise
    return Extract(sentences, id=text.id)
