"""What the similarity experts need of a sentence representation."""

from typing import NamedTuple

from torch import Tensor

from ..batch import Batch
from ..component import Component


class Similarities(NamedTuple):
    within: Tensor
    """`[B, n, n]`: between the sentences of each extract."""
    sources: Tensor
    """`[S, n]`: between each source sentence and the sentences of its extract."""


class Encoder(Component):
    """Gives the cosines between sentences. A zero vector has similarity 0 with everything."""

    def forward(self, batch: Batch) -> Similarities:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")
