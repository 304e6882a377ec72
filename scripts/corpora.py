"""The public corpora that the experiments read, from a folder that the user names."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from sentorder_torch import Extract, bench
from sentorder_torch.evaluation.reports.tables import with_interval


class Corpora:
    def __init__(self, description: str | None, parts: Sequence[str] = ()) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="a folder with benchmarks/NAME.jsonl.gz and open/NAME.jsonl.gz")
        parser.add_argument("--figures", type=Path, help="a folder for the HTML pages with the plots")
        if parts:
            parser.add_argument("--only", choices=parts, action="append", help="run just this part; repeatable")
            parser.add_argument("--device", default="cpu")
        options = parser.parse_args()
        self.parts: Sequence[str] = getattr(options, "only", None) or parts
        self.device: str = getattr(options, "device", "cpu")
        self.data: Path = options.data
        self.figures: Path | None = options.figures

    def read(self, name: str) -> list[Extract]:
        return list(bench.read_corpus(self.data / f"{name}.jsonl.gz"))

    def news(self) -> list[Extract]:
        """The background: Reuters-21578 and English Wikinews."""
        return self.read("benchmarks/reuters21578") + self.read("open/wikinews.train")

    def draw(self, name: str, report: bench.Report) -> None:
        if self.figures is not None:
            self.figures.mkdir(parents=True, exist_ok=True)
            (self.figures / f"{name}.html").write_text(report.render("html"), encoding="utf-8")


def mean(report: bench.Report, metric: str, system: str = "system") -> float:
    value = report.results[system][metric]["mean"]
    assert value is not None
    return value


def interval(report: bench.Report, metric: str, system: str = "system") -> str:
    return with_interval(report.results[system][metric])
