"""Many extracts as tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from .component import Component
from .extract import UNKNOWN, Extract, Origin
from .ops.orders import live_mask
from .text.tokens import Ids, tokenise, tokenise_documents
from .text.views import Reading, View


@dataclass(frozen=True, eq=False)
class _Tensors:
    def to(self, device: torch.device | str | int, *, non_blocking: bool = False) -> Self:
        """A copy on `device`. There is no dtype to give: ids and dates must stay integers."""
        if isinstance(device, torch.dtype):
            raise TypeError(f"a batch holds integers and moves between devices only, got {device}")
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        changed: dict[str, Any] = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, dict):
                changed[each.name] = {key: part._map(change) for key, part in value.items()}
            elif value is not None:
                changed[each.name] = change(value) if isinstance(value, Tensor) else value._map(change)
        return replace(self, **changed)


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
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

    def pieces_of(self, component: Component) -> Pieces:
        view = component.view()
        if view is None or view.key not in self.views:
            raise ValueError(f"the batch was not made for {component.name}; use the `batch` of an orderer that has it")
        return self.views[view.key]

    def term_rows(self) -> Tensor:
        """`[T]`: the sentence that each term is in."""
        return torch.repeat_interleave(self.term_counts, output_size=len(self.terms))


@dataclass(frozen=True, eq=False)
class Sources(_Tensors):
    """The S sentences of the documents that the extracts draw on, a document after another."""

    text: Tokens
    extract: Tensor
    """`[S]`: the extract that each belongs to."""
    document: Tensor
    """`[S]`: its document, numbered across the batch."""
    row: Tensor
    """`[B, n]`: where each extracted sentence is among the S; -1 if its document's text is not known."""


@dataclass(frozen=True, eq=False)
class Batch(_Tensors):
    """B extracts, padded to n sentences. Make one with `Orderer.batch`."""

    lengths: Tensor
    """`[B]`"""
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
        return live_mask(self.lengths, self.width)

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


def make_batch(extracts: Sequence[Extract], reading: Reading) -> Batch:
    lengths = np.fromiter(map(len, extracts), np.int64, len(extracts))
    live = np.arange(lengths.max(initial=0)) < lengths[:, None]
    document, position, earliest, latest = _origins(extracts, live)
    return Batch(
        lengths=torch.from_numpy(lengths),
        document=torch.from_numpy(document),
        position=torch.from_numpy(position),
        earliest=torch.from_numpy(earliest),
        latest=torch.from_numpy(latest),
        text=_text(extracts, live, reading),
        sources=_sources([each.documents if reading.sources else () for each in extracts], document, position, reading),
        before=_before(extracts, live.shape[1]),
    )


def _origins(extracts: Sequence[Extract], live: Any) -> Ids:
    """`[4, B, n]`: document, position, earliest, latest."""
    unknown = Origin()
    table = np.empty((4, *live.shape), np.int64)
    table.T[:] = unknown.document, unknown.position, *unknown.date
    known = np.fromiter((bool(each.origins) for each in extracts), bool, len(extracts))
    rows = [(document, position, *date) for each in extracts for document, position, date in each.origins]
    table[:, live & known[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 4).T
    return table


def _text(extracts: Sequence[Extract], live: Any, reading: Reading) -> Tokens:
    sentences = [text for each in extracts for text in each.sentences]
    counts = np.zeros((2, live.size), np.int64)
    words = terms = np.empty(0, np.int64)
    if reading.words:
        words, word_counts, terms, term_counts = tokenise(sentences, reading.analyser)
        counts[:, live.ravel()] = word_counts, term_counts
    views = {view.key: _pieces(view, sentences, live.ravel()) for view in reading.views}
    return _tokens((words, counts[0], terms, counts[1]), views)


def _tokens(arrays: Sequence[Ids], views: dict[str, Pieces]) -> Tokens:
    words, word_counts, terms, term_counts = map(torch.from_numpy, arrays)
    return Tokens(words, word_counts, terms, term_counts, views)


def _pieces(view: View, sentences: list[str], live: Any) -> Pieces:
    counts = np.zeros(len(live), np.int64)
    values, counts[live] = view.read(sentences)
    return Pieces(torch.from_numpy(values), torch.from_numpy(counts))


def _sources(documents: Sequence[Sequence[tuple[str, ...]]], document: Ids, position: Ids, reading: Reading) -> Sources:
    """Only documents that a sentence was extracted from are kept: no expert reads the others."""
    listed = list(chain.from_iterable(documents))
    counts = np.fromiter(map(len, documents), np.int64, len(documents))
    sizes = np.fromiter(chain(map(len, listed), [0]), np.int64)  # the last stands for no document
    placed = (position >= 0) & (counts > 0)[:, None]
    number = np.where(placed, (counts.cumsum() - counts)[:, None] + document, len(listed))
    sizes[np.bincount(number.ravel(), minlength=len(sizes)) == 0] = 0
    row = np.where(sizes[number] > 0, (sizes.cumsum() - sizes)[number] + position, UNKNOWN)
    numbers = np.arange(len(sizes)).repeat(sizes)
    used = [listed[index] for index in sizes.nonzero()[0].tolist()]
    views = {
        view.key: _pieces(view, list(chain.from_iterable(used)), np.ones(len(numbers), bool))
        for view in reading.views
        if view.with_sources
    }
    text = _tokens(tokenise_documents(used, reading.analyser), views)
    extract = np.arange(len(counts)).repeat(counts)[numbers]
    return Sources(text, *map(torch.from_numpy, (extract, numbers, row)))


def _before(extracts: Sequence[Extract], width: int) -> Tensor | None:
    pairs = [(number, *pair) for number, each in enumerate(extracts) for pair in each.before]
    if not pairs:
        return None
    before = np.zeros((len(extracts), width, width), bool)
    before[*np.array(pairs).T] = True
    return torch.from_numpy(before)
