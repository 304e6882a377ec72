"""The base classes of experts."""

from collections.abc import Iterable
from typing import Any, ClassVar

import torch

from ..component import Component
from ..data.batch import Batch, HostFeatures
from ..data.sentences import Tensors
from ..encoders import Encoder, Similarities, Terms
from ..ops.preferences import Contextual, Pairwise, Preference, table_of


class Expert(Component):
    """One opinion on order. Define `forward(batch)`, which returns `ops.Pairwise` or `ops.Contextual`."""

    needs: ClassVar[str] = "something that tells the sentences apart"
    """Completes "NAME needs ..." in the warning that no expert had an opinion."""
    _is_explicit: ClassVar[bool] = False
    """Its table holds what each sentence costs before another, from facts that hold in any language."""

    def forward(self, batch: Batch) -> Preference:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")

    def reads_words(self, has_sources: bool) -> bool:
        """An orderer leaves words and terms out of a batch when this is false for all its experts."""
        return True

    def _shared(self) -> Component | None:
        """Return a part that runs once for all the experts that have it; `forward` then gets its result too."""
        return None

    def _host_features(self, batch: Batch) -> Tensors | None:
        """Work out on the CPU what depends on neither weights nor device. The batch's briefing then holds it."""
        return None

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        """Say, without reading a tensor's values, whether it is sure to have no opinion on the batch."""
        return False


class SimilarityExpert(Expert):
    """An expert built on an encoder's cosines. Experts that are given the same encoder share its work."""

    needs_sources: ClassVar[bool] = False

    def __init__(self, encoder: Encoder | None = None) -> None:
        super().__init__()
        self.encoder = Terms() if encoder is None else encoder

    def forward(self, batch: Batch, similarities: Similarities | None = None) -> Contextual:
        return self.prefer(batch, self.encoder(batch) if similarities is None else similarities)

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        raise NotImplementedError(f"{type(self).__name__} must define prefer(batch, similarities)")

    def reads_words(self, has_sources: bool) -> bool:
        return self.encoder.reads_words and (has_sources or not self.needs_sources)

    def _shared(self) -> Encoder:
        return self.encoder

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        return self.needs_sources and not len(batch.sources.extract)


def is_silent(expert: Expert, batch: Batch) -> bool:
    return batch.host_features is not None and expert._is_silent(batch, batch.host_features)


def run_experts(experts: Iterable[Expert], batch: Batch) -> tuple[list[Preference], list[Any]]:
    """Return each expert's preference, and the results of the encoders and networks, each of which runs once.

    The experts that the batch's briefing shows to be silent are not asked, and share one table of zeros.
    """
    shared: dict[Component, Any] = {}
    preferences: list[Preference] = []
    silence = None
    for expert in experts:
        part = expert._shared()
        if is_silent(expert, batch):
            silence = silence or Pairwise(torch.zeros(len(batch), batch.width, batch.width, device=batch.device))
            preference = silence
        elif part is None:
            preference = expert(batch)
        else:
            if part not in shared:
                shared[part] = part(batch)
            preference = expert(batch, shared[part])
        _check_preference(expert, preference, batch)
        preferences.append(preference)
    return preferences, list(shared.values())


def _check_preference(expert: Expert, preference: object, batch: Batch) -> None:
    if not isinstance(preference, Pairwise | Contextual):
        raise TypeError(f"{expert.name} must return ops.Pairwise or ops.Contextual, got {type(preference).__name__}")
    shape = list(table_of(preference).shape)
    wanted = [*batch.document.shape, batch.width]
    if shape != wanted:
        raise ValueError(f"{expert.name} returned a table of shape {shape} for a batch that needs {wanted}")
