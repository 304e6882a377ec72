"""Training batches: texts of like length, freshly drawn, varied and shuffled in every epoch."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from ..data.batch import Batch
from ..data.batching import buckets, make_batch
from ..data.extract import Extract, numbered
from ..errors import InputError, check_count
from ..io.texts import CorpusLike, texts_of
from ..ops.padding import padded
from ..orderer import ModelLike, as_orderer
from ..runtime.devices import Budget, Cost
from ..text.views import Reading


@dataclass(frozen=True)
class Vary:
    """
    Attributes:
        longest: a longer text gives a run of this many sentences, most often from its start.
        thinned: the share of texts that lose some sentences.
        lower_cased: the share that lose their capitals.
    """

    longest: int = 32
    thinned: float = 0.0
    lower_cased: float = 0.0

    def __call__(self, text: Extract, chance: random.Random) -> Extract:
        order = chance.choice(text.right_orders)
        sentences = [text.sentences[index] for index in order]
        if len(sentences) > self.longest:
            begin = 0 if chance.random() < 0.6 else chance.randint(0, len(sentences) - self.longest)
            sentences = sentences[begin : begin + self.longest]
        if len(sentences) > 4 and chance.random() < self.thinned:
            kept = chance.sample(range(len(sentences)), chance.randint(max(3, len(sentences) // 2), len(sentences) - 1))
            sentences = [sentences[index] for index in sorted(kept)]
        if chance.random() < self.lower_cased:
            sentences = [each.lower() for each in sentences]
        return Extract(sentences, id=text.id)


Variation = Callable[[Extract, random.Random], Extract]
Key = tuple[str, Sequence[int]]
"""A seed and the texts of one step, from which any process can make its share."""

_CELLS_IN_A_BATCH = 1 << 16
_DEV_BUDGET = Budget(cost=Cost(cell=1024, character=64))


class Example(NamedTuple):
    batch: Batch
    """Shuffled texts."""
    order: Tensor
    """`[B, n]`: their right orders."""
    weights: Tensor
    """`[B]`: weigh losses by these and sum them. Averaged over processes, that is the mean over the step's texts."""


class Regimen(NamedTuple):
    """What a recipe adds to plain shuffled texts."""

    vary: Variation | None = None
    least_steps: int = 1
    """A small corpus is gone through more than once in an epoch, until it has given this many."""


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
    _regimen = Regimen()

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
        passes = math.ceil(self._regimen.least_steps / steps)
        keys = _Keys(lambda: self._epoch(passes), passes * steps)
        return self._loader(_Texts(self.train, self._reading, self._share(), self._regimen), keys)

    def val_dataloader(self) -> DataLoader[Example] | list[DataLoader[Example]]:
        keys = [(str(each[0]), each) for each in buckets(self.dev, _DEV_BUDGET)]
        texts = _Texts(self.dev, self._reading, self._share(), Regimen())
        return self._loader(texts, _Keys(keys.__iter__, len(keys))) if keys else []

    def _epoch(self, passes: int) -> Iterator[Key]:
        """A trainer knows the epoch even just after resuming; without one, the loader's passes are counted."""
        self._passes = getattr(self, "_passes", -1) + 1
        chance = random.Random(f"{self.seed} {self._passes if self.trainer is None else self.trainer.current_epoch}")
        for _ in range(passes):
            # A little noise in the lengths, so that a text does not always meet the same few others.
            indices = sorted(range(len(self.train)), key=lambda index: len(self.train[index]) + 1.5 * chance.random())
            batches = [indices[begin : begin + self.batch_size] for begin in range(0, len(indices), self.batch_size)]
            for batch in chance.sample(batches, len(batches)):
                yield str(chance.random()), batch

    def _share(self) -> tuple[int, int]:
        return (0, 1) if self.trainer is None else (self.trainer.global_rank, self.trainer.world_size)

    def _loader(self, texts: "_Texts", keys: "_Keys") -> DataLoader[Example]:
        on_gpu = self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"
        return DataLoader(texts, None, sampler=keys, num_workers=self.num_workers, pin_memory=on_gpu)


class _Keys(DistributedSampler[Key]):
    """Of this class only so that Lightning does not deal the keys out again, with repeats to even them."""

    def __init__(self, keys: Callable[[], Iterator[Key]], count: int) -> None:
        self.keys = keys
        self.count = count
        self.shuffle = False

    def __iter__(self) -> Iterator[Key]:
        yield from self.keys()

    def __len__(self) -> int:
        return self.count


class _Texts(Dataset[Example]):
    def __init__(
        self,
        texts: Sequence[Extract],
        reading: Reading,
        share: tuple[int, int],
        regimen: Regimen,
    ) -> None:
        self.texts = texts
        self.reading = reading
        self.share = share
        self.vary = regimen.vary

    def __getitem__(self, key: Key) -> Example:
        (seed, indices) = key
        (rank, ranks) = self.share
        chance = random.Random(seed)
        texts = [self.texts[index] for index in indices]
        if self.vary is not None:
            texts = [self.vary(text, chance) for text in texts]
        texts = [text.rearranged(chance.sample(range(len(text)), len(text))) for text in texts]
        orders = [chance.choice(text.references) for text in texts]
        # A process with no text of its own must still take the step, so it borrows one that counts for nothing.
        own, weight = (slice(rank, None, ranks), ranks / len(texts)) if rank < len(texts) else (slice(1), 0.0)
        batch = make_batch(texts[own], self.reading)
        return Example(batch, padded(orders[own]), torch.full((len(batch),), weight))
