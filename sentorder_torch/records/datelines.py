"""Dates as pages print them, with labels and in any language, respelt in plain English.

The names of months and weekdays are dateparser's. Its parser is not used, since it guesses where we must refuse.
"""

import re
import unicodedata
from functools import cache
from importlib import import_module
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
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
_CJK_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_CJK_WEEKDAY = re.compile(r"\(?(?:[月火水木金土日]曜日?|(?:星期|周|週).|.요일)\)?|\([月火水木金土日월화수목금토일]\)")
_CJK_CLOCK = re.compile(r"(\d\d?) ?[時时点點시](?: ?(\d\d?) ?[分분])?(?: ?(\d\d?) ?[秒초])?")
_CJK_HALF = re.compile(r"(?:(午前|上午|오전)|午後|下午|晚上|오후) ?([\d:]+)")
_CLOCK = re.compile(r"(?<![\d.:])(\d\d?)(?: ?h ?(\d\d)?(?!\w)|\.(\d\d)(?= ?(?:uhr|uur|[ap]\.?m)\b)| (?=uhr\b))")
_DOTTED_CLOCK = re.compile(r"(\d{4}\D+\d\d?)\.(\d\d)(?![\d.])")
_HALF_OF_DAY = re.compile(r"(?<=\d) ?([ap])\.? ?m\b\.?")
_ORDINAL = re.compile(r"(?<=\d)(?:er|\.?[o°]|e|st|nd|rd|th)(?!\w)")
_FILLER = re.compile(
    r"(?<!\w)(?:uhr|uur|um|om|à|às|a las?|alle|ore|klo?|godz|o|r|г|в|le|el|den|hrs?|hs?)(?!\w)\.?|[|·•@]|"
    r"(?<=\d{4}) [–—-] (?=\d\d?:)"  # any other dash may make a range
)
_UNTRANSLATED = re.compile(r"(?<![^\W\d])(?![AP]M\b|[A-Z]{3}\b)[^\W\d]+")
_ZONE = re.compile(r"(?<=\d:\d\d)(?: ?[AP]M)? \(?([^\W\d]{1,5})\b(?<![ap]m)", re.IGNORECASE)


class _Language(NamedTuple):
    months: dict[str, str]
    weekdays: frozenset[str]
    words: re.Pattern[str]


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
    zone = _ZONE.search(text)
    kept = zone[1] if zone else ""
    found = {}
    for code in [language] if language else languages():
        english = _translated(text, _language(code), kept)
        if set(_UNTRANSLATED.findall(english)) <= {kept, "am", "pm"}:
            found[code] = " ".join(english.split()).strip(" ,.")
    return found


def _translated(text: str, language: _Language, zone: str) -> str:
    """A word such as the Spanish "mar" is the weekday only if another names the month."""
    months = [word for word in language.words.findall(text) if word in language.months]
    month = next((word for word in months if word not in language.weekdays), months[-1] if months else None)

    def english(found: re.Match[str]) -> str:
        word = found[1]
        if word == month:
            return f" {language.months[word]} "
        is_another_month = word in language.months and word not in language.weekdays
        is_of_the_clock = word == zone or (word in ("am", "pm") and re.search(r":\d\d $", text[: found.start()]))
        return found[0] if is_another_month or is_of_the_clock else " "

    translated = language.words.sub(english, text)
    return re.sub(r"(?<=\d)\. ", " ", translated) if month else translated


@cache
def _language(code: str) -> _Language:
    info = import_module(f"dateparser.data.date_translation_data.{code}").info

    def spellings(*keys: str) -> set[str]:
        words = {unicodedata.normalize("NFKC", word).lower().rstrip(".") for key in keys for word in info.get(key, ())}
        words |= {re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)) for word in words}
        return {word for word in words if any(map(str.isalpha, word))}

    months = {word: name[:3].upper() for name in _MONTHS for word in spellings(name)}
    weekdays = spellings(*_WEEKDAYS)
    # English skips "about" and "by", which would change what a date says.
    fillers = {"at", "on", "of", "the"} if code == "en" else spellings("skip", "pertain", "year", "am")
    words = "|".join(map(re.escape, sorted({*months, *weekdays, *fillers}, key=len, reverse=True)))
    return _Language(months, frozenset(weekdays), re.compile(rf"(?<![^\W\d])({words})(?![^\W\d])\.?"))
