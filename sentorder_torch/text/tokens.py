"""Sentences as flat arrays of word ids and term ids."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .japanese import Analyser, lemmas
from .lexicon import term_sets
from .spelling import normalise
from .words import find_words, word_ids

Ids = NDArray[np.int64]

_Key = tuple[Analyser | None, tuple[str, ...]]
_Views = tuple[Ids, ...]

CACHE_BYTES = 32 << 20
_ENTRY_OVERHEAD, _SENTENCE_OVERHEAD = 1024, 64


class TokenArrays(NamedTuple):
    """The fields of `batches.sentences.Tokens`, in NumPy."""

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
    keys = list(zip(repeat(analyser), documents))
    found = _cache.find(keys)
    if new := list(dict.fromkeys(key for key, entry in zip(keys, found, strict=True) if entry is None)):
        sentences = list(chain.from_iterable(document for _, document in new))
        tokens = tokenise(sentences, analyser)
        added = dict(zip(new, _split(tokens, [len(document) for _, document in new]), strict=True))
        size = sum(map(len, sentences)) + _SENTENCE_OVERHEAD * len(sentences) + _ENTRY_OVERHEAD * len(new)
        _cache.add(added, size + sum(array.nbytes for array in tokens))
        found = [entry or added[key] for key, entry in zip(keys, found, strict=True)]
    return TokenArrays(*map(np.concatenate, zip(_EMPTY, *filter(None, found), strict=True)))


def _split(tokens: TokenArrays, sizes: list[int]) -> Iterator[_Views]:
    rows = np.cumsum([0, *sizes])
    words, terms = (np.append(0, counts.cumsum())[rows] for counts in (tokens.word_counts, tokens.term_counts))
    cuts = (starmap(slice, pairwise(each.tolist())) for each in (words, rows, terms, rows))
    return zip(*(map(array.__getitem__, own) for array, own in zip(tokens, cuts, strict=True)), strict=True)


class _Cache:
    """Documents are views of their batch's arrays, so they leave a batch at a time, the oldest first."""

    def __init__(self, room: int) -> None:
        self.room, self.lock = room, threading.Lock()
        self.documents: dict[_Key, _Views] = {}
        self.batches: deque[tuple[Iterable[_Key], int]] = deque()

    def find(self, keys: Iterable[_Key]) -> list[_Views | None]:
        with self.lock:
            return list(map(self.documents.get, keys))

    def add(self, documents: dict[_Key, _Views], size: int) -> None:
        with self.lock:
            self.documents |= documents
            self.batches.append((documents, size))
            self.room -= size
            while self.room < 0:
                self._drop_oldest()

    def _drop_oldest(self) -> None:
        keys, size = self.batches.popleft()
        self.room += size
        for key in keys:
            self.documents.pop(key, None)


_EMPTY = (np.empty(0, np.int64),) * 4
_cache = _Cache(CACHE_BYTES)
if hasattr(os, "register_at_fork"):  # a DataLoader worker must not inherit a held lock
    _lock = _cache.lock
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
