"""The expert that weighs dates and source order, where they may be wrong or a writer may depart from them."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..data.batch import Batch, HostFeatures
from ..data.constraints import may_have_origins
from ..networks import Network, Tables
from ..ops.preferences import Contextual
from .learned import NetworkExpert, chance_of_opening, soft_constraint


class _Cost(NamedTuple):
    """The log-odds against reversing a pair, by how its sentences were matched to their sources."""

    exact: float
    """Both were given, or found word for word."""
    rough: float
    """They were found by similarity, which scales this."""


class _ClearOpener(NamedTuple):
    """When a sentence reads so much like an opening that it pays no cost. All are log-odds of coming first."""

    threshold: float
    short_text_margin: float
    """Added to the threshold, over the number of other sentences, since one of two always looks like an opener."""
    lead_bonus: float
    """What a sentence gains as the first of its source."""


_DATE_COST = _Cost(exact=3.0, rough=1.0)
_SOURCE_ORDER_COST = _Cost(exact=4.0, rough=0.7)
_OPENER_IF_EXACT = _ClearOpener(threshold=2.0, short_text_margin=12.0, lead_bonus=2.0)
_OPENER_IF_ROUGH = _ClearOpener(threshold=-1.5, short_text_margin=2.0, lead_bonus=0.0)
_SHORT_TEXT_COST = 12.0
"""Added to the cost of an exact date, over the number of other sentences: a network is too sure of very short texts."""


class Dates(NetworkExpert, name="dates"):
    """Prefers the earlier date, and the earlier place in one source, as far as the match to that source is sure.

    A summary opens with its gist, so a clear opener need not wait for anything.
    """

    needs = "dates that differ, or positions in one document"
    costs: Tensor
    opener: Tensor

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        # As buffers, so that a saved model keeps the values that it was calibrated with.
        self.register_buffer("costs", torch.tensor([_DATE_COST, _SOURCE_ORDER_COST]))
        self.register_buffer("opener", torch.tensor([_OPENER_IF_EXACT, _OPENER_IF_ROUGH]))

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        return not host_features.has_origins

    def prefer(self, batch: Batch, tables: Tables) -> Contextual:
        if not may_have_origins(batch):
            return soft_constraint(torch.zeros_like(tables.before))
        similarity = torch.ones_like(tables.opens) if batch.similarity is None else batch.similarity
        of_both = similarity[:, :, None] * similarity[:, None]
        exactness = of_both.square()  # only a close rewording counts for nearly as much as the very words
        of_date, of_source = (torch.lerp(rough * of_both.sqrt(), exact, exactness) for exact, rough in self.costs)
        of_date = of_date + (of_both == 1) * _SHORT_TEXT_COST / _other_sentences(batch)[:, :, None]
        costs = of_date * batch.date_order() + of_source * batch.source_order()
        return soft_constraint(costs * (1 - self._opens_clearly(batch, tables, similarity == 1))[:, None])

    def _opens_clearly(self, batch: Batch, tables: Tables, is_exact: Tensor) -> Tensor:
        """Return `[B, n]`, from 0 to 1: how far each sentence is past the threshold of a `_ClearOpener`."""
        if_exact, if_rough = self.opener
        threshold, short_text_margin, lead_bonus = if_exact.where(is_exact[..., None], if_rough).unbind(2)
        chances = chance_of_opening(tables, batch.mask, lead_bonus * (batch.position == 0))
        needed: Tensor = threshold + short_text_margin / _other_sentences(batch)
        return (chances.logit(1e-6) - needed).clamp(0, 1)


def _other_sentences(batch: Batch) -> Tensor:
    """Return `[B, 1]`: each text's length less one, and at least 1."""
    return (batch.mask.sum(1, keepdim=True) - 1).clamp(min=1)
