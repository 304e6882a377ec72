"""Earlier first."""

from ..batches.batch import Batch
from ..ops import Pairwise
from .base import Expert


class Chronological(Expert, name="chronological"):
    """Compares positions when two sentences share a document, and dates otherwise."""

    needs = "dates that differ, or positions in one document"

    def reads_words(self, has_sources: bool) -> bool:
        return False

    def forward(self, batch: Batch) -> Pairwise:
        earlier = (batch.source_order() | batch.date_order()).float()
        return Pairwise((1 + earlier - earlier.mT) / 2)
