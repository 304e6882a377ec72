"""What the similarity experts need of a sentence representation."""

from typing import ClassVar, NamedTuple

from torch import Tensor

from ..batches.batch import Batch
from ..component import Component


class Similarities(NamedTuple):
    within: Tensor
    """`[B, n, n]`: between the sentences of each extract."""
    sources: Tensor
    """`[S, n]`: between each source sentence and the sentences of its extract."""
    norms: Tensor
    """`[B, n]`: the length of each sentence's vector; 0 in padding."""

    def pulls(self) -> Tensor:
        """`[B, n, n]`: `[b, q, u]` is the vector of q, projected on the direction of u."""
        return self.within * self.norms[:, :, None]

    def topicality(self) -> Tensor:
        """`[B, n]`: each sentence's cosine with the centroid of its extract."""
        pull = self.pulls().sum(1)
        squared = (pull * self.norms).sum(1, keepdim=True)
        return pull / squared.where(squared > 0, 1).sqrt()


class Encoder(Component):
    """Gives the cosines between sentences. A zero vector has similarity 0 with everything."""

    reads_words: ClassVar[bool] = True

    def forward(self, batch: Batch) -> Similarities:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")
