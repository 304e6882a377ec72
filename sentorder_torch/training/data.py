"""Training batches: texts of like length, freshly drawn and shuffled in every epoch."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ..batch import Batch, make_batch
from ..chunks import buckets
from ..extract import Extract
from ..ops.orders import padded
from ..text.views import Reading

Variation = Callable[[Extract, random.Random], Extract]
Teacher = Callable[[Extract], Tensor]
"""A text -> `[n, n]`: the chance of u before v, to learn in place of the right order; NaN where it has none."""

_CELLS_IN_A_BATCH = 1 << 16


class Example(NamedTuple):
    batch: Batch
    order: Tensor
    """`[B, n]`: the right order."""
    chances: Tensor | None = None
    """`[B, n, n]`, from a `Teacher`."""


class Texts(Dataset[Example]):
    """Indexed by (seed, indices), so that an example is the same in any process."""

    def __init__(
        self, texts: Sequence[Extract], reading: Reading, vary: Variation | None = None, teacher: Teacher | None = None
    ) -> None:
        self.texts, self.reading, self.vary, self.teacher = texts, reading, vary, teacher

    def __getitem__(self, key: tuple[str, Sequence[int]]) -> Example:
        chance = random.Random(key[0])
        texts = [self.texts[index] for index in key[1]]
        if self.vary is not None:
            texts = [self.vary(text, chance) for text in texts]
        texts = [text.rearranged(chance.sample(range(len(text)), len(text))) for text in texts]
        batch, order = make_batch(texts, self.reading), padded([chance.choice(text.references) for text in texts])
        if self.teacher is None:
            return Example(batch, order)
        chances = torch.zeros(len(batch), batch.width, batch.width)
        for table, text in zip(chances, texts, strict=True):
            table[: len(text), : len(text)] = self.teacher(text)
        return Example(batch, order, chances)


class Epochs:
    """The keys of each epoch's batches. A small corpus is gone through more than once, to make `least_steps`."""

    def __init__(self, texts: Sequence[Extract], batch_size: int, seed: int, least_steps: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = list(map(len, texts)), batch_size, seed, 0
        self.passes = math.ceil(least_steps / math.ceil(len(texts) / batch_size))

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.passes * math.ceil(len(self.lengths) / self.batch_size)

    def __iter__(self) -> Iterator[tuple[str, list[int]]]:
        chance = random.Random(f"{self.seed} {self.epoch}")
        for _ in range(self.passes):
            # A little noise in the lengths, so that a text does not always meet the same few others.
            indices = sorted(range(len(self.lengths)), key=lambda index: self.lengths[index] + 1.5 * chance.random())
            batches = [indices[begin : begin + self.batch_size] for begin in range(0, len(indices), self.batch_size)]
            for batch in chance.sample(batches, len(batches)):
                yield str(chance.random()), batch


class OrderingData(pl.LightningDataModule):
    def __init__(
        self,
        reading: Reading,
        train: Sequence[Extract],
        dev: Sequence[Extract],
        batch_size: int,
        seed: int,
        vary: Variation | None,
        teacher: Teacher | None,
        least_steps: int,
    ) -> None:
        super().__init__()
        self.train, self.dev = Texts(train, reading, vary, teacher), Texts(dev, reading)
        self.epochs = Epochs(train, batch_size, seed, least_steps)

    def train_dataloader(self) -> DataLoader[Example]:
        return _loader(self.train, self.epochs)

    def val_dataloader(self) -> DataLoader[Example]:
        return _loader(self.dev, [(str(each[0]), each) for each in buckets(self.dev.texts, _CELLS_IN_A_BATCH)])


def _loader(texts: Texts, keys: Iterable[tuple[str, list[int]]]) -> DataLoader[Example]:
    return DataLoader(texts, batch_size=None, sampler=keys)
