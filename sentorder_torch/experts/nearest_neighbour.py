"""A chain of like sentences (Bromberg 2006, ordering 2C)."""

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert


class NearestNeighbour(SimilarityExpert, name="nearest-neighbour"):
    """Prefers the most topical sentence first, and then the one most like the last placed."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(similarities.within, "last", "sign", similarities.topicality())
