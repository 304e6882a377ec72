"""A report as tables of strings, which every output format shares."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .figures import Figures


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header
    labels: int = 1  # the leading columns that hold names, not figures


def tables(report: Figures) -> Iterator[Table]:
    results, details = report.results, report.details
    metrics, several = list(report.anova), len(results) > 1
    rows = [["metric", *results, *["ANOVA p, all"] * several]]
    for metric in metrics:
        rows.append(
            [
                metric,
                *(with_interval(each[metric]) for each in results.values()),
                *[_p(report.anova[metric]["p"])] * several,
            ]
        )
    yield Table(f"{report.protocol.capitalize()}: means and 95% intervals", rows)

    if several:
        pairs = [
            [each["first"], each["second"], f"{each['difference']:+.3f}", _p(each["p"]), _p(each["p_holm"])]
            for each in report.comparisons[metrics[0]]
        ]
        yield Table(f"Paired tests of {metrics[0]}", [["first", "second", "difference", "p", "p (Holm)"], *pairs], 2)
    if report.protocol == "discrimination":
        names = ["wins", "ties", "losses", "pairs"]
        rows = [
            [system, *(str(each[name]) for name in names), _p(each["binomial_p"]), _p(each["sign_flip_p"])]
            for system, each in details.items()
        ]
        yield Table(
            "The original against a permutation",
            [["system", *names, "binomial p, by pair", "sign-flip p, by unit"], *rows],
        )
    if report.protocol == "lead":
        rows = [
            [system, *map(str, each["against_longest"].values())]
            for system, each in details.items()
            if system != "longest"
        ]
        yield Table("Who finds the lead", [["system", "both", "only this", "only longest", "neither"], *rows])
        yield _positions(report)
    if weighted := expert_weights(report):
        experts = dict.fromkeys(name for weights in weighted.values() for name in weights)
        rows = [[name, *(_figure(weights.get(name)) for weights in weighted.values())] for name in experts]
        yield Table("Expert weights", [["expert", *weighted], *rows])


def footer(report: Figures) -> list[str]:
    return [", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in report.counts.items()), report.signature]


def expert_weights(report: Figures) -> dict[str, dict[str, float]]:
    """Of the systems that mix experts; under cross-validation, the mean over folds."""
    return {system: each["weights"] for system, each in report.details.items() if len(each.get("weights", ())) > 1}


def lead_histograms(report: Figures, bins: int = 10) -> dict[str, dict[str, int]]:
    """By system, how often each position was chosen; the last bin takes the rest."""
    counts = {system: each["positions"] for system, each in report.details.items()}
    last = min(bins, max(map(len, counts.values())) - 1)
    return {
        system: {str(place): sum(each[place : place + 1]) for place in range(last)}
        | {f"{last}+" if last == bins else str(last): sum(each[last:])}
        for system, each in counts.items()
    }


def _positions(report: Figures) -> Table:
    histograms = lead_histograms(report)
    rows = [[system, *map(str, each.values())] for system, each in histograms.items()]
    return Table("Position of the chosen sentence, from 0", [["system", *histograms["longest"]], *rows])


def with_interval(result: dict[str, Any]) -> str:
    mean = _figure(result["mean"])
    return mean if result["low"] is None else f"{mean} [{result['low']:.3f}, {result['high']:.3f}]"


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _p(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else _figure(value)
