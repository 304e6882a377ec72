"""Many extracts as tensors."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..ops.padding import (
    Lengths,
    as_mask,
    can_read,
    check_integers,
    is_mask,
    live_mask,
    looked_up,
    rearranged,
    slots_of,
)
from .dates import UNDATED
from .documents import UNKNOWN
from .embeddings import batch_fields
from .sentences import Sources, Tensors, Tokens


@dataclass(eq=False)
class HostFeatures(Tensors):
    """What the host found out about a batch before it was sent off. Asking a GPU would make it wait."""

    has_origins: bool
    """Whether any sentence has a position or a date."""
    by_expert: dict[str, Tensors]
    """What experts have worked out already, by their names."""


@dataclass(eq=False)
class Batch(Tensors):
    """B extracts, padded to n sentences. Make one with `Orderer.batch` or `Batch.from_embeddings`."""

    lengths: Tensor
    """`[B]`. For a batch that was made or narrowed with a mask, that `[B, n]` mask: `ops` and `metrics` take either."""
    document: Tensor
    """`[B, n]`: each sentence's document, numbered within its extract; -1 if not known."""
    position: Tensor
    """`[B, n]`: its place in that document; -1 if not known."""
    earliest: Tensor
    """`[B, n]`: the first instant its date may mean, in microseconds from 1970; the lowest int64 if undated."""
    latest: Tensor
    """`[B, n]`: the last such instant; the highest int64 if undated."""
    text: Tokens
    """The B * n sentences, row by row; padding has no words."""
    sources: Sources
    before: Tensor | None
    """`[B, n, n]` bool: the records' own constraints, if any has one."""
    slots: Tensor | None = None
    """`[B, n]`: where each sentence was before narrowing by indices; -1 in padding."""
    similarity: Tensor | None = None
    """`[B, n]`: how like each sentence is to the one at its position, if any was not found word for word."""
    host_features: HostFeatures | None = None
    """Only the batches that the package makes and uses up itself have one."""

    @staticmethod
    def from_embeddings(
        embeddings: Tensor,
        lengths: Lengths = None,
        *,
        dates: Tensor | None = None,
        documents: Tensor | None = None,
        positions: Tensor | None = None,
        source_embeddings: Tensor | None = None,
        source_lengths: Tensor | None = None,
        check_values: bool = True,
    ) -> "Batch":
        """Make a batch on the device of `embeddings`, `[B, n, d]`. Every similarity is their cosine, with gradients.

        Args:
            lengths: `[B]`, or a `[B, n]` mask that is true at real sentences. Padding may hold anything.
            dates: `[B, n]` numbers in any one unit; NaN, and not -1, where there is none.
            documents, positions: `[B, n]` integers: each sentence's document, and its place there; -1 if not known.
            source_embeddings: `[B, D, L, d]`, the sentences of the documents, which `documents` and `positions` index.
            source_lengths: `[B, D]`, or a `[B, D, L]` mask.
            check_values: refuse values that are not finite or index nothing. This makes the host wait for a GPU.
        """
        fields = batch_fields(
            embeddings, lengths, dates, documents, positions, source_embeddings, source_lengths, check_values
        )
        return Batch(**fields)

    def narrow(self, picked: Tensor, *, check_values: bool = True) -> "Batch":
        """Keep only the sentences that an extractor picked, with their dates, sources and constraints. No text is read.

        Args:
            picked: a `[B, n]` bool mask, under which sentences keep their indices. Or `[B, k]` indices, with -1 for
                none, which gives a batch k wide that numbers them in turn; `to_slots` and `from_slots` then translate
                orders. Padding is never kept.
            check_values: refuse an index that is repeated or out of range. This makes the host wait for a GPU.
        """
        if not isinstance(picked, Tensor) or picked.ndim != 2 or picked.shape[0] != self.document.shape[0]:
            raise ValueError(f"picked must be a tensor of shape [{len(self)}, k]")
        if picked.dtype == torch.bool:
            kept = as_mask(picked, picked.shape[0], self.width, self.device) & self.mask
            narrowed = self._at_slots(torch.arange(self.width, device=self.device).where(kept, -1))
            return replace(narrowed, lengths=kept, slots=None)
        check_integers("picked", picked)
        picked = picked.to(self.device, torch.int64)
        if check_values and can_read(picked):
            ascending = picked.sort(1).values
            if (picked >= self.width).any() or (ascending[:, 1:] == ascending[:, :-1])[ascending[:, 1:] >= 0].any():
                raise ValueError(f"picked must hold different indices below {self.width}; a mask must be bool")
        real = (picked >= 0) & (picked < self.width) & self.mask.gather(1, picked.clamp(0, self.width - 1))
        return self._at_slots(picked.where(real, -1).gather(1, slots_of(real)))

    def to_slots(self, order: Tensor) -> Tensor:
        """Translate orders of this batch, `[B, ..., n]`, into indices of the batch that it was narrowed from."""
        return order if self.slots is None else looked_up(self.slots, order)

    def from_slots(self, order: Tensor) -> Tensor:
        """The reverse of `to_slots`: `[B, m]` -> `[B, n]`. Sentences that this batch lacks are left out."""
        if self.slots is None:
            return order
        found = (order[:, :, None] == self.slots[:, None]) & self.mask[:, None]
        numbers = torch.arange(1, self.width + 1, device=self.device).where(found, 0).sum(2) - 1
        numbers = numbers.gather(1, slots_of(numbers >= 0))
        return torch.nn.functional.pad(numbers, (0, self.width - order.shape[1]), value=-1)

    def _at_slots(self, slots: Tensor) -> "Batch":
        """Keep the sentences at `slots`, `[B, k]`; -1 leaves padding."""
        real = slots >= 0
        index = slots.clamp(min=0)

        def taken(values: Tensor, padding: float) -> Tensor:
            return values.gather(1, index).where(real, padding)

        rows = index + torch.arange(index.shape[0], device=self.device)[:, None] * self.width
        return Batch(
            lengths=real.sum(1),
            document=taken(self.document, UNKNOWN),
            position=taken(self.position, UNKNOWN),
            earliest=taken(self.earliest, UNDATED[0]),
            latest=taken(self.latest, UNDATED[1]),
            text=self.text.select(rows.flatten(), real.flatten()),
            sources=replace(self.sources, row=taken(self.sources.row, UNKNOWN)),
            before=None if self.before is None else rearranged(self.before, index) & real[:, :, None] & real[:, None],
            slots=slots,
            similarity=None if self.similarity is None else taken(self.similarity, 1),
        )

    @property
    def embeddings(self) -> Tensor:
        """`[B, n, d]`: the embeddings that the batch was made from; 0 in padding."""
        if self.text.vectors is None:
            raise ValueError("the batch was made from text, and has no embeddings; use Batch.from_embeddings")
        return self.text.vectors.reshape(*self.document.shape, self.text.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def width(self) -> int:
        """The number of sentences that each extract is padded to, n."""
        return self.document.shape[1]

    @property
    def device(self) -> torch.device:
        return self.lengths.device

    @property
    def mask(self) -> Tensor:
        """`[B, n]` bool, true at real sentences."""
        return self.lengths if is_mask(self.lengths) else live_mask(self.lengths, self.width)

    @property
    def word_counts(self) -> Tensor:
        """`[B, n]`: the number of words in each sentence."""
        return self.text.word_counts.view(self.document.shape)

    def source_order(self) -> Tensor:
        """`[B, n, n]` bool: does u come before v in a document that they share?"""
        position = self.position
        earlier = (position[:, :, None] < position[:, None, :]) & (position >= 0)[:, :, None]
        return earlier & (self.document[:, :, None] == self.document[:, None, :])

    def date_order(self) -> Tensor:
        """`[B, n, n]` bool: is u dated before v, where they are not both placed in one document?"""
        document = self.document.where(self.position >= 0, -1)
        shared = (document[:, :, None] == document[:, None, :]) & (document >= 0)[:, :, None]
        return (self.latest[:, :, None] < self.earliest[:, None, :]) & ~shared
