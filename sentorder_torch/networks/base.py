"""What the learned experts need of a network."""

from typing import NamedTuple

from torch import Tensor

from ..batches.batch import Batch
from ..component import Component
from ..errors import InputError
from ..records.extract import Extract
from ..runtime.memory import Cost

MAX_SENTENCES = 1024


class Tables(NamedTuple):
    """The logits that a network gives for a batch, from which the learned experts make their preferences."""

    before: Tensor
    """`[B, n, n]`: u comes somewhere before v."""
    follows: Tensor
    """`[B, n, n]`: v comes straight after u."""
    opens: Tensor
    """`[B, n]`: u comes first."""
    covers: Tensor
    """`[B, n, n]`: once u is placed, v is ready."""
    unfamiliar: Tensor | None = None
    """`[B]` bool: the text is unlike any that the network was trained on."""


class Network(Component):
    """Reads a batch once, and gives its `Tables`. It must be blind to the order of its input."""

    def forward(self, batch: Batch) -> Tables:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")

    def _cost(self) -> Cost:
        return Cost(cell=1024, character=256)

    def check(self, extract: Extract) -> None:
        check_sentences(extract)


def check_sentences(extract: Extract) -> None:
    if len(extract.sentences) > MAX_SENTENCES:
        raise InputError(f"the extract has {len(extract)} sentences; a learned model takes up to {MAX_SENTENCES}")
