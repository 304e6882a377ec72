"""Reading a number as a date, a time, a version or an age, where the words around it show that it is one."""

from typing import Any

import numpy as np

from ..runtime.jit import called
from . import cue_kinds as kinds
from . import cue_words as words
from .cue_dates import read_day, read_numeric_date, read_year
from .cue_kinds import (
    APOSTROPHE,
    CAPITALISED,
    COLON,
    COMMA,
    DOUBTFUL,
    FUNCTION_WORD,
    HOUR,
    LOWER,
    NO_CUE,
    NO_NOUN,
    PLAUSIBLE,
    STOP,
    SURE,
    UPPER,
    WORDLIKE,
    Sentence,
    family_of,
    has,
    is_amount,
    is_digits,
    is_noted,
    is_word,
    note,
    sign_at,
)

_A, _M, _P = (ord(letter) - ord("a") + 1 for letter in "amp")


@called
def read_number(sentence: Sentence, at: int, eras: Any) -> int:
    """Note what the digits at `at` begin, and return where the next cue may."""
    kind = sentence.classes[at]
    end = read_numeric_date(sentence, at)
    if end == at and kind <= words.DECADE:
        end = read_year(sentence, at, eras)
    if end == at and kind != words.VERSION:
        end = read_time(sentence, at)
    if end > at:
        return int(end)
    if kind == words.VERSION or (sign_at(sentence, at + 1) == STOP and is_digits(sentence, at + 2)):
        return int(_read_version(sentence, at))
    if sign_at(sentence, at + 1) in (COMMA, COLON) and is_digits(sentence, at + 2):
        return at + 3
    if is_word(sentence, at - 1, words.LABEL, words.RELEASE):
        return int(_read_version(sentence, at))
    read_day(sentence, at)
    _read_age(sentence, at)
    return at + 1


@called
def read_time(sentence: Sentence, at: int) -> int:
    """Note a time of day at `at`, and return where it ends; `at` if there is none."""
    hour, seconds, last, sign = np.int64(sentence.values[at]), 0, at, sign_at(sentence, at + 1)
    for unit in (60, 1):
        is_field = is_digits(sentence, last + 2) or sentence.classes[last + 2] in (words.WITH_AM, words.WITH_PM)
        has_two_digits = sentence.values[last + 2] >= 10 or sentence.classes[last + 2] != words.DIGITS
        is_parted = sign_at(sentence, last + 1) == COLON or (unit == 60 and sign == STOP)
        if is_parted and is_field and has_two_digits and sentence.values[last + 2] < 60:
            last += 2
            seconds += unit * sentence.values[last]
    half = _half_of_day(sentence, last)
    is_on_the_hour = is_word(sentence, at + 3, words.LINK, words.OCLOCK) and sign_at(sentence, at + 2) == APOSTROPHE
    is_named = half >= 0 or is_on_the_hour or (last > at and has(sentence, last + 1, words.AFTER_TIME))
    doubt = SURE if is_named else _doubt_of_time(sentence, at, last)
    if doubt == NO_CUE or hour > 24:
        return at
    if half >= 0:
        hour = hour % 12 + half
    elif 1 <= hour <= 12 and sentence.classes[at] != words.PADDED_DIGITS:
        note(sentence, kinds.DIAL, (hour + 6) % 12 * HOUR + seconds, at, 0, doubt)
        hour += 12 * (hour < 6)
    note(sentence, kinds.CLOCK, hour % 24 * HOUR + seconds, at, 0, doubt)
    return last + 1


@called
def _doubt_of_time(sentence: Sentence, at: int, last: int) -> int:
    """Return the doubt that a bare 3:16 is a time, and no ratio, verse, score or duration."""
    is_opening = at <= sentence.start + is_word(sentence, at - 1, words.LINK, words.AT)
    if last == at or (sentence.all_roles & words.MEASURES and not is_opening) or is_amount(sentence, at, last):
        return NO_CUE
    if sign_at(sentence, at + 1) == STOP:
        is_dotted_on = sign_at(sentence, last + 1) == STOP and is_digits(sentence, last + 2)
        return PLAUSIBLE if is_word(sentence, at - 1, words.LINK, words.AT) and not is_dotted_on else NO_CUE
    is_dated = is_noted(sentence, kinds.DAY) or is_noted(sentence, kinds.FIRST_FIELD)
    is_dated = is_dated or is_noted(sentence, kinds.WEEKDAY)
    is_entry = at == sentence.start and not has(sentence, last + 1, LOWER)
    if is_dated or is_entry or has(sentence, at - 1, words.AT_HOUR) or sentence.classes[at] == words.PADDED_DIGITS:
        return SURE
    if has(sentence, at - 1, CAPITALISED | words.WHEN) or is_word(sentence, at - 1, words.LINK, words.OF):
        return NO_CUE
    return PLAUSIBLE if at == sentence.start or not has(sentence, at - 1, WORDLIKE) else DOUBTFUL


@called
def _half_of_day(sentence: Sentence, last: int) -> int:
    """Return 0 if the time whose digits end at `last` is a.m., 12 if it is p.m., and otherwise -1."""
    is_dotted = sign_at(sentence, last + 2) == STOP and is_word(sentence, last + 3, words.LETTER, _M)
    if sentence.classes[last] == words.WITH_AM or (is_dotted and is_word(sentence, last + 1, words.LETTER, _A)):
        return 0
    if sentence.classes[last] == words.WITH_PM or (is_dotted and is_word(sentence, last + 1, words.LETTER, _P)):
        return 12
    return int(sentence.values[last + 1]) if sentence.classes[last + 1] == words.MERIDIEM else -1


@called
def _read_version(sentence: Sentence, at: int) -> int:
    """Note dotted numbers at `at` if they may be a version or an outline's number, and return where they end."""
    value, last, is_grouped = np.int64(sentence.values[at]), at, False
    for _ in range(2):
        has_field = sign_at(sentence, last + 1) == STOP and is_digits(sentence, last + 2)
        last += 2 * has_field
        value = 1000 * value + (sentence.values[last] if has_field else 0)
        is_grouped |= has_field and sentence.values[last] >= 100
    if sign_at(sentence, last + 1) == STOP and is_digits(sentence, last + 2):  # an address, such as 10.0.0.1
        return last + 3
    is_labelled = is_word(sentence, at - 1, words.LABEL, words.RELEASE)
    is_named = is_labelled or sentence.classes[at] == words.VERSION
    name = at - 1 - is_labelled
    leads = at - is_labelled <= sentence.start + has(sentence, sentence.start, words.WHEN | words.GRAMMAR)
    if is_amount(sentence, at, last) or (is_grouped and not is_named) or value >= 1000**3:
        return last + 1
    if is_labelled and last == at and has(sentence, at - 1, LOWER) and has(sentence, at + 1, words.ENDS_IN_S):
        return last + 1  # "they build 3 ships"
    is_heading = at == sentence.start and not has(sentence, last + 1, LOWER | UPPER)
    if is_heading or (leads and (is_named or last - at == 4)):
        is_of_another = is_word(sentence, last + 1, words.LINK, words.OF)
        may_be_decimal = not is_named and last - at == 2 and has(sentence, last + 1, WORDLIKE)
        note(sentence, kinds.VERSION, value, 0, 0, PLAUSIBLE if is_of_another or may_be_decimal else SURE)
    elif name == sentence.start or not sentence.all_roles & words.REQUIRES:
        is_product = has(sentence, name, CAPITALISED | UPPER) and sentence.classes[name] == words.OTHER
        if is_product and (has(sentence, name, UPPER) or not has(sentence, name, NO_NOUN)):
            is_quantity = has(sentence, last + 1, words.ENDS_IN_S) and has(sentence, last + 2, words.MAYBE_WHEN)
            doubt = DOUBTFUL if is_quantity else PLAUSIBLE  # "Add 1.5 spoons of"
            note(sentence, kinds.VERSION, value, at, family_of(sentence, name), doubt)
        elif is_named or has(sentence, at - 1, words.WHEN):
            note(sentence, kinds.VERSION, value, 0 if is_named or leads else at, 0, PLAUSIBLE)
    return last + 1


@called
def _read_age(sentence: Sentence, at: int) -> None:
    age = sentence.values[at]
    if is_word(sentence, at - 1 - is_word(sentence, at - 1, words.LINK, words.OF), words.LINK, words.AGE):
        note(sentence, kinds.AGE, age, at, 0, SURE)
    elif is_word(sentence, at - 1, words.LINK, words.AT) and age < 100 and not is_amount(sentence, at, at):
        if has(sentence, at + 1 + (sign_at(sentence, at + 1) == COMMA), words.PRONOUN):
            note(sentence, kinds.AGE, age, at, 0, PLAUSIBLE)
        elif not has(sentence, at + 1, WORDLIKE) or has(sentence, at + 1, FUNCTION_WORD | words.RANGE):
            note(sentence, kinds.AGE, age, at, 0, DOUBTFUL)
