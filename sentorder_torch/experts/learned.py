"""The three experts that share a learned network."""

from ..batches.batch import Batch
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
