"""A report's plain data, which is all that its renderers know."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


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
