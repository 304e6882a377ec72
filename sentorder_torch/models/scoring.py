"""How coherent a text is in a given order."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Literal

import torch
from torch import Tensor

from ..batches.batch import Batch
from ..encoders import Encoder, Similarities
from ..errors import Once
from ..ops.agreement import abstain, agreement
from ..ops.likelihood import log_prob
from ..ops.padding import completed, live_mask, padded
from ..ops.preferences import Preference
from ..records.extract import Extract, ExtractLike
from ..records.parsing import parse_order

_CELLS_AT_ONCE = 1 << 22

ScoreMethod = Literal["agreement", "likelihood", "1A", "1B"]
Scorer = Callable[[Tensor, Tensor], Tensor]
"""`[P, n]` orders and the `[P]` extracts that they are of -> `[P]` float64; NaN for fewer than two sentences."""
Candidates = tuple[Extract, Sequence[Sequence[int]]]
"""A text, and the orders of it to score."""


def with_stated_order(read: Callable[[ExtractLike], Extract], text: ExtractLike) -> Candidates:
    extract = read(text)
    stated = text.get("order") if isinstance(text, Mapping) else None
    return extract, [range(len(extract)) if stated is None else parse_order("order", stated, len(extract))]


@torch.no_grad()
def score_batch(
    prepare: Callable[[Batch], Scorer], batch: Batch, candidates: Sequence[Sequence[Sequence[int]]]
) -> list[list[float]]:
    """The scores of each text's orders. `prepare` sees a text once, however many orders it has."""
    counts, width = list(map(len, candidates)), batch.width
    if width < 2 or not any(counts):
        return [[torch.nan] * count for count in counts]
    order = padded([order for orders in candidates for order in orders]).to(batch.device)
    order = torch.nn.functional.pad(order, (0, width - order.shape[1]), value=-1)
    extract = torch.repeat_interleave(torch.tensor(counts, device=batch.device), output_size=len(order))
    step = max(1, _CELLS_AT_ONCE // width**2)
    scores = iter(torch.cat(list(map(prepare(batch), order.split(step), extract.split(step)))).tolist())
    return [list(islice(scores, count)) for count in counts]


def by_agreement(
    consult: Callable[[Batch], Sequence[Preference]], weights: Tensor, warning: Once | None, batch: Batch
) -> Scorer:
    """The weighted mean PREF of the pairs as the order has them."""
    preferences = consult(batch)

    def score(order: Tensor, extract: Tensor) -> Tensor:
        selected, lengths = [each._select(extract) for each in preferences], batch.lengths[extract]
        if warning is not None:
            warning.warn_if(lambda: abstain(selected, weights, order, lengths).any())
        return agreement(selected, order, lengths) @ weights.double()

    return score


def by_likelihood(
    consult: Callable[[Batch], Sequence[Preference]], weights: Tensor, check_values: bool, batch: Batch
) -> Scorer:
    """1 + log P(order) / log n!, which is 0 at chance and 1 at certainty for every length."""
    preferences = consult(batch)

    def score(order: Tensor, extract: Tensor) -> Tensor:
        selected, lengths = [each._select(extract) for each in preferences], batch.lengths[extract]
        likelihood = log_prob(selected, order, lengths, weights=weights, check_values=check_values).double()
        return (1 + likelihood / (lengths.double() + 1).lgamma()).where(lengths > 1, torch.nan)

    return score


def by_coherence(encoder: Encoder, with_topicality: bool, warning: Once | None, batch: Batch) -> Scorer:
    """1A, the mean cosine of neighbours; or 1B, which adds the first sentence's topicality."""
    similarities: Similarities = encoder(batch)
    topicality = similarities.topicality()
    if warning is not None:
        warning.warn_if(lambda: ((batch.lengths > 1) & ~similarities.norms.any(1)).any())

    def score(order: Tensor, extract: Tensor) -> Tensor:
        lengths = batch.lengths[extract]
        order = completed(order, lengths)
        links = similarities.within[extract[:, None], order[:, :-1], order[:, 1:]]
        total = links.where(live_mask(lengths - 1, links.shape[1]), 0).sum(1, dtype=torch.float64)
        coherence = total / (lengths - 1).clamp(min=0)
        return coherence + topicality[extract, order[:, 0]] if with_topicality else coherence

    return score
