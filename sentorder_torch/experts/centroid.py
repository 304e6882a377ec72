"""Most topical first (Bromberg 2006, ordering 2A)."""

import torch

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert


class Centroid(SimilarityExpert, name="centroid"):
    """Prefers the sentence that is nearer the centroid of the whole text."""

    needs = "words that its encoder knows"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(torch.zeros_like(similarities.within), "sum", "sign", similarities.topicality())
