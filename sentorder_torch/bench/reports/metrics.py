"""The metrics of each protocol, under the names that papers print."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...errors import InputError, SentorderWarning
from .tables import Figures, metrics_of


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
