"""What a network remarks on as it reads texts in a given order."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from ...ops.padding import completed, live_mask, rearranged
from ..tables import Judgement


class Remarks(NamedTuple):
    """One reader's log-probabilities, `[P, n]` each, by place in the order. The first three mean nothing at place 0."""

    in_order: Tensor
    """The sentence belongs after those before it."""
    joins: Tensor
    """It was written straight after the last."""
    belongs: Tensor
    """It is of one text with the last."""
    at_home: Tensor
    """It is of one text with the others."""
    stands_alone: Tensor
    fluent: Tensor
    apt: Tensor


class Review(NamedTuple):
    """All that a `Critic` judges P orders by."""

    lengths: Tensor
    """`[P]`"""
    readers: list[Remarks]
    wording: Tensor
    """`[P, n, wording.COUNTS]`, by place."""
    unfamiliar: Tensor
    """`[P]` bool, as in `Tables`."""


Reviewer = Callable[[Tensor, Tensor], Review]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of."""


def remarks_on(before: Tensor, judgement: Judgement, order: Tensor, extract: Tensor, lengths: Tensor) -> Remarks:
    """Read a batch's tables along `[P, n]` orders of its `[P]` extracts, which have these `[P]` lengths."""
    order = completed(order, lengths)
    width = order.shape[1]
    live = live_mask(lengths, width)
    earlier = torch.ones(width, width, dtype=torch.bool, device=order.device).triu(1)
    others = (earlier | earlier.T) & live[:, :, None]
    precedence = rearranged(before[extract], order)
    together = rearranged(judgement.together[extract], order)
    joins = judgement.joins[extract[:, None], order[:, :-1], order[:, 1:]]
    of_sentences = (judgement.stands_alone, judgement.fluent, judgement.apt)
    return Remarks(
        _column_means(logsigmoid(precedence - precedence.mT), earlier[None]),
        pad(logsigmoid(joins), (1, 0)),
        pad(logsigmoid(together.diagonal(1, 1, 2)), (1, 0)),
        logsigmoid(_column_means(together, others)),
        *(logsigmoid(logits[extract[:, None], order]) for logits in of_sentences),
    )


def _column_means(table: Tensor, counted: Tensor) -> Tensor:
    return table.where(counted, 0).sum(1) / counted.sum(1).clamp(min=1)
