"""Finding the words of many sentences in one compiled pass."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel
from .characters import Alphabet
from .spelling import normalise

_BREAK, _LETTER, _MARK, _APOSTROPHE, _UNSPACED = range(1, 6)
_CLASS_BITS = 3
_UNSPACED_SCRIPTS = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "THAI", "LAO ", "KHMER", "MYANMAR")


class Words(NamedTuple):
    types: list[str]  # each different word once
    tokens: NDArray[np.int32]  # [T] indices into `types`
    counts: NDArray[np.int64]  # [S] tokens in each sentence


def scan(sentences: Sequence[str]) -> Words:
    """Split into runs of letters, digits and marks; scripts without spaces give overlapping character pairs."""
    normalised = list(map(normalise, sentences))
    text = "".join(normalised)
    characters, ends = _alphabet.read(normalised)
    spans, counts = _find_spans(characters, ends)
    tokens, firsts = _number_types(characters, spans)
    return Words([text[begin:end] for begin, end in zip(*spans[firsts].T.tolist(), strict=True)], tokens, counts)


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


_alphabet = Alphabet(lambda character: ord(character) << _CLASS_BITS | _classify(character))


@kernel
def _find_spans(characters: Any, ends: Any) -> Any:
    classes, spans = np.empty(len(characters), np.uint8), np.empty((len(characters), 2), np.int64)
    for at in range(len(characters)):
        classes[at] = characters[at] & ((1 << _CLASS_BITS) - 1)
    counts = np.zeros(len(ends), np.int64)
    found = at = 0
    for sentence, end in enumerate(ends):
        before, previous = found, -1
        while at < end:
            begin, kind = at, classes[at]
            at += 1
            if kind == _LETTER:
                while at < end and (
                    classes[at] == _LETTER
                    or classes[at] == _MARK
                    or (classes[at] == _APOSTROPHE and at + 1 < end and classes[at + 1] == _LETTER)
                ):
                    at += 1
                spans[found, 0], spans[found, 1] = begin, at
                found += 1
            elif kind == _UNSPACED:
                while at < end and classes[at] == _MARK:
                    at += 1
                run_goes_on = at < end and classes[at] == _UNSPACED
                if previous >= 0 or not run_goes_on:
                    spans[found, 0], spans[found, 1] = previous if previous >= 0 else begin, at
                    found += 1
                previous = begin if run_goes_on else -1
        counts[sentence] = found - before
    return spans[:found], counts


@kernel
def _number_types(characters: Any, spans: Any) -> Any:
    """Each token's type, and each type's first token. Words with the same 64-bit FNV-1a hash are one type."""
    bits = 4
    while 1 << bits < 2 * len(spans):
        bits += 1
    slots = np.zeros(1 << bits, np.int32)
    hashes = np.empty(len(spans), np.uint64)
    tokens, firsts = np.empty(len(spans), np.int32), np.empty(len(spans), np.int64)
    types = 0
    for token in range(len(spans)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(spans[token, 0], spans[token, 1]):
            value = (value ^ np.uint64(characters[at])) * np.uint64(0x100000001B3)
        slot = np.int64((value * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits))
        while slots[slot] and hashes[slots[slot] - 1] != value:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            hashes[types], firsts[types] = value, token
            types += 1
            slots[slot] = types
        tokens[token] = slots[slot] - 1
    return tokens, firsts[:types]
