"""Many extracts as tensors."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import torch
from torch import Tensor

from ..component import Component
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
from ..records.dates import UNDATED
from ..records.extract import UNKNOWN


@dataclass(eq=False)
class _Tensors:
    """Never changed in place; not frozen only because Lightning's precision plugins refuse frozen dataclasses."""

    def to(self, device: torch.device | str | int, *, non_blocking: bool = False) -> Self:
        """A copy on `device`. There is no dtype to give: ids and dates must stay integers."""
        if isinstance(device, torch.dtype):
            raise TypeError(f"a batch holds ids and dates, and moves between devices only, got {device}")
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def detach(self) -> Self:
        return self._map(Tensor.detach)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        changed: dict[str, Any] = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, dict):
                changed[each.name] = {key: part._map(change) for key, part in value.items()}
            elif value is not None:
                changed[each.name] = change(value) if isinstance(value, Tensor) else value._map(change)
        return replace(self, **changed)


@dataclass(eq=False)
class Pieces(_Tensors):
    """S sentences as one component reads them."""

    values: Tensor
    """`[T, ...]`, a sentence after another."""
    counts: Tensor
    """`[S]`"""

    def places(self) -> tuple[Tensor, Tensor]:
        """`[T]` each: a piece's sentence, and its position there."""
        sentence = torch.repeat_interleave(self.counts, output_size=len(self.values))
        starts = self.counts.cumsum(0) - self.counts
        return sentence, torch.arange(len(sentence), device=sentence.device) - starts[sentence]

    def _picked(self, rows: Tensor, real: Tensor) -> "Pieces":
        """The sentences at `rows`, `[R]`, left empty where not `real`. The host waits for the new size."""
        counts = self.counts[rows] * real
        if not len(self.values):
            return Pieces(self.values, counts)
        shifts = (self.counts.cumsum(0) - self.counts)[rows] - (counts.cumsum(0) - counts)
        shifts = shifts.repeat_interleave(counts)
        return Pieces(self.values[shifts + torch.arange(len(shifts), device=rows.device)], counts)


@dataclass(eq=False)
class Tokens(_Tensors):
    """S sentences, one after another. An id is a 64-bit hash, the same in every batch and process."""

    words: Tensor
    """`[W]`: every word, in order."""
    word_counts: Tensor
    """`[S]`"""
    terms: Tensor
    """`[T]`: each sentence's noun and verb lemmas, once each."""
    term_counts: Tensor
    """`[S]`"""
    views: dict[str, Pieces] = field(default_factory=dict)
    vectors: Tensor | None = None
    """`[S, d]`: the caller's embeddings, which then stand in for every encoder's own."""

    @classmethod
    def of_vectors(cls, vectors: Tensor) -> Self:
        none, zeros = (vectors.new_zeros(count, dtype=torch.int64) for count in (0, len(vectors)))
        return cls(none, zeros, none, zeros, {}, vectors)

    def _picked(self, rows: Tensor, real: Tensor) -> "Tokens":
        words = Pieces(self.words, self.word_counts)._picked(rows, real)
        terms = Pieces(self.terms, self.term_counts)._picked(rows, real)
        views = {key: view._picked(rows, real) for key, view in self.views.items()}
        vectors = None if self.vectors is None else self.vectors[rows].where(real[:, None], 0)
        return Tokens(words.values, words.counts, terms.values, terms.counts, views, vectors)

    def pieces_of(self, component: Component) -> Pieces:
        view = component.view()
        if self.vectors is not None:
            raise ValueError(f"{component.name} reads text, and the batch was made from embeddings")
        if view is None or view.key not in self.views:
            raise ValueError(f"the batch was not made for {component.name}; use the `batch` of an orderer that has it")
        return self.views[view.key]

    def term_rows(self) -> Tensor:
        """`[T]`: the sentence that each term is in."""
        return torch.repeat_interleave(self.term_counts, output_size=len(self.terms))


@dataclass(eq=False)
class Sources(_Tensors):
    """The S sentences of the documents that the extracts draw on, a document after another."""

    text: Tokens
    extract: Tensor
    """`[S]`: the extract that each belongs to."""
    document: Tensor
    """`[S]`: its document, numbered across the batch."""
    row: Tensor
    """`[B, n]`: where each extracted sentence is among the S; -1 if its document's text is not known."""


@dataclass(eq=False)
class Batch(_Tensors):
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
        """A batch on the device of `embeddings`, `[B, n, d]`. Every similarity is their cosine, with gradients.

        Args:
            lengths: `[B]`, or a `[B, n]` mask that is true at real sentences. Padding may hold anything.
            dates: `[B, n]` numbers in any one unit; NaN, and not -1, where there is none.
            documents, positions: `[B, n]` integers: each sentence's document, and its place there; -1 if not known.
            source_embeddings: `[B, D, L, d]`, the sentences of the documents, which `documents` and `positions` index.
            source_lengths: `[B, D]`, or a `[B, D, L]` mask.
            check_values: refuse values that are not finite or index nothing. This makes the host wait for a GPU.
        """
        from .from_embeddings import from_embeddings

        arguments = (dates, documents, positions, source_embeddings, source_lengths)
        return from_embeddings(embeddings, lengths, *arguments, check_values)

    def narrow(self, picked: Tensor, *, check_values: bool = True) -> "Batch":
        """Only the sentences that an extractor picked, with their dates, sources and constraints. No text is read.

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
            narrowed = self._picked(torch.arange(self.width, device=self.device).where(kept, -1))
            return replace(narrowed, lengths=kept, slots=None)
        check_integers("picked", picked)
        picked = picked.to(self.device, torch.int64)
        if check_values and can_read(picked):
            ascending = picked.sort(1).values
            if (picked >= self.width).any() or (ascending[:, 1:] == ascending[:, :-1])[ascending[:, 1:] >= 0].any():
                raise ValueError(f"picked must hold different indices below {self.width}; a mask must be bool")
        real = (picked >= 0) & (picked < self.width) & self.mask.gather(1, picked.clamp(0, self.width - 1))
        return self._picked(picked.where(real, -1).gather(1, slots_of(real)))

    def to_slots(self, order: Tensor) -> Tensor:
        """Orders of this batch, `[B, ..., n]`, as indices of the batch that it was narrowed from."""
        return order if self.slots is None else looked_up(self.slots, order)

    def from_slots(self, order: Tensor) -> Tensor:
        """The reverse of `to_slots`: `[B, m]` -> `[B, n]`. Sentences that this batch lacks are left out."""
        if self.slots is None:
            return order
        found = (order[:, :, None] == self.slots[:, None]) & self.mask[:, None]
        numbers = (found * torch.arange(1, self.width + 1, device=self.device)).sum(2) - 1
        numbers = numbers.gather(1, slots_of(numbers >= 0))
        return torch.nn.functional.pad(numbers, (0, self.width - order.shape[1]), value=-1)

    def _picked(self, slots: Tensor) -> "Batch":
        real, index = slots >= 0, slots.clamp(min=0)

        def taken(values: Tensor, padding: int) -> Tensor:
            return values.gather(1, index).where(real, padding)

        rows = index + torch.arange(index.shape[0], device=self.device)[:, None] * self.width
        return Batch(
            real.sum(1),
            taken(self.document, UNKNOWN),
            taken(self.position, UNKNOWN),
            taken(self.earliest, UNDATED[0]),
            taken(self.latest, UNDATED[1]),
            self.text._picked(rows.flatten(), real.flatten()),
            replace(self.sources, row=taken(self.sources.row, UNKNOWN)),
            None if self.before is None else rearranged(self.before, index) & real[:, :, None] & real[:, None],
            slots,
        )

    def _slice(self, extracts: slice) -> "Batch":
        """Some of the extracts of a batch that was made from text."""
        begin, end, sources = extracts.start, extracts.stop, self.sources
        rows = torch.arange(begin * self.width, end * self.width, device=self.device)
        low, high = (int((sources.extract < limit).sum()) for limit in (begin, end))
        source_rows, row = torch.arange(low, high, device=self.device), sources.row[extracts]
        own_sources = Sources(
            sources.text._picked(source_rows, source_rows >= 0),
            sources.extract[low:high] - begin,
            sources.document[low:high],
            (row - low).where(row >= 0, UNKNOWN),
        )
        tables = (each[extracts] for each in (self.lengths, self.document, self.position, self.earliest, self.latest))
        lengths, document, position, earliest, latest = tables
        before = None if self.before is None else self.before[extracts]
        return Batch(
            lengths, document, position, earliest, latest, self.text._picked(rows, rows >= 0), own_sources, before
        )

    @property
    def embeddings(self) -> Tensor:
        """`[B, n, d]`, of a batch that was made from them; 0 in padding."""
        if self.text.vectors is None:
            raise ValueError("the batch was made from text, and has no embeddings; use Batch.from_embeddings")
        return self.text.vectors.reshape(*self.document.shape, self.text.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def width(self) -> int:
        """n"""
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


def index_in(known: Tensor, ids: Tensor) -> Tensor:
    """Where each of `ids` first is in `known`, `[V]` ascending and not empty; V for those that are not."""
    found = torch.searchsorted(known, ids).clamp_(max=len(known) - 1)
    return found.where(known[found] == ids, len(known))


def keyed_by_extract(hashes: Tensor, extracts: Tensor, size: int) -> Tensor:
    """`[T]`: the extract in the high bits, so that neighbouring searches share cache lines; the hash below."""
    hash_bits = 63 - size.bit_length()
    return (hashes & ((1 << hash_bits) - 1)) | (extracts << hash_bits)
