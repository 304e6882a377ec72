"""Many extracts as tensors."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..ops.padding import (
    Lengths,
    as_lengths,
    as_mask,
    can_read,
    check_integers,
    check_lengths,
    is_mask,
    live_mask,
    looked_up,
    rearranged,
    slots_of,
)
from .dates import UNDATED
from .documents import UNKNOWN
from .sentences import Sources, Tensors, Tokens

_NO_DOCUMENT = -2  # of a padded source row; an extracted sentence without a source has -1


@dataclass(eq=False)
class HostFeatures(Tensors):
    """What was computed about a batch while it was on the CPU. On a GPU, the host would have to wait for it."""

    has_origins: bool
    """Whether any sentence has a position or a date."""
    by_expert: dict[str, Tensors]
    """The results of `Expert._host_features`, by the experts' names."""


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
    before: Tensor | None = None
    """`[B, n, n]` bool: the records' own constraints, if any has one."""
    slots: Tensor | None = None
    """`[B, n]`: where each sentence was before narrowing by indices; -1 in padding."""
    similarity: Tensor | None = None
    """`[B, n]`: how like each sentence is to the one at its position, if any was not found word for word."""
    host_features: HostFeatures | None = None
    """Only a batch that is run at once has them. One that a caller holds may be changed, and so has none."""
    is_draft: bool = False
    """The sentences stand in their writer's order, which is to be repaired or checked. Networks read it for faults."""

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
        if not isinstance(embeddings, Tensor) or embeddings.ndim != 3 or not embeddings.is_floating_point():
            raise ValueError(f"embeddings must be a float tensor of shape [B, n, d], got {_describe(embeddings)}")
        size, width, _ = embeddings.shape
        mask = as_mask(lengths, size, width, embeddings.device)
        check_values = check_values and can_read(embeddings)
        if positions is not None and documents is None:
            raise ValueError("positions need documents to count in; give zeros if there is one document")
        document = _indices("documents", documents, mask)
        position = _indices("positions", positions, mask).where(document >= 0, UNKNOWN)
        embeddings = embeddings.where(mask[:, :, None], 0)
        if source_embeddings is not None and positions is None:
            raise ValueError("source_embeddings need documents and positions, to say where each sentence is in them")
        if source_embeddings is None and source_lengths is not None:
            raise ValueError("source_lengths need source_embeddings")
        if check_values:
            _check_finite("embeddings", embeddings)
            if lengths is not None and not is_mask(lengths):
                check_lengths(as_lengths(lengths, size, embeddings.device), width)
        sources = _embedded_sources(source_embeddings, source_lengths, embeddings, document, position, check_values)
        earliest, latest = _date_ranks(dates, mask)
        text = Tokens.of_vectors(embeddings.flatten(0, 1))
        return Batch(mask if is_mask(lengths) else mask.sum(1), document, position, earliest, latest, text, sources)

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


def _indices(name: str, values: Tensor | None, mask: Tensor) -> Tensor:
    """Check the caller's `[B, n]` documents or positions, and put -1 where they are not known."""
    if values is None:
        return torch.full_like(mask, UNKNOWN, dtype=torch.int64)
    _check_like(name, values, mask)
    check_integers(name, values)
    return values.long().where(mask & (values >= 0), UNKNOWN)


def _date_ranks(dates: Tensor | None, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return `earliest` and `latest`. Only their order matters, so each date becomes its rank in its extract."""
    ranks = torch.zeros_like(mask, dtype=torch.int64)
    dated = torch.zeros_like(mask)
    if dates is not None:
        _check_like("dates", dates, mask)
        ranks = (dates[:, :, None] > dates[:, None]).sum(2)
        dated = mask & ~dates.isnan()
    return ranks.where(dated, UNDATED[0]), ranks.where(dated, UNDATED[1])


def _embedded_sources(
    vectors: Tensor | None,
    lengths: Tensor | None,
    embeddings: Tensor,
    document: Tensor,
    position: Tensor,
    check_values: bool,
) -> Sources:
    """Flatten `[B, D, L, d]` source embeddings. Their padding stays, so that no shape depends on a tensor's values."""
    size, _, dimensions = embeddings.shape
    device = embeddings.device
    if vectors is None:
        none = document.new_empty(0)
        no_text = Tokens.of_vectors(embeddings.new_empty(0, dimensions))
        return Sources(no_text, none, none, torch.full_like(document, UNKNOWN))
    if vectors.ndim != 4 or (len(vectors), vectors.shape[3], vectors.device) != (size, dimensions, device):
        wanted = f"[{size}, documents, sentences, {dimensions}] on {device}"
        raise ValueError(f"source_embeddings must have shape {wanted}, got {_describe(vectors)}")
    count, longest = vectors.shape[1:3]
    if lengths is not None and lengths.shape not in (vectors.shape[:2], vectors.shape[:3]):
        raise ValueError(f"source_lengths must have shape [{size}, {count}] or be a mask, got {_describe(lengths)}")
    real = as_mask(None if lengths is None else lengths.flatten(0, 1), size * count, longest, device).flatten()
    rows = torch.arange(len(real), device=device)
    vectors = vectors.to(embeddings.dtype).flatten(0, 2).where(real[:, None], 0)
    row = (torch.arange(size, device=device)[:, None] * count + document) * longest + position
    row = row.where((position >= 0) & (position < longest) & (document < count), UNKNOWN)
    row = row.where(torch.nn.functional.pad(real, (0, 1))[row], UNKNOWN)
    if check_values:
        _check_finite("source_embeddings", vectors)
        if (lost := (position >= 0) & (row < 0)).any():
            where = lost.nonzero()[0].tolist()
            raise ValueError(f"documents{where} and positions{where} name no real sentence of source_embeddings")
    numbers = (rows // max(1, longest)).where(real, _NO_DOCUMENT)
    return Sources(Tokens.of_vectors(vectors), rows // max(1, count * longest), numbers, row)


def _check_like(name: str, values: Tensor, mask: Tensor) -> None:
    if not isinstance(values, Tensor) or values.shape != mask.shape or values.device != mask.device:
        raise ValueError(f"{name} must have shape {list(mask.shape)} on {mask.device}, got {_describe(values)}")


def _check_finite(name: str, values: Tensor) -> None:
    if not values.isfinite().all():
        raise ValueError(f"{name} must be finite outside the padding")


def _describe(value: object) -> str:
    return f"{value.dtype} {list(value.shape)} on {value.device}" if isinstance(value, Tensor) else type(value).__name__
