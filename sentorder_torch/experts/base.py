"""The base classes of experts, and the loop that runs a model's experts on a batch.

An expert looks at a `Batch` of B texts, each padded to n sentences, and says which sentence should come before which.
To add one, subclass one of these and define one method:

- `Expert`: `forward(batch)`, if the batch holds all that it needs;
- `SimilarityExpert`: `prefer(batch, similarities)`, if it compares sentences by their cosines;
- `learned.NetworkExpert`: `prefer(batch, tables)`, if it builds on a network's logits.

The method returns `ops.Pairwise`, a fixed `[B, n, n]` matrix, or `ops.Contextual`, whose scores change as sentences are
placed. Padding and diagonals are never read. `Orderer(experts, weights)` then gives it every decoder and backend, and
saves it as `Component` describes. A built-in expert is also imported by `experts/__init__.py`, which registers it.
"""

from collections.abc import Iterable
from typing import Any, ClassVar

import torch

from ..component import Component
from ..data.batch import Batch, HostFeatures
from ..data.sentences import Tensors
from ..encoders import Encoder, Similarities, Terms
from ..ops.preferences import Contextual, Pairwise, Preference, table_of


class Expert(Component):
    """One opinion on the order of sentences. Only `forward` must be defined; the other methods just save time.

    >>> class ShortFirst(Expert):
    ...     def forward(self, batch):
    ...         words = batch.word_counts  # [B, n]
    ...         return Pairwise((words[:, None, :] - words[:, :, None]).sigmoid())  # [b, u, v]: u before v
    """

    needs: ClassVar[str] = "something that tells the sentences apart"
    """Completes "NAME needs ..." in the warning that no expert had an opinion."""

    def forward(self, batch: Batch) -> Preference:
        raise NotImplementedError(f"{type(self).__name__} must define forward(batch)")

    def reads_words(self, has_sources: bool) -> bool:
        """Say whether it uses a batch's words or terms. If no expert does, the text is not split into them."""
        return True

    def _shared(self) -> Component | None:
        """Return its encoder or network. That runs once for all its experts, and `forward` gets the result too."""
        return None

    def _host_features(self, batch: Batch) -> Tensors | None:
        """Precompute on the CPU what needs no weights. `forward` finds it in `batch.host_features`, if there is one."""
        return None

    def _is_silent(self, batch: Batch, host_features: HostFeatures) -> bool:
        """Return true to be skipped, having no opinion. Read no tensor's values: that makes the host wait for a GPU."""
        return False


class SimilarityExpert(Expert):
    """An expert built on an encoder's cosines. Experts that are given the same encoder share its work."""

    needs_sources: ClassVar[bool] = False
    """True if it has no opinion on texts without source documents."""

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
    """Say whether the expert is known to have no opinion on the batch."""
    return batch.host_features is not None and expert._is_silent(batch, batch.host_features)


def run_experts(experts: Iterable[Expert], batch: Batch) -> tuple[list[Preference], dict[Component, Any]]:
    """Return each expert's preference, and the results of the encoders and networks, each of which runs once.

    Silent experts are skipped, and share one table of zeros.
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
    return preferences, shared


def _check_preference(expert: Expert, preference: object, batch: Batch) -> None:
    if not isinstance(preference, Pairwise | Contextual):
        raise TypeError(f"{expert.name} must return ops.Pairwise or ops.Contextual, got {type(preference).__name__}")
    shape = list(table_of(preference).shape)
    wanted = [*batch.document.shape, batch.width]
    if shape != wanted:
        raise ValueError(f"{expert.name} returned a table of shape {shape} for a batch that needs {wanted}")
