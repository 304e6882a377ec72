"""What a news page holds beside its prose: datelines, bylines, headlines, captions and notices."""

import re

from .dependence import is_complete

_CAPITAL = "A-ZÀ-ÖØ-ÞА-ЯЁ"
_WORD = rf"[{_CAPITAL}][\w.'’-]*+"
_WORDS = rf"{_WORD}(?: (?:de |del |es )?{_WORD}){{0,3}}"
_IN_CAPITALS = rf"[{_CAPITAL}][{_CAPITAL}.'’]{{2,}}+(?:[ /-][{_CAPITAL}][{_CAPITAL}.'’]++){{0,3}}"
_REGION_OR_DAY = rf"(?:, (?:{_WORDS}(?: \d\d?)?(?: \d{{4}})?|\d\d?\.? \w+\.?(?: \d{{4}})?|\d{{4}}))"
_AGENCY = rf"\((?:[{_CAPITAL}][\w.&/-]*+(?: [{_CAPITAL}\d][\w./-]*+){{0,3}}|dpa\S*?)\)"
_WIRE = r"\((?:AP|AFP|CNN\w*|Reuters|UPI|Bloomberg|dpa|EFE|ANSA|Lusa|ANTARA)\)"
_DASH = r"(?: ?(?:[—–―]|--|>>) ?|\.? - ?)"
_NAME = rf"{_WORD}(?: {_WORD}){{1,2}}?"
_BYLINE = rf"(?:By|BY) (?![A-Z][a-z]*day\b|New Year){_NAME}(?: and {_NAME})?(?:, {_WORDS})?"
_LABELS = (
    "ADVERTISEMENT|ALSO|BREAKING|CLOSE|CORRECT[A-Z]+|EDITOR['’]S|EXCLUSIVE|FILE|LISTEN|MORE|NOTE|PHOTOS?|READ|RELATED"
    "|SEE|UPDATED?|VIDEO|WARNING|WATCH"
)
_PLACE, _PLACE_IN_CAPITALS = (rf"{name}{_REGION_OR_DAY}{{0,3}}" for name in (_WORDS, _IN_CAPITALS))
_DATELINES = (
    rf"(?:{_PLACE_IN_CAPITALS} ?)?{_AGENCY}(?:{_DASH}| )",
    rf"{_PLACE} ?(?:{_AGENCY}{_DASH}|{_WIRE} ?)",
    # A short word in capitals may be an acronym, and a second dash may close an aside.
    rf"(?:{_PLACE_IN_CAPITALS}|{_WORDS}{_REGION_OR_DAY}{{1,3}}){_DASH}(?!.*(?:[—–]|--| - ))",
    rf"(?=[{_CAPITAL}]{{5}}|(?:NEW|LOS|SAN) ){_PLACE_IN_CAPITALS}(?:{_DASH}|[ -](?=(?:The|An?|In|On) ))",
    r"[A-Z]{8,}-(?=[A-Z][a-z]+ )",
    rf"[A-Z][a-z]+day, (?:[A-Z][a-z]+ \d\d?,|\d\d? [A-Z][a-z]+) \d{{4}}(?:(?:, [\d:]+ [AP]M)?{_DASH})?",
)
_DATELINE = re.compile(
    rf"(?=.[{_CAPITAL}.'’]|By |\w+day, |[^(—–―>-]*+.)"  # which spares most sentences the alternatives
    rf"(?!(?:{_LABELS})\b)(?:(?:{_BYLINE} )?(?:{'|'.join(_DATELINES)})|{_BYLINE}(?:{_DASH}| \| ))"
    rf"(?=[\"“'‘«„]?[{_CAPITAL}\d])"
)
_DATELINE_IN_ASIA = re.compile(
    r"【[^【】]{0,20}(?:[=＝]|共同|時事|[电電讯訊])[^【】]{0,20}】 ?"
    r"|\w{2,16}\d\d?月\d\d?日[电電讯訊] ?(?:[（(][^()（）]{1,30}[)）])? ?"
    r"|[(\[]\w+ ?= ?\w+[)\]] ?(?:[\w ]{2,20} (?:기자|특파원) ?= ?)?"
)
_NOT_PROSE = re.compile(
    rf"[(\[|#*•>-]|\d+/\d+ [A-Z]|(?:{_LABELS})\b|(?:Photo|Image|Video|Source|Credit|Copyright)s?\b ?[:©\d]"
    "|Provided by |Courtesy of "
)
_IN_NOTICES = (
    *("://", "www.", ".com/", "©", "@", " | ", "photos:", "file photo", "in this photo", "getty images", "caption"),
    *("rights reserved", "click here", "sign up for", "subscribe to", "newsletter", "news alerts", "follow us"),
    *("use cookies", "your browser", "contributed to this"),
)
_QUOTATION_MARKS = re.compile('["“”„«»「」]')


def dateline_end(sentence: str) -> int:
    """Return where a sentence begins after its dateline and byline; 0 if it has neither.

    >>> [text[dateline_end(text) :] for text in ("LEEDS, England (AP) — A mill burnt.", "NATO - as ever - met.")]
    ['A mill burnt.', 'NATO - as ever - met.']
    """
    found = _DATELINE.match(sentence) or _DATELINE_IN_ASIA.match(sentence)
    return found.end() if found and found.end() < len(sentence) else 0


def ends_in_quotation(text: str) -> bool:
    """Is a quotation mark without its fellow?"""
    return (text.count('"') if text.isascii() else len(_QUOTATION_MARKS.findall(text))) % 2 == 1


def is_prose(sentence: str) -> bool:
    """Is a sentence without its dateline a whole one, and no headline, caption, credit or notice?"""
    if not is_complete(sentence) or sentence.endswith(("...", "…")):
        return False
    if sentence.isupper() and all(map(str.isupper, filter(str.isalpha, sentence))):  # not Japanese with an acronym
        return False
    if ends_in_quotation(sentence):  # it is part of a longer one
        return False
    return not (_NOT_PROSE.match(sentence) or any(map(sentence.lower().__contains__, _IN_NOTICES)))
