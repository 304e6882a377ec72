"""Dates such as "yesterday" and "on Friday", which mean something only beside the date of their article.

dateparser can resolve such words, but it cannot find them in prose: its search takes "may" and "sat" for dates, and
knows nothing of tense. It gives the words of other languages.
"""

import re
from datetime import date, timedelta
from functools import cache
from importlib import import_module
from typing import NamedTuple

from ..text.newswire import ends_in_quotation
from .dates import Span, instant_at

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {"yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_DAYS |= {f"this {part}": 0 for part in ("morning", "afternoon", "evening")}
_STEPS = {"last": -1, "this": 0, "next": 1}
_IN_DAYS = ("erday", "oday", "night", "morrow", "s morning", "s afternoon", "s evening")
_IN_ANY = ("day", "week", "month", "year", *_IN_DAYS)
_IN_ENGLISH = re.compile(
    rf"(?i)\b(?:(?P<day>{'|'.join(_DAYS)})|(?:(?P<step>last|this|next) )?"
    rf"(?:(?P<weekday>{'|'.join(_WEEKDAYS)})|(?(step)(?P<unit>week|month|year)|(?!))))"
    r"(?![\w-])(?: (?:morning|afternoon|evening|night)\b)?(?P<possessive>['’]s\b)?"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_STATED_AFTER = re.compile(rf",? ?[(\[（]?(?:on |the )?(?:\d\d?(?:st|nd|rd|th|[./日])|\d\d? {_MONTH}|\d{{4}}|{_MONTH})")
_GOES_ON_AS_A_NAME = re.compile(r" (?:Times|Telegraph|Mirror|Herald|Mail|Express|Night|Morning|Show|show|school|of)\b")
_NOT_RELATIVE_AFTER = re.compile(
    rf"(?:\b(?:[Tt]he|[Aa]|his|her|its|their|my|our|[Ee]very|[Ee]ach|that|following|previous|first|second|third|final"
    rf"|Good|Black|Bloody|Super|Easter|Palm|Ash|Cyber|News|on the|before|antes de|أول|{_MONTH}\w* \d\d?,?)|['’]s) $"
)
_FUTURE = re.compile(
    r"\b(?:will|would|shall|until|by|ahead|scheduled|expected|due|set|slated|plans?|planned|(?:is|are) to|could|may)\b"
    r"|['’]ll"
)
_PAST = re.compile(
    r"\b(?:[a-z]{2,}ed|was|were|had|said|told|took|made|met|won|lost|fell|rose|began|came|left|held|found)\b"
)
_SURE_DAYS_BACK = 2
_DAY = 86_400_000_000
_LANGUAGES = ("ar", "cs", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "vi", "zh")
"""Not Indonesian, whose "yesterday" is any recent day, nor Hindi, whose is also tomorrow."""


class RelativeDate(NamedTuple):
    """A relative date in a sentence.

    Attributes:
        meant: a day, month or year in ISO's form, or the week of a day. None if the article's date does not tell.
        misleads: it is a word such as "yesterday", which a reader will count from the wrong day. A weekday or
            "last year" is only vague.
    """

    begin: int
    end: int
    meant: str | None
    is_certain: bool
    misleads: bool


def relative_dates(sentence: str, published: Span, language: str = "en") -> list[RelativeDate]:
    """Find those that are not followed by their date, in a sentence of an article that was `published` then.

    >>> from .dates import parse_date
    >>> relative_dates("It fell yesterday.", parse_date("2024-03-01"))
    [RelativeDate(begin=8, end=17, meant='2024-02-29', is_certain=True, misleads=True)]
    """
    if language == "en" and not any(map(sentence.__contains__, _IN_ANY)):
        return []
    pattern, days = (_IN_ENGLISH, _DAYS) if language == "en" else _words_for_days(language)
    found = [each for each in pattern.finditer(sentence) if _is_relative(each, language)]
    return [_resolved(each, days, published) for each in found]


def misleads(sentence: str, language: str) -> bool:
    """Has it a relative date that `misleads`? In English, the slow pattern is tried only where one may be."""
    if language != "en":
        return any(_is_relative(each, language) for each in _words_for_days(language)[0].finditer(sentence))
    if not (hints := [sentence.index(hint) for hint in _IN_DAYS if hint in sentence]):
        return False
    found = _IN_ENGLISH.finditer(sentence, max(0, min(hints) - len("last ")))
    return any(each["day"] and _is_relative(each, language) for each in found)


def with_dates(sentence: str, dates: list[RelativeDate]) -> str:
    """Follow each of a sentence's relative dates that is certain with its date, in square brackets."""
    for each in reversed(dates):
        if each.is_certain:
            space = " " * (sentence[each.end - 1] < "\u2e80")  # none in Chinese, Japanese or before a Korean particle
            sentence = f"{sentence[: each.end]}{space}[{each.meant}]{sentence[each.end :]}"
    return sentence


@cache
def _words_for_days(language: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """Return a pattern for yesterday and the day before, and their offsets.

    "Today" is too often "nowadays", and "tomorrow" is often "morning". Chinese has 前天 inside other phrases.
    """
    days: dict[str, int] = {}
    if language in _LANGUAGES:
        known = import_module(f"dateparser.data.date_translation_data.{language}").info["relative-type"]
        days = {word: -ago for ago in (1, 2) for word in known.get(f"{ago} day ago", ())[:1] if word != "前天"}
    words = "|".join(map(re.escape, sorted(days, key=len, reverse=True))) or "(?!)"
    before, after = ("", "") if language in ("ja", "zh") else (r"(?<![\w-])", "" if language == "ko" else r"(?![\w-])")
    return re.compile(rf"(?i){before}(?P<day>{words}){after}"), days


def _is_relative(found: re.Match[str], language: str) -> bool:
    """It is not in "USA Today", "every Friday", "his last year" or "Friday, March 1"."""
    sentence, (begin, end) = found.string, found.span()
    if _STATED_AFTER.match(sentence, end) or _GOES_ON_AS_A_NAME.match(sentence, end):
        return False
    is_capitalised_anyway = not any(map(str.isalpha, sentence[:begin])) or (
        language == "en" and not found["step"] and found["weekday"]
    )
    if found[0][0].isupper() and not is_capitalised_anyway:
        return False
    return _NOT_RELATIVE_AFTER.search(sentence, max(0, begin - 16), begin) is None


def _resolved(found: re.Match[str], days: dict[str, int], published: Span) -> RelativeDate:
    parts = {name: part.lower() for name, part in found.groupdict().items() if part}
    first, last = map(instant_at, published)
    meant, is_certain = None, False
    if first is not None and last is not None and 1 < first.year < 9999:
        day = (first + (last - first) / 2).date()
        length = published.latest - published.earliest + 1
        step, unit = _STEPS.get(parts.get("step", ""), 0), parts.get("unit")
        if unit == "year":
            meant, is_certain = str(day.year + step), True
        elif unit == "month" and length <= 31 * _DAY:
            year, month = divmod(12 * day.year + day.month - 1 + step, 12)
            meant, is_certain = f"{year}-{month + 1:02}", True
        elif unit == "week" and length <= _DAY:
            meant = f"the week of {day + timedelta(7 * step - day.weekday())}"
        elif length <= _DAY:
            offset, is_certain = (days.get(parts["day"], 0), True) if "day" in parts else _weekday(found, parts, day)
            # The day of a timestamp depends on the writer's zone, and "today's" may mean "nowadays".
            is_certain &= length == _DAY and (offset != 0 or "possessive" not in parts)
            meant = str(day + timedelta(offset))
    # What is quoted may have been said on another day.
    is_quoted = ends_in_quotation(found.string[: found.start()]) or ends_in_quotation(found.string)
    return RelativeDate(*found.span(), meant, is_certain and not is_quoted, "day" in parts)


def _weekday(found: re.Match[str], parts: dict[str, str], published: date) -> tuple[int, bool]:
    """Return the days from an article's date to a weekday that it names, and whether that is certain."""
    back = (published.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7
    step, sentence = parts.get("step"), found.string
    if step == "last":
        return -(back or 7), False
    if step == "next":
        return 7 - back, False
    if _FUTURE.search(sentence, 0, found.start()):
        return (-back if back < 2 else 7 - back), False
    return -back, back <= _SURE_DAYS_BACK and not (_FUTURE.search(sentence) and back > 1) and bool(
        _PAST.search(sentence)
    )
