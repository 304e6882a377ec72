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


def earliness(tables: Tables, mask: Tensor) -> Tensor:
    """Return `[B, n]`: the logits of a network's first step."""
    pairs = mask[:, :, None] & mask[:, None]
    precedence = (tables.before - tables.before.mT).where(pairs, 0).sum(2) / mask.sum(1, keepdim=True).clamp(min=1)
    return (tables.opens + precedence).where(mask, 0).detach()


def chance_of_opening(tables: Tables, mask: Tensor, bonus: Tensor | float = 0) -> Tensor:
    """Return `[B, n]`: the chances of that step, with a `bonus` to its logits; 0 in a language it does not know."""
    chances = (earliness(tables, mask) + bonus).masked_fill(~mask, _NEVER).softmax(1)
    return chances if tables.unfamiliar is None else chances.masked_fill(tables.unfamiliar[:, None], 0)
