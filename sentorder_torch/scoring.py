"""How coherent a text is in a given order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

import torch
from torch import Tensor

from .chunks import CELLS_IN_A_BATCH, buckets, chunked
from .encoders import Similarities
from .extract import Extract, ExtractLike, as_extract
from .ops.agreement import agreement
from .ops.orders import completed, live_mask, padded
from .ops.preferences import Preference
from .record import parse_order

ScoreMethod = Literal["agreement", "1A", "1B"]
Scorer = Callable[[Tensor, Tensor], Tensor]
"""`[P, n]` orders and the `[P]` extracts that they are of -> `[P]` float64; NaN for fewer than two sentences."""
Candidates = tuple[Extract, Sequence[Sequence[int]]]
"""A text, and the orders of it to score."""


def with_stated_order(text: ExtractLike) -> Candidates:
    extract = as_extract(text)
    stated = text.get("order") if isinstance(text, Mapping) else None
    return extract, [range(len(extract)) if stated is None else parse_order("order", stated, len(extract))]


def score_orders(
    texts: Iterable[Candidates], prepare: Callable[[list[Extract]], Scorer], device: torch.device
) -> Iterator[list[float]]:
    """Each text's scores. `prepare` sees a text once, however many orders it has."""
    for chunk in chunked(texts):
        scores: dict[int, list[float]] = {}
        for bucket in buckets([extract for extract, _ in chunk]):
            scores.update(zip(bucket, _score_batch([chunk[index] for index in bucket], prepare, device), strict=True))
        yield from map(scores.__getitem__, range(len(chunk)))


@torch.no_grad()
def _score_batch(
    texts: list[Candidates], prepare: Callable[[list[Extract]], Scorer], device: torch.device
) -> list[list[float]]:
    counts = [len(orders) for _, orders in texts]
    order = padded([order for _, orders in texts for order in orders]).to(device)
    width = max(len(extract) for extract, _ in texts)
    if width < 2 or not len(order):
        return [[torch.nan] * count for count in counts]
    order = torch.nn.functional.pad(order, (0, width - order.shape[1]), value=-1)
    extract = torch.repeat_interleave(torch.tensor(counts, device=device), output_size=len(order))
    score, step = prepare([extract for extract, _ in texts]), max(1, CELLS_IN_A_BATCH // width**2)
    scores = iter(torch.cat(list(map(score, order.split(step), extract.split(step)))).tolist())
    return [list(islice(scores, count)) for count in counts]


def by_agreement(preferences: Sequence[Preference], weights: Tensor) -> Scorer:
    """The weighted mean PREF of the pairs as the order has them."""

    def score(order: Tensor, extract: Tensor) -> Tensor:
        return agreement([each._select(extract) for each in preferences], order, (order >= 0).sum(1)) @ weights.double()

    return score


def by_coherence(similarities: Similarities, with_topicality: bool) -> Scorer:
    """1A, the mean cosine of neighbours; or 1B, which adds the first sentence's topicality."""
    topicality = similarities.topicality()

    def score(order: Tensor, extract: Tensor) -> Tensor:
        lengths = (order >= 0).sum(1)
        order = completed(order, lengths)
        links = similarities.within[extract[:, None], order[:, :-1], order[:, 1:]]
        total = links.where(live_mask(lengths - 1, links.shape[1]), 0).sum(1, dtype=torch.float64)
        coherence = total / (lengths - 1).clamp(min=0)
        return coherence + topicality[extract, order[:, 0]] if with_topicality else coherence

    return score
