"""What the steps that make the built-in models share: their arguments, and a folder for their results."""

import argparse
import pickle
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from open_texts import Corpora, read_corpora

from sentorder_torch.io.output import replacing


class Workspace:
    """Parses the command line, with any options that `parser` already has."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("data", type=Path, help="a folder that holds open/NAME.jsonl.gz")
        parser.add_argument("work", type=Path, help="a folder for what the steps pass on, and resume from")
        self.options = parser.parse_args()
        self.data: Path = self.options.data
        self.folder: Path = self.options.work
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _corpora(self) -> tuple[Corpora, Corpora]:
        path = self.folder / "corpora.pickle"
        if not path.exists():
            with replacing(path) as file:
                pickle.dump(read_corpora(self.data / "open"), file)
        corpora: tuple[Corpora, Corpora] = pickle.loads(path.read_bytes())
        return corpora

    @property
    def train(self) -> Corpora:
        return self._corpora[0]

    @property
    def held_back(self) -> Corpora:
        return self._corpora[1]

    @property
    def encoder_cache(self) -> Path:
        return self.folder / "encoder-cache.pt"

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.pt").exists()

    def load(self, name: str) -> Any:
        return torch.load(self.folder / f"{name}.pt", weights_only=False)

    def save(self, name: str, value: object) -> None:
        with replacing(self.folder / f"{name}.pt") as file:
            torch.save(value, file)
