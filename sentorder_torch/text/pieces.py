"""Words and punctuation as hashes, for learned experts. One compiled pass, with no lexicon and no vocabulary."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..runtime.jit import inlined, interpretable_kernel
from ..runtime.simd import data
from . import japanese
from .characters import Alphabet, absorbed, mixed, seeded
from .japanese import Analyser
from .spelling import untokenised
from .tokens import Ids
from .words import is_unspaced

WORD, ENDING, STEM, SHAPE, YEAR = range(5)
"""The columns of a piece: hashes of its lower-cased spelling with each digit as 0, of its last three characters and
of its first six (0 for what cannot be mentioned again); its shape; and its value if it could be a year, else 0."""

LOWER, CAPITALISED, UPPER, NUMBER, PUNCTUATION, UNSPACED = range(6)
SHAPES = 6

_SPACE, _SMALL, _CAPITAL, _DIGIT, _MARK, _SIGN, _IDEOGRAPH, _KANA = range(1, 9)
_KIND_BITS = 4
_STEM_LENGTH, _ENDING_LENGTH = 6, 3
_ZERO, _S = ord("0"), ord("s")
_ALIKE = {"“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‘": "'", "’": "'", "`": "'", "–": "-", "—": "-", "ς": "σ"}


def pieces(sentences: Sequence[str], analyser: Analyser | None = None) -> tuple[Ids, Ids]:
    """`[T, 5]` pieces and `[S]` counts. Spacing around punctuation makes no difference.

    Each character of a script without spaces is a piece, unless an `analyser` finds its words.
    """
    spelt = list(map(untokenised, sentences))
    if analyser is not None:
        spelt = list(map(japanese.segmented, spelt))
    found: tuple[Ids, Ids] = _split(*_alphabet.read(spelt), analyser is not None)
    return found


def _describe(character: str) -> int:
    """Its folded form, above its kind."""
    category = unicodedata.category(character)
    folded = _ALIKE.get(character, character.lower()[0])
    if category[0] in "ZC":
        kind = _SPACE
    elif category == "Nd":
        kind, folded = _DIGIT, str(unicodedata.digit(character))
    elif category[0] not in "LN":
        kind = _MARK if category[0] == "M" else _SIGN
    elif is_unspaced(character):
        kind = _KANA if unicodedata.name(character).startswith("HIRAGANA") else _IDEOGRAPH
    else:
        kind = _CAPITAL if character.isupper() else _SMALL
    return ord(folded) << _KIND_BITS | kind


_alphabet = Alphabet(_describe)


@inlined
def _kind(described: Any) -> Any:
    return described & ((1 << _KIND_BITS) - 1)


@inlined
def _is_alphanumeric(described: Any) -> Any:
    return np.uint32(_kind(described) - _SMALL) <= _DIGIT - _SMALL


@inlined
def _absorbed(value: Any, described: Any, column: int) -> Any:
    code = _ZERO if column != STEM and _kind(described) == _DIGIT else np.int64(described) >> _KIND_BITS
    return absorbed(value, code)


@inlined
def _hash(text: Any, begin: int, end: int, column: int, usual_length: int) -> Any:
    """The first loop has a fixed length and no branch, which the processor would fail to predict."""
    value = seeded(column)
    for step in range(usual_length):
        keep = np.uint64(-np.int64(begin + step >= end))
        value = (value & keep) | (_absorbed(value, text[min(begin + step, end - 1)], column) & ~keep)
    for at in range(begin + usual_length, end):
        value = _absorbed(value, text[at], column)
    return mixed(value)


@inlined
def _piece(text: Any, begin: int, end: int, segmented: bool) -> tuple[int, Any]:
    """Where the piece at `begin` ends, and its hash."""
    kind, at, value = _kind(text[begin]), begin + 1, _absorbed(seeded(WORD), text[begin], WORD)
    joining = 1 << _MARK
    joining |= (1 << _SMALL | 1 << _CAPITAL | 1 << _DIGIT) * _is_alphanumeric(kind)
    joining |= (1 << _IDEOGRAPH | 1 << _KANA) * (segmented & (kind >= _IDEOGRAPH))
    while at < end and joining >> _kind(text[at]) & 1:
        at, value = at + 1, _absorbed(value, text[at], WORD)
    return at, mixed(value)


@inlined
def _year(text: Any, begin: int, end: int) -> Any:
    if (end - begin != 4) | (_kind(text[begin]) != _DIGIT):
        return 0
    value: Any = 0
    for at in range(begin, end):
        if _kind(text[at]) != _DIGIT:
            return 0
        value = 10 * value + (np.int64(text[at]) >> _KIND_BITS) - _ZERO
    return value if 1000 <= value < 2100 else 0


@interpretable_kernel
def _split(characters: Any, ends: Any, segmented: bool) -> Any:
    most, text = len(ends), data(characters)
    for at in range(1, len(characters)):
        most += (_kind(text[at]) != _SPACE) & ~(_is_alphanumeric(text[at]) & _is_alphanumeric(text[at - 1]))
    table, counts = np.empty((most, 5), np.int64), np.zeros(len(ends), np.int64)
    found = at = 0
    for sentence, end in enumerate(ends):
        while at < end:
            begin, kind = at, _kind(text[at])
            if kind == _SPACE:
                at += 1
                continue
            at, table[found, WORD] = _piece(text, begin, end, segmented)
            stem_end = at
            if kind == _DIGIT:
                shape = NUMBER
            elif kind in (_SIGN, _MARK):
                shape, stem_end = PUNCTUATION, begin
            elif kind >= _IDEOGRAPH:
                shape = UNSPACED
                if not segmented:  # two characters stand in for a word; hiragana are mostly grammar
                    paired = kind == _IDEOGRAPH and at < end and _kind(text[at]) == _IDEOGRAPH
                    stem_end = _piece(text, at, end, False)[0] if paired else begin
            else:
                is_upper = at - begin > 1 and _kind(text[begin + 1]) == _CAPITAL
                shape = LOWER if kind == _SMALL else UPPER if is_upper else CAPITALISED
                is_plural = (at - begin > 3) & (text[at - 1] >> _KIND_BITS == _S)
                stem_end = min(at - is_plural, begin + _STEM_LENGTH)
            table[found, ENDING] = _hash(text, max(begin, at - _ENDING_LENGTH), at, ENDING, _ENDING_LENGTH)
            table[found, STEM] = _hash(text, begin, stem_end, STEM, _STEM_LENGTH) if stem_end > begin else 0
            table[found, SHAPE], table[found, YEAR] = shape, _year(text, begin, at)
            found += 1
            counts[sentence] += 1
    return table[:found], counts
