"""Give a sentence its background first."""

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert
from .source_context import highest_before


class Precedent(SimilarityExpert, name="precedent"):
    """Prefers the sentence whose lead-up in its source document is most like something placed so far."""

    needs = "source documents whose earlier sentences are like extracted ones"
    needs_sources = True

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        table = highest_before(similarities.sources, batch.sources.document, batch.sources.row)
        return Contextual(table.mT, carry="max", compare="sign")
