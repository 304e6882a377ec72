"""The three experts that share a learned network, and what the other experts on a network build with."""

from torch import Tensor

from ..data.batch import Batch
from ..networks import Network, Tables
from ..ops.preferences import Contextual, Pairwise, Preference
from .base import Expert


class NetworkExpert(Expert):
    """An expert built on a network's tables. Experts that are given the same network share its work."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def reads_words(self, has_sources: bool) -> bool:
        return False

    def _shared(self) -> Network:
        return self.network

    def forward(self, batch: Batch, tables: Tables | None = None) -> Preference:
        return self._opinion(batch, self.network(batch) if tables is None else tables)

    def _opinion(self, batch: Batch, tables: Tables) -> Preference:
        raise NotImplementedError


class LearnedExpert(NetworkExpert):
    """An expert whose preference is one of the tables."""

    def _opinion(self, batch: Batch, tables: Tables) -> Preference:
        return self.prefer(tables)

    @staticmethod
    def prefer(tables: Tables) -> Preference:
        raise NotImplementedError


class Before(LearnedExpert, name="before"):
    """Prefers the sentence that belongs earlier in a text."""

    @staticmethod
    def prefer(tables: Tables) -> Pairwise:
        return Pairwise(tables.before)


class Follows(LearnedExpert, name="follows"):
    """Prefers the sentence that opens the text, and then the one that goes on from the last."""

    @staticmethod
    def prefer(tables: Tables) -> Contextual:
        return Contextual(tables.follows, "last", "difference", tables.opens)


class Covers(LearnedExpert, name="covers"):
    """Prefers the sentence whose background some placed sentence has given."""

    @staticmethod
    def prefer(tables: Tables) -> Contextual:
        return Contextual(tables.covers, "max", "difference")


LEARNED = (Before, Follows, Covers)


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
