"""Most topical of the rest next (Bromberg 2006, ordering 2B)."""

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert


class MovingCentroid(SimilarityExpert, name="moving-centroid"):
    """Prefers the sentence that is nearer the centroid of those still to place."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        # The centroid's norm is the same for every sentence, so placing one only takes away its pull.
        pulls = similarities.pulls()
        return Contextual(-pulls, "sum", "sign", pulls.sum(1))
