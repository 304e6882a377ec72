"""Order that is written on a sentence: list numbers, steps, times, dates, versions, greetings and closings.

One compiled pass over the tokeniser's pieces finds each sentence's first cue of every kind. `cue_words` has the
words, `cue_kinds` the format of a cue, and `cue_numbers` the rules for numbers. `cue_patterns` reads what pieces
do not show, and `experts.cue_pairs` compares the cues.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import called, interpretable_kernel
from ..runtime.lookup import find
from ..runtime.simd import data
from . import cue_kinds as kinds
from . import cue_patterns as patterns
from . import cue_words as words
from . import tokeniser as columns
from .cue_kinds import (
    APOSTROPHE,
    CAPITALISED,
    COLON,
    COMMA,
    DASH,
    DOUBTFUL,
    FUNCTION_WORD,
    HASH,
    HOUR,
    LEADING_PIECES,
    LOWER,
    NO_NOUN,
    PLAUSIBLE,
    SLASH,
    STAR,
    STOP,
    SURE,
    WORDLIKE,
    Sentence,
    family_of,
    forget,
    has,
    is_amount,
    is_digits,
    is_noted,
    is_word,
    note,
    sign_at,
)
from .cue_numbers import is_month, note_dial, read_day, read_month, read_number, read_time
from .tokeniser import Ids

_LONGEST_NAME, _LONGEST_GREETING, _LONGEST_CLOSING = 4, 7, 9
_MOST_ANNOUNCED = 6
_MARGIN, _ENDINGS_READ = 8, 4
_DECORATIONS = (ord("("), ord("（"), ord("["), HASH, STAR, DASH)
_ROUND_OPENING, _SQUARE_OPENING, _SQUARE_CLOSING, _ASIAN_COMMA = map(ord, "([]、")
_CLOSING_BRACKETS = (ord(")"), ord("）"), ord("]"), _ASIAN_COMMA)
_I, _P, _S, _V, _X = (ord(letter) - ord("a") + 1 for letter in "ipsvx")
_AFTER_VERB = words.ARTICLE | words.PRONOUN | words.GRAMMAR | words.RANGE
_QUARTERS = 1000
_EARLIEST_EDITION = 1900


def pieces_and_cues(sentences: Sequence[str]) -> tuple[Ids, Ids, NDArray[np.int32]]:
    """Return the tokeniser's `[T, 5]` pieces and `[S]` counts, and the sentences' `[S, ROWS, 2]` cues.

    The pieces' `YEAR` column is cleared in each sentence that has no year of the common era, so that the lexical
    network does not take counts or years BC for dates.
    """
    pieces, counts, unusual = columns.pieces_and_unusual(sentences)
    matched = patterns.matched_cues([sentences[index] for index in unusual.tolist()])
    matched[:, patterns.SENTENCE] = unusual[matched[:, patterns.SENTENCE]]
    cues = np.zeros((len(counts), kinds.ROWS, 2), np.int32)
    cues[:, :, kinds.VALUE] = -1
    scratch = np.zeros((3, counts.max(initial=0) + 2 * _MARGIN), np.int64)
    _read(pieces, counts, words.lexicon(), matched, scratch, cues)
    return pieces, counts, cues


@interpretable_kernel
def _read(pieces: Any, counts: Any, lexicon: words.CueLexicon, matched: Any, scratch: Any, cues: Any) -> None:
    keys, directory, class_of, value_of, roles_of, eras = lexicon
    classes, values, roles = data(scratch[0, _MARGIN:]), data(scratch[1, _MARGIN:]), data(scratch[2, _MARGIN:])
    begin = next_match = 0
    for index, count in enumerate(counts):
        all_roles, last_ending, has_year = 0, -1, False
        for at in range(count):  # in a loop without branches, the searches overlap
            values[at] = find(keys, directory, pieces[begin + at, columns.WORD])
        for at in range(count):
            row = values[at]
            if class_of[row] == words.READ_DIGITS:
                row = find(keys, directory, ~pieces[begin + at, columns.STEM])
            elif at <= last_ending and row == len(keys):
                row = find(keys, directory, pieces[begin + at, columns.ENDING] ^ words.ENDING_KEY)
            classes[at], values[at] = class_of[row], value_of[row]
            roles[at] = roles_of[row] | 1 << pieces[begin + at, columns.SHAPE]
            if pieces[begin + at, columns.YEAR]:
                classes[at], values[at], has_year = words.FOUR_DIGITS, pieces[begin + at, columns.YEAR], True
            all_roles |= roles_of[row]
            if classes[at] >= words.LETTER:  # endings matter only just after what may be a cue
                last_ending = at + _ENDINGS_READ
        for at in range(count, count + _MARGIN):
            classes[at], roles[at] = words.OTHER, 0
        start = 0
        while start < LEADING_PIECES and classes[start] == words.SIGN and values[start] in _DECORATIONS:
            start += 1
        first_match = next_match
        while next_match < len(matched) and matched[next_match, patterns.SENTENCE] == index:
            next_match += 1
        if count:
            sentence = Sentence(
                count, start, all_roles, classes, values, roles, data(pieces[begin:]), data(cues[index])
            )
            _read_sentence(sentence, eras)
            _note_matched(sentence, matched, first_match, next_match)
        if has_year and cues[index, kinds.YEAR, kinds.VALUE] < kinds.YEAR_ZERO:
            _clear_years(pieces, begin, begin + count)
        begin += count


@called
def _clear_years(pieces: Any, begin: int, end: int) -> None:
    """Clear a sentence's years, but for one as in "Euro 2004": too unsure for a cue, it still helps the network."""
    for at in range(begin, end):
        is_in_a_name = at > begin + 1 and pieces[at - 1, columns.SHAPE] in (columns.CAPITALISED, columns.UPPER)
        if not is_in_a_name or pieces[at, columns.YEAR] < _EARLIEST_EDITION:
            pieces[at, columns.YEAR] = 0


@called
def _read_sentence(sentence: Sentence, eras: Any) -> None:
    _read_letter_parts(sentence)
    _read_ordinal(sentence)
    at = _read_marker(sentence)
    while at < sentence.length:
        if sentence.classes[at] <= words.ROMAN:
            at += 1
        elif sentence.classes[at] >= words.DIGITS:
            at = read_number(sentence, at, eras)
        else:
            at = _read_word(sentence, at)


@called
def _note_matched(sentence: Sentence, matched: Any, begin: int, end: int) -> None:
    """Note these rows of `matched_cues`, in place of the cues of their kinds that the pieces gave."""
    for row in range(begin, end):
        kind = matched[row, patterns.KIND]
        forget(sentence, kind)
        if kind in (kinds.DIAL, kinds.CLOCK):
            forget(sentence, kinds.DIAL + kinds.CLOCK - kind)
    for row in range(begin, end):
        kind, value, at = matched[row, patterns.KIND], matched[row, patterns.VALUE], matched[row, patterns.AT]
        if kind == kinds.DIAL:
            note_dial(sentence, value, at, matched[row, patterns.FLAGS])
        else:
            note(sentence, kind, value, at, matched[row, patterns.FAMILY], matched[row, patterns.FLAGS])


@called
def _roman(sentence: Sentence, at: int) -> int:
    """Return the piece's value as a Roman numeral, or 0."""
    value = np.int64(sentence.values[at])
    if sentence.classes[at] == words.LETTER:
        return 1 if value == _I else 5 if value == _V else 10 if value == _X else 0
    return int(value) if sentence.classes[at] == words.ROMAN else 0


@called
def _read_letter_parts(sentence: Sentence) -> None:
    """Note a letter's greeting, farewell, signature or postscript."""
    start = sentence.start
    is_good_day = is_word(sentence, start, words.LINK, words.GOOD) and sentence.classes[start + 1] == words.DAYPART
    word = start + (sentence.classes[start + 1] == words.GREETING and has(sentence, start, WORDLIKE))
    is_subject = has(sentence, word + 2, words.VERB) and has(sentence, word + 1, CAPITALISED)  # "Hello World is ..."
    is_subject = is_subject and not has(sentence, word + 1, words.PRONOUN)
    is_compound = sign_at(sentence, word + 1) == DASH and has(sentence, word + 2, LOWER)
    greets = is_good_day or (sentence.classes[word] == words.GREETING and not is_subject and not is_compound)
    if greets and sentence.length <= _LONGEST_GREETING:
        note(sentence, kinds.GREETING, kinds.SALUTATION, start, 0, SURE)
    for at in range(0 if greets else 4):
        is_thanks = is_word(sentence, at, words.FAREWELL, words.BEFORE_COMMA) and is_word(
            sentence, at + 1, words.LINK, words.FOR
        )
        if is_thanks or sentence.classes[at] == words.PLEASANTRY:
            note(sentence, kinds.GREETING, kinds.PLEASANTRY, LEADING_PIECES, 0, SURE)
    is_dotted = is_word(sentence, start, words.LETTER, _P) and is_word(sentence, start + 2, words.LETTER, _S)
    if is_dotted or is_word(sentence, start, words.FAREWELL, words.POSTSCRIPT):
        note(sentence, kinds.CLOSING, kinds.POSTSCRIPT, start, 0, SURE)
    is_unpunctuated = sentence.length <= _LONGEST_NAME and sentence.classes[sentence.length - 1] != words.SIGN
    for at in range(min(4, sentence.length) if sentence.length <= _LONGEST_CLOSING and not greets else 0):
        is_signed = sign_at(sentence, at + 1) == COMMA and sentence.length - at <= 5
        is_signed = is_signed and (at + 2 == sentence.length or sentence.classes[sentence.length - 1] != words.SIGN)
        is_signed = is_signed or (at == 0 and is_unpunctuated)
        if sentence.classes[at] == words.FAREWELL:
            is_alone = at + 1 == sentence.length or sentence.classes[at + 1] == words.SIGN
            if is_signed or (sentence.values[at] == words.ALWAYS and is_alone):
                note(sentence, kinds.CLOSING, kinds.FAREWELL, at, 0, SURE)
    is_bare_name = sentence.length <= _LONGEST_NAME and sentence.classes[sentence.length - 1] == words.OTHER
    if is_bare_name and not greets:
        note(sentence, kinds.CLOSING, kinds.SIGNATURE, start, 0, SURE)


@called
def _read_ordinal(sentence: Sentence) -> None:
    """Note "Second," or "The second" at the start, or a count or a colon that may announce them."""
    start = sentence.start
    kind, value = sentence.classes[start], sentence.values[start]
    is_set_off = sign_at(sentence, start + 1) in (COMMA, COLON)
    if kind in (words.CARDINAL, words.DIGIT_ORDINAL) and is_set_off and sentence.classes[start + 2] < words.CARDINAL:
        note(sentence, kinds.ORDINAL, value, start, 0, SURE)
    elif has(sentence, start, words.NEEDS_COMMA):
        if is_set_off:
            note(sentence, kinds.ORDINAL, value, start, 0, SURE)
    elif has(sentence, start + 1, words.NEEDS_COMMA) and is_word(sentence, start + 2, words.LINK, words.PLACE):
        if sign_at(sentence, start + 3) == COMMA:  # "En segundo lugar,", but not "En segundo lugar quedó"
            note(sentence, kinds.ORDINAL, sentence.values[start + 1], start, 0, SURE)
    elif has(sentence, start + 2, words.NEEDS_COMMA) and sign_at(sentence, start + 1) == DASH:  # as Russian writes it
        if sign_at(sentence, start + 3) == COMMA:
            note(sentence, kinds.ORDINAL, sentence.values[start + 2], start, 0, SURE)
    elif kind in (words.ORDINAL, words.LAST):
        is_adverb = is_set_off or has(sentence, start, words.ADVERB) or has(sentence, start + 1, FUNCTION_WORD)
        is_adverb = is_adverb or is_word(sentence, start + 1, words.LINK, words.OF)
        is_adjective = not has(sentence, start + 1, LOWER) or has(sentence, start + 1, words.ENDS_IN_S)
        is_adjective = is_adjective or words.LABEL <= sentence.classes[start + 1] <= words.DAYPART
        if is_adverb or (not is_adjective and has(sentence, start + 2, words.DETERMINER)):  # "First wash the wool"
            note(sentence, kinds.ORDINAL, value, start, 0, SURE)
        elif not is_adjective:
            note(sentence, kinds.ORDINAL, value, start, 0, DOUBTFUL)
    for at in range(start + 1, start + 3):
        if is_word(sentence, at - 1, words.LINK, words.THE) and sentence.classes[at] in (words.ORDINAL, words.LAST):
            is_ranking = has(sentence, at + 1, words.SUPERLATIVE) or sign_at(sentence, at + 1) == DASH
            if has(sentence, at, LOWER) and not is_ranking:
                note(sentence, kinds.RANK, sentence.values[at], at - 1, 0, SURE)
    if not is_noted(sentence, kinds.ORDINAL) and not is_noted(sentence, kinds.RANK) and _announces(sentence):
        note(sentence, kinds.ORDINAL, 0, LEADING_PIECES, 0, DOUBTFUL)
        note(sentence, kinds.RANK, 0, LEADING_PIECES, 0, DOUBTFUL)


@called
def _announces(sentence: Sentence) -> Any:
    """Return whether the sentence ends in a colon, or counts a few things that are new: "There are three reasons"."""
    for at in range(sentence.length):
        is_few = sentence.classes[at] == words.CARDINAL and 2 <= sentence.values[at] <= _MOST_ANNOUNCED
        if is_few and not is_amount(sentence, at, at) and not has(sentence, at - 1, words.DETERMINER):
            return True
    return sign_at(sentence, sentence.length - 1) == COLON


@called
def _read_marker(sentence: Sentence) -> int:
    """Note "3.", "(b)", "iv)" or "Step 3" at the start, and return where the rest begins."""
    start = sentence.start
    kind = sentence.classes[start]
    if is_digits(sentence, start):
        return start + int(_read_list_number(sentence, start))
    if kind in (words.LETTER, words.ROMAN):
        return start + int(_read_list_letter(sentence, start))
    goes_on = sign_at(sentence, start + 2) in (STOP, COMMA, COLON, SLASH) and is_digits(sentence, start + 3)
    if is_word(sentence, start, words.LABEL, words.STEP):
        has_number = is_digits(sentence, start + 1) or _count(sentence, start + 1) > 0
        if has_number and not (goes_on and sign_at(sentence, start + 2) == STOP):
            note(sentence, kinds.NUMBER, _count(sentence, start + 1), 0, words.STEP, SURE)
    elif kind == words.OTHER and is_digits(sentence, start + 1) and not goes_on:  # a label that we do not know
        is_heading = sign_at(sentence, start + 2) in (COLON, DASH, STOP, _ROUND_OPENING)
        if not has(sentence, start, FUNCTION_WORD | words.MAYBE_WHEN) and not is_amount(sentence, start + 1, start + 1):
            doubt = PLAUSIBLE if is_heading or has(sentence, start + 2, words.VERB) else DOUBTFUL
            note(sentence, kinds.LABEL, sentence.values[start + 1], start, family_of(sentence, start), doubt)
    return start


@called
def _read_list_number(sentence: Sentence, at: int) -> bool:
    """Note the number that opens the sentence if it may number it, and return whether it has a list's punctuation."""
    value, sign = sentence.values[at], sign_at(sentence, at + 1)
    goes_on = is_digits(sentence, at + 2) or sentence.classes[at + 2] in (words.WITH_AM, words.WITH_PM)
    if sign in _CLOSING_BRACKETS:
        is_pair = sign == _ASIAN_COMMA and is_digits(sentence, at + 2) and sentence.values[at + 2] == value + 1
        doubt = DOUBTFUL if is_pair else _doubt_of_brackets(sentence, at)  # 2、3日 is "two or three days"
    elif sign_at(sentence, at - 1) == HASH and sign != STOP:
        doubt = DOUBTFUL if has(sentence, at + 1, LOWER) or value >= 100 else SURE
    elif sign in (STOP, COLON, SLASH) and not goes_on:
        is_verb = has(sentence, at + 2, words.AMBIGUOUS) and has(sentence, at + 3, _AFTER_VERB)  # "1. March to ..."
        is_range = has(sentence, at + 2, words.RANGE) and is_digits(sentence, at + 3)  # "3. bis 5. Mai"
        if sign == STOP and (is_range or (is_month(sentence, at + 2) and not is_verb)):
            return False
        is_ordinal = sign == STOP and has(sentence, at + 2, words.AFTER_ORDINAL)
        doubt = DOUBTFUL if is_ordinal or (sign != STOP and value >= 100) else SURE
    else:
        if (sign == DASH and not goes_on) or (has(sentence, at + 1, CAPITALISED) and not is_month(sentence, at + 1)):
            note(sentence, kinds.LABEL, value, at, 0, DOUBTFUL if _is_subject(sentence, at + 1) else PLAUSIBLE)
        return False
    note(sentence, kinds.NUMBER, value, 0, 0, doubt)
    return True


@called
def _is_subject(sentence: Sentence, at: int) -> Any:
    """Return whether the word may be a name, and its sentence's subject: "Smith wrote", but not "Rice is added"."""
    if has(sentence, at, FUNCTION_WORD) or not has(sentence, at, CAPITALISED):
        return False
    if has(sentence, at + 1, words.VERB):
        return not (has(sentence, at + 1, words.PASSIVE) and has(sentence, at + 2, words.VERB))
    has_object = has(sentence, at + 1, LOWER) and has(sentence, at + 2, words.DETERMINER | words.PRONOUN)
    has_object = has_object and not has(sentence, at + 1, NO_NOUN)
    has_object = has_object or (has(sentence, at + 1, words.ENDS_IN_S) and has(sentence, at + 2, WORDLIKE))
    return has_object or sign_at(sentence, at + 1) in (COMMA, APOSTROPHE)


@called
def _doubt_of_brackets(sentence: Sentence, at: int) -> int:
    """Return how sure it is that the bracket after `at` closes a list's marker, not a citation or formula's number."""
    if sign_at(sentence, at + 2) in (COMMA, _SQUARE_OPENING, DASH) and not has(sentence, at + 3, CAPITALISED):
        return DOUBTFUL
    if sign_at(sentence, at + 1) == _SQUARE_CLOSING:
        return DOUBTFUL if has(sentence, at + 2, LOWER) or _is_subject(sentence, at + 2) else PLAUSIBLE
    is_subject = has(sentence, at + 2, LOWER) and has(sentence, at + 2, words.VERB | words.ENDS_IN_S | words.RANGE)
    is_subject = is_subject and at > 0 and sign_at(sentence, sentence.length - 1) == STOP
    return DOUBTFUL if is_subject or sentence.values[at] >= 100 else SURE


@called
def _read_list_letter(sentence: Sentence, at: int) -> bool:
    """Note the letter or Roman numeral that opens the sentence, and return whether it has a list's punctuation."""
    sign = sign_at(sentence, at + 1)
    if sign in _CLOSING_BRACKETS:
        doubt = _doubt_of_brackets(sentence, at)
    elif sign != STOP or (sentence.classes[at + 2] == words.LETTER and sign_at(sentence, at + 3) in (STOP, DASH)):
        return False
    elif has(sentence, at, LOWER) or (has(sentence, at + 2, FUNCTION_WORD) and not has(sentence, at + 2, LOWER)):
        doubt = DOUBTFUL if has(sentence, at + 2, 1 << columns.NUMBER) else SURE  # "p. 12", "c. 1500"
    elif has(sentence, at + 2, LOWER):  # "E. coli"
        return False
    elif _is_subject(sentence, at + 2):
        doubt = DOUBTFUL if sentence.classes[at] == words.LETTER else PLAUSIBLE  # "A. Smith wrote"
    else:
        doubt = SURE if is_word(sentence, at + 3, words.LINK, words.THE) else PLAUSIBLE
    if _roman(sentence, at):
        note(sentence, kinds.ROMAN, _roman(sentence, at), 0, 0, doubt)
    if sentence.classes[at] == words.LETTER:
        note(sentence, kinds.LETTER, sentence.values[at], 0, 0, doubt)
    return True


@called
def _count(sentence: Sentence, at: int) -> int:
    """Return the number that follows a label, in digits, in words or in Roman numerals; or 0."""
    at += sign_at(sentence, at) == HASH
    if is_digits(sentence, at) or sentence.classes[at] == words.CARDINAL or has(sentence, at, words.NEEDS_COMMA):
        return int(sentence.values[at])
    is_pronoun = is_word(sentence, at, words.LETTER, _I) and at > 1
    return 0 if is_pronoun else int(_roman(sentence, at))


@called
def _read_label(sentence: Sentence, at: int) -> int:
    """Note "Day 2", unless it is "every day 2 ..." or "see section 2", and return where the next cue may begin."""
    label, count, sign = sentence.values[at], _count(sentence, at + 1), sign_at(sentence, at + 2)
    if label == words.RELEASE or not count:
        return at + 1
    goes_on = sign in (STOP, COLON, COMMA) and is_digits(sentence, at + 3)
    is_counted = has(sentence, at - 1, words.DETERMINER | words.HABITUAL) or sentence.classes[at - 1] == words.LAST
    is_counted = is_counted or (has(sentence, at + 2, words.UNIT) and at > sentence.start)
    is_linked = sign == STOP or is_word(sentence, at + 2, words.LINK, words.OF)
    is_date = has(sentence, at + 2 + is_linked, words.NEEDS_DATE) and is_month(sentence, at + 2 + is_linked)
    if goes_on or is_counted or is_date:  # "el día 5 de mayo"
        return at + 1
    if not has(sentence, at - 1, words.CITES):
        is_heading = at == sentence.start and sign in (COLON, DASH, STOP)
        doubt = SURE
        if has(sentence, at, words.REFERENCE) and not is_heading:
            doubt = PLAUSIBLE if at <= sentence.start + 1 else DOUBTFUL
        elif has(sentence, at + 2, LOWER) and not has(sentence, at + 2, NO_NOUN | words.ENDS_IN_S):  # "stage 4 cancer"
            doubt = PLAUSIBLE
        note(sentence, kinds.LABEL, count, at, label, doubt)
    return at + 2


@called
def _is_weekday(sentence: Sentence, at: int) -> Any:
    """Return whether a weekday's name is one: not so in "they wed", "Black Friday" or "the Sunday Times"."""
    is_heading = at == sentence.start and sign_at(sentence, at + 1) in (COLON, DASH)
    if has(sentence, at - 1, words.BEFORE_WEEKDAY) or has(sentence, at, words.NEEDS_DATE):
        return is_heading or (has(sentence, at - 1, words.BEFORE_WEEKDAY) and not has(sentence, at, words.AMBIGUOUS))
    if has(sentence, at, words.AMBIGUOUS):
        return not has(sentence, at, LOWER) and not has(sentence, at + 1, LOWER)
    if has(sentence, at - 1, words.ARTICLE):
        return not has(sentence, at + 1, CAPITALISED)
    is_in_a_name = has(sentence, at - 1, CAPITALISED) and not has(sentence, at - 1, FUNCTION_WORD | words.MAYBE_WHEN)
    return not is_in_a_name


@called
def _read_word(sentence: Sentence, at: int) -> int:
    """Note what the word at `at` begins, and return where the next cue may."""
    kind, value = sentence.classes[at], np.int64(sentence.values[at])
    is_habit = has(sentence, at - 1, words.HABITUAL)
    if kind == words.LABEL:
        return int(_read_label(sentence, at))
    if kind == words.MONTH:
        return int(read_month(sentence, at))
    if kind in (words.ORDINAL, words.DIGIT_ORDINAL):
        if sentence.classes[at + 1] == words.LABEL:
            note(sentence, kinds.LABEL, value, at, sentence.values[at + 1], SURE)
        else:
            read_day(sentence, at)
    elif kind == words.WEEKDAY:
        if not is_habit and _is_weekday(sentence, at):
            note(sentence, kinds.WEEKDAY, value, at, 0, SURE)
    elif kind == words.WEEKDAY_START:
        if not is_habit and is_word(sentence, at + 2, words.LINK, words.FEIRA):
            note(sentence, kinds.WEEKDAY, value, at, 0, SURE)
    elif kind == words.HOUR_NAME:
        note(sentence, kinds.CLOCK, value * HOUR - (value == 24), at, 0, SURE)
    elif kind == words.DAYPART:
        is_name = has(sentence, at, CAPITALISED) and at > sentence.start
        if not is_habit and not is_name:
            note(sentence, kinds.DAYPART, value, at, 0, SURE)
    elif kind == words.PARTING_START:
        if is_word(sentence, at + 1, words.PARTING_END, value) or is_word(sentence, at + 2, words.PARTING_END, value):
            note(sentence, kinds.CLOSING, kinds.PARTING, LEADING_PIECES, 0, SURE)
    elif kind in (words.COUNTDOWN, words.COUNTDOWN_START):
        second = at + 1 + (sign_at(sentence, at + 1) == DASH)
        is_item = is_noted(sentence, kinds.NUMBER)  # "2. Start the countdown."
        if not is_item and (kind == words.COUNTDOWN or is_word(sentence, second, words.COUNTDOWN_END, value)):
            note(sentence, kinds.COUNTS_DOWN, 1, at, 0, SURE)
    elif kind == words.QUARTER:
        note(sentence, kinds.LABEL, value, at, _QUARTERS, SURE)
    elif kind == words.CARDINAL:
        read_time(sentence, at)
    return at + 1
