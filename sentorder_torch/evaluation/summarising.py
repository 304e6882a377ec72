"""From several systems' outcomes on one corpus to a report of their statistics."""

import math
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import chain, combinations
from typing import Any

import numpy as np

from .._version import __version__
from ..errors import InputError
from . import statistics
from .identity import Task
from .outcomes import Outcome
from .reports.report import Report


def make_report(
    protocol: str,
    outcomes: Mapping[str, Outcome],
    tasks: Iterable[Task],
    seed: int,
    settings: Mapping[str, object],
    **counts: int,
) -> Report:
    groups, *hashes = zip(*tasks, strict=True)
    corpus = blake2b(b"".join(chain(*hashes)), digest_size=8).hexdigest()
    systems = list(outcomes)
    first = next(iter(outcomes.values()))
    metrics = list(first.measures)
    usable = first.measures[metrics[0]].weights > 0
    if not usable.any():
        raise InputError(f"no text has {'a permutation' if protocol == 'discrimination' else 'two or more sentences'}")
    units = statistics.unit_numbers([group for group, used in zip(groups, usable, strict=True) if used])
    measures = [outcomes[system].measures[metric] for system in systems for metric in metrics]
    totals = statistics.by_unit([each.totals[usable] for each in measures], units)
    weights = statistics.by_unit([each.weights[usable] for each in measures], units)
    with np.errstate(invalid="ignore"):
        means = totals.sum(0) / weights.sum(0)
    figures = np.vstack([means, statistics.bootstrap(totals, weights, seed)]).T.reshape(len(systems), len(metrics), 3)

    details = {system: dict(outcome.details) for system, outcome in outcomes.items()}
    if protocol == "discrimination":
        # The pairs of a text share its score, so the binomial test overstates; this one respects the units.
        halved = slice(metrics.index("accuracy_ties_halved"), None, len(metrics))
        for each, p in zip(
            details.values(), statistics.paired_p_values((totals - weights / 2)[:, halved], seed), strict=True
        ):
            each["sign_flip_p"] = float(p)
    if folds := sorted({str(each["folds"]) for each in details.values() if "folds" in each}):
        settings = {**settings, "folds": ",".join(folds)}

    parts = {"sentorder-torch": __version__, "protocol": protocol, **settings, "seed": seed, "texts": len(groups)}
    parts |= {"corpus": corpus, "resamples": statistics.RESAMPLES}
    return Report(
        protocol,
        "|".join(f"{name}:{value}" for name, value in parts.items()),
        {"texts": len(groups), "left_out": int((~usable).sum()), "units": len(totals), **counts},
        {
            system: {metric: _named(("mean", "low", "high"), each) for metric, each in zip(metrics, row, strict=True)}
            for system, row in zip(systems, figures, strict=True)
        },
        _comparisons(systems, metrics, totals.reshape(len(totals), len(systems), -1), figures[:, :, 0], seed),
        {
            metric: _named(("f", "p"), statistics.anova([each.measures[metric].values() for each in outcomes.values()]))
            for metric in metrics
        },
        details,
    )


def _comparisons(
    systems: list[str], metrics: list[str], totals: statistics.Floats, means: statistics.Floats, seed: int
) -> dict[str, list[dict[str, Any]]]:
    """`totals` is `[units, systems, metrics]`, and `means` is `[systems, metrics]`."""
    pairs = list(combinations(range(len(systems)), 2))
    if not pairs:
        return {metric: [] for metric in metrics}
    differences = np.concatenate([totals[:, one] - totals[:, other] for one, other in pairs], 1)
    p_values = statistics.paired_p_values(differences, seed).reshape(len(pairs), -1)
    p_values[:, np.isnan(means[0])] = np.nan
    return {
        metric: [
            {"first": systems[one], "second": systems[other]}
            | _named(("difference", "p", "p_holm"), (means[one, column] - means[other, column], p, adjusted))
            for (one, other), p, adjusted in zip(
                pairs, p_values[:, column], statistics.holm(p_values[:, column]), strict=True
            )
        ]
        for column, metric in enumerate(metrics)
    }


def _named(names: Sequence[str], values: Iterable[float]) -> dict[str, Any]:
    return {name: float(value) if math.isfinite(value) else None for name, value in zip(names, values, strict=True)}
