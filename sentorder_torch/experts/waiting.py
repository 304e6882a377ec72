"""The form that evidence about some pairs takes, so that it says nothing of the other sentences."""

from torch import Tensor

from ..networks import Tables
from ..ops.preferences import Contextual

_NEVER = -1e4


def waiting(costs: Tensor) -> Contextual:
    """Return a soft constraint: placing v while u is unplaced costs `costs[b, u, v]`, `[B, n, n]`, in log-odds.

    A fixed matrix would also push the early sentences of these pairs ahead of all that it knows nothing of.
    """
    return Contextual(costs, "sum", "difference", -costs.sum(1))


def chance_of_opening(tables: Tables, mask: Tensor) -> Tensor:
    """Return `[B, n]`: the chance that a network's first step gives each sentence; 0 in a language it does not know."""
    pairs = mask[:, :, None] & mask[:, None]
    precedence = (tables.before - tables.before.mT).where(pairs, 0).sum(2) / mask.sum(1, keepdim=True).clamp(min=1)
    chances = (tables.opens + precedence).masked_fill(~mask, _NEVER).softmax(1).detach()
    return chances if tables.unfamiliar is None else chances.masked_fill(tables.unfamiliar[:, None], 0)
