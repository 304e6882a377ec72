"""Where one stretch of prose is cut into sentences.

sentencex knows each language's marks and abbreviations, and proposes the cuts. It is shown the words alone, since it
pairs quotes wrongly and knows no markup. A cut that is in doubt is then dropped, because the pieces will be moved.

The rules here are those that no library gives: `scripts/measure_splitting.py` runs sentencex and four other splitters
on the texts of `tests/fixtures/splitting.txt`, which has cases for these rules.

Plain English is first cut where there is no doubt. That changes no result, and splits abstracts three times as fast;
`scripts/measure_splitting.py` times both ways.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import sentencex

from .endings import CITATION, TRAILER

# sentencex takes these for abbreviations, even before a capital.
_ORDINARY_WORDS = {
    "en": "[Mm]ay|[Nn]o|[Mm]e|[Aa]rt|ill|fed|miss|arc|fig|con|brig|ore|[Oo][Kk]|ID|pH|LA|DC|SEC|Ken|Al|mm",
    "de": "mich|Art|Bart|mag",
    "es": "[Nn]o|[Bb]ien|mar|contra|da",
    "fr": "art|sec|vol",
    "it": "[Nn]o|me|te|mai|via|ore|so|fa|sa|va|ha|sia|su|re|ali|ira|nato|ama",
    "sv": "det|med|hon|ut|min|kan|ord|ens|del|jul|sen|ont|art",
}
# sentencex lacks these, and takes no list from its caller. `_is_abbreviation` knows most others by their shape.
_ABBREVIATIONS = {
    "ca": "av avda pàg núm",
    "cs": "inž doc mudr judr",
    "de": "inkl exkl bspw geb gest ehem",
    "el": "αριθ σελ",
    "en": "amb assoc atty cllr ft ms mx pt spc ste",
    "es": "mme avda dña",
    "fr": "mme mlle ste",
    "hr": "gosp gđa doc",
    "hu": "ifj id özv ún",
    "id": "ir kab kec muh",
    "it": "avv pag ing",
    "nl": "mevr",
    "pl": "zob por gen inż hab im płk",
    "pt": "av profa pág sra dra eng",
    "ro": "dna ing",
    "ru": "рис табл им",
    "tr": "alb apt av bul cad doç ecz gen krş mah müh örn org ord öğr gör sok şti tic uzm yrd yzb",
    "vi": "gs pgs tp ts ths",
}
_BEFORE_A_WORD = re.compile(r"""[\s(\["“„«]|(?<!\w)['‘]|(?<=[Ll])['’]|(?<!\.)[-–—/](?=[A-Z][a-z])""")
_CONSONANT = "[bcdfghjklmnpqrstvwxzçčďğłńňřśşšťžбвгджзклмнпрстфхцчшщβγδζθκλμνξπρστφχψ]"
# "tzw." and "Mgr.", but not the Slavic words in which l or r is the vowel, such as "vlk"
_WITHOUT_VOWELS = re.compile(rf"(?i)(?!.[lrр].){_CONSONANT}{{1,3}}")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,3}|(?:[^\W\d_]{1,4}\.-)+[^\W\d_]{1,4}")  # "m.in.", "J.-P."
_HIDDEN = re.compile(
    r"(?![ a-zA-ZÀ-ӿ])"  # which spares most characters all the alternatives
    rf"""(?:{CITATION}|</?[a-z]{{1,8}}>|[^\S ]|["'`*_~()\[\]{{}}“”„‘’‚«»‹›「」『』（）《》\ud800-\udfff])"""
)
_HYPHEN_IN_A_NAME = re.compile(r"[-–—](?=[A-Z][a-z]{1,4}\.)")  # sentencex knows "St.", but not "Tampa-St."
_AFTER_A_WIDE_MARK = re.compile(r"([。！？] *)[\da-z]")  # sentencex does not cut before a digit or a small letter
_APOSTROPHE = re.compile(r"['’](?<=\w.)(?=\w)")
_INSIDE, _WINDOW = 1000, 4000
_PAIRS = {"(": ")", "[": "]", "（": "）", "「": "」", "『": "』", "《": "》", "“": "”", "„": "“”", "«": "»"}
_ENCLOSED = re.compile(
    "(?![ a-zA-ZÀ-ӿ])(?:"
    + "|".join(
        [
            *(rf"\{left}(?<![:;].)[^\{left}\{right}]{{1,{_INSIDE}}}+[\{right}]" for left, right in _PAIRS.items()),
            rf"»(?=\w)[^«»]{{1,{_INSIDE}}}+«",
            rf'"(?<![\w.,!?].)(?=\S)[^"]{{1,{_INSIDE}}}+(?<!\s)"(?![A-Za-z])',
            rf'"(?<!\S.) [^"]{{1,{_INSIDE}}}+(?<= )"(?!\S)',
            rf"['‘](?<![\w.,!?].)(?=[^\W\d])(?:[^'‘’]|(?<=\w)['’](?=\w)){{1,{_INSIDE}}}+(?<=[.,!?…])['’](?!\w)",
            rf"``(?:[^`']|'(?!')){{1,{_INSIDE}}}+''",
            rf"`[^`]{{1,{_INSIDE}}}+`",
            *(
                rf"{sign}(?<![\w*]{sign})(?=[^\s*_])[^*_]{{1,{_INSIDE}}}+(?<!\s){sign}"
                for sign in (r"\*\*", "__", r"\*", "_")
            ),
        ]
    )
    + ")"
)
_NEXT_WORD = re.compile(r"""[\s"'“‘«„(\[*_—–-]{0,8}+([^\W\d_]*)""")
_GOES_ON = re.compile(r"\s*[,;:、，]|(?<=[」』）)”])(?:と|って|など|[のをがはにでも])")
_LABEL = re.compile(
    r"[\W_]*(?:(?i:step|fig(?:ure)?\.?|table|chapter|section|part|question|tip|rule|article|"
    r"schritt|étape|pass?o|шаг|bước|langkah|الخطوة) )?"
    r"(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,5}|[A-Za-z가나다라마바사])[.．][\W_]*"
)
_FIRST_ITEM = re.compile(r":[*_]* 1\.$")
_CLOCK = re.compile(r"(?i)\b[ap]\. ?m\.$|\d[ap]\.m\.$")
_DAY_OR_ZONE = re.compile(
    r"\s*(?:[\d(]|[A-Z]{2,5}\b|(?:[A-Z][\w.]* ){1,3}[Tt]ime\b|(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs?)?|Fri|Sat(?:ur)?|Sun)"
    r"(?:days?)?\b|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d|"
    r"(?:Eastern|Central|Mountain|Pacific|Christmas|New Year|Easter|Election)\b)"
)
_BEFORE_A_NUMBER = re.compile(
    r"(?i)\b(?:approx|appx|eqs?|eqn|secs?|sect|ch|chap|tab|figs?|vols?|nos|nr|paras?|refs?|rs|est|ca?|pp?|ext|tel|"
    r"jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.$"
)
_WRITE_ORDINALS_WITH_A_STOP = frozenset("bs cs da de et eu fi fo hr hu is lb lv nb nn no pl sk sl sr tr".split())  # noqa: SIM905
_ORDINAL = re.compile(r"(?<![\d:.,])\d{1,3}\.$")
_ROMAN = re.compile(r"(?=.)X{0,3}(?:IX|IV|V?I{0,3})")
_GERMAN_OPENER = re.compile(
    r"D(?:er|ie|as|e[nms]|ies\w*|ann|anach|abei|amit|och|ort|a)|E(?:r|s|in\w{0,2})|S(?:ie|eine?|eit|o)|I(?:ch|n|m|hre?)|"
    r"A(?:ber|ls|m|n|uch|uf|us)|Wir|Nach|Mit|Bei|Vo[nmr]|Zu[mr]?|Für|Und"
)
_QUOTATION = re.compile(r"""[\s*_]*["'“‘«„]""")
_EXCLAIMED = re.compile(r"""[?!？！…][ \xa0]?["'”’“»]+$""")
_SPEECH_TAG = re.compile(
    r"""(?<=["'”’]) (?:[\w.]+ ){1,3}(?:sa(?:id|ys)|ask(?:ed|s)|repl(?:ied|ies)|added|"""
    r"answered|whispered|shouted|cried)(?: \w+ly)?[.,]"
)
_GLUED = re.compile(r"(?<!\S)(?:[a-z]{2,}|\d+)[.!?]$")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]*[ ,']")
_GLANCE = 40


def cuts(text: str, language: str) -> list[int]:
    """Return the offset at which each sentence of `text` ends, but for the last."""
    proposed = outside_pairs(text, list(_proposed(text, language)))
    if not proposed:
        return []
    words = [next_word(text, cut) for cut in (0, *proposed)]
    uses_capitals = sum(word[:1].isupper() for word in words) >= sum(word.islower() for word in words)
    kept = []
    begin = 0
    for cut, word in zip(proposed, words[1:], strict=True):
        if not (uses_capitals and word.islower()) and not _goes_on(text, begin, cut, word, language):
            kept.append(cut)
            begin = cut
    return kept


def _proposed(text: str, language: str) -> Iterator[int]:
    """Yield sentencex's cuts, each moved past the closing signs and citations that follow it."""
    shown = _HIDDEN.sub(lambda found: " " * len(found[0]), _HYPHEN_IN_A_NAME.sub(" ", _APOSTROPHE.sub("x", text)))
    shown = _AFTER_A_WIDE_MARK.sub(r"\1X", shown)
    if language in _ORDINARY_WORDS:
        shown = _ordinary_word(language).sub(lambda found: "x" * len(found[0]), shown)
    cut = 0
    for at in _sentence_ends(shown, language):
        if at > cut and (trailer := TRAILER.match(text, at)):
            cut = trailer.end()
            yield cut


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    """Yield where each sentence but the last ends. sentencex can take quadratic time, so it is given windows."""
    at, size = 0, _WINDOW
    while True:
        is_last = at + size >= len(text)
        # The last cut of a window was made without all that follows it.
        sentences = sentencex.segment(language, text[at : at + size])[: -1 if is_last else -2]
        begin = at
        for sentence in filter(None, map(str.strip, sentences)):
            at = text.index(sentence, at) + len(sentence)
            yield at
        if is_last:
            return
        size = _WINDOW if at > begin else 2 * size


@cache
def _ordinary_word(language: str) -> re.Pattern[str]:
    """Before a number, as in "No. 5", it is an abbreviation after all."""
    return re.compile(rf"\b(?=\w{{2,6}}+\.)(?:{_ORDINARY_WORDS[language]})(?=\. ++(?![IVX]+\b[^ ]|[IVX]{{2}})\D)")


def always_ends_sentence(word: str) -> bool:
    """In English, is a stop after this word cut before any capital?"""
    shown = _HYPHEN_IN_A_NAME.sub(" ", f"We saw {word.strip('()').replace('_', ' ')}. Xyz was so.")
    if _ordinary_word("en").search(shown) or _is_abbreviation(word, False, "en"):
        return False
    return len(sentencex.segment("en", shown)) == 2


def outside_pairs(text: str, proposed: list[int]) -> list[int]:
    """A quotation, a bracket or emphasis stays whole, since its halves would not make sense apart."""
    if not proposed:
        return proposed
    inside = set[int]()
    for found in _ENCLOSED.finditer(text):
        inside.update(proposed[bisect_left(proposed, found.start() + 1) : bisect_left(proposed, found.end())])
    return [cut for cut in proposed if cut not in inside]


def next_word(text: str, at: int) -> str:
    found = _NEXT_WORD.match(text, at)
    return found[1] if found else ""


def _goes_on(text: str, begin: int, cut: int, word: str, language: str) -> bool:
    """Might the sentence that starts at `begin` go on past `cut`, where `word` comes next?"""
    if _GOES_ON.match(text, cut):
        return True
    last = text[max(begin, cut - _GLANCE) : cut]
    if last[-1] in ".!?" and not text[cut : cut + 1].isspace():  # as in ASP.NET
        return not (_GLUED.search(last) and _CAPITALISED_WORD.match(text, cut)) and last[-2:].isascii()
    if cut - begin < _GLANCE and _LABEL.fullmatch(last):
        return True
    if last[-1] != ".":
        lacks_a_speaker = _EXCLAIMED.search(last) and _QUOTATION.match(text, begin) and not _QUOTATION.match(text, cut)
        return bool(lacks_a_speaker or _SPEECH_TAG.match(text, cut))
    if last[-2:-1].isdigit():
        is_ordinal = language in _WRITE_ORDINALS_WITH_A_STOP and _ORDINAL.search(last)
        return bool(_FIRST_ITEM.search(last) or (is_ordinal and not _GERMAN_OPENER.fullmatch(word)))
    if last[-2:-1] in "mM" and _CLOCK.search(last):
        return _DAY_OR_ZONE.match(text, cut) is not None
    earlier, _, last_word = last[:-1].rpartition(" ")
    if _is_abbreviation(last_word, earlier[-1:].isdigit(), language):
        return not (language == "de" and _GERMAN_OPENER.fullmatch(word))
    return not word and _BEFORE_A_NUMBER.search(last) is not None


@lru_cache(maxsize=1 << 14)
def _is_abbreviation(word: str, follows_a_number: bool, language: str) -> bool:
    """Is a stop after this word likely to be part of it? After a number, a word without vowels is a unit."""
    word = _BEFORE_A_WORD.split(word)[-1]
    if word.lower() in _ABBREVIATIONS.get(language, "").split():
        return language != "en" or word.istitle()
    if language == "en" and word.isascii() and ".-" not in word:  # sentencex knows English well
        return False
    if language in _WRITE_ORDINALS_WITH_A_STOP and _ROMAN.fullmatch(word):
        return True
    if len(word) == 1 and word.isupper():
        return word.isascii() or language != "vi"  # in which "Á" and "Ý" are places
    lacks_vowels = _WITHOUT_VOWELS.fullmatch(word) and not word.isupper() and not follows_a_number
    return bool(lacks_vowels or _DOTTED.fullmatch(word))


# Line breaks, other spaces, other scripts' final marks, citations, markup, and the starts of summarisers' markers.
_RARE = re.compile(r"[^ -;=-Z\\-{}~\xa1-\xb1\xb4-\xb8\xba-\u037d\u037f-\u04ff\u2010-\u2025\u2190-\u22ff]")
_CUT = re.compile(r"\. (?=[A-Z])")
_LAST_WORD = re.compile(r"[A-Za-z0-9][\w+/-]*[a-z0-9]|[A-Z]{3,}|\(?[A-Za-z][\w-]{2,}\)|[\d.]*\d%")
_STOP_IN_DOUBT = re.compile(r"\.(?![a-z0-9,]| [a-z]+[ ,]|\Z)|\.(?=http)")
_PAIRED_SIGN = re.compile(r"[\"“„«»`*_‘'](?<![a-z]')")
_SHORTEST = 20  # a shorter sentence may be a label, such as "Step 3."


def plain_sentences(text: str, split: Callable[[str], list[str]]) -> list[str] | None:
    """Return the sentences, with `split` for the parts in doubt; or None if the general rules must see it all."""
    if not text[:1].isupper() or text[-1] == " " or _RARE.search(text) or "NEWLINE_" in text or "story_sep" in text:
        return None
    cuts = _sure_cuts(text)
    marks = text.count(".") + text.count("?") + text.count("!")
    if marks > 2 * len(cuts) + 2:  # if most come before small letters, those may start sentences too
        return None
    has_other_marks = marks > len(cuts) + (text[-1] == ".")
    sentences = []
    begin = 0
    for end in (*cuts, len(text)):
        part = text[begin:end]
        begin = end + 1
        if has_other_marks and ("?" in part or "!" in part or _STOP_IN_DOUBT.search(part)):
            own = split(part)
            if any(next_word(each, 0).islower() for each in own):
                return None
            sentences += own
        else:
            sentences.append(part)
    return sentences


def _sure_cuts(text: str) -> list[int]:
    cuts = []
    begin = 0
    may_be_enclosed = _PAIRED_SIGN.search(text) is not None
    has_brackets = "(" in text
    for found in _CUT.finditer(text):
        stop = found.start()
        if stop - begin >= _SHORTEST and _ends_sentence(text[text.rfind(" ", 0, stop) + 1 : stop]):
            cuts.append(stop + 1)
            if has_brackets and text.rfind("(", begin, stop) > text.rfind(")", begin, stop):
                may_be_enclosed = True
            begin = stop + 2
    return outside_pairs(text, cuts) if may_be_enclosed else cuts


@lru_cache(maxsize=1 << 16)
def _ends_sentence(word: str) -> bool:
    """Is a stop after this word sure to end its sentence, before any capital?"""
    return _LAST_WORD.fullmatch(word) is not None and always_ends_sentence(word)


_TITLE_OR_CLOCK = re.compile(r"(?:\b(?P<title>[A-Z][a-z]{0,4})|[ap]\.m)\.$")
_OPENER = re.compile(r"""["“]|(?:The|An?|It|He|She|They|We|In|On|At|But|Th[aei]\w+) """)


def runs_on(sentence: str, after: str) -> bool:
    """Did another splitter cut English after an abbreviation, as in "Spc. | Reed" or "at 2 p.m. | Sunday"?"""
    if (last := _TITLE_OR_CLOCK.search(sentence, len(sentence) - len("Lieut."))) is None:
        return False
    if last["title"] is None:
        return _DAY_OR_ZONE.match(after) is not None
    return not _ends_sentence(last["title"]) and _OPENER.match(after) is None
