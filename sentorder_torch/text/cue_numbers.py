"""Reading a number as a date, a year, a time, a version or an age, where the words around it show that it is one."""

from typing import Any

import numpy as np

from ..runtime.jit import called
from . import cue_kinds as kinds
from . import cue_words as words
from .cue_kinds import (
    APOSTROPHE,
    CAPITALISED,
    COLON,
    COMMA,
    DASH,
    DOUBTFUL,
    FUNCTION_WORD,
    HOUR,
    LOWER,
    NO_CUE,
    NO_NOUN,
    PLAUSIBLE,
    SLASH,
    STOP,
    SURE,
    UPPER,
    WORDLIKE,
    Sentence,
    family_of,
    has,
    hash_at,
    is_amount,
    is_digits,
    is_noted,
    is_word,
    note,
    sign_at,
)

_A, _M, _P = (ord(letter) - ord("a") + 1 for letter in "amp")
_MAY = 5
_DEGREE = ord("°")
_OPENING, _CLOSING = (ord("("), ord("（")), (ord(")"), ord("）"))
_AFTER_HEADING = (COLON, DASH, ord(")"), ord("]"), ord("："))
_USUAL_YEARS = (1600, 2040)


@called
def read_number(sentence: Sentence, at: int, eras: Any) -> int:
    """Note what the digits at `at` begin, and return where the next cue may."""
    kind = sentence.classes[at]
    end = _read_numeric_date(sentence, at)
    if end == at and kind <= words.DECADE:
        end = _read_year(sentence, at, eras)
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
    is_named = is_named or has(sentence, last + 1, words.AFTER_HOUR) or has(sentence, at - 1, words.BEFORE_HOUR)
    doubt = SURE if is_named else _doubt_of_time(sentence, at, last)
    if doubt == NO_CUE or hour > 24:
        return at
    if half < 0 and 1 <= hour <= 12 and sentence.classes[at] != words.PADDED_DIGITS:
        note_dial(sentence, hour * HOUR + seconds, at, doubt)
    else:
        note(sentence, kinds.CLOCK, (hour % 24 if half < 0 else hour % 12 + half) * HOUR + seconds, at, 0, doubt)
    return last + 1


@called
def note_dial(sentence: Sentence, seconds: int, at: int, doubt: int) -> None:
    """Note a time from 1:00 to 12:59 that may be in either half of the day. It is taken to be in daylight."""
    note(sentence, kinds.DIAL, (seconds + 6 * HOUR) % (12 * HOUR), at, 0, doubt)
    note(sentence, kinds.CLOCK, seconds + 12 * HOUR * (seconds < 6 * HOUR), at, 0, doubt)


@called
def _doubt_of_time(sentence: Sentence, at: int, last: int) -> int:
    """Return how sure it is that a bare 3:16 is a time, and no ratio, verse, score or duration."""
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
    is_german = sentence.all_roles & words.GERMAN and not sentence.all_roles & words.ARTICLE  # "Gleis 3 am Bahnhof"
    is_preposition = is_german and sentence.values[last + 1] == 0 and has(sentence, last + 2, CAPITALISED)
    return int(sentence.values[last + 1]) if sentence.classes[last + 1] == words.MERIDIEM and not is_preposition else -1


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


@called
def _read_numeric_date(sentence: Sentence, at: int) -> int:
    """Note 2024-01-31 or 31/01/2024, and return where it ends; `at` if there is none."""
    sign, first, second = sign_at(sentence, at + 1), sentence.values[at], sentence.values[at + 2]
    if sign not in (DASH, SLASH, STOP) or sign_at(sentence, at + 3) != sign or not is_digits(sentence, at + 2):
        return at
    kind, third = sentence.classes[at + 4], np.int64(sentence.values[at + 4])
    if sentence.classes[at] == words.FOUR_DIGITS:
        has_hour = kind == words.DAY_AND_HOUR
        if second > 12 or not (has_hour or (is_digits(sentence, at + 4) and third <= 31)):
            return at
        note(sentence, kinds.YEAR, kinds.YEAR_ZERO + first, at, 0, SURE)
        _note_day(sentence, second, third // 24 if has_hour else third, at, SURE)
        if has_hour:
            sentence.classes[at + 4], sentence.values[at + 4] = words.PADDED_DIGITS, third % 24
        return at + 4 if has_hour else at + 5
    is_short = sign == SLASH and is_digits(sentence, at + 4) and third < 100 and not is_amount(sentence, at, at + 4)
    is_short = is_short and (third >= 10 or kind == words.PADDED_DIGITS)
    if not (kind == words.FOUR_DIGITS or is_short) or max(first, second) > 31 or not 1 <= min(first, second) <= 12:
        return at
    year = third + (2000 if third < 50 else 1900) if is_short else third
    note(sentence, kinds.YEAR, kinds.YEAR_ZERO + year, at, 0, SURE)
    note(sentence, kinds.FIRST_FIELD, first, at, 0, SURE)
    note(sentence, kinds.SECOND_FIELD, second, at, 0, SURE)
    return at + 5


@called
def _read_year(sentence: Sentence, at: int, eras: Any) -> int:
    """Note a year, or the first of a range of years, and return where that one ends; `at` if there is none."""
    year, last = np.int64(sentence.values[at]), at
    is_grouped = sign_at(sentence, at + 1) in (COMMA, STOP) and sentence.classes[at + 2] == words.DIGITS
    is_grouped = is_grouped and (sentence.values[at + 2] >= 100 or sentence.values[at + 2] == 0)
    if is_grouped and year < 1000 and sentence.classes[at - 1] != words.MONTH:
        year, last = 1000 * year + sentence.values[at + 2], at + 2
    is_range = has(sentence, last + 1, words.RANGE) and words.DIGITS <= sentence.classes[last + 2] <= words.DECADE
    end = last + 2 * is_range
    era = _era(sentence, at, end + has(sentence, end + 1, words.AFTER_YEAR), eras)
    if era:
        note(sentence, kinds.YEAR, kinds.YEAR_ZERO + era * year, at, 0, kinds.HAS_ERA)
        return last + 1
    doubt = _doubt_of_year(sentence, at, end) if last == at and year < 2100 else NO_CUE
    if doubt == NO_CUE:
        return at
    note(sentence, kinds.YEAR, kinds.YEAR_ZERO + year, at, 0, doubt)
    return at + 1


@called
def _era(sentence: Sentence, at: int, last: int, eras: Any) -> int:
    """Return -1 if the number from `at` to `last` is said to be before the common era, 1 if in it, and otherwise 0."""
    for row in range(len(eras)):
        side, length, matched = eras[row, words.ERA_SIDE], eras[row, words.ERA_LENGTH], 0
        begin = last + 1 if side > 0 else at - 1
        if side > 0 and sign_at(sentence, begin) == STOP and has(sentence, last, words.AFTER_YEAR):
            begin += 1
        while matched < length and hash_at(sentence, begin + side * matched) == eras[row, words.ERA_WORDS + matched]:
            matched += 1
        is_a_word = length == 1 and eras[row, words.ERA_SIGN] > 0 and not has(sentence, begin, UPPER)  # "ad", "ce"
        if matched == length and not is_a_word:
            return int(eras[row, words.ERA_SIGN])
    return 0


@called
def _doubt_of_year(sentence: Sentence, at: int, last: int) -> int:
    """Return how sure it is that the number or range from `at` to `last`, which has no era, is of years."""
    kind, year, after = sentence.classes[at], sentence.values[at], last + 1
    sign, is_round = sign_at(sentence, after), year % 100 == 0
    if kind == words.DECADE:
        return SURE
    if has(sentence, after, words.AFTER_YEAR):
        is_placed = has(sentence, at - 1, words.MAYBE_WHEN) or _ends_a_date(sentence, at)
        may_be_grams = has(sentence, after, words.UNIT) and (kind != words.FOUR_DIGITS or year % 50 == 0)
        if kind == words.FOUR_DIGITS:
            return SURE if is_placed or not may_be_grams else NO_CUE
        return SURE if is_placed and year >= 200 and not may_be_grams else NO_CUE
    if is_amount(sentence, at, last) or (sign == STOP and is_digits(sentence, after + 1)):
        return NO_CUE
    is_when = has(sentence, at - 1 - (sign_at(sentence, at - 1) == DASH), words.WHEN)
    is_opening = at == sentence.start + 1 and has(sentence, at - 1, words.WHEN | words.MAYBE_WHEN)
    opens_a_clause = is_opening and (sign == COMMA or has(sentence, after, FUNCTION_WORD))
    is_named = has(sentence, at - 1, words.BEFORE_YEAR) and not has(sentence, at - 2, words.HABITUAL)
    if kind != words.FOUR_DIGITS:
        ends_a_phrase = sign in (COMMA, STOP) and not is_digits(sentence, after + 1)
        is_named = is_named and ends_a_phrase and not has(sentence, at - 2, words.MAYBE_WHEN)
        return SURE if ((opens_a_clause and is_when) or is_named) and year >= 100 else NO_CUE
    if opens_a_clause or _ends_a_date(sentence, at) or is_named:
        return SURE

    is_usual = _USUAL_YEARS[0] <= year < _USUAL_YEARS[1] and not is_round
    counts = has(sentence, after, words.ENDS_IN_S) and has(sentence, after, LOWER)
    counts = counts or (is_word(sentence, after, words.LINK, words.OF) and not is_usual)
    may_count = has(sentence, after, WORDLIKE) and not has(sentence, after, NO_NOUN)
    if at == sentence.start and _is_entry(sentence, at, after):
        return SURE
    if is_when and is_opening and is_usual:  # "In 1948 workers struck"
        return SURE
    if counts or year < 1000:
        return NO_CUE
    if is_when:
        return SURE if not may_count or not is_round else PLAUSIBLE if is_opening else DOUBTFUL
    if sign_at(sentence, at - 1) in _OPENING and last > at and sentence.values[last] > year:  # "(1843-1907)"
        return SURE
    if not is_usual or sentence.all_roles & words.QUANTIFIES:
        return NO_CUE
    if has(sentence, at - 1, words.MAYBE_WHEN):
        return DOUBTFUL if may_count else PLAUSIBLE
    if has(sentence, at - 1, words.ARTICLE) or (sign_at(sentence, at - 1) in _OPENING and sign in _CLOSING):
        return PLAUSIBLE
    is_beside = has(sentence, at - 1, words.BESIDE_YEAR) or has(sentence, after, words.BESIDE_YEAR)
    if is_beside and has(sentence, after, LOWER):
        return SURE
    return DOUBTFUL if has(sentence, after, words.GERMAN) or sign == APOSTROPHE else NO_CUE  # Turkish has 1950'de


@called
def _is_entry(sentence: Sentence, at: int, after: int) -> Any:
    """Return whether the four digits that open a sentence date it: "1912: ...", "1912 The ...", "1912 zog er ..."."""
    if sign_at(sentence, after) in _AFTER_HEADING or sentence.values[at] < 1000:  # a log's 0830 sorts as a year does
        return True
    if has(sentence, after, CAPITALISED):
        return has(sentence, after, FUNCTION_WORD | words.VERB)
    is_verb = has(sentence, after, LOWER) and not has(sentence, after, NO_NOUN | words.ENDS_IN_S)
    is_german = is_verb and has(sentence, after + 1, words.DETERMINER) and not has(sentence, after + 1, words.ARTICLE)
    has_subject = has(sentence, after + 1, words.BESIDE_YEAR) and has(sentence, after + 1, words.PRONOUN)
    return (is_german and sentence.values[at] % 100 != 0) or (has_subject and has(sentence, after, LOWER))


@called
def _ends_a_date(sentence: Sentence, at: int) -> Any:
    """Return whether a month or a quarter comes just before `at`, perhaps with a day."""
    at -= 1 + (sign_at(sentence, at - 1) in (COMMA, STOP, DASH) or is_word(sentence, at - 1, words.LINK, words.OF))
    if is_digits(sentence, at) or sentence.classes[at] == words.DIGIT_ORDINAL:
        at -= 1 + (sign_at(sentence, at - 1) == STOP)
    return sentence.classes[at] in (words.MONTH, words.QUARTER)


@called
def _note_day(sentence: Sentence, month: int, day: int, at: int, doubt: int) -> None:
    if 1 <= month <= 12 and 1 <= day <= 31:
        note(sentence, kinds.MONTH, month - 1, at, 0, doubt)
        note(sentence, kinds.DAY, day, at, month, SURE)


@called
def _doubt_of_month(sentence: Sentence, at: int) -> int:
    """No network checks a cue in a language that it does not know, and a news story's dates often run backwards."""
    return PLAUSIBLE if has(sentence, at, words.UNCHECKED) else SURE


@called
def is_month(sentence: Sentence, at: int) -> Any:
    """Return whether the piece names a month, if a day stands beside it. In "2 may fail" it does not."""
    is_verb = has(sentence, at, words.AMBIGUOUS) and has(sentence, at, LOWER) and sentence.values[at] in (3, _MAY)
    is_verb = is_verb and has(sentence, at + 1, WORDLIKE)
    return sentence.classes[at] == words.MONTH and not is_verb


@called
def read_day(sentence: Sentence, at: int) -> None:
    """Note the number at `at` as a day, if a month follows."""
    is_linked = sign_at(sentence, at + 1) in (STOP, DASH, _DEGREE) or is_word(sentence, at + 1, words.LINK, words.OF)
    month = at + 1 + is_linked
    if is_month(sentence, month):
        _note_day(sentence, sentence.values[month], sentence.values[at], at, _doubt_of_month(sentence, month))


@called
def read_month(sentence: Sentence, at: int) -> int:
    """Note the month at `at`, with a day that follows it, and return where the next cue may begin."""
    month, day = sentence.values[at], at + 1 + (sign_at(sentence, at + 1) == STOP)
    is_day = is_digits(sentence, day) or sentence.classes[day] == words.DIGIT_ORDINAL
    is_day = is_day and not (sign_at(sentence, day + 1) == COLON and is_digits(sentence, day + 2))
    is_day = is_day and not (has(sentence, at - 1, words.BEFORE_MONTH) and has(sentence, day + 1, WORDLIKE))  # a count
    if is_day and not is_noted(sentence, kinds.DAY) and not is_amount(sentence, day, day):
        _note_day(sentence, month, sentence.values[day], at, _doubt_of_month(sentence, at))
        return int(day + 1)
    has_year = sentence.classes[day + is_word(sentence, day, words.LINK, words.OF)] == words.FOUR_DIGITS
    is_heading = at == sentence.start and sign_at(sentence, day) in (COLON, DASH)
    is_placed = has(sentence, at - 1 - (sign_at(sentence, at - 1) == DASH), words.WHEN | words.MAYBE_WHEN)
    is_placed = is_placed and is_month(sentence, at) and sign_at(sentence, at + 1) != APOSTROPHE
    is_placed = is_placed or (has(sentence, at - 1, words.WHEN) and has(sentence, at, words.AMBIGUOUS))
    is_a_name = has(sentence, at, CAPITALISED) and has(sentence, at - 1, words.WHEN | words.MAYBE_WHEN)  # "en Julio"
    if has_year or is_heading or (has(sentence, at - 1, words.BEFORE_MONTH) and not is_a_name):
        note(sentence, kinds.MONTH, month - 1, at, 0, _doubt_of_month(sentence, at))
    elif not has(sentence, at, words.NEEDS_DATE) and not has(sentence, at - 1, words.HABITUAL):
        if is_placed or not has(sentence, at, words.AMBIGUOUS):
            may_be_a_name = has(sentence, at, words.AMBIGUOUS) and not has(sentence, at - 1, words.WHEN)
            note(sentence, kinds.MONTH, month - 1, at, 0, PLAUSIBLE if may_be_a_name else SURE)
        elif has(sentence, at, CAPITALISED) and at == sentence.start and not has(sentence, at + 1, FUNCTION_WORD):
            note(sentence, kinds.MONTH, month - 1, at, 0, DOUBTFUL)
    return at + 1
