"""The text of a batch as flat tensors of 64-bit hashes, and functions that combine and search those."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol, Self

import torch
from torch import Tensor

from ..text.views import View

MIXER = 0x2545F4914F6CDD1D
"""Combines 64-bit hashes, as `(first * MIXER + second) * MIXER`. Saved vocabularies depend on it."""


class ReadsText(Protocol):
    """A component, which may want its own form of the text in each batch."""

    @property
    def name(self) -> str: ...

    def view(self) -> View | None: ...


@dataclass(eq=False)
class Tensors:
    """A dataclass whose fields are tensors, others of its kind, dicts of those, or plain values.

    It is never changed in place. It is not frozen only because Lightning's precision plugins refuse frozen dataclasses.
    """

    def to(self, device: torch.device | str | int, *, non_blocking: bool = False) -> Self:
        """Return a copy on `device`. There is no dtype to give: ids and dates must stay integers."""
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
            if isinstance(value, Tensor):
                changed[each.name] = change(value)
            elif isinstance(value, dict):
                changed[each.name] = {key: part._map(change) for key, part in value.items()}
            elif isinstance(value, Tensors):
                changed[each.name] = value._map(change)
        return replace(self, **changed)


@dataclass(eq=False)
class Pieces(Tensors):
    """S sentences as one component's `view` tokenised them, in T pieces (tokens) and without padding."""

    values: Tensor
    """`[T, ...]`: the pieces of one sentence after another."""
    counts: Tensor
    """`[S]`: how many pieces each sentence has."""

    def places(self) -> tuple[Tensor, Tensor]:
        """Return each piece's sentence and its position there, `[T]` each."""
        sentence = torch.repeat_interleave(self.counts, output_size=len(self.values))
        starts = self.counts.cumsum(0) - self.counts
        return sentence, torch.arange(len(sentence), device=sentence.device) - starts[sentence]

    def select(self, rows: Tensor, real: Tensor) -> "Pieces":
        """Return the sentences at `rows`, `[R]`, left empty where not `real`. The host waits for the new size."""
        counts = self.counts[rows].where(real, 0)
        if not len(self.values):
            return Pieces(self.values, counts)
        old_starts = (self.counts.cumsum(0) - self.counts)[rows]
        new_starts = counts.cumsum(0) - counts
        shifts = (old_starts - new_starts).repeat_interleave(counts)
        return Pieces(self.values[shifts + torch.arange(len(shifts), device=rows.device)], counts)


@dataclass(eq=False)
class Tokens(Tensors):
    """S sentences, one after another. An id is a 64-bit hash, the same in every batch and process."""

    words: Tensor
    """`[W]`: every word, in order."""
    word_counts: Tensor
    """`[S]`: how many words each sentence has."""
    terms: Tensor
    """`[T]`: each sentence's noun and verb lemmas, once each."""
    term_counts: Tensor
    """`[S]`: how many terms each sentence has."""
    views: dict[str, Pieces] = field(default_factory=dict)
    """The components' own forms of the sentences, by the keys of their views."""
    vectors: Tensor | None = None
    """`[S, d]`: the caller's embeddings, which then stand in for every encoder's own."""

    @classmethod
    def of_vectors(cls, vectors: Tensor) -> Self:
        """Make sentences that have `[S, d]` embeddings and no words."""
        no_ids = vectors.new_zeros(0, dtype=torch.int64)
        counts = vectors.new_zeros(len(vectors), dtype=torch.int64)
        return cls(no_ids, counts, no_ids, counts, {}, vectors)

    def select(self, rows: Tensor, real: Tensor) -> "Tokens":
        """Return the sentences at `rows`, `[R]`, left empty where not `real`."""
        words = Pieces(self.words, self.word_counts).select(rows, real)
        terms = Pieces(self.terms, self.term_counts).select(rows, real)
        views = {key: view.select(rows, real) for key, view in self.views.items()}
        vectors = None if self.vectors is None else self.vectors[rows].where(real[:, None], 0)
        return Tokens(words.values, words.counts, terms.values, terms.counts, views, vectors)

    def pieces_of(self, component: ReadsText) -> Pieces:
        """Return the sentences in the form that the component's `view` gave them."""
        view = component.view()
        if self.vectors is not None:
            raise ValueError(f"{component.name} reads text, and the batch was made from embeddings")
        if view is None or view.key not in self.views:
            raise ValueError(f"the batch was not made for {component.name}; use the `batch` of an orderer that has it")
        return self.views[view.key]

    def term_rows(self) -> Tensor:
        """Return the sentence that each term is in, `[T]`."""
        return torch.repeat_interleave(self.term_counts, output_size=len(self.terms))


@dataclass(eq=False)
class Sources(Tensors):
    """The S sentences of the documents that the extracts draw on, a document after another."""

    text: Tokens
    extract: Tensor
    """`[S]`: the extract that each belongs to."""
    document: Tensor
    """`[S]`: its document, numbered across the batch."""
    row: Tensor
    """`[B, n]`: where each extracted sentence is among the S; -1 if its document's text is not known."""


def bigrams(words: Tensor, position: Tensor) -> Tensor:
    """Return `[T]`: a hash of each word with the one before it, or with the start of its sentence."""
    return (words.roll(1).where(position > 0, 1) * MIXER + words) * MIXER


def index_in(known: Tensor, ids: Tensor) -> Tensor:
    """Find each of `ids` in `known`, which is `[V]`, ascending and not empty. Those that are missing get V."""
    found = torch.searchsorted(known, ids).clamp_(max=len(known) - 1)
    return found.where(known[found] == ids, len(known))


def keyed_by_extract(hashes: Tensor, extracts: Tensor, size: int) -> Tensor:
    """Make `[T]` hashes distinct between `size` extracts. The extract is in the high bits, so its keys sort as one."""
    hash_bits = 63 - size.bit_length()
    return (hashes & ((1 << hash_bits) - 1)) | (extracts << hash_bits)
