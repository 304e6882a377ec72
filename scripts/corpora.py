"""The public corpora that the experiments read, from a folder that the user names."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from sentorder_torch import Extract, bench
from sentorder_torch.bench.papers import interval, mean

__all__ = ["Corpora", "interval", "mean"]


class Corpora:
    def __init__(self, description: str | None, parts: Sequence[str] = ()) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="a folder with benchmarks/NAME.jsonl.gz and open/NAME.jsonl.gz")
        if parts:
            parser.add_argument("--only", choices=parts, action="append", help="run just this part; repeatable")
            parser.add_argument("--device", default="cpu")
        options = parser.parse_args()
        self.parts: Sequence[str] = getattr(options, "only", None) or parts
        self.device: str = getattr(options, "device", "cpu")
        self.data: Path = options.data

    def read(self, name: str) -> list[Extract]:
        return list(bench.read_corpus(self.data / f"{name}.jsonl.gz"))

    def news(self) -> list[Extract]:
        """The background: Reuters-21578 and English Wikinews."""
        return self.read("benchmarks/reuters21578") + self.read("open/wikinews.train")
