"""The report that a benchmark returns."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import chain, combinations
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from .._version import __version__
from ..errors import InputError, check_choice
from . import statistics
from .corpora import Task
from .outcomes import Outcome
from .statistics import Floats, Ints, Measure
from .tables import ByCorpus, Figures, with_only

ReportFormat = Literal["table", "json", "csv", "markdown", "latex", "html"]
Layout = Literal["long", "paper"]


@dataclass(frozen=True)
class Report(Figures):
    """Plain data, whose attributes `Figures` describes. `str(report)` is its terminal table."""

    def render(
        self, format: ReportFormat = "table", *, layout: Layout = "long", metrics: str | Sequence[str] = ()
    ) -> str:
        """As text in `format`. HTML is one self-contained page with plots.

        Args:
            layout: `"paper"` gives one table with a row for each system, as a paper prints it.
            metrics: only these, by name or by heading, such as `["tau", "pmr"]`.
        """
        return _rendered({"": self}, format, layout, metrics)

    def __str__(self) -> str:
        return self.render()


@dataclass(frozen=True)
class Reports:
    """Reports of one protocol, by the name of their corpus, to be written together."""

    by_corpus: Mapping[str, Report]

    def render(
        self, format: ReportFormat = "table", *, layout: Layout = "long", metrics: str | Sequence[str] = ()
    ) -> str:
        """Do as `Report.render` does. A paper's table has the corpora side by side."""
        if len(protocols := {report.protocol for report in self.by_corpus.values()}) != 1:
            raise InputError(f"the reports must be of one protocol, got {', '.join(sorted(protocols)) or 'none'}")
        return _rendered(self.by_corpus, format, layout, metrics)

    def __str__(self) -> str:
        return self.render()


def check_layout(format: ReportFormat, layout: Layout) -> None:
    check_choice("format", format, get_args(ReportFormat))
    check_choice("layout", layout, get_args(Layout))
    if layout == "paper" and format not in ("table", "markdown", "latex"):
        raise InputError(f"the paper layout is for the formats table, markdown and latex, not for {format}")


def _rendered(reports: ByCorpus, format: ReportFormat, layout: Layout, metrics: str | Sequence[str]) -> str:
    check_layout(format, layout)
    if metrics:
        names = [metrics] if isinstance(metrics, str) else metrics
        reports = {corpus: with_only(report, names) for corpus, report in reports.items()}
    if format == "json":
        data = {corpus: asdict(report) for corpus, report in reports.items()}
        return json.dumps(data[""] if list(data) == [""] else data, indent=2) + "\n"
    if format == "html":
        from .page import as_html

        return as_html(reports)
    if layout == "paper":
        from .rendering import as_paper

        return as_paper(reports, format, only_usual=not metrics)
    from .rendering import as_csv, as_long

    return as_csv(reports) if format == "csv" else as_long(reports, format)


_NEEDED = {"discrimination": "a permutation"}

Details = dict[str, dict[str, Any]]


class Estimate(NamedTuple):
    """One metric for S systems, and for their P pairs in the order of `itertools.combinations`."""

    figures: Floats
    """`[S, 3]`: the value, and the ends of its interval."""
    p_values: Floats
    """`[P]`"""
    anova: tuple[float, float] = (math.nan, math.nan)


def make_report(
    protocol: str,
    outcomes: Mapping[str, Outcome],
    tasks: Iterable[Task],
    seed: int,
    settings: Mapping[str, object],
    **counts: int,
) -> Report:
    """Report on metrics that are means over texts."""
    groups, *hashes = zip(*tasks, strict=True)
    first = next(iter(outcomes.values()))
    usable = next(iter(first.measures.values())).weights > 0
    if not usable.any():
        raise InputError(f"no text has {_NEEDED.get(protocol, 'two or more sentences')}")
    units = statistics.unit_numbers([group for group, used in zip(groups, usable, strict=True) if used])
    measures = {
        metric: [each.measures[metric].of_texts(usable) for each in outcomes.values()] for metric in first.measures
    }

    details = {system: dict(outcome.details) for system, outcome in outcomes.items()}
    if protocol == "discrimination":
        # The pairs of a text share its score, so the binomial test overstates; this one respects the units.
        above_chance = [each.totals - each.weights / 2 for each in measures["accuracy_ties_halved"]]
        p_values = statistics.paired_p_values(statistics.by_unit(above_chance, units), seed)
        for each, p in zip(details.values(), p_values, strict=True):
            each["sign_flip_p"] = float(p)
    if folds := sorted({str(each["folds"]) for each in details.values() if "folds" in each}):
        settings = {**settings, "folds": ",".join(folds)}

    signed = signature(protocol, settings, details.values(), seed, len(groups), chain(*hashes))
    counts = {"texts": len(groups), "left_out": int((~usable).sum()), "units": int(units.max()) + 1, **counts}
    return assembled(protocol, signed, counts, estimated_means(measures, units, seed), details)


def estimated_means(measures: Mapping[str, Sequence[Measure]], units: Ints, seed: int) -> dict[str, Estimate]:
    """Estimate each metric from every system's measure of the same T texts, which lie in these `[T]` units."""
    by_system = list(zip(*measures.values(), strict=True))
    totals = statistics.by_unit([each.totals for each in chain(*by_system)], units)
    weights = statistics.by_unit([each.weights for each in chain(*by_system)], units)
    with np.errstate(invalid="ignore"):
        means = totals.sum(0) / weights.sum(0)
    figures = np.vstack([means, statistics.bootstrap(totals, weights, seed)]).T.reshape(len(by_system), -1, 3)

    one, other = np.triu_indices(len(by_system), 1)
    totals = totals.reshape(len(totals), len(by_system), -1)
    differences = (totals[:, one] - totals[:, other]).reshape(len(totals), -1)
    p_values = statistics.paired_p_values(differences, seed).reshape(len(one), len(measures))
    p_values[:, np.isnan(figures[0, :, 0])] = np.nan
    return {
        metric: Estimate(figures[:, column], p_values[:, column], statistics.anova([one.values() for one in each]))
        for column, (metric, each) in enumerate(measures.items())
    }


def signature(
    protocol: str,
    settings: Mapping[str, object],
    models: Iterable[Mapping[str, Any]],
    seed: int,
    texts: int,
    hashes: Iterable[bytes],
) -> str:
    """Name all that the figures depend on. It holds none of the user's own words, so that no format need escape it."""
    parts = {"sentorder-torch": __version__, "protocol": protocol, **settings}
    if fingerprints := dict.fromkeys(each["fingerprint"] for each in models if "fingerprint" in each):
        parts["weights"] = ",".join(fingerprints)
    corpus = blake2b(b"".join(hashes), digest_size=8).hexdigest()
    parts |= {"seed": seed, "texts": texts, "corpus": corpus, "resamples": statistics.RESAMPLES}
    return "|".join(f"{name}:{value}" for name, value in parts.items())


def assembled(
    protocol: str, signed: str, counts: dict[str, int], estimates: Mapping[str, Estimate], details: Details
) -> Report:
    """Turn estimates into plain data. The keys of `details` name the systems."""
    systems = list(details)
    results = {
        system: {metric: plain(("mean", "low", "high"), each.figures[row]) for metric, each in estimates.items()}
        for row, system in enumerate(systems)
    }
    comparisons = {metric: _comparisons(systems, each) for metric, each in estimates.items()}
    anova = {metric: plain(("f", "p"), each.anova) for metric, each in estimates.items()}
    return Report(protocol, signed, counts, results, comparisons, anova, details)


def _comparisons(systems: list[str], estimate: Estimate) -> list[dict[str, Any]]:
    means = estimate.figures[:, 0]
    pairs = combinations(range(len(systems)), 2)
    return [
        {"first": systems[one], "second": systems[other]}
        | plain(("difference", "p", "p_holm"), (means[one] - means[other], p, adjusted))
        for (one, other), p, adjusted in zip(pairs, estimate.p_values, statistics.holm(estimate.p_values), strict=True)
    ]


def plain(names: Sequence[str], values: Iterable[float]) -> dict[str, Any]:
    """Name the values, with None for one that is undefined."""
    return {name: float(value) if math.isfinite(value) else None for name, value in zip(names, values, strict=True)}
