"""What one system did on each text, as measures. Our models and other people's files meet here."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor

from .. import metrics
from ..data.batching import chunked
from ..data.permutations import Text
from ..data.values import places_in
from ..ops.padding import padded
from .statistics import Floats, Measure

_LONGEST_RUN = 8
_METRICS: dict[str, Callable[..., Tensor]] = {
    "kendall_tau": metrics.kendall_tau,
    "spearman_rho": metrics.spearman_rho,
    "weighted_kendall": metrics.weighted_kendall,
    "continuity": metrics.continuity,
    "average_continuity": metrics.average_continuity,
    **{f"ngram_precision_{k}": partial(metrics.ngram_precision, k=k) for k in range(2, _LONGEST_RUN + 1)},
    "perfect_match": metrics.perfect_match,
    "first_accuracy": metrics.first_accuracy,
    "last_accuracy": metrics.last_accuracy,
    "rouge_s": metrics.rouge_s,
    **{f"displacement_within_{window}": partial(metrics.displacement_within, window=window) for window in (1, 2, 3)},
    "position_accuracy": metrics.position_accuracy,
    "lcs": metrics.lcs,
}
_TEXTS_AT_ONCE = 8192
_SCORE_TIE = 1e-9


@dataclass(frozen=True)
class Outcome:
    measures: dict[str, Measure]  # the first is the protocol's main one
    details: dict[str, Any] = field(default_factory=dict)


class Ordered(NamedTuple):
    text: Text
    references: Sequence[Text]


class Scored(NamedTuple):
    original: float
    rivals: Sequence[float]


def ordering_outcome(predictions: Iterable[Ordered]) -> Outcome:
    """A text with several references gets, for each metric, its best value against any of them."""
    parts, lengths = [np.empty((len(_METRICS), 0))], []
    for chunk in chunked(predictions, _TEXTS_AT_ONCE):
        lengths += [len(each.text) for each in chunk]
        parts.append(np.empty((len(_METRICS), len(chunk))))
        by_size = sorted((len(each.text).bit_length(), index) for index, each in enumerate(chunk))
        for _, group in groupby(by_size, lambda pair: pair[0]):
            members = [index for _, index in group]
            parts[-1][:, members] = _best_values([chunk[index] for index in members])
    values, sizes = dict(zip(_METRICS, np.concatenate(parts, 1), strict=True)), np.array(lengths, np.int64)

    precisions = {k: values[f"ngram_precision_{k}"] for k in range(2, min(_LONGEST_RUN, sizes.max(initial=0)) + 1)}
    details = {
        "precision_by_k": {str(k): float(np.nanmean(each)) for k, each in precisions.items()},
        "tau_by_length": {
            str(size): {"mean": float(values["kendall_tau"][sizes == size].mean()), "texts": int(count)}
            for size, count in zip(*np.unique(sizes[sizes > 1], return_counts=True), strict=True)
        },
    }
    for k in range(5, _LONGEST_RUN + 1):
        del values[f"ngram_precision_{k}"]
    both_ways = {name: values.pop(name) for name in ("position_accuracy", "lcs")}
    measures = {name: Measure.of(each) for name, each in values.items()}
    for name, each in both_ways.items():
        measures |= {f"{name}_per_text": Measure.of(each), f"{name}_per_sentence": Measure.of(each, sizes)}
    return Outcome(measures, details)


def _best_values(predictions: list[Ordered]) -> Floats:
    """`[metrics, texts]`"""
    order = padded([places_in(each.text, reference) for each in predictions for reference in each.references])
    reference = torch.arange(order.shape[1], device="cpu").expand_as(order)
    values = torch.stack([metric(order, reference, check_values=False) for metric in _METRICS.values()]).double()
    firsts = np.cumsum([0, *(len(each.references) for each in predictions[:-1])])
    return np.maximum.reduceat(values.numpy(), firsts, axis=1)


def discrimination_outcome(trials: Iterable[Scored]) -> Outcome:
    rows = []
    for original, rivals in trials:
        untied = [rival for rival in rivals if not math.isclose(original, rival, rel_tol=_SCORE_TIE)]
        rows.append((sum(original > rival for rival in untied), len(rivals) - len(untied), len(rivals)))
    wins, ties, pairs = np.array(rows, np.float64).reshape(-1, 3).T
    won, tied, total = int(wins.sum()), int(ties.sum()), int(pairs.sum())
    chance = float(binomtest(won, total, alternative="greater").pvalue) if total else None
    return Outcome(
        {
            "accuracy": Measure(wins, pairs),
            "ties": Measure(ties, pairs),
            "accuracy_ties_halved": Measure(wins + ties / 2, pairs),
        },
        {"wins": won, "ties": tied, "losses": total - won - tied, "pairs": total, "binomial_p": chance},
    )


def lead_outcome(places: Sequence[int], right: Floats, longest_right: Floats) -> Outcome:
    """`right` is 1, 0, or NaN for a text that is too short; `places` are those of the chosen sentences."""
    chosen = np.array(places, np.int64)[~np.isnan(right)]
    cells = {"both": (1, 1), "only_this": (1, 0), "only_longest": (0, 1), "neither": (0, 0)}
    table = {name: int(((right == ours) & (longest_right == theirs)).sum()) for name, (ours, theirs) in cells.items()}
    return Outcome(
        {"accuracy": Measure.of(right)}, {"positions": np.bincount(chosen).tolist(), "against_longest": table}
    )
