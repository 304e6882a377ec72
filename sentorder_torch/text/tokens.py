"""Sentences as flat arrays of word ids and term ids."""

import os
import threading
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from .analysers import Analyser, lemmas
from .scan import find_words, word_ids
from .spelling import normalise
from .terms import term_sets

Ids = NDArray[np.int64]

CACHE_BYTES = 64 << 20
_ENTRY_OVERHEAD, _SENTENCE_OVERHEAD = 1024, 64


class TokenArrays(NamedTuple):
    """The fields of `batch.Tokens`, in NumPy."""

    words: Ids
    word_counts: Ids
    terms: Ids
    term_counts: Ids


def tokenise(sentences: Sequence[str], analyser: Analyser | None = None) -> TokenArrays:
    """Terms come from the `analyser`, or else from the English lexicon."""
    found = find_words([text if text.isascii() else normalise(text) for text in sentences])
    return TokenArrays(found.ids, found.counts, *(term_sets(found) if analyser is None else _analysed_terms(sentences)))


def _analysed_terms(sentences: Sequence[str]) -> tuple[Ids, Ids]:
    found = [lemmas(normalise(sentence)) for sentence in sentences]
    ids = word_ids(list(chain.from_iterable(found)))
    return ids, np.fromiter(map(len, found), np.int64, len(found))


def tokenise_documents(documents: Sequence[tuple[str, ...]], analyser: Analyser | None = None) -> TokenArrays:
    """`tokenise` for all the documents' sentences in turn, reusing what was done for the same content before."""
    with _lock:
        known = {document: _cache.get((analyser, document)) for document in documents}
    new = [document for document, entry in known.items() if entry is None]
    if new:
        parts = _split(tokenise(list(chain.from_iterable(new)), analyser), list(map(len, new)))
        with _lock:
            for document, part in zip(new, parts, strict=True):
                entry = known[document] = _Entry(part, _bytes_held(document, part))
                if entry.size <= _cache.maxsize:
                    _cache[analyser, document] = entry
    tokens = [entry.tokens for entry in map(known.get, documents) if entry is not None]
    return TokenArrays(*map(np.concatenate, zip(_EMPTY, *tokens, strict=True)))


class _Entry(NamedTuple):
    tokens: TokenArrays
    size: int


def _bytes_held(document: tuple[str, ...], tokens: TokenArrays) -> int:
    text = sum(map(len, document)) + _SENTENCE_OVERHEAD * len(document)
    return _ENTRY_OVERHEAD + text + sum(array.nbytes for array in tokens)


def _split(tokens: TokenArrays, sizes: list[int]) -> list[TokenArrays]:
    """Copies, so that one cached document does not keep a whole batch's arrays alive."""
    rows = np.cumsum([0, *sizes])
    words, terms = (np.append(0, counts.cumsum())[rows] for counts in (tokens.word_counts, tokens.term_counts))
    columns = [
        [array[begin:end].copy() for begin, end in pairwise(cuts.tolist())]
        for array, cuts in zip(tokens, (words, rows, terms, rows), strict=True)
    ]
    return list(map(TokenArrays, *columns))


_EMPTY = TokenArrays(*[np.empty(0, np.int64)] * 4)
_cache: LRUCache[tuple[Analyser | None, tuple[str, ...]], _Entry] = LRUCache(
    CACHE_BYTES, getsizeof=lambda entry: entry.size
)
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a DataLoader worker must not inherit a held lock
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
