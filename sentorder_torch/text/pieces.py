"""Words and punctuation as hashes, for learned experts. One compiled pass, with no lexicon and no vocabulary."""

import sys
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..jit import inlined, kernel
from . import analysers
from .analysers import Analyser
from .scan import is_unspaced
from .spelling import untokenised
from .tokens import Ids

WORD, ENDING, STEM, SHAPE, YEAR = range(5)
"""The columns of a piece: hashes of its lower-cased spelling with each digit as 0, of its last three characters and
of its first six (0 for what cannot be mentioned again); its shape; and its value if it could be a year, else 0."""

LOWER, CAPITALISED, UPPER, NUMBER, PUNCTUATION, UNSPACED = range(6)
SHAPES = 6

_UNSEEN, _SPACE, _SMALL, _CAPITAL, _DIGIT, _MARK, _SIGN, _IDEOGRAPH, _KANA = range(9)
_KIND_BITS = 4
_STEM_LENGTH, _ENDING_LENGTH = 6, 3
_ZERO, _S = ord("0"), ord("s")
_ALIKE = {"“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‘": "'", "’": "'", "`": "'", "–": "-", "—": "-", "ς": "σ"}

# A character's kind and folded form, filled as characters turn up.
_characters = np.zeros(sys.maxunicode + 1, np.uint32)


def pieces(sentences: Sequence[str], analyser: Analyser | None = None) -> tuple[Ids, Ids]:
    """`[T, 5]` pieces and `[S]` counts. Spacing around punctuation makes no difference.

    Each character of a script without spaces is a piece, unless an `analyser` finds its words.
    """
    spelt = list(map(untokenised, sentences))
    if analyser is not None:
        spelt = list(map(analysers.segmented, spelt))
    ends = np.fromiter(map(len, spelt), np.int64, len(spelt)).cumsum()
    codes = np.frombuffer("".join(spelt).encode("utf-32-le", "surrogatepass"), "<u4")
    described = _characters.take(codes)
    if not described.all():
        for code in np.unique(codes[described == _UNSEEN]).tolist():
            _characters[code] = _describe(chr(code))
        described = _characters.take(codes)
    found: tuple[Ids, Ids] = _split(described, ends, analyser is not None)
    return found


def _describe(character: str) -> int:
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


@inlined
def _kind(described: Any) -> Any:
    return described & ((1 << _KIND_BITS) - 1)


@inlined
def _hash(text: Any, begin: int, end: int, column: int) -> Any:
    """FNV-1a, then mixed so that every bit is usable."""
    value = np.uint64(0xCBF29CE484222325) + np.uint64(column)
    for at in range(begin, end):
        code = _ZERO if column != STEM and _kind(text[at]) == _DIGIT else np.int64(text[at]) >> _KIND_BITS
        value = (value ^ np.uint64(code)) * np.uint64(0x100000001B3)
    return np.int64((value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15))


@inlined
def _end_of_piece(text: Any, begin: int, end: int, segmented: bool) -> int:
    kind, at = _kind(text[begin]), begin + 1
    while at < end:
        following = _kind(text[at])
        if not (
            following == _MARK
            or (_SMALL <= kind <= _DIGIT and _SMALL <= following <= _DIGIT)
            or (segmented and kind >= _IDEOGRAPH and following >= _IDEOGRAPH)
        ):
            break
        at += 1
    return at


@inlined
def _year(text: Any, begin: int, end: int) -> Any:
    if end - begin != 4:
        return 0
    value: Any = 0
    for at in range(begin, end):
        if _kind(text[at]) != _DIGIT:
            return 0
        value = 10 * value + (np.int64(text[at]) >> _KIND_BITS) - _ZERO
    return value if 1000 <= value < 2100 else 0


@kernel
def _split(text: Any, ends: Any, segmented: bool) -> Any:
    table, counts = np.empty((len(text), 5), np.int64), np.zeros(len(ends), np.int64)
    found = at = 0
    for sentence, end in enumerate(ends):
        while at < end:
            begin, kind = at, _kind(text[at])
            if kind == _SPACE:
                at += 1
                continue
            at = stem_end = _end_of_piece(text, begin, end, segmented)
            if kind == _DIGIT:
                shape = NUMBER
            elif kind in (_SIGN, _MARK):
                shape, stem_end = PUNCTUATION, begin
            elif kind >= _IDEOGRAPH:
                shape = UNSPACED
                if not segmented:  # two characters stand in for a word; hiragana are mostly grammar
                    paired = kind == _IDEOGRAPH and at < end and _kind(text[at]) == _IDEOGRAPH
                    stem_end = _end_of_piece(text, at, end, False) if paired else begin
            else:
                is_upper = at - begin > 1 and _kind(text[begin + 1]) == _CAPITAL
                shape = LOWER if kind == _SMALL else UPPER if is_upper else CAPITALISED
                is_plural = at - begin > 3 and text[at - 1] >> _KIND_BITS == _S
                stem_end = min(at - is_plural, begin + _STEM_LENGTH)
            table[found, WORD] = _hash(text, begin, at, WORD)
            table[found, ENDING] = _hash(text, max(begin, at - _ENDING_LENGTH), at, ENDING)
            table[found, STEM] = _hash(text, begin, stem_end, STEM) if stem_end > begin else 0
            table[found, SHAPE], table[found, YEAR] = shape, _year(text, begin, at)
            found += 1
            counts[sentence] += 1
    return table[:found].copy(), counts
