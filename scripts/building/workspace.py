"""The folder in which the steps keep their results, and the texts that they share."""

import pickle
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch

from sentorder_torch.io.output import replacing
from sentorder_torch.training.damage import Damage

from .corpora import Corpora, read_open_corpora, split
from .written import read_written_corpora

Result = TypeVar("Result")


class Workspace:
    def __init__(self, data: Path, folder: Path) -> None:
        self.open = data / "open"
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def train(self) -> Corpora:
        return self._corpora[0]

    @property
    def held_back(self) -> Corpora:
        return self._corpora[1]

    def damage(self, corpora: Corpora) -> Damage:
        return Damage(chain.from_iterable(corpora.values()), Random(0))

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.pt").exists()

    def load(self, name: str) -> Any:
        return torch.load(self.folder / f"{name}.pt", weights_only=False)

    def save(self, name: str, value: object) -> None:
        with replacing(self.folder / f"{name}.pt") as file:
            torch.save(value, file)

    def kept(self, name: str, make: Callable[[], Result]) -> Result:
        """Return what an earlier run saved under this name, or else make it and save it."""
        if not self.has(name):
            self.save(name, make())
        result: Result = self.load(name)
        return result

    @cached_property
    def _corpora(self) -> tuple[Corpora, Corpora]:
        path = self.folder / "corpora.pickle"  # torch.save is many times slower on millions of strings
        if not path.exists():
            with replacing(path) as file:
                pickle.dump(split(read_open_corpora(self.open)), file)
        train, held_back = pickle.loads(path.read_bytes())
        written_train, written_held_back = split(read_written_corpora())
        return train | written_train, held_back | written_held_back
