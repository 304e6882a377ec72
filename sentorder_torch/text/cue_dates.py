"""Reading years, with their eras, and dates, where the words around a number show that it is one."""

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
    has,
    hash_at,
    is_amount,
    is_digits,
    is_noted,
    is_word,
    note,
    sign_at,
)

_MAY = 5
_OPENING, _CLOSING = (ord("("), ord("（")), (ord(")"), ord("）"))
_AFTER_HEADING = (COLON, DASH, ord(")"), ord("]"), ord("："))
_USUAL_YEARS = (1600, 2040)


@called
def read_numeric_date(sentence: Sentence, at: int) -> int:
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
def read_year(sentence: Sentence, at: int, eras: Any) -> int:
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
    """Return the doubt that the number or range from `at` to `last`, which has no era, is of years."""
    kind, year, after = sentence.classes[at], sentence.values[at], last + 1
    sign, is_round = sign_at(sentence, after), year % 100 == 0
    if kind == words.DECADE:
        return SURE
    if has(sentence, after, words.AFTER_YEAR):
        is_span = is_round and has(sentence, after + 1, words.AFTER_SPAN)
        return SURE if kind == words.FOUR_DIGITS and not is_span else NO_CUE
    if is_amount(sentence, at, last) or (sign == STOP and is_digits(sentence, after + 1)):
        return NO_CUE
    is_when = has(sentence, at - 1 - (sign_at(sentence, at - 1) == DASH), words.WHEN)
    is_opening = at == sentence.start + 1 and has(sentence, at - 1, words.WHEN | words.MAYBE_WHEN)
    opens_a_clause = is_opening and (sign == COMMA or has(sentence, after, FUNCTION_WORD))
    if kind != words.FOUR_DIGITS:
        return SURE if opens_a_clause and is_when and year >= 100 else NO_CUE
    if opens_a_clause or _ends_a_date(sentence, at) or has(sentence, at - 1, words.BEFORE_YEAR):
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
    """In another language no network checks a cue, and two dates of a news story run backwards as often as not."""
    return PLAUSIBLE if has(sentence, at, words.FOREIGN) else SURE


@called
def is_month(sentence: Sentence, at: int) -> Any:
    """Return whether the piece names a month, if a day stands beside it. In "2 may fail" it does not."""
    is_verb = has(sentence, at, words.AMBIGUOUS) and has(sentence, at, LOWER) and sentence.values[at] in (3, _MAY)
    is_verb = is_verb and has(sentence, at + 1, WORDLIKE)
    return sentence.classes[at] == words.MONTH and not is_verb


@called
def read_day(sentence: Sentence, at: int) -> None:
    """Note the number at `at` as a day, if a month follows."""
    is_linked = sign_at(sentence, at + 1) in (STOP, DASH) or is_word(sentence, at + 1, words.LINK, words.OF)
    month = at + 1 + is_linked
    if is_month(sentence, month):
        _note_day(sentence, sentence.values[month], sentence.values[at], at, _doubt_of_month(sentence, month))


@called
def read_month(sentence: Sentence, at: int) -> int:
    """Note the month at `at`, with a day that follows it, and return where the next cue may begin."""
    month, day = sentence.values[at], at + 1 + (sign_at(sentence, at + 1) == STOP)
    is_day = is_digits(sentence, day) or sentence.classes[day] == words.DIGIT_ORDINAL
    is_day = is_day and not (sign_at(sentence, day + 1) == COLON and is_digits(sentence, day + 2))
    if is_day and not is_noted(sentence, kinds.DAY) and not is_amount(sentence, day, day):
        _note_day(sentence, month, sentence.values[day], at, _doubt_of_month(sentence, at))
        return int(day + 1)
    has_year = sentence.classes[day + is_word(sentence, day, words.LINK, words.OF)] == words.FOUR_DIGITS
    is_heading = at == sentence.start and sign_at(sentence, day) in (COLON, DASH)
    is_placed = has(sentence, at - 1 - (sign_at(sentence, at - 1) == DASH), words.WHEN | words.MAYBE_WHEN)
    is_placed = is_placed and is_month(sentence, at) and sign_at(sentence, at + 1) != APOSTROPHE
    is_placed = is_placed or (has(sentence, at - 1, words.WHEN) and has(sentence, at, words.AMBIGUOUS))
    if has_year or is_heading:
        note(sentence, kinds.MONTH, month - 1, at, 0, _doubt_of_month(sentence, at))
    elif not has(sentence, at, words.NEEDS_DATE) and not has(sentence, at - 1, words.HABITUAL):
        if is_placed or not has(sentence, at, words.AMBIGUOUS):
            may_be_a_name = has(sentence, at, words.AMBIGUOUS) and not has(sentence, at - 1, words.WHEN)
            note(sentence, kinds.MONTH, month - 1, at, 0, PLAUSIBLE if may_be_a_name else SURE)
        elif has(sentence, at, CAPITALISED) and at == sentence.start and not has(sentence, at + 1, FUNCTION_WORD):
            note(sentence, kinds.MONTH, month - 1, at, 0, DOUBTFUL)
    return at + 1
