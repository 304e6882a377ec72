"""Sentences as flat arrays of word ids and term ids."""

import os
import threading
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ..jit import kernel
from .analysers import Analyser, lemmas
from .lexicon import NO_TERM, stable_id, word_and_term_ids
from .scan import scan
from .spelling import normalise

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
    found = scan(sentences)
    pairs = chain.from_iterable(map(word_and_term_ids, found.types))
    words, terms = np.fromiter(pairs, np.int64, 2 * len(found.types)).reshape(-1, 2).T
    if analyser is not None:
        return TokenArrays(words[found.tokens], found.counts, *_analysed_terms(sentences))
    distinct, term_of_type = np.unique(terms, return_inverse=True)
    return TokenArrays(
        words[found.tokens], found.counts, *_term_sets(found.tokens, found.counts, term_of_type, distinct)
    )


def _analysed_terms(sentences: Sequence[str]) -> tuple[Ids, Ids]:
    found = [lemmas(normalise(sentence)) for sentence in sentences]
    ids = np.fromiter(map(stable_id, chain.from_iterable(found)), np.int64)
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


@kernel
def _term_sets(tokens: Any, counts: Any, term_of_type: Any, term_ids: Any) -> Any:
    terms, term_counts = np.empty(len(tokens), np.int64), np.zeros(len(counts), np.int64)
    last_seen = np.full(len(term_ids), -1)
    begin = found = 0
    for sentence, count in enumerate(counts):
        for token in tokens[begin : begin + count]:
            term = term_of_type[token]
            if last_seen[term] != sentence and term_ids[term] != NO_TERM:
                last_seen[term], terms[found] = sentence, term_ids[term]
                term_counts[sentence] += 1
                found += 1
        begin += count
    return terms[:found].copy(), term_counts


_EMPTY = TokenArrays(*[np.empty(0, np.int64)] * 4)
_cache: LRUCache[tuple[Analyser | None, tuple[str, ...]], _Entry] = LRUCache(
    CACHE_BYTES, getsizeof=lambda entry: entry.size
)
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a DataLoader worker must not inherit a held lock
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
