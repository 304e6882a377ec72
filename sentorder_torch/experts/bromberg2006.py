"""The orderings 2A, 2B and 2C of Bromberg 2006."""

import torch

from ..data.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert


class Centroid(SimilarityExpert, name="centroid"):
    """Prefers the sentence that is nearer the centroid of the whole text."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(torch.zeros_like(similarities.within), "sum", "sign", similarities.topicality())


class MovingCentroid(SimilarityExpert, name="moving-centroid"):
    """Prefers the sentence that is nearer the centroid of those still to place."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        # The centroid's norm is the same for every sentence, so placing one only subtracts its projection.
        projections = similarities.projections()
        return Contextual(-projections, "sum", "sign", projections.sum(1))


class NearestNeighbour(SimilarityExpert, name="nearest-neighbour"):
    """Prefers the most topical sentence first, and then the one most like the last placed."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(similarities.within, "last", "sign", similarities.topicality())
