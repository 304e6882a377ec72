"""What the learned experts need of a network."""

from ..component import Component
from ..data.batch import Batch
from ..data.extract import Extract
from ..errors import InputError
from ..runtime.devices import Cost
from .coherence import CoherenceHead, FeaturesOfOrders
from .pairs import Tables

MAX_SENTENCES = 1024


class Network(Component):
    """Reads a batch once, and gives its `Tables`. It must be blind to the order of its input."""

    coherence_head: CoherenceHead | None
    """With one, and a `coherence_features`, it can score coherence."""

    def __init__(self) -> None:
        super().__init__()
        self.coherence_head = None

    def forward(self, batch: Batch) -> Tables:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")

    def coherence_features(self, batch: Batch) -> FeaturesOfOrders:
        """Read a batch whose padding comes last, and return a function that reviews any orders of its texts."""
        raise NotImplementedError(f"{type(self).__name__} has learned no judgement")

    def drop_coherence(self) -> None:
        """Give no `CoherenceLogits` from now on. Training on order alone would spoil it."""

    def _cost(self) -> Cost:
        return Cost(cell=1024, character=256)

    def check(self, extract: Extract) -> None:
        check_sentences(extract)


def check_sentences(extract: Extract) -> None:
    if len(extract.sentences) > MAX_SENTENCES:
        raise InputError(f"the extract has {len(extract)} sentences; a learned model takes up to {MAX_SENTENCES}")
