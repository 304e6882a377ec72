"""Finding the words of many sentences in one compiled pass."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import inlined, interpretable_kernel
from ..runtime.lookup import bits_for
from ..runtime.simd import data
from .characters import Alphabet, absorbed, mixed, seeded
from .spelling import normalise

_BREAK, _LETTER, _MARK, _APOSTROPHE, _UNSPACED = range(1, 6)
_DIGIT, _CODE_SHIFT = 8, 4
_UNSPACED_SCRIPTS = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "THAI", "LAO ", "KHMER", "MYANMAR")


class Words(NamedTuple):
    types: list[str]  # each different word once
    tokens: NDArray[np.int32]  # [T] indices into `types`
    counts: NDArray[np.int64]  # [S] tokens in each sentence


class Found(NamedTuple):
    characters: NDArray[np.uint32]  # [C] each one's code, above its class
    spans: NDArray[np.int64]  # [T, 3] where each word begins and ends, and how many apostrophes it has
    ids: NDArray[np.int64]  # [T] its hash: the same in every process, so no vocabulary is shared or grows
    counts: NDArray[np.int64]  # [S] words in each sentence


def find_words(normalised: Sequence[str]) -> Found:
    """Split into runs of letters, digits and marks; scripts without spaces give overlapping character pairs.

    A sentence in ASCII need not be normalised.
    """
    characters, ends = _alphabet.read(normalised)
    return Found(characters, *_find_spans(characters, ends))


def scan(sentences: Sequence[str]) -> Words:
    """`find_words`, as strings."""
    normalised = list(map(normalise, sentences))
    text, found = "".join(normalised), find_words(normalised)
    tokens, firsts = _number_types(found.ids)
    types = [text[begin:end] for begin, end in zip(*found.spans[firsts, :2].T.tolist(), strict=True)]
    return Words(types, tokens, found.counts)


def word_ids(words: Sequence[str]) -> NDArray[np.int64]:
    """`[W]`: the id of each normalised word, taken whole."""
    ids: NDArray[np.int64] = _hash_each(*_alphabet.read(words))
    return ids


def _classify(character: str) -> int:
    category = unicodedata.category(character)[0]
    if character == "'":
        return _APOSTROPHE
    if category == "M":
        return _MARK
    if category not in "LN":
        return _BREAK
    return _UNSPACED if is_unspaced(character) else _LETTER


def is_unspaced(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith(_UNSPACED_SCRIPTS)


def _describe(character: str) -> int:
    code = ord(character.lower() if character.isascii() else character)
    return code << _CODE_SHIFT | _DIGIT * character.isdigit() | _classify(character)


_alphabet = Alphabet(_describe)


@inlined
def _class(character: Any) -> Any:
    return character & (_DIGIT - 1)


@inlined
def code(character: Any) -> Any:
    return character >> _CODE_SHIFT


@inlined
def is_digit(character: Any) -> Any:
    return character & _DIGIT != 0


@inlined
def hash_of(text: Any, begin: int, end: int) -> Any:
    value = seeded(0)
    for at in range(begin, end):
        value = absorbed(value, code(text[at]))
    return mixed(value)


@interpretable_kernel
def _hash_each(characters: Any, ends: Any) -> Any:
    ids = np.empty(len(ends), np.int64)
    for word, end in enumerate(ends):
        ids[word] = hash_of(characters, ends[word - 1] if word else 0, end)
    return ids


@interpretable_kernel
def _find_spans(characters: Any, ends: Any) -> Any:
    most, text = len(ends), data(characters)
    for at in range(1, len(characters)):
        kind = _class(text[at])
        most += (kind == _UNSPACED) | ((kind == _LETTER) & (_class(text[at - 1]) != _LETTER))
    spans, ids, counts = np.empty((most, 3), np.int64), np.empty(most, np.int64), np.zeros(len(ends), np.int64)
    found = at = 0
    for sentence, end in enumerate(ends):
        before, previous = found, -1
        while at < end:
            begin, kind = at, _class(text[at])
            at += 1
            if kind == _LETTER:
                value, apostrophes = absorbed(seeded(0), code(text[begin])), 0
                while at < end and (
                    np.uint32(_class(text[at]) - _LETTER) <= _MARK - _LETTER
                    or (_class(text[at]) == _APOSTROPHE and at + 1 < end and _class(text[at + 1]) == _LETTER)
                ):
                    apostrophes += _class(text[at]) == _APOSTROPHE
                    at, value = at + 1, absorbed(value, code(text[at]))
                spans[found, 0], spans[found, 1], spans[found, 2], ids[found] = begin, at, apostrophes, mixed(value)
                found += 1
            elif kind == _UNSPACED:
                while at < end and _class(text[at]) == _MARK:
                    at += 1
                run_goes_on = at < end and _class(text[at]) == _UNSPACED
                if previous >= 0 or not run_goes_on:
                    first = previous if previous >= 0 else begin
                    spans[found, 0], spans[found, 1], spans[found, 2] = first, at, 0
                    ids[found] = hash_of(text, first, at)
                    found += 1
                previous = begin if run_goes_on else -1
        counts[sentence] = found - before
    return spans[:found], ids[:found], counts


@interpretable_kernel
def _number_types(ids: Any) -> Any:
    """Each token's type, and each type's first token."""
    bits = bits_for(2 * len(ids))
    slots, mask = np.zeros(1 << bits, np.int32), (1 << bits) - 1
    tokens, firsts, types = np.empty(len(ids), np.int32), np.empty(len(ids), np.int64), 0
    for token, value in enumerate(ids):
        slot = (value >> (64 - bits)) & mask
        while slots[slot] and ids[firsts[slots[slot] - 1]] != value:
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[types], slots[slot] = token, types + 1
            types += 1
        tokens[token] = slots[slot] - 1
    return tokens, firsts[:types]
