"""Dates as pages print them: with labels, in any language, and with named time zones.

dateparser translates them. What is tidied here first is what it refuses, each with a case in `test_datelines`: labels
such as "Updated", clocks such as "18.05" or "午後6時5分", and words such as "a las".

dateutil knows only UTC and the machine's own zone. dateparser puts ET an hour wrong in summer, takes IST for Israel's,
and refuses "Mountain Time" and "Europe/Berlin".
"""

import re
import unicodedata
from datetime import timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_NAMES_BY_HOURS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "BRT ART",
    0: "UTC UT GMT Z WET",
    1: "BST CET MET MEZ WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT",
    3: "EEST MSK МСК EAT TRT",
    5: "PKT",
    7: "ICT WIB",
    8: "HKT SGT PHT MYT AWST",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
    "AET": "Australia/Sydney",
}
_AMBIGUOUS = {"IST": "India, Ireland or Israel", "AST": "the Atlantic or Arabia", "GST": "the Gulf or South Georgia"}
_SPELT_OUT = re.compile(r"(?i)\b([ECMP])(?:astern|entral|ountain|acific)(?: (?:(S)tandard|(D)aylight))?(?: Time|$)")
_DOTTED = re.compile(r"\b([ECMP])\.(?:([SD])\.)?T\b\.?")
_IN_BRACKETS = re.compile(r"(?<![+-]\d{4} )\(([A-Z]{2,4})\)")
_PLACE = re.compile(r"(?<=[\dMm])(?: |\[| \[)((?:[A-Z][A-Za-z_-]+/){1,2}[A-Z][A-Za-z_-]+)\]?$")


class UnclearZone(ValueError):
    """Its message is the cause, to follow the date."""


def is_zone(name: str) -> bool:
    return name in _HOURS or name in _REGIONS or name in _AMBIGUOUS


def zone_named(name: str) -> tzinfo:
    """Return the zone for an abbreviation or an IANA name. ET and its like follow daylight saving."""
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if name in _AMBIGUOUS:
        raise UnclearZone(f"the zone {name} may be that of {_AMBIGUOUS[name]}")
    try:
        if name in _REGIONS or "/" in name:
            return ZoneInfo(_REGIONS.get(name, name))
    except (ZoneInfoNotFoundError, OSError):
        pass
    raise UnclearZone(f"unknown zone {name}")


def abbreviated(text: str) -> str:
    """Respell "Eastern Time", "E.T." and "(ET)" as "ET"."""
    text = _DOTTED.sub(r"\1\2T", text)
    return _IN_BRACKETS.sub(r"\1", _SPELT_OUT.sub(lambda found: found.expand(r"\1\2\3T").upper(), text))


def without_place(text: str) -> tuple[str, tzinfo | None]:
    """Part a date from the IANA name, such as Europe/Berlin, that it may end in."""
    found = _PLACE.search(text)
    return (text[: found.start()], zone_named(found[1])) if found else (text, None)


_COMMONEST_LANGUAGES = 42
_COUNTS_YEARS_OTHERWISE = "th"

_LABEL = re.compile(
    r"(?:[^\W\d]+(?: [^\W\d]+){0,2} ?: *|"
    r"(?:(?:first|last|originally|zuletzt) )?(?:updated?|publi[^\W\d]+|posted|modified|created|released|issued|filed|"
    r"edited|revised|dated?|as of|sent|veröffentlicht|aktualisiert|stand|mis à jour|modifié|actualizado|atualizado|"
    r"pubblicato|aggiornato|gepubliceerd|opublikowano|опубликовано|обновлено) +)"
    r"(?:(?:on|at|am|le|el|em|il|op) )?"
)
_CJK_LABEL = re.compile(r"(?:更新|配信|公開|发布|發布|입력|수정)日?")
# Read without translating, these dates are eight times as fast.
_CJK_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_CJK_WEEKDAY = re.compile(r"\(?(?:[月火水木金土日]曜日?|(?:星期|周|週).|.요일)\)?|\([月火水木金土日월화수목금토일]\)")
_CJK_CLOCK = re.compile(r"(\d\d?) ?[時时点點시](?: ?(\d\d?) ?[分분])?(?: ?(\d\d?) ?[秒초])?")
_CJK_HALF = re.compile(r"(?:(午前|上午|오전)|午後|下午|晚上|오후) ?([\d:]+)")
_CLOCK = re.compile(r"(?<![\d.:])(\d\d?)(?: ?h ?(\d\d)?(?!\w)|\.(\d\d)(?= ?(?:uhr|uur|[ap]\.?m)\b)| (?=uhr\b))")
_DOTTED_CLOCK = re.compile(r"(\d{4}(?!\.\d)\D+\d\d?)\.(\d\d)(?![\d.])")
_HALF_OF_DAY = re.compile(r"(?<=\d) ?([ap])\.? ?m\b\.?")
_ORDINAL = re.compile(r"(?<=\d)(?:er|\.?[o°]|e|st|nd|rd|th)(?!\w)")
_FILLER = re.compile(
    r"(?<!\w)(?:uhr|uur|um|om|à|às|a las?|alle|ore|klo?|godz|o|r|г|в|le|el|den|hrs?|hs?)(?!\w)\.?|[|·•@]|"
    r"(?<=\d{4}) [–—-] (?=\d\d?:)"  # any other dash may make a range
)
_ROUGHLY = re.compile(r"\b(?:about|approx|by|circa|etwa|environ|около)\b")  # dateparser would drop these
_MAY_HAVE_A_YEAR = re.compile(r"\d{4}|\d\D+\d\d")
_SAYS_NOTHING = re.compile(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b\.?|(?<=\d{4}) year|year (?=\d{4})")
_ZONE = re.compile(r"(?<=\d:\d\d)(?: ?[AP]M)? \(?([^\W\d]{1,5}\b(?<![ap]m)(?:[+-][\d:]+)?)", re.IGNORECASE)


@cache
def languages() -> list[str]:
    from dateparser.data import language_order

    commonest = language_order[:_COMMONEST_LANGUAGES]
    return [each for each in commonest if each.isalpha() and each != _COUNTS_YEARS_OTHERWISE]


def tidied(text: str) -> str:
    """Drop a date's label and filler words, and respell its clock time. The result is in lower case."""
    text = unicodedata.normalize("NFKC", text).replace("İ", "i").lower()
    text = re.sub(r"\d", lambda found: str(int(found[0])), " ".join(text.split()))
    if (label := _LABEL.match(text)) is not None:
        text = text[label.end() :]
    text = _CJK_DAY.sub(lambda found: "-".join(f"{each:0>2}" for each in found.groups() if each) + " ", text)
    text = _CJK_LABEL.sub(" ", _CJK_WEEKDAY.sub(" ", text))
    text = _CJK_CLOCK.sub(lambda found: ":".join(f"{each:0>2}" for each in found.groups("0")), text)
    text = _CJK_HALF.sub(lambda found: f"{found[2]} {'am' if found[1] else 'pm'}", text)
    text = _CLOCK.sub(lambda found: f"{found[1]}:{found[2] or found[3] or '00'} ", text)
    text = _HALF_OF_DAY.sub(r" \1m", _DOTTED_CLOCK.sub(r"\1:\2", text))
    return " ".join(_FILLER.sub(" ", _ORDINAL.sub("", text)).split()).strip(" ,.")


def translations(text: str, language: str | None = None) -> dict[str, str]:
    """Return a `tidied` date in English, for each language that knows all its words but for the zone."""
    from dateparser.conf import settings
    from dateparser.languages import default_loader

    if _ROUGHLY.search(text) or not _MAY_HAVE_A_YEAR.search(text):
        return {}
    zone = ""
    if found := _ZONE.search(text):
        zone = found[1]
        text = text[: found.start(1)] + text[found.end(1) :]
    translated = {}
    for code in _languages_of(re.sub(r"\d", "1", text), language):
        english = _SAYS_NOTHING.sub(" ", default_loader.get_locale(code).translate(text, settings=settings))
        translated[code] = " ".join([*english.split(), zone]).strip(" ,.")
    return translated


@lru_cache(maxsize=1024)
def _languages_of(text: str, language: str | None) -> list[str]:
    """Asking every language takes 4 ms, so dates that differ only in their figures share one answer."""
    from dateparser.conf import settings
    from dateparser.languages import default_loader

    codes = [language] if language else languages()
    return [code for code in codes if default_loader.get_locale(code).is_applicable(text, settings=settings)]
