"""The mean of every metric over a stream of comparisons."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import torch
from torch import Tensor

from .. import metrics
from ..chunks import chunked
from ..ops.orders import padded
from .pairing import Comparison

METRICS: dict[str, Callable[..., Tensor]] = {
    "kendall_tau": metrics.kendall_tau,
    "spearman_rho": metrics.spearman_rho,
    "weighted_kendall": metrics.weighted_kendall,
    "continuity": metrics.continuity,
    "average_continuity": metrics.average_continuity,
    **{f"ngram_precision_{k}": partial(metrics.ngram_precision, k=k) for k in (2, 3, 4)},
    "perfect_match": metrics.perfect_match,
    "first_accuracy": metrics.first_accuracy,
    "last_accuracy": metrics.last_accuracy,
    "rouge_s": metrics.rouge_s,
    **{f"displacement_within_{window}": partial(metrics.displacement_within, window=window) for window in (1, 2, 3)},
    "position_accuracy": metrics.position_accuracy,
    "lcs": metrics.lcs,
}
_ALSO_PER_SENTENCE = ("position_accuracy", "lcs")
_TEXTS_AT_ONCE = 8192


@dataclass(frozen=True)
class Summary:
    means: dict[str, float | None]  # None where no text was long enough
    texts: int
    too_short: int  # texts of fewer than two sentences, which are in no mean
    unshuffled: int  # other texts whose input was already in a right order


def summarise(comparisons: Iterable[Comparison]) -> Summary:
    """A text with several references gets, for each metric, its best value against any of them."""
    sums, counts, sentence_sums = torch.zeros(3, len(METRICS), dtype=torch.float64)
    texts = too_short = unshuffled = sentences = 0
    for chunk in chunked(comparisons, _TEXTS_AT_ONCE):
        usable = sorted((each for each in chunk if _length(each) >= 2), key=_length)
        texts, too_short = texts + len(chunk), too_short + len(chunk) - len(usable)
        unshuffled += sum(each.unshuffled for each in usable)
        sentences += sum(map(_length, usable))
        for _, group in groupby(usable, lambda each: _length(each).bit_length()):
            members = list(group)
            values = _best_values(members)
            sums += values.nansum(1)
            counts += (~values.isnan()).sum(1)
            sentence_sums += (values * torch.tensor(list(map(_length, members)))).nansum(1)
    means: dict[str, float | None] = {}
    for name, total, count, by_sentence in zip(
        METRICS, sums.tolist(), counts.tolist(), sentence_sums.tolist(), strict=True
    ):
        mean = total / count if count else None
        if name in _ALSO_PER_SENTENCE:
            means[f"{name}_per_text"], means[f"{name}_per_sentence"] = (
                mean,
                by_sentence / sentences if count else None,
            )
        else:
            means[name] = mean
    return Summary(means, texts, too_short, unshuffled)


def _length(comparison: Comparison) -> int:
    return len(comparison.references[0])


def _best_values(comparisons: list[Comparison]) -> Tensor:
    """`[metrics, texts]`"""
    order = padded([order for each in comparisons for order in each.orders])
    reference = padded([reference for each in comparisons for reference in each.references])
    values = torch.stack([metric(order, reference, check_values=False) for metric in METRICS.values()]).double()
    text = torch.repeat_interleave(torch.tensor([len(each.orders) for each in comparisons]))
    best = values.new_empty(len(METRICS), len(comparisons))
    return best.scatter_reduce(1, text.expand_as(values), values, "amax", include_self=False)
