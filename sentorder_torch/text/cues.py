"""Order that is written on a sentence: list numbers, steps, times, dates, versions, greetings and closings.

One compiled pass over the tokeniser's pieces finds each sentence's first cue of every kind.
"""

from typing import Any, NamedTuple

import numpy as np

from ..runtime.interpreting import interpretable_kernel
from ..runtime.jit import called, inlined
from ..runtime.lookup import find
from ..runtime.simd import data
from . import cue_words as words
from . import pieces as columns
from .tokens import Ids

(
    GREETING,
    CLOSING,
    NUMBER,
    ROMAN,
    LETTER,
    LABEL,
    YEAR,
    MONTH,
    DAY,
    WEEKDAY,
    DIAL,
    CLOCK,
    VERSION,
    ORDINAL,
    RANK,
    AGE,
    DAYPART,
) = range(17)
"""The kinds of cue. Of two that tell a pair of sentences apart, the earlier kind decides.

`LABEL` is "Day 2" or "the second day", `ORDINAL` is "Second," and `RANK` "The second ...". `DIAL` is a time that may be
on a twelve-hour clock, in seconds from six o'clock, and `CLOCK` is in seconds from midnight.
"""
KINDS = 17
FIRST_FIELD, SECOND_FIELD = KINDS, KINDS + 1
"""Two more rows hold a date such as 10/02/2023, since only the whole text can tell its day from its month."""
ROWS = KINDS + 2

VALUE, TAG = range(2)
"""The columns of a cue. Its value is -1 if the sentence has none. Its tag has two flags, and above them its family:
only cues of one family can be compared, as "Day 2" can with "Day 3" and not with "Week 1"."""
LEADS, HAS_RIVAL = 1, 2
FLAG_BITS = 2

SALUTATION, PLEASANTRY = 0, 1
"""The values of a greeting. "Thanks for ..." is a pleasantry only in a text with a salutation."""
PARTING, FAREWELL, SIGNATURE, POSTSCRIPT = 1, 2, 3, 4
"""The values of a closing. A parting ("Let me know ...") or a signature is one only in a text with a farewell."""

HOUR = 3600
_LONGEST_NAME = 4
_MOST_ANNOUNCED = 6
_LEADING_PIECES, _LONGEST_GREETING, _LONGEST_CLOSING = 3, 7, 9
_MARGIN = 8
_COLUMNS = 5
_STOP, _COMMA, _COLON, _DASH, _SLASH, _HASH, _STAR, _SHARE, _QUOTE = map(ord, ".,:-/#*%'")
_OPENING_BRACKETS, _CLOSING_BRACKETS = (ord("("), ord("[")), (ord(")"), ord("]"), ord("、"))
_CURRENCIES = (ord("$"), ord("£"), ord("€"))
_A, _I, _M, _P, _S, _V, _X = (ord(letter) - ord("a") + 1 for letter in "aimpsvx")
_MAY, _MARCH = 5, 3
_QUARTERS = 1000


class _Sentence(NamedTuple):
    """Addresses of one sentence's pieces, with room to look past either end, and of its `[ROWS, 2]` cues."""

    length: int
    classes: Any
    values: Any
    pieces: Any
    cues: Any


def cues(pieces: Ids, counts: Ids) -> tuple[Any, Ids]:
    """Return `[S, ROWS, 2]` int32 cues and `[S]` counts of 1, for the `[T, 5]` pieces of S sentences."""
    found = np.zeros((len(counts), ROWS, 2), np.int32)
    found[:, :, VALUE] = -1
    scratch = np.zeros((2, counts.max(initial=0) + 2 * _MARGIN), np.int32)
    _read(pieces, counts, *words.table(), scratch, found)
    return found, np.ones(len(counts), np.int64)


@interpretable_kernel
def _read(
    pieces: Any, counts: Any, keys: Any, directory: Any, classes: Any, values: Any, scratch: Any, found: Any
) -> None:
    begin = 0
    for index, count in enumerate(counts):
        own_classes, own_values = data(scratch[0, _MARGIN:]), data(scratch[1, _MARGIN:])
        for at in range(count):
            row = find(keys, directory, pieces[begin + at, columns.WORD])
            if classes[row] == words.READ_DIGITS:
                row = find(keys, directory, ~pieces[begin + at, columns.STEM])
            own_classes[at], own_values[at] = classes[row], values[row]
            if pieces[begin + at, columns.YEAR]:
                own_classes[at], own_values[at] = words.DECADE, pieces[begin + at, columns.YEAR]
        for at in range(count, count + _MARGIN):
            own_classes[at] = words.OTHER
        if count:
            _read_sentence(_Sentence(count, own_classes, own_values, data(pieces[begin:]), data(found[index])))
        begin += count


@called
def _read_sentence(sentence: _Sentence) -> None:
    start = 0
    while start < _LEADING_PIECES and _is_decoration(sentence, start):
        start += 1
    _read_frame(sentence, start)
    _read_ordinal(sentence, start)
    at = _read_marker(sentence, start)
    while at < sentence.length:
        kind = sentence.classes[at]
        if kind in (words.OTHER, words.SIGN, words.LINK, words.LETTER):
            at += 1
        elif _is_digits(sentence, at) or kind in (words.DECADE, words.VERSION, words.WITH_AM, words.WITH_PM):
            at = _read_figures(sentence, at)
        else:
            at = _read_word(sentence, at)


@called
def _note(sentence: _Sentence, kind: int, value: int, at: int, family: int) -> None:
    if sentence.cues[2 * kind + VALUE] < 0:
        sentence.cues[2 * kind + VALUE] = value
        sentence.cues[2 * kind + TAG] = family << FLAG_BITS | LEADS * (at < _LEADING_PIECES)
    elif sentence.cues[2 * kind + VALUE] != value:
        sentence.cues[2 * kind + TAG] |= HAS_RIVAL


@inlined
def _is(sentence: _Sentence, at: int, kind: int, value: int) -> Any:
    return (sentence.classes[at] == kind) & (sentence.values[at] == value)


@inlined
def _sign(sentence: _Sentence, at: int) -> Any:
    return np.int64(sentence.values[at]) if sentence.classes[at] == words.SIGN else 0


@inlined
def _is_digits(sentence: _Sentence, at: int) -> Any:
    return (sentence.classes[at] == words.DIGITS) | (sentence.classes[at] == words.PADDED_DIGITS)


@inlined
def _is_decoration(sentence: _Sentence, at: int) -> Any:
    sign = _sign(sentence, at)
    return sign in _OPENING_BRACKETS or sign in (_HASH, _STAR, _DASH)


@called
def _roman(sentence: _Sentence, at: int) -> int:
    """Return the piece's value as a Roman numeral, or 0."""
    value = np.int64(sentence.values[at])
    if sentence.classes[at] == words.LETTER:
        return 1 if value == _I else 5 if value == _V else 10 if value == _X else 0
    return int(value) if sentence.classes[at] == words.ROMAN else 0


@called
def _read_frame(sentence: _Sentence, start: int) -> None:
    """Note a letter's greeting, farewell, signature or postscript."""
    is_good_day = _is(sentence, start, words.LINK, words.GOOD) and sentence.classes[start + 1] == words.DAYPART
    greets = is_good_day or words.GREETING in (sentence.classes[start], sentence.classes[start + 1])
    if greets and sentence.length <= _LONGEST_GREETING:
        _note(sentence, GREETING, SALUTATION, start, 0)
    for at in range(0 if greets else 4):
        is_thanks = _is(sentence, at, words.FAREWELL, words.BEFORE_COMMA) and _is(
            sentence, at + 1, words.LINK, words.FOR
        )
        if is_thanks or sentence.classes[at] == words.PLEASANTRY:
            _note(sentence, GREETING, PLEASANTRY, _LEADING_PIECES, 0)
    is_dotted = _is(sentence, start, words.LETTER, _P) and _is(sentence, start + 2, words.LETTER, _S)
    if is_dotted or _is(sentence, start, words.FAREWELL, words.POSTSCRIPT):
        _note(sentence, CLOSING, POSTSCRIPT, start, 0)
    is_unpunctuated = sentence.length <= _LONGEST_NAME and sentence.classes[sentence.length - 1] != words.SIGN
    for at in range(min(4, sentence.length) if sentence.length <= _LONGEST_CLOSING and not greets else 0):
        is_signed = _sign(sentence, at + 1) == _COMMA and sentence.length - at <= 5
        is_signed = is_signed and (at + 2 == sentence.length or sentence.classes[sentence.length - 1] != words.SIGN)
        is_signed = is_signed or (at == 0 and is_unpunctuated)
        if sentence.classes[at] == words.FAREWELL:
            is_alone = at + 1 == sentence.length or sentence.classes[at + 1] == words.SIGN
            if is_signed or (sentence.values[at] == words.ALWAYS and is_alone):
                _note(sentence, CLOSING, FAREWELL, at, 0)
    is_bare_name = sentence.length <= _LONGEST_NAME and sentence.classes[sentence.length - 1] == words.OTHER
    if is_bare_name and not greets:
        _note(sentence, CLOSING, SIGNATURE, start, 0)


@called
def _read_ordinal(sentence: _Sentence, start: int) -> None:
    """Note "Second," or "The second" at the start, or a count or a colon that may announce them."""
    kind, value = sentence.classes[start], sentence.values[start]
    is_counted = kind in (words.CARDINAL, words.DIGIT_ORDINAL) and _sign(sentence, start + 1) in (_COMMA, _COLON)
    names_a_time = kind == words.LAST and sentence.classes[start + 1] in (words.LABEL, words.WEEKDAY, words.MONTH)
    if is_counted or (kind in (words.ORDINAL, words.LAST) and not names_a_time):
        _note(sentence, ORDINAL, value, start, 0)
    for at in range(start, start + 2):
        if _is(sentence, at, words.LINK, words.THE) and sentence.classes[at + 1] in (words.ORDINAL, words.LAST):
            _note(sentence, RANK, sentence.values[at + 1], at, 0)
    announces = _sign(sentence, sentence.length - 1) == _COLON
    for at in range(sentence.length):
        announces |= sentence.classes[at] == words.CARDINAL and 2 <= sentence.values[at] <= _MOST_ANNOUNCED
    if announces and sentence.cues[2 * ORDINAL + VALUE] < 0 and sentence.cues[2 * RANK + VALUE] < 0:
        _note(sentence, ORDINAL, 0, _LEADING_PIECES, 0)
        _note(sentence, RANK, 0, _LEADING_PIECES, 0)


@called
def _read_marker(sentence: _Sentence, start: int) -> int:
    """Note "3.", "(b)", "iv)" or "Step 3" at the start, and return where the rest begins."""
    kind, value, sign = sentence.classes[start], sentence.values[start], _sign(sentence, start + 1)
    is_closed = sign in _CLOSING_BRACKETS
    if _is_digits(sentence, start):
        is_date = sign == _STOP and sentence.classes[start + 2] == words.MONTH and _sign(sentence, start + 3) != _STOP
        is_date = is_date and (sentence.classes[start + 3] == words.DECADE or sentence.values[start + 2] != _MAY)
        goes_on = _is_digits(sentence, start + 2) or sentence.classes[start + 2] in (words.WITH_AM, words.WITH_PM)
        is_marked = sign in (_STOP, _COLON, _SLASH) and not goes_on and not is_date
        if is_closed or is_marked or (_sign(sentence, start - 1) == _HASH and sign != _STOP):
            _note(sentence, NUMBER, value, 0, 0)
            return start + 1
        if sign in (0, _DASH) and not goes_on and sentence.classes[start + 1] != words.MONTH:
            _note(sentence, LABEL, value, start, 0)
    elif kind in (words.LETTER, words.ROMAN):
        is_initial = sentence.classes[start + 2] == words.LETTER and _sign(sentence, start + 3) == _STOP
        if is_closed or (sign == _STOP and not is_initial):
            if _roman(sentence, start):
                _note(sentence, ROMAN, _roman(sentence, start), 0, 0)
            if kind == words.LETTER:
                _note(sentence, LETTER, value, 0, 0)
            return start + 1
    elif _is(sentence, start, words.LABEL, words.STEP):
        has_number = _is_digits(sentence, start + 1) or _count(sentence, start + 1) > 0
        if has_number and not (_sign(sentence, start + 2) == _STOP and _is_digits(sentence, start + 3)):
            _note(sentence, NUMBER, _count(sentence, start + 1), 0, words.STEP)
    elif kind == words.OTHER and _is_digits(sentence, start + 1):
        goes_on = sentence.classes[start + 2] == words.SIGN and _is_digits(sentence, start + 3)
        is_time = sentence.classes[start + 2] in (words.MONTH, words.MERIDIEM, words.LETTER, words.LINK)
        if not is_time and not (goes_on and _sign(sentence, start + 2) not in _OPENING_BRACKETS):
            family = sentence.pieces[start * _COLUMNS + columns.WORD] & 0xFFFFF
            _note(sentence, LABEL, sentence.values[start + 1], start, family)
    return start


@called
def _count(sentence: _Sentence, at: int) -> int:
    """Return the number that follows a label, in digits, in words or in Roman numerals; or 0."""
    at += _sign(sentence, at) == _HASH
    if _is_digits(sentence, at) or sentence.classes[at] == words.CARDINAL:
        return int(sentence.values[at])
    is_pronoun = _is(sentence, at, words.LETTER, _I) and at > 1
    return 0 if is_pronoun else int(_roman(sentence, at))


@called
def _read_word(sentence: _Sentence, at: int) -> int:
    """Note what the word at `at` begins, and return where the next cue may."""
    kind, value = sentence.classes[at], np.int64(sentence.values[at])
    if kind == words.LABEL:
        is_dotted = _sign(sentence, at + 2) in (_STOP, _COLON) and _is_digits(sentence, at + 3)
        if value == words.RELEASE and _is_digits(sentence, at + 1):
            return int(_read_version(sentence, at + 1))
        if _count(sentence, at + 1) and not is_dotted:
            _note(sentence, LABEL, _count(sentence, at + 1), at, value)
            return at + 2
    elif kind in (words.ORDINAL, words.DIGIT_ORDINAL):
        month = at + 1 + _is(sentence, at + 1, words.LINK, words.OF)
        if sentence.classes[at + 1] == words.LABEL:
            _note(sentence, LABEL, value, at, sentence.values[at + 1])
        elif sentence.classes[month] == words.MONTH:
            _note_day(sentence, sentence.values[month], value, at)
    elif kind == words.MONTH:
        day = at + 1 + (_sign(sentence, at + 1) == _STOP)
        is_day = _is_digits(sentence, day) or sentence.classes[day] == words.DIGIT_ORDINAL
        is_day = is_day and not (_sign(sentence, day + 1) == _COLON and _is_digits(sentence, day + 2))
        is_named = at > 0 and sentence.pieces[at * _COLUMNS + columns.SHAPE] != columns.LOWER
        if is_day and sentence.cues[2 * DAY + VALUE] < 0:
            _note_day(sentence, value, sentence.values[day], at)
            return int(day + 1)
        if is_named or sentence.classes[day] == words.DECADE or value not in (_MAY, _MARCH):
            _note(sentence, MONTH, value - 1, at, 0)
    elif kind == words.WEEKDAY:
        _note(sentence, WEEKDAY, value, at, 0)
    elif kind == words.HOUR_NAME:
        _note(sentence, CLOCK, value * HOUR - (value == 24), at, 0)
    elif kind == words.DAYPART:
        _note(sentence, DAYPART, value, at, 0)
    elif kind == words.PARTING_START:
        if _is(sentence, at + 1, words.PARTING_END, value) or _is(sentence, at + 2, words.PARTING_END, value):
            _note(sentence, CLOSING, PARTING, _LEADING_PIECES, 0)
    elif kind == words.QUARTER:
        _note(sentence, LABEL, value, at, _QUARTERS)
    elif kind == words.CARDINAL:
        _read_time(sentence, at)
    return at + 1


@called
def _note_day(sentence: _Sentence, month: int, day: int, at: int) -> None:
    if 1 <= month <= 12 and 1 <= day <= 31:
        _note(sentence, MONTH, month - 1, at, 0)
        _note(sentence, DAY, day, at, month)


@called
def _read_figures(sentence: _Sentence, at: int) -> int:
    """Note what the digits at `at` begin, and return where the next cue may."""
    kind, value, sign = sentence.classes[at], np.int64(sentence.values[at]), _sign(sentence, at + 1)
    has_three_fields = (
        sign in (_DASH, _SLASH, _STOP) and _is_digits(sentence, at + 2) and _sign(sentence, at + 3) == sign
    )
    if _sign(sentence, at - 1) in _CURRENCIES:
        return at + 3 if sign in (_STOP, _COMMA) and _is_digits(sentence, at + 2) else at + 1
    if kind == words.DECADE:
        if value >= 1000 or at == 0:  # a log's "0830" sorts as a year does
            _note(sentence, YEAR, value, at, 0)
        if has_three_fields and sentence.classes[at + 4] == words.DAY_AND_HOUR:
            _note_day(sentence, sentence.values[at + 2], sentence.values[at + 4] // 24, at)
            sentence.classes[at + 4], sentence.values[at + 4] = words.PADDED_DIGITS, sentence.values[at + 4] % 24
            return at + 4
        if has_three_fields and _is_digits(sentence, at + 4):
            _note_day(sentence, sentence.values[at + 2], sentence.values[at + 4], at)
            return at + 5
        return at + 1
    if has_three_fields and (
        sentence.classes[at + 4] == words.DECADE or (sign == _SLASH and _is_digits(sentence, at + 4))
    ):
        year = sentence.values[at + 4]
        _note(sentence, YEAR, year if year >= 100 else year + (2000 if year < 50 else 1900), at, 0)
        _note(sentence, FIRST_FIELD, value, at, 0)
        _note(sentence, SECOND_FIELD, sentence.values[at + 2], at, 0)
        return at + 5
    end = at if kind == words.VERSION else _read_time(sentence, at)
    if end > at:
        return int(end)
    if kind == words.VERSION or (sign == _STOP and _is_digits(sentence, at + 2)):
        return int(_read_version(sentence, at))
    month = at + 1 + (sign in (_STOP, _DASH))
    is_age = _is(sentence, at - 1, words.LINK, words.AGE) or _is(sentence, at - 2, words.LINK, words.AGE)
    if sentence.classes[month] == words.MONTH:
        _note_day(sentence, sentence.values[month], value, at)
    elif is_age or (_is(sentence, at - 1, words.LINK, words.AT) and value < 100):
        _note(sentence, AGE, value, at, 0)
    return at + 1


@called
def _read_time(sentence: _Sentence, at: int) -> int:
    """Note a time of day at `at`, and return where it ends; `at` if there is none."""
    hour, seconds, last, sign = np.int64(sentence.values[at]), 0, at, _sign(sentence, at + 1)
    for unit in (60, 1):
        is_field = _is_digits(sentence, last + 2) or sentence.classes[last + 2] in (words.WITH_AM, words.WITH_PM)
        has_two_digits = sentence.values[last + 2] >= 10 or sentence.classes[last + 2] != words.DIGITS
        is_parted = _sign(sentence, last + 1) == _COLON or (unit == 60 and sign == _STOP)
        if is_parted and is_field and has_two_digits and sentence.values[last + 2] < 60:
            last += 2
            seconds += unit * sentence.values[last]
    half = _half_of_day(sentence, last)
    is_called_a_time = _is(sentence, at - 1, words.LINK, words.AT) and _sign(sentence, last + 1) != _SHARE
    is_on_the_hour = _is(sentence, at + 3, words.LINK, words.OCLOCK) and _sign(sentence, at + 2) == _QUOTE
    is_time = half >= 0 or is_on_the_hour or (last > at and (sign == _COLON or is_called_a_time))
    if not is_time or hour > 24:
        return at
    if half >= 0:
        hour = hour % 12 + half
    elif 1 <= hour <= 12 and sentence.classes[at] != words.PADDED_DIGITS:
        _note(sentence, DIAL, (hour + 6) % 12 * HOUR + seconds, at, 0)
        hour += 12 * (hour < 6)
    _note(sentence, CLOCK, hour % 24 * HOUR + seconds, at, 0)
    return last + 1


@called
def _half_of_day(sentence: _Sentence, last: int) -> int:
    """Return 0 if the time whose digits end at `last` is a.m., 12 if it is p.m., and otherwise -1."""
    is_dotted = _sign(sentence, last + 2) == _STOP and _is(sentence, last + 3, words.LETTER, _M)
    if sentence.classes[last] == words.WITH_AM or (is_dotted and _is(sentence, last + 1, words.LETTER, _A)):
        return 0
    if sentence.classes[last] == words.WITH_PM or (is_dotted and _is(sentence, last + 1, words.LETTER, _P)):
        return 12
    return int(sentence.values[last + 1]) if sentence.classes[last + 1] == words.MERIDIEM else -1


@called
def _read_version(sentence: _Sentence, at: int) -> int:
    """Note up to three dotted numbers at `at`, unless they are an amount, and return where they end."""
    value, last = np.int64(sentence.values[at]), at
    for _ in range(2):
        has_field = _sign(sentence, last + 1) == _STOP and _is_digits(sentence, last + 2)
        last += 2 * has_field
        value = 1000 * value + (sentence.values[last] if has_field else 0)
    is_amount = _sign(sentence, last + 1) == _SHARE or _is(sentence, last + 1, words.LINK, words.PERCENT)
    is_named = sentence.classes[at] == words.VERSION or _is(sentence, at - 1, words.LABEL, words.RELEASE)
    if not is_amount:
        _note(sentence, VERSION, value, 0 if is_named or last - at == 4 else at, 0)
    return last + 1
