"""A layer from the caller's sentence embeddings to preferences."""

from torch import Tensor, nn

from ..data.batch import Batch
from ..errors import check_count
from ..networks.pairs import VectorNetwork
from ..ops.padding import Lengths, as_mask
from ..ops.preferences import Preference
from .learned import LEARNED


class OrderingHead(nn.Module):
    """Gives the before, follows and covers preferences, as `ops` and `losses` take them. Blind to input order.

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
        return [expert.prefer(tables) for expert in LEARNED]
