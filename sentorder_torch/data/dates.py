"""Dates as spans of integer microseconds, so that a day ties with every time in it.

`datetime` reads ISO dates, dateutil English ones, and dateparser translates the rest. The code here refuses what both
libraries would guess (`01/02/2024`, "March 15-17", a missing year), finds whether a day, a month or a year was meant,
and respells what neither reads: a PDF's dates, signed years and spreadsheet serials.
"""

import calendar
import re
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ..errors import InputError, RunError
from .datelines import UnclearZone, abbreviated, is_zone, languages, tidied, translations, without_place, zone_named

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400_000_000
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:[-/](\d\d))?")
_ISO = re.compile(r"(\d{4}-\d\d-\d\d|\d{8})(?P<time>[T ].+)?")
_SIGNED = re.compile(r"([+−-](?:\d{4,16}(?=-)|\d{4}))((?:-\d\d){1,2}(?:T.+)?)?")
_UNKNOWN_PARTS = re.compile(r"(?:-00){1,2}(?:T00:00:00Z)?$")  # as Wikidata writes a year or a month
_PDF = re.compile(r"D:(\d{4})(\d\d)?(\d\d)?(?:(\d\d(?:\d\d){0,2})(?:Z[0']*|([+-]\d\d)'?(\d\d)?'?)?|Z)?")
_DAYS_IN_400_YEARS = 146_097
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?(?:[ ,T]+(\d\d?:.+))?")
_YEAR = re.compile(r"(?<![\d+.:])(?<!\d\d:\d\d-)(?<! -)(?<!:\d\d -)\d{4}(?!\d)")
_STARTS_WITH_THREE_NUMBERS = re.compile(r"\D*(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{1,4})(?![\d:])")
_MONTH_NAME = re.compile("JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC")
# dateutil reads GMT+1 as POSIX does, with the sign reversed; and a zone's name in brackets only repeats its offset.
_ZONE_NOISE = re.compile(r"(GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) \(.*\)$")
_RANGE = re.compile(r"(?<![\d:])\d\d?-\d\d?(?![\d:])")
_LAST_WORD = re.compile(r":\d\d ?(?:[AP]M)? ([^\W\d]{2,5})(?<![AP]M)$")
_PLACES = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}  # of year, month and day
_MICROSECONDS = {"epoch-seconds": 10**6, "epoch-milliseconds": 10**3}
_SPREADSHEET = "spreadsheet"
_SERIAL_OF_1970 = 25_569
_SERIALS = range(10_000, 80_000)  # 1927 to 2119
_YEAR_2100 = 4_102_444_800


class Span(NamedTuple):
    """The first and last instant that a date may mean, in microseconds from 1970 UTC."""

    earliest: int
    latest: int


UNDATED = Span(-(2**63), 2**63 - 1)


class Unsettled(RunError):
    """A date that has several readings, or none in the format that other dates settled."""


class _Serial(ValueError):
    """A number that may be a spreadsheet's count of days."""


def written(span: Span) -> str | None:
    """Spell a date as `parse_date` reads it back: a year, a month, a day or an instant. None if there is no date."""
    if (first := instant_at(span.earliest)) is None:
        return None
    spelt = first.isoformat()
    return next((spelt[:end] for end in (10, 7, 4) if parse_date(spelt[:end]) == span), spelt)


def instant_at(microseconds: int) -> datetime | None:
    """Return the time in UTC, or None outside the years 1 to 9999, as for what is `UNDATED`."""
    try:
        return _EPOCH + timedelta(microseconds=microseconds)
    except OverflowError:
        return None


def check_date_format(format: str | None) -> None:
    names = [*_PLACES, *_MICROSECONDS, _SPREADSHEET]
    if not (format is None or format in names or "%" in format or format in languages()):
        raise InputError(
            f"the date format must be one of {', '.join(names)}, the months' language such as pl, "
            f"or a pattern such as %d.%m.%Y; got {format!r}"
        )


def settle(values: Iterable[object]) -> str | None:
    """Return the order of day, month and year that fits all the dates in figures, if only one does."""
    fitting = set(_PLACES)
    for value in values:
        if isinstance(value, str) and (found := _STARTS_WITH_THREE_NUMBERS.match(value)):
            fitting = fitting & _readings(found).keys() or fitting  # one that fits none is refused when it is read
    return fitting.pop() if len(fitting) == 1 else None


def parse_date(value: object, format: str | None = None) -> Span:
    """Return the span of a date, in UTC unless it has a zone. None, NaN, NaT and "" give `UNDATED`."""
    if value is None:
        return UNDATED
    try:
        return _parse_text(value.strip(), format) if isinstance(value, str) else _parse_object(value, format)
    except Unsettled as error:
        raise Unsettled(f"the date {value!r} {error}; give --date-format (in Python, date_format)") from None
    except UnclearZone as error:
        advice = f"{error}, so write its offset, such as +05:30"
    except _Serial:
        advice = f"it looks like a spreadsheet serial; if it is one, give --date-format {_SPREADSHEET}"
    except (ValueError, TypeError, ArithmeticError):
        advice = "write it like 2024-03-02, or give --date-format"
    raise InputError(f"cannot read the date {value!r:.80}; {advice}")


def _parse_object(value: Any, format: str | None) -> Span:
    if type(value).__name__ == "NAType" or value != value:
        return UNDATED
    if isinstance(value, datetime):
        return _instant(value)
    if isinstance(value, date):
        return _days(value, 1)
    if isinstance(value, Real) and not isinstance(value, bool):
        return _parse_text(f"{float(value):f}" if value % 1 else str(int(float(value))), format)
    if type(value).__name__ in ("datetime64", "Period"):
        return _parse_text(str(value), None)
    raise TypeError(value)


@lru_cache(maxsize=1 << 14)
def _parse_text(text: str, format: str | None) -> Span:
    if not text:
        return UNDATED
    if len(text) > 100:
        raise ValueError(text)
    if text.endswith(".0") and text[:-2].isdecimal():  # pandas, for whole numbers with a gap
        text = text[:-2]
    if format is not None and "%" in format:
        with suppress(ValueError, re.error):
            return _parse_by_pattern(text, format)
    if (signed := _SIGNED.fullmatch(text)) and format not in _MICROSECONDS:
        return _parse_signed(int(signed[1].replace("−", "-")), signed[2] or "")
    if pdf := _PDF.fullmatch(text):
        year, month, day, clock, hours, minutes = pdf.groups("")
        text = "-".join(filter(None, (year, month, day))) + (clock and f"T{clock}{hours}{minutes}")
    text, place = without_place(abbreviated(text))
    with suppress(ValueError) if _has_words(text) else nullcontext():
        return _parse_plain(text, format, place)
    return _parse_dateline(tidied(text), format, place)


def _parse_signed(year: int, rest: str) -> Span:
    """`datetime` has only the years 1 to 9999, but the calendar repeats every 400. Those beyond an int64 tie."""
    cycles, year = divmod(year - 2000, 400)
    span = _parse_plain(f"{2000 + year}{_UNKNOWN_PARTS.sub('', rest)}", None, None)
    shift = cycles * _DAYS_IN_400_YEARS * _DAY
    return Span(*(min(max(each + shift, UNDATED.earliest + 1), UNDATED.latest - 1) for each in span))


def _has_words(text: str) -> bool:
    return not text.isascii() or re.search("[A-Za-z|]| - ", text) is not None


def _parse_by_pattern(text: str, pattern: str) -> Span:
    moment = datetime.strptime(text, pattern)
    zones = list(filter(is_zone, re.findall(r"\b[A-Z]{2,4}\b", text)))
    with suppress(UnclearZone):  # the user spelt it out, and so takes all such dates to be in one zone
        if zones and moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone_named(zones[0]))
    has_time = re.search("%[HIXcT]", pattern)
    has_day = re.search("%[dejxcDF]", pattern)
    return _span(moment, bool(has_time), bool(has_day), bool(re.search("%[mbB]", pattern)))


def _parse_dateline(text: str, format: str | None, place: tzinfo | None) -> Span:
    """Read a date in any language. It is refused if two languages read it differently."""
    failure = ValueError(text)
    try:
        return _parse_plain(text, format, place)
    except (UnclearZone, Unsettled) as error:
        failure = error
    except ValueError:
        pass
    readings: dict[Span, str] = {}
    for language, english in translations(text, format if format in languages() else None).items():
        try:
            readings.setdefault(_parse_plain(english, format, place), language)
        except (UnclearZone, Unsettled) as error:
            failure = error
        except ValueError:
            continue
    if len(readings) > 1:
        raise Unsettled(f"names one month in {' and another in '.join(readings.values())}")
    if not readings:
        raise failure
    return next(iter(readings))


def _parse_plain(text: str, format: str | None, place: tzinfo | None) -> Span:
    """Read figures, or English without a label. `place` is the zone of a time that states none."""
    text = text.upper()
    if format == _SPREADSHEET and _NUMBER.fullmatch(text):
        seconds = round((float(text) - _SERIAL_OF_1970) * 86_400)
        return _span(_EPOCH + timedelta(seconds=seconds), has_time=seconds % 86_400 != 0)
    if format in _MICROSECONDS and _NUMBER.fullmatch(text):
        return _epoch(float(text), _MICROSECONDS[format])
    if found := _YEAR_OR_MONTH.fullmatch(text):
        return _span(datetime(int(found[1]), int(found[2] or 1), 1), False, False, found[2] is not None)
    # `fromisoformat` alone would take some epoch numbers for dates, and a zone after a day for a time.
    if found := _ISO.fullmatch(text):
        with suppress(ValueError):
            return _span(_in(place, datetime.fromisoformat(text)), found["time"] is not None)
    if _NUMBER.fullmatch(text):
        return _parse_number(text)
    if found := _THREE_NUMBERS.fullmatch(text):
        day = _settled_day(found, format)
        return _days(day, 1) if found[5] is None else _parse_words(f"{day} {found[5]}", place)
    if _MONTH_NAME.search(text):
        return _parse_words(text, place)
    raise ValueError(text)


def _readings(found: re.Match[str], format: str | None = None) -> dict[str, date]:
    numbers = (found[1], found[3], found[4])
    readings = {}
    for order, places in _PLACES.items():
        year, month, day = (numbers[place] for place in places)
        is_usual = order != "year-first" or len(year) == 4 or found[2] == "-" or format == order
        if is_usual and len(year) in (2, 4) and len(month) < 3 and len(day) < 3:
            with suppress(ValueError):
                readings[order] = date(int(year) if len(year) == 4 else _full_year(int(year)), int(month), int(day))
    return readings


def _full_year(digits: int) -> int:
    """Return the year that two digits mean, by the rule of `strptime`."""
    return digits + (1900 if digits > 68 else 2000)


def _settled_day(found: re.Match[str], format: str | None) -> date:
    readings = _readings(found, format)
    if not readings:
        raise ValueError(found[0])
    if len(found[1]) == 4:
        return readings["year-first"]
    if format in readings:
        return readings[format]
    if format in _PLACES:
        raise Unsettled(f"is not {format}, as the others are")
    if len(readings) > 1 and len(set(readings.values())) == 1:
        return readings["day-first"]
    reading = f"could be {' or '.join(readings)}" if len(readings) > 1 else f"seems to be {min(readings)}"
    raise Unsettled(f"{reading}, and the dates at the start do not settle the order")


def _parse_number(text: str) -> Span:
    """Read a timestamp in digits, or Unix time in the one unit that puts it between 1973 and 2100."""
    if pattern := {10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}.get(len(text)):
        try:
            moment = datetime.strptime(text, pattern)
        except ValueError:
            moment = datetime.min
        if 1900 <= moment.year < 2100:
            if len(text) == 14:
                return _instant(moment)
            raise Unsettled(f"could be a count from 1970 or {pattern}")
    count = float(text)
    for limit, unit in ((_YEAR_2100, 1e6), (_YEAR_2100 * 1e3, 1e3), (_YEAR_2100 * 1e6, 1), (_YEAR_2100 * 1e9, 1e-3)):
        if 1e8 <= abs(count) < limit:
            return _epoch(count, unit)
    raise _Serial(text) if int(count) in _SERIALS else ValueError(text)


def _epoch(count: float, unit: float) -> Span:
    return _instant(_EPOCH + timedelta(microseconds=round(count * unit)))


def _parse_words(text: str, place: tzinfo | None) -> Span:
    """Read an English date. dateutil fills in what is missing, so parsing with two defaults shows what was there."""
    from dateutil.parser import parse

    def zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        return offset if offset is not None else place if name is None else zone_named(name)

    text = _ZONE_NOISE.sub("", text)
    if (last := _LAST_WORD.search(text)) and not last[1].isascii():  # dateutil knows only Latin names
        text = text[: last.start(1)]
        place = zone_named(last[1])
    one, other = (parse(text, default=datetime(2000 + 4 * k, 1 + 2 * k, 1 + k, k), tzinfos=zone) for k in (0, 1))
    has_time = one.hour == other.hour
    has_day = one.day == other.day
    if one.year != other.year or one.month != other.month or (has_time and not has_day):
        raise ValueError(text)
    years = {int(each) for each in _YEAR.findall(text)}
    if one.year not in years if years else _RANGE.search(text):  # as in "March 15-17, 2024"
        raise ValueError(text)
    return _span(one if years else one.replace(year=_full_year(one.year % 100)), has_time, has_day)


def _in(place: tzinfo | None, moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=place)


def _span(moment: datetime, has_time: bool, has_day: bool = True, has_month: bool = True) -> Span:
    if has_time and not isinstance(moment.tzinfo, ZoneInfo):
        return _instant(moment)
    if has_time:  # the hour that is repeated when the clocks go back may mean either
        return Span(*sorted(_instant(moment.replace(fold=fold)).earliest for fold in (0, 1)))
    if has_day:
        return _days(moment.date(), 1)
    year = moment.year
    days = calendar.monthrange(year, moment.month)[1] if has_month else 365 + calendar.isleap(year)
    return _days(moment.date().replace(day=1), days)


def _instant(moment: datetime) -> Span:
    aware = moment if moment.utcoffset() is not None else moment.replace(tzinfo=UTC)
    microseconds = (aware - _EPOCH) // timedelta(microseconds=1)
    return Span(microseconds, microseconds)


def _days(first: date, count: int) -> Span:
    earliest = (first - _EPOCH.date()).days * _DAY
    return Span(earliest, earliest + count * _DAY - 1)
