"""A report's figures and tables, before they are given a format."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..data.batching import chunked
from ..errors import InputError, SentorderWarning


@dataclass(frozen=True)
class Figures:
    """Several systems' statistics on one corpus. None stands for a figure that is undefined.

    Attributes:
        signature: the version, settings, hashes of the models' weights, seed, and the corpus's size and hash.
        counts: of texts, of those `left_out` as too short or without permutations, and of resampled `units`.
        results: `{system: {metric: {"mean", "low", "high"}}}`, with 95% bootstrap intervals.
        comparisons: `{metric: [{"first", "second", "difference", "p", "p_holm"}]}`, for each pair of systems.
        anova: `{metric: {"f", "p"}}`, over all the systems.
        details: by system, what is particular to the protocol, and the model's weights and settings.
    """

    protocol: str
    signature: str
    counts: dict[str, int]
    results: dict[str, dict[str, dict[str, float | None]]]
    comparisons: dict[str, list[dict[str, Any]]]
    anova: dict[str, dict[str, float | None]]
    details: dict[str, dict[str, Any]]


ByCorpus = Mapping[str, Figures]
"""Reports of one protocol, by the name of the corpus. One that stands alone has the name ""."""

SIGNIFICANCE = 0.05


def metrics_of(report: Figures) -> list[str]:
    """List the metrics, with the main one first."""
    return list(report.anova)


_METRICS_IN_A_ROW = 4
_SYSTEMS_IN_ALL_PAIRS = 5


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header
    labels: int = 1  # the leading columns that hold names, not figures


def tables(report: Figures) -> Iterator[Table]:
    for make in _LAYOUTS[report.protocol]:
        yield from make(report)


def _by_metric(report: Figures) -> Iterator[Table]:
    """Make a row for each metric, which suits many metrics and few systems."""
    results = report.results
    several = len(results) > 1
    rows = [["metric", *results, *["ANOVA p, all"] * several]]
    for metric in metrics_of(report):
        means = (with_interval(each[metric]) for each in results.values())
        rows.append([metric, *means, *[p_value(report.anova[metric]["p"])] * several])
    yield Table(f"{report.protocol.capitalize()}: means and 95% intervals", rows)


def _by_system(report: Figures) -> Iterator[Table]:
    """Make a row for each system, in as many tables as it takes to fit a screen."""
    for metrics in chunked(metrics_of(report), _METRICS_IN_A_ROW):
        rows = [[system, *(with_interval(each[name]) for name in metrics)] for system, each in report.results.items()]
        yield Table(f"{report.protocol.capitalize()}, with 95% intervals", [["system", *metrics], *rows])


def _paired_tests(report: Figures) -> Iterator[Table]:
    main = metrics_of(report)[0]
    if pairs := report.comparisons[main]:
        yield _tests(f"Paired tests of {main}", pairs)


def _models_against_the_rest(report: Figures) -> Iterator[Table]:
    """Pairs of rivals are many, and are left to the JSON."""
    main = metrics_of(report)[0]
    models = {system for system, each in report.details.items() if "model" in each} | {next(iter(report.results))}
    yield _tests(f"Paired tests of {main}", [pair for pair in report.comparisons[main] if pair["first"] in models])


def _tests(title: str, pairs: list[dict[str, Any]]) -> Table:
    rows = [
        [each["first"], each["second"], _figure(each["difference"], "+"), p_value(each["p"]), p_value(each["p_holm"])]
        for each in pairs
    ]
    return Table(title, [["first", "second", "difference", "p", "p (Holm)"], *rows], 2)


def _mean_scores(report: Figures) -> Iterator[Table]:
    rows = [
        [system, str(report.details[system]["texts"]), *map(with_interval, each.values())]
        for system, each in report.results.items()
    ]
    yield Table("Mean scores and 95% intervals", [["system", "texts", *metrics_of(report)], *rows])


def _differences(report: Figures) -> Iterator[Table]:
    """Among many systems, only the best is set against the others."""
    main = metrics_of(report)[0]
    pairs = report.comparisons[main]
    if len(report.results) > _SYSTEMS_IN_ALL_PAIRS:
        pairs = pairs[: len(report.results) - 1]
    rows = [
        [
            each["first"],
            each["second"],
            with_interval(each | {"mean": each["difference"]}),
            str(each["paired"] or "none"),
            p_value(each["p_holm"]),
            "yes" if each["p_holm"] is not None and each["p_holm"] < SIGNIFICANCE else "no",
        ]
        for each in pairs
    ]
    if rows:
        header = ["first", "second", "difference", "pairs", "p (Holm)", "significant"]
        yield Table(f"Differences in mean score ({main})", [header, *rows], 2)


def _wins(report: Figures) -> Iterator[Table]:
    names = ["wins", "ties", "losses", "pairs"]
    rows = [
        [system, *(str(each[name]) for name in names), p_value(each["binomial_p"]), p_value(each["sign_flip_p"])]
        for system, each in report.details.items()
    ]
    header = ["system", *names, "binomial p, by pair", "sign-flip p, by unit"]
    yield Table("The original against a permutation", [header, *rows])


def _unscored(report: Figures) -> Iterator[Table]:
    if rows := [[system, str(each["unscored"])] for system, each in report.details.items() if each["unscored"]]:
        yield Table("Texts without a score, which tie with every other", [["system", "texts"], *rows])


def _leads(report: Figures) -> Iterator[Table]:
    rows = [
        [system, *map(str, each["against_longest"].values())]
        for system, each in report.details.items()
        if system != "longest"
    ]
    yield Table("Who finds the lead", [["system", "both", "only this", "only longest", "neither"], *rows])
    histograms = lead_histograms(report)
    rows = [[system, *map(str, each.values())] for system, each in histograms.items()]
    yield Table("Position of the chosen sentence, from 0", [["system", *histograms["longest"]], *rows])


def _weights(report: Figures) -> Iterator[Table]:
    if weighted := expert_weights(report):
        experts = dict.fromkeys(name for weights in weighted.values() for name in weights)
        rows = [[name, *(_figure(weights.get(name)) for weights in weighted.values())] for name in experts]
        yield Table("Expert weights", [["expert", *weighted], *rows])


_LAYOUTS: dict[str, list[Callable[[Figures], Iterator[Table]]]] = {
    "ordering": [_by_metric, _paired_tests, _weights],
    "discrimination": [_by_metric, _paired_tests, _wins, _weights],
    "lead": [_by_metric, _paired_tests, _leads, _weights],
    "repair": [_by_system, _paired_tests],
    "insertion": [_by_system, _paired_tests],
    "ratings": [_by_system, _models_against_the_rest, _unscored],
    "compare": [_mean_scores, _differences],
}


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


def with_interval(result: dict[str, Any]) -> str:
    mean = _figure(result["mean"])
    return mean if result["low"] is None else f"{mean} [{result['low']:.3f}, {result['high']:.3f}]"


def _figure(value: float | None, sign: str = "") -> str:
    return "n/a" if value is None else f"{value:{sign}.3f}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else _figure(value)


class Heading(NamedTuple):
    label: str
    is_percentage: bool = True
    direction: int = 1
    """1 if more is better, -1 if less is, and 0 if neither."""
    is_usual: bool = False
    """Whether a paper's table has it without being asked."""


HEADINGS: dict[str, dict[str, Heading]] = {
    "ordering": {
        "kendall_tau": Heading("τ", is_percentage=False, is_usual=True),
        "spearman_rho": Heading("ρ", is_percentage=False),
        "weighted_kendall": Heading("Weighted τ", is_percentage=False),
        "continuity": Heading("Continuity", is_percentage=False),
        "average_continuity": Heading("AC", is_percentage=False),
        **{f"ngram_precision_{k}": Heading(f"P{k}", is_percentage=False) for k in (2, 3, 4)},
        "perfect_match": Heading("PMR", is_usual=True),
        "first_accuracy": Heading("First"),
        "last_accuracy": Heading("Last"),
        "rouge_s": Heading("ROUGE-S"),
        **{f"displacement_within_{window}": Heading(f"D-Win={window}") for window in (1, 2, 3)},
        "position_accuracy_per_text": Heading("Acc per text"),
        "position_accuracy_per_sentence": Heading("Acc", is_usual=True),
        "lcs_per_text": Heading("LCS per text"),
        "lcs_per_sentence": Heading("LCS"),
    },
    "discrimination": {
        "accuracy": Heading("Acc", is_usual=True),
        "ties": Heading("Ties", direction=0),
        "accuracy_ties_halved": Heading("Acc, ties halved"),
    },
    "lead": {"accuracy": Heading("Acc", is_usual=True)},
    "repair": {
        "restored": Heading("Restored", is_usual=True),
        "worse": Heading("Worse", direction=-1, is_usual=True),
        "left_alone": Heading("Left alone", is_usual=True),
    },
    "insertion": {
        "accuracy_per_sentence": Heading("Acc", is_usual=True),
        "accuracy_per_text": Heading("Acc per text"),
        "closeness": Heading("Closeness", is_percentage=False, is_usual=True),
    },
    "ratings": {
        "spearman_within_group": Heading("Group ρ", is_percentage=False, is_usual=True),
        "kendall_within_group": Heading("Group τ", is_percentage=False),
        "pair_accuracy": Heading("Pair Acc", is_usual=True),
        "spearman_length_fixed": Heading("Length-fixed ρ", is_percentage=False, is_usual=True),
        "spearman_overall": Heading("Overall ρ", is_percentage=False, is_usual=True),
        "spearman_within_system": Heading("Within-system ρ", is_percentage=False, is_usual=True),
        "spearman_between_systems": Heading("System ρ", is_percentage=False),
        "kendall_between_systems": Heading("System τ", is_percentage=False, is_usual=True),
    },
}
_SPELT_OUT = {"tau": "τ", "rho": "ρ"}


def heading_of(protocol: str, metric: str) -> Heading:
    """A comparison's metrics are the user's own models and columns, and keep their names."""
    return HEADINGS.get(protocol, {}).get(metric, Heading(metric, is_percentage=False, is_usual=True))


def full_names(protocol: str, names: Sequence[str]) -> list[str]:
    """Return the protocol's metrics that have these names or headings, such as `kendall_tau`, `tau` or `PMR`."""
    if protocol not in HEADINGS:
        return list(names)
    headings = HEADINGS[protocol]
    known = {name.casefold(): metric for metric, heading in headings.items() for name in (metric, heading.label)}
    known |= {name: known[letter] for name, letter in _SPELT_OUT.items() if letter in known}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"{protocol} has no metric {name!r}; it has {', '.join(headings)}")
    return list(dict.fromkeys(known[name.casefold()] for name in names))


def with_only(report: Figures, names: Sequence[str]) -> Figures:
    """Keep these metrics, in this order. The first is then the one whose tests are shown."""
    wanted = full_names(report.protocol, names)
    metrics = [metric for metric in wanted if metric in metrics_of(report)]
    if missing := [metric for metric in wanted if metric not in metrics]:
        message = f"the corpus gives no {', '.join(missing)}; it gives {', '.join(metrics_of(report))}"
        if not metrics:
            raise InputError(message)
        warnings.warn(message, SentorderWarning, stacklevel=2)
    return replace(
        report,
        results={system: {metric: each[metric] for metric in metrics} for system, each in report.results.items()},
        comparisons={metric: report.comparisons[metric] for metric in metrics},
        anova={metric: report.anova[metric] for metric in metrics},
    )
