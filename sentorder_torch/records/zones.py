"""Time zones by the names that datelines give them.

dateutil knows only UTC and the machine's own zone. dateparser puts ET an hour wrong in summer, takes IST for Israel's,
and refuses "Mountain Time" and "Europe/Berlin".
"""

import re
from datetime import timedelta, timezone, tzinfo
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
