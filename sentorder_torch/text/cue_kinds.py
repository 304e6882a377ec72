"""The kinds of cue, how a sentence's cues are stored, and the tests on a piece that their readers share."""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import called, inlined
from . import cue_words as words
from . import tokeniser as columns

GREETING, CLOSING = range(2)
NUMBER, ROMAN, LETTER, LABEL = range(2, 6)
YEAR, MONTH, DAY, WEEKDAY, DIAL, CLOCK = range(6, 12)
VERSION, ORDINAL, RANK, AGE, DAYPART = range(12, 17)
"""The kinds of cue. Of two that tell a pair of sentences apart, the earlier kind decides.

`LABEL` is "Day 2" or "the second day", `ORDINAL` is "Second," and `RANK` "The second ...". `DIAL` is a time that may be
on a twelve-hour clock, in seconds from six o'clock, and `CLOCK` is in seconds from midnight.
"""
KINDS = 17
FIRST_FIELD, SECOND_FIELD = KINDS, KINDS + 1
"""Two more rows hold a date such as 10/02/2023, since only the whole text can tell its day from its month."""
COUNTS_DOWN = KINDS + 2
"""The last row says that the sentence announces a countdown."""
ROWS = KINDS + 3

VALUE, TAG = range(2)
"""The columns of a cue. Its value is -1 if the sentence has none. Its tag has flags, and above them its family:
only cues of one family can be compared, as "Day 2" can with "Day 3" and not with "Week 1"."""
LEADS, HAS_RIVAL, HAS_ERA = 1, 2, 4
SURE, PLAUSIBLE, DOUBTFUL = 0, 8, 16
"""A cue's doubt: how clearly its own sentence shows that it is one. If it is not sure, other cues must confirm it."""
DOUBT = PLAUSIBLE | DOUBTFUL
NO_CUE = -1
"""Returned in place of a doubt for what is no cue at all."""
FLAG_BITS = 5

SALUTATION, PLEASANTRY = 0, 1
"""The values of a greeting. "Thanks for ..." is a pleasantry only in a text with a salutation."""
PARTING, FAREWELL, SIGNATURE, POSTSCRIPT = 1, 2, 3, 4
"""The values of a closing. A parting ("Let me know ...") or a signature is one only in a text with a farewell."""

HOUR = 3600
YEAR_ZERO = 1_000_000
"""What is added to a year, so that those before the common era are positive too."""
LEADING_PIECES = 3
"""A cue leads its sentence if it is among this many of its first pieces."""

STOP, COMMA, COLON, DASH, SLASH, HASH, STAR, SHARE, APOSTROPHE = map(ord, ".,:-/#*%'")
LOWER, CAPITALISED, UPPER = 1 << columns.LOWER, 1 << columns.CAPITALISED, 1 << columns.UPPER
WORDLIKE = LOWER | CAPITALISED | UPPER | 1 << columns.UNSPACED
FUNCTION_WORD = words.DETERMINER | words.PRONOUN | words.GRAMMAR | words.WHEN
NO_NOUN = FUNCTION_WORD | words.VERB | words.MAYBE_WHEN | words.AT_HOUR | words.RANGE
_AMOUNT_SIGNS = (ord("$"), ord("£"), ord("€"), ord("¥"), ord("%"), ord("°"))
_COLUMNS = 5


class Sentence(NamedTuple):
    """Pointers to one sentence's arrays. Its pieces' classes, values and roles can be read a little past either end."""

    length: int
    start: int
    """The first piece after any bullet or bracket."""
    all_roles: int
    """The roles of all its pieces together."""
    classes: Any
    values: Any
    roles: Any
    pieces: Any
    cues: Any
    """`[ROWS, 2]`, which the readers fill."""


@called
def note(sentence: Sentence, kind: int, value: int, at: int, family: int, flags: int) -> None:
    """Keep the cue at `at`, if it is the sentence's first of its kind, or if that one is doubtful and this is not."""
    kept, tag = sentence.cues[2 * kind + VALUE], sentence.cues[2 * kind + TAG]
    if kept < 0 or (tag & DOUBTFUL and not flags & DOUBTFUL):
        sentence.cues[2 * kind + VALUE] = value
        sentence.cues[2 * kind + TAG] = family << FLAG_BITS | flags | LEADS * (at < LEADING_PIECES)
    elif not flags & DOUBTFUL:
        if not flags & DOUBT and family == tag >> FLAG_BITS:  # a sure cue confirms the one before it
            tag &= ~DOUBT
        sentence.cues[2 * kind + TAG] = tag | HAS_RIVAL * (kept != value)


@inlined
def forget(sentence: Sentence, kind: int) -> None:
    sentence.cues[2 * kind + VALUE] = -1
    sentence.cues[2 * kind + TAG] = 0


@inlined
def is_noted(sentence: Sentence, kind: int) -> Any:
    return sentence.cues[2 * kind + VALUE] >= 0


@inlined
def is_word(sentence: Sentence, at: int, kind: int, value: int) -> Any:
    return (sentence.classes[at] == kind) & (sentence.values[at] == value)


@inlined
def has(sentence: Sentence, at: int, roles: int) -> Any:
    """Return whether the piece has any of these roles or shapes."""
    return sentence.roles[at] & roles != 0


@inlined
def sign_at(sentence: Sentence, at: int) -> Any:
    """Return the piece's code point if it is a sign, and otherwise 0."""
    return np.int64(sentence.values[at]) if sentence.classes[at] == words.SIGN else 0


@inlined
def is_digits(sentence: Sentence, at: int) -> Any:
    """Return whether the piece is a number of up to three digits."""
    return (sentence.classes[at] == words.DIGITS) | (sentence.classes[at] == words.PADDED_DIGITS)


@inlined
def hash_at(sentence: Sentence, at: int) -> Any:
    return sentence.pieces[at * _COLUMNS + columns.WORD] if 0 <= at < sentence.length else 0


@inlined
def family_of(sentence: Sentence, at: int) -> Any:
    """Return a family for the cues that follow this word."""
    return hash_at(sentence, at) & 0xFFFFF


@called
def is_amount(sentence: Sentence, at: int, last: int) -> Any:
    """Return whether the number from `at` to `last` has a currency or a unit."""
    after = last + 1 + (sign_at(sentence, last + 1) == DASH)
    has_sign = sign_at(sentence, at - 1) in _AMOUNT_SIGNS or sign_at(sentence, last + 1) in _AMOUNT_SIGNS
    return has_sign or (has(sentence, after, words.UNIT) and sign_at(sentence, after + 1) != APOSTROPHE)
