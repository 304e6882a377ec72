"""The base classes of experts."""

from collections.abc import Iterable
from typing import ClassVar

from ..batch import Batch
from ..component import Component
from ..encoders import Encoder, Similarities, Terms
from ..ops.preferences import Contextual, Pairwise, Preference, table_of


class Expert(Component):
    """One opinion on order. Define `forward(batch)`, which returns `ops.Pairwise` or `ops.Contextual`."""

    needs: ClassVar[str] = "something that tells the sentences apart"
    """Completes "NAME needs ..." in the warning that no expert had an opinion."""
    reads_text: ClassVar[bool] = True
    """An orderer skips tokenising when this is false for all its experts."""

    def forward(self, batch: Batch) -> Preference:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")


class SimilarityExpert(Expert):
    """An expert built on an encoder's cosines. Experts that are given the same encoder share its work."""

    def __init__(self, encoder: Encoder | None = None) -> None:
        super().__init__()
        self.encoder = Terms() if encoder is None else encoder

    def forward(self, batch: Batch, similarities: Similarities | None = None) -> Contextual:
        return self.prefer(batch, self.encoder(batch) if similarities is None else similarities)

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        raise NotImplementedError(f"{type(self).__name__} must define prefer(batch, similarities)")


def consult(experts: Iterable[Expert], batch: Batch) -> list[Preference]:
    """Each expert's preference, with every encoder run once."""
    encoded: dict[Encoder, Similarities] = {}
    preferences = []
    for expert in experts:
        if isinstance(expert, SimilarityExpert):
            if expert.encoder not in encoded:
                encoded[expert.encoder] = expert.encoder(batch)
            preference = expert(batch, encoded[expert.encoder])
        else:
            preference = expert(batch)
        if not isinstance(preference, Pairwise | Contextual):
            raise TypeError(
                f"{expert.name} must return ops.Pairwise or ops.Contextual, got {type(preference).__name__}"
            )
        shape, wanted = list(table_of(preference).shape), [len(batch), batch.width, batch.width]
        if shape != wanted:
            raise ValueError(f"{expert.name} returned a table of shape {shape} for a batch that needs {wanted}")
        preferences.append(preference)
    return preferences
