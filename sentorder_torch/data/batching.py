"""Cutting a stream of extracts into groups that fit a memory budget, and making a batch of each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..runtime.devices import Budget
from ..text.terms import tokenise, tokenise_documents
from ..text.tokeniser import Ids
from ..text.views import Reading, View
from .batch import Batch
from .documents import UNKNOWN, Origin
from .extract import Extract
from .sentences import Pieces, Sources, Tokens

Item = TypeVar("Item")
Done = TypeVar("Done")

CHUNK_SIZE = 2048
"""Batches never cross these fixed cuts of the input, so a run is repeatable however it is fed."""

_FREE_PADDING = 1 / 16  # of the budget: below it, one more batch would cost more than the padding does
_SOURCE_CELL_BYTES = 32  # for each pair of a source sentence and an extracted one


def chunked(items: Iterable[Item], size: int = CHUNK_SIZE) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def in_batches(
    work: Callable[[list[Item]], Sequence[Done]],
    items: Iterable[Item],
    extract_of: Callable[[Item], Extract],
    budget: Budget,
) -> Iterator[Done]:
    """Call `work` on each bucket of each chunk, lazily, with the results in input order."""
    for chunk in chunked(items):
        results: dict[int, Done] = {}
        for bucket in buckets(list(map(extract_of, chunk)), budget):
            results.update(zip(bucket, work([chunk[index] for index in bucket]), strict=True))
        yield from map(results.__getitem__, range(len(chunk)))


def buckets(extracts: Sequence[Extract], budget: Budget) -> Iterator[list[int]]:
    """Yield indices in groups of like length, so that one long extract does not pad many short ones.

    A group fits the budget, unless it is one extract.
    """
    lengths, source_lengths, characters = _sizes(extracts)
    cost = budget.cost
    waiting = lengths.argsort(kind="stable")
    while len(waiting):
        # Entry k of each array is for a bucket of the first k + 1 extracts, whose last one sets its width.
        widths = lengths[waiting]
        padded_bytes = np.arange(1, len(waiting) + 1) * widths**2 * cost.cell
        unpadded_bytes = (widths**2).cumsum() * cost.cell
        source_bytes = source_lengths[waiting].cumsum() * widths * _SOURCE_CELL_BYTES
        text_bytes = characters[waiting].cumsum() * cost.character
        is_too_large = padded_bytes + source_bytes + text_bytes > budget.total
        is_wasteful = padded_bytes > 2 * unpadded_bytes + _FREE_PADDING * budget.total
        count = max(1, int(np.append(is_too_large | is_wasteful, True).argmax()))
        yield waiting[:count].tolist()
        waiting = waiting[count:]


def work_in(extracts: Sequence[Extract]) -> int:
    """Estimate a batch's work in characters. Each pair of its sentences counts as a quarter of a character."""
    lengths, _, characters = _sizes(extracts)
    return int(characters.sum() + (lengths**2).sum() // 4)


def _sizes(extracts: Sequence[Extract]) -> tuple[Ids, Ids, Ids]:
    """Count each extract's sentences, the sentences of its sources, and the characters of both."""
    texts = list(map(attrgetter("sentences"), extracts))
    lengths = np.array(list(map(len, texts)), np.int64)
    characters = np.array(list(map(len, map("".join, texts))), np.int64)
    source_lengths = np.zeros_like(lengths)
    for index, documents in enumerate(map(attrgetter("documents"), extracts)):
        if documents:
            source_lengths[index] = sum(map(len, documents))
            characters[index] += sum(map(len, chain.from_iterable(documents)))
    return lengths, source_lengths, characters


def make_batch(extracts: Sequence[Extract], reading: Reading) -> Batch:
    """Put the extracts in one batch on the CPU, with the forms of their text that `reading` asks for."""
    lengths = np.fromiter(map(len, map(attrgetter("sentences"), extracts)), np.int64, len(extracts))
    live = np.arange(lengths.max(initial=0)) < lengths[:, None]
    document, position, earliest, latest = _origins(extracts, live)
    documents = list(map(attrgetter("documents"), extracts)) if reading.sources else [()] * len(extracts)
    sentences = list(chain.from_iterable(map(attrgetter("sentences"), extracts)))
    views = _read_views(reading.views, sentences, live.ravel())
    sources = _sources(documents, document, position, reading)
    return Batch(
        lengths=torch.from_numpy(lengths),
        document=torch.from_numpy(document),
        position=torch.from_numpy(position),
        earliest=torch.from_numpy(earliest),
        latest=torch.from_numpy(latest),
        text=replace(_words(extracts, sentences, live, reading, sources), views=views),
        sources=sources,
        before=_before(extracts, live.shape[1]),
        similarity=_similarity(extracts, live),
    )


def _origins(extracts: Sequence[Extract], live: Any) -> Ids:
    """Return each sentence's document, position, earliest and latest date, as `[4, B, n]`."""
    unknown = Origin()
    table = np.empty((4, *live.shape), np.int64)
    table.T[:] = unknown.document, unknown.position, *unknown.date
    origins = list(map(attrgetter("origins"), extracts))
    known = np.fromiter(map(bool, origins), bool, len(extracts))
    rows = [(document, position, *date) for document, position, date in chain.from_iterable(filter(None, origins))]
    table[:, live & known[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 4).T
    return table


def _similarity(extracts: Sequence[Extract], live: Any) -> Tensor | None:
    listed = list(map(attrgetter("similarities"), extracts))
    if not any(listed):
        return None
    table = np.ones(live.shape, np.float32)
    table[live & np.fromiter(map(bool, listed), bool)[:, None]] = list(chain.from_iterable(listed))
    return torch.from_numpy(table)


def _words(extracts: Sequence[Extract], sentences: list[str], live: Any, reading: Reading, sources: Sources) -> Tokens:
    """Return the tokens of the extracts' `sentences`, without any views."""
    if reading.words and len(sources.extract) and (sources.row.numpy()[live] >= 0).all():
        originals = [each.documents[origin.document][origin.position] for each in extracts for origin in each.origins]
        if originals == sentences:  # so they have been tokenised already
            return replace(sources.text, views={}).select(sources.row.ravel(), torch.from_numpy(live.ravel()))
    counts = np.zeros((2, live.size), np.int64)
    words = terms = np.empty(0, np.int64)
    if reading.words:
        words, word_counts, terms, term_counts = tokenise(sentences, reading.analyser)
        counts[:, live.ravel()] = word_counts, term_counts
    return _tokens((words, counts[0], terms, counts[1]), {})


def _tokens(arrays: Sequence[Ids], views: dict[str, Pieces]) -> Tokens:
    words, word_counts, terms, term_counts = map(torch.from_numpy, arrays)
    return Tokens(words, word_counts, terms, term_counts, views)


def _read_views(views: Sequence[View], sentences: list[str], live: Any) -> dict[str, Pieces]:
    """Read the sentences in each view. `live` marks their rows among those of padding."""
    results = {read: read(sentences) for read in {view.read for view in views}}
    found = {}
    for view in views:
        counts = np.zeros(len(live), np.int64)
        values, counts[live] = results[view.read] if view.refine is None else view.refine(*results[view.read])
        found[view.key] = Pieces(torch.from_numpy(values), torch.from_numpy(counts))
    return found


def _sources(documents: Sequence[Sequence[tuple[str, ...]]], document: Ids, position: Ids, reading: Reading) -> Sources:
    """Tokenise the documents that a sentence was extracted from. No expert reads the others.

    Args:
        documents: those of each of the B extracts.
        document, position: `[B, n]`, where each extracted sentence is among its extract's documents.
    """
    listed = list(chain.from_iterable(documents))
    document_counts = np.fromiter(map(len, documents), np.int64, len(documents))
    first_documents = document_counts.cumsum() - document_counts

    # Documents are numbered across the batch. One more, which is empty, stands for none.
    is_placed = (position >= 0) & (document_counts > 0)[:, None]
    number = np.where(is_placed, first_documents[:, None] + document, len(listed))
    sizes = np.fromiter(chain(map(len, listed), [0]), np.int64)
    sizes[np.bincount(number.ravel(), minlength=len(sizes)) == 0] = 0
    first_rows = sizes.cumsum() - sizes
    row = np.where(sizes[number] > 0, first_rows[number] + position, UNKNOWN)
    document_of_row = np.arange(len(sizes)).repeat(sizes)
    extract_of_row = np.arange(len(documents)).repeat(document_counts)[document_of_row]

    used = [listed[index] for index in sizes.nonzero()[0].tolist()]
    wanted = [view for view in reading.views if view.with_sources]
    sentences = list(chain.from_iterable(used)) if wanted else []
    views = _read_views(wanted, sentences, np.ones(len(document_of_row), bool))
    return Sources(
        text=_tokens(tokenise_documents(used, reading.analyser), views),
        extract=torch.from_numpy(extract_of_row),
        document=torch.from_numpy(document_of_row),
        row=torch.from_numpy(row),
    )


def _before(extracts: Sequence[Extract], width: int) -> Tensor | None:
    pairs = [(number, *pair) for number, each in enumerate(extracts) if each.before for pair in each.before]
    if not pairs:
        return None
    before = np.zeros((len(extracts), width, width), bool)
    before[*np.array(pairs).T] = True
    return torch.from_numpy(before)
