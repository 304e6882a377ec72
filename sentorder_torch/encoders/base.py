"""What the similarity experts need of a sentence representation, and the base of those with dense vectors."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from ..component import Component
from ..data.batch import Batch
from ..data.sentences import Tokens

_TILE = 16


class Similarities(NamedTuple):
    """The cosines that an `Encoder` gives for a batch of B extracts of n sentences, with S source sentences."""

    within: Tensor
    """`[B, n, n]`: between the sentences of each extract."""
    sources: Tensor
    """`[S, n]`: between each source sentence and the sentences of its extract."""
    norms: Tensor
    """`[B, n]`: the length of each sentence's vector; 0 in padding."""

    def projections(self) -> Tensor:
        """`[B, n, n]`: `[b, q, u]` is the vector of q, projected on the direction of u."""
        return self.within * self.norms[:, :, None]

    def topicality(self) -> Tensor:
        """`[B, n]`: each sentence's cosine with the centroid of its extract."""
        total = self.projections().sum(1)
        squared = (total * self.norms).sum(1, keepdim=True)
        return total / squared.where(squared > 0, 1).sqrt()


class Encoder(Component):
    """Gives the cosines between sentences. A zero vector has similarity 0 with everything."""

    reads_words: ClassVar[bool] = True
    """False if it uses neither the words nor the terms of a batch."""

    def forward(self, batch: Batch) -> Similarities:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")


class VectorEncoder(Encoder):
    """An encoder with a dense vector for each sentence. A subclass defines only `embed`."""

    def embed(self, text: Tokens) -> Tensor:
        """`[S, d]`: a vector for each sentence."""
        raise NotImplementedError(f"{type(self).__name__} must define embed(text)")

    def forward(self, batch: Batch) -> Similarities:
        return cosines(batch, self.embed)


def cosines(batch: Batch, embed: Callable[[Tokens], Tensor] | None) -> Similarities:
    """Compare the batch's own embeddings if it has any, and otherwise the vectors from `embed`.

    The arithmetic is in float32 or wider, since in less, near ties would become ties.
    """
    vectors = [
        embed(text) if embed and text.vectors is None else text.vectors for text in (batch.text, batch.sources.text)
    ]
    (units, norms), (sources, _) = (_directions(each) for each in vectors if each is not None)
    units = units.view(*batch.document.shape, units.shape[1])
    with torch.autocast("cuda" if units.is_cuda else "cpu", enabled=False):
        within, of_sources = units @ units.mT, _against_own_extract(sources, batch.sources.extract, units)
    # A matrix product need not be symmetric to the last bit.
    return Similarities((within + within.mT) / 2, of_sources, norms.view(batch.document.shape))


def _directions(vectors: Tensor) -> tuple[Tensor, Tensor]:
    vectors = vectors.to(torch.promote_types(vectors.dtype, torch.float32))
    norms = torch.linalg.vector_norm(vectors, dim=1)
    return vectors / norms.where(norms > 0, 1)[:, None], norms


def _against_own_extract(sources: Tensor, extract: Tensor, units: Tensor) -> Tensor:
    """Return `[S, n]`: the products of `[S, d]` source vectors with the `[B, n, d]` ones of their `[S]` extracts.

    Rows are packed into tiles of one extract each, so that a long document pads no other.
    """
    size, width, dimensions = units.shape
    if not len(sources):
        return units.new_zeros(0, width)
    rows = torch.arange(len(sources), device=sources.device)
    slots = rows + extract * _TILE - torch.searchsorted(extract, extract) % _TILE
    tiles = len(sources) // _TILE + size
    packed = sources.new_zeros(tiles * _TILE, dimensions).index_copy(0, slots, sources)
    owners = extract.new_zeros(tiles).index_put((slots // _TILE,), extract)
    return (packed.view(tiles, _TILE, dimensions) @ units[owners].mT).view(-1, width)[slots]
