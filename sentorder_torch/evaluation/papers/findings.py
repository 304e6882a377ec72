"""What an experiment yields, and our figures beside a paper's."""

from collections.abc import Iterable
from typing import NamedTuple

from ..reports.report import Report
from ..reports.tables import with_interval


class Plots(NamedTuple):
    """A report whose page holds one of the paper's figures."""

    name: str
    report: Report


def mean(report: Report, metric: str, system: str = "system") -> float:
    """NaN if it is undefined."""
    value = report.results[system][metric]["mean"]
    return float("nan") if value is None else value


def interval(report: Report, metric: str, system: str = "system") -> str:
    return with_interval(report.results[system][metric])


def beside(ours: Iterable[float], theirs: Iterable[float], style: str) -> list[str]:
    return [f"{our:{style}} ({their:{style}})" for our, their in zip(ours, theirs, strict=True)]
