"""Dates and source order as evidence."""

import torch
from torch import Tensor

from ..data.batch import Batch, HostFeatures
from ..data.constraints import may_have_origins
from ..networks import Network, Tables
from ..ops.preferences import Contextual
from .learned import NetworkExpert, chance_of_opening, waiting

_MORE_FOR_A_PAIR = 10.0
"""Added to the cost of an exact date, over the number of other sentences: a network is too sure of very short texts."""


class Dates(NetworkExpert, name="dates"):
    """Prefers the earlier date, and the earlier place in one source, as far as the match to that source is sure.

    A summary opens with its gist, so a clear opener need not wait for anything.
    """

    needs = "dates that differ, or positions in one document"
    _is_explicit = True
    costs: Tensor
    """`[2, 2]` log-odds, for dates and for source order: of an exact match, and the scale of that of a rough one."""
    opener: Tensor
    """`[2, 3]`, for an exact match and for a rough one: the log-odds of opening that make it clear, in a long text; how
    many more a pair needs; and how many a sentence gains as the first of its source."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.register_buffer("costs", torch.tensor([[3.0, 1.0], [4.0, 0.7]]))
        self.register_buffer("opener", torch.tensor([[2.0, 12.0, 2.0], [-1.5, 2.0, 0.0]]))

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        return not host_features.has_origins

    def _opinion(self, batch: Batch, tables: Tables) -> Contextual:
        if not may_have_origins(batch):
            return waiting(torch.zeros_like(tables.before))
        similarity = torch.ones_like(tables.opens) if batch.similarity is None else batch.similarity
        sureness = similarity[:, :, None] * similarity[:, None]
        exactness = sureness.square()  # only a close rewording counts for nearly as much as the very words
        of_date, of_source = (torch.lerp(rough * sureness.sqrt(), exact, exactness) for exact, rough in self.costs)
        of_date = of_date + (sureness == 1) * _MORE_FOR_A_PAIR / _others(batch)[:, :, None]
        costs = of_date * batch.date_order() + of_source * batch.source_order()
        return waiting(costs * (1 - self._opens_clearly(batch, tables, similarity == 1))[:, None])

    def _opens_clearly(self, batch: Batch, tables: Tables, is_exact: Tensor) -> Tensor:
        """Return `[B, n]`, from 0 to 1. One of two sentences always looks like an opener, so it must look more so."""
        least, more_for_a_pair, for_a_lead = self.opener[0].where(is_exact[..., None], self.opener[1]).unbind(2)
        chances = chance_of_opening(tables, batch.mask, for_a_lead * (batch.position == 0))
        needed = least + more_for_a_pair / _others(batch)
        return (chances.logit(1e-6) - needed).clamp(0, 1)


def _others(batch: Batch) -> Tensor:
    """Return `[B, 1]`: how many other sentences each has, and at least 1."""
    return (batch.mask.sum(1, keepdim=True) - 1).clamp(min=1)
