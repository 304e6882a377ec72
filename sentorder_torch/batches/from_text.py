"""Making a batch from extracts."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..records.extract import Extract
from ..records.origin import UNKNOWN, Origin
from ..text.tokens import Ids, tokenise, tokenise_documents
from ..text.views import Reading, View
from .batch import Batch
from .sentences import Pieces, Sources, Tokens


def make_batch(extracts: Sequence[Extract], reading: Reading) -> Batch:
    """Put the extracts in one batch on the CPU, with the forms of their text that `reading` asks for."""
    lengths = np.fromiter(map(len, map(attrgetter("sentences"), extracts)), np.int64, len(extracts))
    live = np.arange(lengths.max(initial=0)) < lengths[:, None]
    document, position, earliest, latest = _origins(extracts, live)
    documents = list(map(attrgetter("documents"), extracts)) if reading.sources else [()] * len(extracts)
    return Batch(
        lengths=torch.from_numpy(lengths),
        document=torch.from_numpy(document),
        position=torch.from_numpy(position),
        earliest=torch.from_numpy(earliest),
        latest=torch.from_numpy(latest),
        text=_text(extracts, live, reading),
        sources=_sources(documents, document, position, reading),
        before=_before(extracts, live.shape[1]),
        similarity=_similarity(extracts, live),
    )


def _origins(extracts: Sequence[Extract], live: Any) -> Ids:
    """Return each sentence's document, position, earliest and latest date, as `[4, B, n]`."""
    unknown = Origin()
    table = np.empty((4, *live.shape), np.int64)
    table.T[:] = unknown.document, unknown.position, *unknown.date
    known = np.fromiter(map(bool, map(attrgetter("origins"), extracts)), bool, len(extracts))
    rows = [(document, position, *date) for each in extracts for document, position, date in each.origins]
    table[:, live & known[:, None]] = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 4).T
    return table


def _similarity(extracts: Sequence[Extract], live: Any) -> Tensor | None:
    listed = list(map(attrgetter("similarities"), extracts))
    if not any(listed):
        return None
    table = np.ones(live.shape, np.float32)
    table[live & np.fromiter(map(bool, listed), bool)[:, None]] = list(chain.from_iterable(listed))
    return torch.from_numpy(table)


def _text(extracts: Sequence[Extract], live: Any, reading: Reading) -> Tokens:
    sentences = list(chain.from_iterable(map(attrgetter("sentences"), extracts)))
    counts = np.zeros((2, live.size), np.int64)
    words = terms = np.empty(0, np.int64)
    if reading.words:
        words, word_counts, terms, term_counts = tokenise(sentences, reading.analyser)
        counts[:, live.ravel()] = word_counts, term_counts
    return _tokens((words, counts[0], terms, counts[1]), _read_views(reading.views, sentences, live.ravel()))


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
    pairs = [(number, *pair) for number, each in enumerate(extracts) for pair in each.before]
    if not pairs:
        return None
    before = np.zeros((len(extracts), width, width), bool)
    before[*np.array(pairs).T] = True
    return torch.from_numpy(before)
