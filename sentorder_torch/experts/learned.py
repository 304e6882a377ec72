"""The experts whose preferences are a network's tables, and helpers for other experts that build on a network."""

from torch import Tensor, nn

from ..data.batch import Batch
from ..errors import check_count
from ..networks import Network, Tables
from ..networks.base import VectorNetwork
from ..ops.padding import Lengths, as_mask
from ..ops.preferences import Contextual, Pairwise, Preference
from .base import Expert

_NEVER = -1e4  # a logit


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
        return self.prefer(batch, self.network(batch) if tables is None else tables)

    def prefer(self, batch: Batch, tables: Tables) -> Preference:
        raise NotImplementedError(f"{type(self).__name__} must define prefer(batch, tables)")


class LearnedExpert(NetworkExpert):
    """An expert whose preference is one of the tables. `from_tables` gives it without a batch or a network."""

    def prefer(self, batch: Batch, tables: Tables) -> Preference:
        return self.from_tables(tables)

    @staticmethod
    def from_tables(tables: Tables) -> Preference:
        raise NotImplementedError


class Before(LearnedExpert, name="before"):
    """Prefers the sentence that belongs earlier in a text."""

    @staticmethod
    def from_tables(tables: Tables) -> Pairwise:
        return Pairwise(tables.before)


class Follows(LearnedExpert, name="follows"):
    """Prefers the sentence that opens the text, and then the one that goes on from the last."""

    @staticmethod
    def from_tables(tables: Tables) -> Contextual:
        return Contextual(tables.follows, "last", "difference", tables.opens)


class Covers(LearnedExpert, name="covers"):
    """Prefers the sentence whose background some placed sentence has given."""

    @staticmethod
    def from_tables(tables: Tables) -> Contextual:
        return Contextual(tables.covers, "max", "difference")


LEARNED = (Before, Follows, Covers)


def soft_constraint(costs: Tensor) -> Contextual:
    """Return a soft constraint: placing v while u is unplaced costs `costs[b, u, v]`, `[B, n, n]`, in log-odds.

    As a `Pairwise` matrix, the costs would also push each such u ahead of sentences that they say nothing about.
    """
    return Contextual(costs, "sum", "difference", -costs.sum(1))


def soft_constraint_on(extracts: Tensor, costs: Tensor, size: int) -> Contextual:
    """Return a `soft_constraint` on `size` texts, with `[C, n, n]` costs for those at the `[C]` indices, else none."""
    table, start = (
        each.new_zeros(size, *each.shape[1:]).index_copy_(0, extracts, each) for each in (costs, -costs.sum(1))
    )
    return Contextual(table, "sum", "difference", start)


def first_place_logits(tables: Tables, mask: Tensor) -> Tensor:
    """Return `[B, n]`: each sentence's logit of being placed first, from the tables `opens` and `before`."""
    pairs = mask[:, :, None] & mask[:, None]
    precedence = (tables.before - tables.before.mT).where(pairs, 0).sum(2) / mask.sum(1, keepdim=True).clamp(min=1)
    return (tables.opens + precedence).where(mask, 0).detach()


def chance_of_opening(tables: Tables, mask: Tensor, bonus: Tensor | float = 0) -> Tensor:
    """Return `[B, n]`: the softmax of `first_place_logits` plus a `bonus`; 0 for a text in an unfamiliar language."""
    chances = (first_place_logits(tables, mask) + bonus).masked_fill(~mask, _NEVER).softmax(1)
    return chances if tables.unfamiliar is None else chances.masked_fill(tables.unfamiliar[:, None], 0)


class OrderingHead(nn.Module):
    """A layer from the caller's sentence embeddings to the before, follows and covers preferences.

    `ops` and `losses` take its result as it is. It is blind to the order of its input.

    Args:
        dimensions: the width of the embeddings.
        width, pair_width: of the hidden vectors for a sentence, and for a pair of them.
    """

    def __init__(self, dimensions: int, *, width: int = 256, pair_width: int = 64, dropout: float = 0.1) -> None:
        super().__init__()
        for name, value in (("dimensions", dimensions), ("width", width), ("pair_width", pair_width)):
            check_count(name, value, 2)
        self.dimensions = dimensions
        self.network = VectorNetwork(dimensions, width, pair_width, dropout)

    def forward(self, embeddings: Tensor | Batch, lengths: Lengths = None) -> list[Preference]:
        """Take `[B, n, dimensions]` with `[B]` lengths or a `[B, n]` mask; or a batch that was made from embeddings."""
        if isinstance(embeddings, Batch):
            if lengths is not None:
                raise ValueError("a batch has its own lengths")
            lengths = embeddings.lengths
            embeddings = embeddings.embeddings
        if embeddings.ndim != 3 or embeddings.shape[2] != self.dimensions:
            raise ValueError(f"embeddings must have shape [B, n, {self.dimensions}], got {list(embeddings.shape)}")
        embeddings = embeddings.to(next(self.parameters()).dtype)
        tables = self.network(embeddings, as_mask(lengths, len(embeddings), embeddings.shape[1], embeddings.device))
        return [expert.from_tables(tables) for expert in LEARNED]
