"""Earlier first."""

from ..batch import Batch
from ..ops import Pairwise
from .base import Expert


class Chronological(Expert, name="chronological"):
    """Compares positions when two sentences share a document, and dates otherwise."""

    needs = "dates that differ, or positions in one document"
    reads_text = False

    def forward(self, batch: Batch) -> Pairwise:
        document = batch.document.where(batch.position >= 0, -1)
        shared = (document[:, :, None] == document[:, None, :]) & (document >= 0)[:, :, None]
        by_date = batch.latest[:, :, None] < batch.earliest[:, None, :]
        earlier = batch.source_order().where(shared, by_date).float()
        return Pairwise((1 + earlier - earlier.mT) / 2)
