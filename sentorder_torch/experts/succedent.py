"""Go on as the source did."""

from ..batches.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual
from .base import SimilarityExpert
from .source_context import highest_after


class Succedent(SimilarityExpert, name="succedent"):
    """Prefers the sentence that is most like what follows the last placed one in its source document."""

    needs = "source documents whose later sentences are like extracted ones"
    needs_sources = True

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        table = highest_after(similarities.sources, batch.sources.document, batch.sources.row)
        return Contextual(table, carry="last", compare="sign")
