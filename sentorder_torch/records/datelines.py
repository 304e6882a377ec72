"""Dates as pages print them, with labels and in any language, respelt in plain English.

dateparser translates them. What is tidied here first is what it refuses, each with a case in `test_datelines`: labels
such as "Updated", clocks such as "18.05" or "午後6時5分", and words such as "a las".
"""

import re
import unicodedata
from functools import cache, lru_cache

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
