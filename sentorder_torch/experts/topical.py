"""Stay on a topic."""

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert


class Topical(SimilarityExpert, name="topical"):
    """Prefers the sentence that is most like any placed so far."""

    needs = "three or more sentences, some of them alike"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(similarities.within, carry="max", compare="sign")
