"""`lexicon.lemma` for every word of many sentences, in one compiled pass. Nothing is kept for words that are new."""

from functools import cache
from typing import Any

import numpy as np

from ..runtime.interpreting import interpretable_kernel
from ..runtime.jit import inlined
from ..runtime.lookup import bits_for, directory_of, find
from ..runtime.simd import data
from .lexicon import known_lemmas
from .words import Found, code, hash_of, is_digit, word_ids

_NO_TERM = 0
_APOSTROPHE, _D, _E, _L, _M, _N, _R, _S, _T, _V = map(ord, "'delmnrstv")


def term_sets(words: Found) -> tuple[Any, Any]:
    """`[T]`: the ids of each sentence's noun and verb lemmas, once each; and `[S]` counts of them."""
    found: tuple[Any, Any] = _term_sets(*words, *_table())
    return found


@cache
def _table() -> tuple[Any, Any, Any]:
    lemmas = known_lemmas()
    keys, terms = word_ids(list(lemmas)), word_ids([each or "" for each in lemmas.values()])
    terms[[each is None for each in lemmas.values()]] = _NO_TERM
    ascending = keys.argsort()
    return keys[ascending], directory_of(keys[ascending]), np.append(terms[ascending], _NO_TERM)


@inlined
def _without_clitics(text: Any, begin: int, end: int) -> tuple[int, int]:
    """Of a word with an apostrophe; nothing if it is a negation."""
    third, second, last = code(text[end - 3]), code(text[end - 2]), code(text[end - 1])
    if second == _APOSTROPHE and third == _N and last == _T:
        return begin, begin
    if second == _APOSTROPHE and last in (_S, _D, _M):
        end -= 2
    elif third == _APOSTROPHE and ((second == _L and last == _L) or (second in (_R, _V) and last == _E)):
        end -= 3
    start = longest_begin = longest_end = begin
    for at in range(begin, end + 1):
        if at == end or code(text[at]) == _APOSTROPHE:
            if at - start > longest_end - longest_begin:
                longest_begin, longest_end = start, at
            start = at + 1
    return longest_begin, longest_end


@interpretable_kernel
def _term_sets(characters: Any, spans: Any, ids: Any, counts: Any, keys: Any, directory: Any, lemmas: Any) -> Any:
    terms, term_counts = np.empty(len(ids) + 1, np.int64), np.zeros(len(counts), np.int64)
    bits, text = bits_for(2 * counts.max() if len(counts) else 0, 10), data(characters)
    slots, mask = np.full(1 << bits, -1), (1 << bits) - 1  # places in `terms`; those of earlier sentences are free
    token = found = 0
    for sentence, count in enumerate(counts):
        first = found
        for _ in range(count):
            begin, end, term = spans[token, 0], spans[token, 1], ids[token]
            token += 1
            if spans[token - 1, 2]:
                begin, end = _without_clitics(text, begin, end)
                term = hash_of(text, begin, end)
                if begin == end:
                    continue
            row = find(keys, directory, term)
            listed = -np.int64(row < len(keys))
            term = (lemmas[row] & listed) | (term & ~listed)
            is_term = (term != _NO_TERM) & ~is_digit(text[begin]) & ((end - begin > 1) | (code(text[begin]) > 127))
            slot = (term >> (64 - bits)) & mask
            while slots[slot] >= first and terms[slots[slot]] != term:
                slot = (slot + 1) & mask
            is_new = is_term & (slots[slot] < first)
            terms[found], slots[slot] = term, slots[slot] + (found - slots[slot]) * is_new
            found += is_new
        term_counts[sentence] = found - first
    return terms[:found], term_counts
