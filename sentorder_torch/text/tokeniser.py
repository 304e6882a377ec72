"""The tokeniser: many sentences to 64-bit hashes in one compiled pass, with no vocabulary.

A token is a run of letters and digits, one sign, or one character of a script without spaces; `_scan` finds it.
*Pieces*, which the networks and the cues read, are all the tokens. *Words*, which the experts with counts read, leave
out the signs, run on over an apostrophe, and are overlapping pairs of characters in a script without spaces.

Saved models hold these hashes, so they must never change. That is why words and pieces fold characters differently.
"""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.first_run import small_work
from ..runtime.jit import called, inlined, interpretable_kernel
from ..runtime.simd import data
from . import japanese
from .japanese import Analyser
from .spelling import normalise, untokenised

Ids = NDArray[np.int64]

WORD, ENDING, STEM, SHAPE, YEAR = range(5)
"""The columns of a piece: hashes of its lower-cased spelling with each digit as 0, of its last three characters and
of its first six (0 for what cannot be mentioned again); its shape; and its value if it could be a year, else 0.
In Korean, the ending is one syllable and the stem two."""

LOWER, CAPITALISED, UPPER, NUMBER, PUNCTUATION, UNSPACED = range(6)
SHAPES = 6

# Kernels see a character as one integer: its folded code point, a bit, and its kind. In a word the bit marks a digit,
# and in a piece what is not plain.
_CODE_SHIFT, _DIGIT_BIT, _UNUSUAL_BIT = 5, 16, 16
_SPACE, _SMALL, _CAPITAL, _DIGIT, _MARK, _SIGN, _IDEOGRAPH, _KANA = range(1, 9)
_SHAPE_OF_KIND = np.array([0, 0, LOWER, CAPITALISED, NUMBER, PUNCTUATION, PUNCTUATION, UNSPACED, UNSPACED])
_STEM_LENGTH, _ENDING_LENGTH = 6, 3
_ZERO, _B, _N, _S, _APOSTROPHE, _HYPHEN = map(ord, "0bns'-")
_MEMO_BITS = 13
_ALEF, _LAM, _FIRST_HANGUL, _LAST_HANGUL = 0x627, 0x644, 0xAC00, 0xD7A3
_ALIKE = {"“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‘": "'", "’": "'", "`": "'", "–": "-", "—": "-", "ς": "σ"}
_UNSPACED_SCRIPTS = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "THAI", "LAO ", "KHMER", "MYANMAR")


class WordSpans(NamedTuple):
    """The T words of S sentences, which have C characters in all."""

    characters: NDArray[np.uint32]  # [C], as kernels see them
    spans: Ids  # [T, 3]: where each word begins and ends, and how many apostrophes it has
    ids: Ids  # [T]: its hash
    counts: Ids  # [S]: the words in each sentence


def pieces(sentences: Sequence[str], analyser: Analyser | None = None) -> tuple[Ids, Ids]:
    """Return `[T, 5]` pieces and `[S]` counts. Spacing around punctuation makes no difference.

    Each character of a script without spaces is a piece, unless an `analyser` finds its words.
    """
    return pieces_and_unusual(sentences, analyser)[:2]


def pieces_and_unusual(sentences: Sequence[str], analyser: Analyser | None = None) -> tuple[Ids, Ids, Ids]:
    """Do as `pieces` does, and also return the indices of the sentences that Python must look at.

    Those begin with a digit, may have a treebank's spellings, or have more than ASCII, curly quotes and dashes.
    """
    characters, ends = _for_pieces.encode(sentences)
    are_unusual = _are_unusual(characters, ends) | (analyser is not None)
    unusual = are_unusual.nonzero()[0]
    spelt = [untokenised(sentences[index]) for index in unusual.tolist()]
    respelt = _for_pieces.encode(spelt if analyser is None else list(map(japanese.segmented, spelt)))
    found, counts = _find_pieces(characters, ends, are_unusual, *respelt, analyser is not None)
    return found, counts, unusual


def find_words(normalised: Sequence[str]) -> WordSpans:
    """Find the words of sentences that have been through `normalise`, which one in ASCII may skip."""
    characters, ends = _for_words.encode(normalised)
    return WordSpans(characters, *_find_words(characters, ends))


def split_words(sentences: Sequence[str]) -> list[list[str]]:
    """Return each sentence's normalised words as strings.

    >>> split_words(["It's 4 o'clock, Ann.", "橋が落ちた"])
    [["it's", '4', "o'clock", 'ann'], ['橋が', 'が落', '落ち', 'ちた']]
    """
    normalised = list(map(normalise, sentences))
    text = "".join(normalised)
    with small_work(len(text)):
        found = find_words(normalised)
    words = (text[begin:end] for begin, end in zip(*found.spans[:, :2].T.tolist(), strict=True))
    return [list(islice(words, count)) for count in found.counts.tolist()]


def word_ids(words: Sequence[str]) -> Ids:
    """Return the `[W]` hashes of normalised words, each taken whole."""
    ids: Ids = _hash_each(*_for_words.encode(words))
    return ids


class _Alphabet:
    """Encodes characters for the kernels. Each is described when first met: all of Unicode would take a second."""

    def __init__(self, describe: Callable[[str], int]) -> None:
        self.describe, self.known = describe, np.zeros(sys.maxunicode + 1, np.uint32)

    def encode(self, sentences: Sequence[str]) -> tuple[NDArray[np.uint32], Ids]:
        """Return the `[C]` characters of all the sentences, and the `[S]` offsets at which those end."""
        ends = np.fromiter(map(len, sentences), np.int64, len(sentences)).cumsum()
        codes = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), "<u4")
        characters = np.empty_like(codes)
        while _look_up(self.known, codes, characters):
            for each in set(codes[characters == 0].tolist()):
                self.known[each] = self.describe(chr(each))
        return characters, ends


def _kind_of(character: str) -> int:
    """Return its kind, with a digit as a letter."""
    category, name = unicodedata.category(character)[0], unicodedata.name(character, "")
    if category not in "LN":
        return _SPACE if category in "ZC" else _MARK if category == "M" else _SIGN
    if name.startswith(_UNSPACED_SCRIPTS):
        return _KANA if name.startswith("HIRAGANA") else _IDEOGRAPH
    return _CAPITAL if character.isupper() else _SMALL


def _describe_for_pieces(character: str) -> int:
    bit = _UNUSUAL_BIT * (character == "`" or not (character.isascii() or character in "“”‘’–—"))
    if character.isdecimal():
        return (_ZERO + int(character)) << _CODE_SHIFT | bit | _DIGIT
    return ord(_ALIKE.get(character, character.lower()[0])) << _CODE_SHIFT | bit | _kind_of(character)


def _describe_for_words(character: str) -> int:
    folded = character.lower() if character.isascii() else character
    return ord(folded) << _CODE_SHIFT | _DIGIT_BIT * character.isdigit() | _kind_of(character)


_for_pieces, _for_words = _Alphabet(_describe_for_pieces), _Alphabet(_describe_for_words)


@interpretable_kernel
def _look_up(known: Any, codes: Any, characters: Any) -> int:
    """Fill `characters`, and return how many of them are not known yet."""
    missing = 0
    for at in range(len(codes)):
        value = characters[at] = known[codes[at]]
        missing += value == 0
    return missing


@inlined
def code(character: Any) -> Any:
    return np.int64(character) >> _CODE_SHIFT


@inlined
def is_digit(character: Any) -> Any:
    return character & _DIGIT_BIT != 0


@inlined
def _kind(character: Any) -> Any:
    return character & (_DIGIT_BIT - 1)


@inlined
def _is_alphanumeric(character: Any) -> Any:
    return np.uint32(np.int64(_kind(character)) - _SMALL) <= _DIGIT - _SMALL


@inlined
def _start_hash(column: int) -> Any:
    """The hash is 64-bit FNV-1a, with another seed for each column."""
    return np.uint64(0xCBF29CE484222325) + np.uint64(column)


@inlined
def _add_to_hash(value: Any, character: Any, column: int) -> Any:
    folded = _ZERO if column != STEM and _kind(character) == _DIGIT else code(character)
    return (value ^ np.uint64(folded)) * np.uint64(0x100000001B3)


@inlined
def _finish_hash(value: Any) -> Any:
    """Mix the hash, so that its top bits can index a table."""
    return np.int64((value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15))


@inlined
def hash_of(text: Any, begin: int, end: int, column: int, usual_length: int) -> Any:
    """Hash a span. Its first `usual_length` steps have no branch, which the processor would fail to predict."""
    value = _start_hash(column)
    for step in range(usual_length):
        keep = np.uint64(-np.int64(begin + step >= end))
        value = (value & keep) | (_add_to_hash(value, text[min(begin + step, end - 1)], column) & ~keep)
    for at in range(begin + usual_length, end):
        value = _add_to_hash(value, text[at], column)
    return _finish_hash(value)


@inlined
def _scan(text: Any, begin: int, end: int, value: Any, is_segmented: bool) -> tuple[int, Any]:
    """Return where the token at `begin` ends, and the unfinished hash `value` with the token's characters added.

    `is_segmented` says that an analyser has put spaces between the words of a script that has none.
    """
    kind, at, value = _kind(text[begin]), begin + 1, _add_to_hash(value, text[begin], WORD)
    joining = 1 << _MARK
    joining |= (1 << _SMALL | 1 << _CAPITAL | 1 << _DIGIT) * _is_alphanumeric(kind)
    joining |= (1 << _IDEOGRAPH | 1 << _KANA) * (is_segmented & (kind >= _IDEOGRAPH))
    while at < end and joining >> _kind(text[at]) & 1:
        at, value = at + 1, _add_to_hash(value, text[at], WORD)
    return at, value


@called
def _most_tokens(text: Any, ends: Any) -> int:
    most = len(ends)
    for at in range(1, ends[-1] if len(ends) else 0):
        most += (_kind(text[at]) != _SPACE) & ~(_is_alphanumeric(text[at]) & _is_alphanumeric(text[at - 1]))
    return most


@inlined
def _year(text: Any, begin: int, end: int) -> Any:
    if (end - begin != 4) | (_kind(text[begin]) != _DIGIT):
        return 0
    value: Any = 0
    for at in range(begin, end):
        if _kind(text[at]) != _DIGIT:
            return 0
        value = 10 * value + code(text[at]) - _ZERO
    return value if 1000 <= value < 2100 else 0


@inlined
def _after_arabic_article(text: Any, begin: int, end: int) -> int:
    """Skip "al", and the conjunction or preposition that may be written before it."""
    for at in range(begin, min(begin + 2, end - 3)):
        if code(text[at]) == _ALEF and code(text[at + 1]) == _LAM:
            return at + 2
    return begin


@interpretable_kernel
def _are_unusual(characters: Any, ends: Any) -> Any:
    text, are_unusual = data(characters), np.empty(len(ends), np.bool_)
    for sentence in range(len(ends)):
        begin, end = ends[sentence - 1] if sentence else 0, ends[sentence]
        found = begin < end and (text[begin] & _UNUSUAL_BIT != 0) | (_kind(text[begin]) == _DIGIT)
        for at in range(begin + 1, end):
            last, this = code(text[at - 1]), code(text[at])
            found |= (text[at] & _UNUSUAL_BIT != 0) | ((this == _HYPHEN) & (last == _B))
            found |= (this == _APOSTROPHE) & ((last == _APOSTROPHE) | (last == _N))
        are_unusual[sentence] = found
    return are_unusual


@inlined
def _ending_and_stem(text: Any, begin: int, at: int, end: int, is_segmented: bool) -> tuple[Any, Any]:
    """Hash the token from `begin` to `at`, in a sentence that goes on to `end`."""
    kind, stem_begin, stem_end, ending_length = _kind(text[begin]), begin, at, _ENDING_LENGTH
    if kind in (_SIGN, _MARK):
        stem_end = begin
    elif kind >= _IDEOGRAPH:
        if not is_segmented:  # two characters stand in for a word; hiragana are mostly grammar
            is_paired = kind == _IDEOGRAPH and at < end and _kind(text[at]) == _IDEOGRAPH
            stem_end = _scan(text, at, end, _start_hash(WORD), is_segmented)[0] if is_paired else begin
    elif kind != _DIGIT:
        is_plural = (at - begin > 3) & (code(text[at - 1]) == _S)
        stem_end = min(at - is_plural, begin + _STEM_LENGTH)
        if _FIRST_HANGUL <= code(text[begin]) <= _LAST_HANGUL:  # a character is a whole syllable
            stem_end, ending_length = min(at, begin + 2), 1
        elif code(text[begin]) >= _ALEF:
            stem_begin = _after_arabic_article(text, begin, at)
            stem_end = min(at, stem_begin + _STEM_LENGTH)
    ending = hash_of(text, max(begin, at - ending_length), at, ENDING, _ENDING_LENGTH)
    return ending, hash_of(text, stem_begin, stem_end, STEM, _STEM_LENGTH) if stem_end > begin else 0


@interpretable_kernel
def _find_pieces(
    characters: Any, ends: Any, is_respelt: Any, respelt: Any, respelt_ends: Any, is_segmented: bool
) -> Any:
    """The sentences that `is_respelt` marks, `[S]` bool, are read from `respelt`."""
    most = _most_tokens(data(characters), ends) + _most_tokens(data(respelt), respelt_ends)
    table, counts = np.empty((most, 5), np.int64), np.empty(len(ends), np.int64)
    recent = np.zeros((1 << _MEMO_BITS, 3), np.int64)  # the first three columns, by the word's hash
    found = others = 0
    for sentence in range(len(ends)):
        text, at, end, first = data(characters), ends[sentence - 1] if sentence else 0, ends[sentence], found
        if is_respelt[sentence]:
            text, at, end = data(respelt), respelt_ends[others - 1] if others else 0, respelt_ends[others]
            others += 1
        while at < end:
            begin, kind = at, _kind(text[at])
            if kind == _SPACE:
                at += 1
                continue
            at, value = _scan(text, begin, end, _start_hash(WORD), is_segmented)
            word, row = _finish_hash(value), np.uint64(found)
            slot = np.uint64(word) >> np.uint64(64 - _MEMO_BITS)
            ending, stem, year = recent[slot, ENDING], recent[slot, STEM], 0
            if recent[slot, WORD] != word:
                ending, stem = _ending_and_stem(text, begin, at, end, is_segmented)
                year, is_settled = _year(text, begin, at), kind < _IDEOGRAPH
                for inside in range(begin, at):  # a word's hash hides its digits, which its stem shows
                    is_settled &= _kind(text[inside]) != _DIGIT
                if is_settled:
                    recent[slot, WORD], recent[slot, ENDING], recent[slot, STEM] = word, ending, stem
            is_upper = kind == _CAPITAL and at - begin > 1 and _kind(text[begin + 1]) == _CAPITAL
            table[row, WORD], table[row, ENDING], table[row, STEM] = word, ending, stem
            table[row, SHAPE], table[row, YEAR] = UPPER if is_upper else _SHAPE_OF_KIND[kind], year
            found += 1
            at += _kind(text[min(at, end - 1)]) == _SPACE
        counts[sentence] = found - first
    return table[:found], counts


@interpretable_kernel
def _find_words(characters: Any, ends: Any) -> Any:
    text = data(characters)
    most = _most_tokens(text, ends)
    spans, ids, counts = np.empty((most, 3), np.int64), np.empty(most, np.int64), np.zeros(len(ends), np.int64)
    found = at = 0
    is_paired = False
    for sentence, end in enumerate(ends):
        while at < end:
            begin, kind, apostrophes = at, _kind(text[at]), 0
            if kind in (_SPACE, _SIGN, _MARK):
                at += 1
                continue
            at, value = _scan(text, begin, end, _start_hash(WORD), False)
            word_end = at
            if kind < _IDEOGRAPH:
                while at + 1 < end and code(text[at]) == _APOSTROPHE and _is_alphanumeric(text[at + 1]):
                    at, value = _scan(text, at + 1, end, _add_to_hash(value, text[at], WORD), False)
                    word_end, apostrophes = at, apostrophes + 1
            else:
                was_paired, is_paired = is_paired, at < end and _kind(text[at]) >= _IDEOGRAPH
                if is_paired:
                    word_end, value = _scan(text, at, end, value, False)
                elif was_paired:
                    continue
            spans[found, 0], spans[found, 1], spans[found, 2] = begin, word_end, apostrophes
            ids[found] = _finish_hash(value)
            found += 1
            counts[sentence] += 1
    return spans[:found], ids[:found], counts


@interpretable_kernel
def _hash_each(characters: Any, ends: Any) -> Any:
    ids = np.empty(len(ends), np.int64)
    for word, end in enumerate(ends):
        ids[word] = hash_of(characters, ends[word - 1] if word else 0, end, WORD, 0)
    return ids
