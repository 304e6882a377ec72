"""Dates as spans of integer microseconds, so that a day ties with every time in it."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from .errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400_000_000
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")

_DAY_OR_TIME = re.compile(r"(\d{4}-\d\d-\d\d|\d{8})(?P<time>[T ].+)?")


class Span(NamedTuple):
    """The first and last instant that a date may mean, in microseconds from 1970 UTC."""

    earliest: int
    latest: int


UNDATED = Span(-(2**63), 2**63 - 1)


def parse_date(value: object) -> Span:
    """Read an ISO 8601 string, a `date` or a `datetime`. None and "" mean no date; no zone means UTC."""
    if value is None:
        return UNDATED
    try:
        if isinstance(value, str):
            return _parse_text(value)
        if isinstance(value, datetime):
            return _instant(value)
        if isinstance(value, date):
            return _days(value, 1)
    except (ValueError, TypeError):
        pass
    raise InputError(f"cannot read the date {value!r}; write it as ISO 8601 text, like 2024-03-02 or 2024-03-02T09:30Z")


@lru_cache(maxsize=1 << 14)
def _parse_text(text: str) -> Span:
    text = text.strip().upper()
    if not text:
        return UNDATED
    if match := _YEAR_OR_MONTH.fullmatch(text):
        year = int(match[1])
        if match[2] is None:
            return _days(date(year, 1, 1), 365 + calendar.isleap(year))
        return _days(date(year, int(match[2]), 1), calendar.monthrange(year, int(match[2]))[1])
    # `fromisoformat` alone would take some epoch numbers for dates, and a zone after a day for a time.
    match = _DAY_OR_TIME.fullmatch(text)
    if match is None:
        raise ValueError(text)
    if match["time"] is None:
        return _days(date.fromisoformat(text), 1)
    return _instant(datetime.fromisoformat(text))


def _instant(moment: datetime) -> Span:
    aware = moment if moment.utcoffset() is not None else moment.replace(tzinfo=UTC)
    microseconds = (aware - _EPOCH) // timedelta(microseconds=1)
    return Span(microseconds, microseconds)


def _days(first: date, count: int) -> Span:
    earliest = (first - _EPOCH.date()).days * _DAY
    return Span(earliest, earliest + count * _DAY - 1)
