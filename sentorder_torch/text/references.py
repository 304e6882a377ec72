"""What a sentence of an article takes from those before it, and so loses when it is extracted. English only."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .dependence import opening_of
from .terms import is_content_word, is_in_lexicon, lemma

_POINTS_AT_NOTHING = re.compile(
    r"It(?: is|['’]s| was| remains) (?:\w+ ){0,2}?(?:(?:un)?(?:clear|known|likely)\b|\w+(?:ed|ght|ood) that\b)"
    r"|It (?:turns out|seems|appears that)"
    r"|(?:The (?:former|second|third|next|only)|Both) (?!(?:is|are|was|were|ha[sd]|have|will|said|\w+ed)\b)"
    r"|This (?:[A-Z][a-z]+day|weekend|afternoon|evening|spring|summer|autumn|fall|winter)\b"
)
_QUOTATION = re.compile(r'["“«„「][^"“”»」]*+(?:["“”»」]|$)')
_SPEAKER_IS_A_PRONOUN = re.compile(r"\W*(?:(?:he|she|they|it) (?:\w+ )?\w+(?:s|ed|aid|old|ote)\b)", re.IGNORECASE)

_TITLES = ("Mr", "Mrs", "Ms", "Miss", "Dr")
_PARTICLE = r"(?:[A-Z]\.|van|von|de[lr]?|d[ai]|bin|al)"
_NAMES = re.compile(rf"[A-ZÀ-Þ][\w-]*+(?:['’][A-Z]\w+)?(?:\.? (?:{_PARTICLE} )*+[A-ZÀ-Þ][\w-]*+)*+")
_GIVEN_NAME = re.compile(rf"(?P<given>[A-ZÀ-Þ][\w-]+) (?:{_PARTICLE} )*$")
_VAGUE_SUBJECT = re.compile(
    r"The ([a-z]+)(?:['’]s|,? (?:also|is|are|was|were|ha[sd]|have|will|would|said|says|told|tells|[a-z]{3,}ed))\b"
)
_ADJECTIVE = re.compile(r".{3,}(?:-[a-z]+|ish|ese)")
_IN_MID_SENTENCE = re.compile(r"[\w,] $")
_SPEAKS = ("{} said", "{} says", "{} told", "said {}", "Mr {}", "Mr. {}", "Ms {}", "Ms. {}")
_BEFORE_A_THING = (" the ", "The ", " in ", "In ", " at ", " near ", " a ")
_IN_NAMES_OF_THINGS = frozenset(
    """
    North South East West Northern Southern Eastern Western Central Greater New Old Great Little Upper Lower
    San Santa Los Las El La Le Saint St Fort Port Cape Lake Mount Hurricane Typhoon Cyclone Storm Operation Air
    January February March April May June July August September October November December
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday Yesterday Today Tonight Tomorrow Later Earlier
    """.split()  # noqa: SIM905
)


def leans(sentence: str) -> bool:
    """Does it open with a word that points back, or with a quotation whose speaker it does not name?

    >>> [leans(text) for text in ("But it fell.", '"It fell," she said.', '"It fell," said Ann Reed.')]
    [True, True, False]
    """
    if (quotation := _QUOTATION.match(sentence)) is None:
        return opening_of(sentence) > 0 and not _POINTS_AT_NOTHING.match(sentence)
    rest = sentence[quotation.end() :]
    return not any(map(str.isalpha, rest)) or _SPEAKER_IS_A_PRONOUN.match(rest) is not None


def short_names(sentence: str) -> list[str]:
    """Return the capitalised words that may be surnames, with no first name before them.

    >>> short_names("When Ann Reed left, Mr Ames wept.")
    ['Ames']
    """
    names = filter(None, map(_lone_name, _NAMES.findall(sentence)))
    return [name for name in names if sentence.count(name) == 1 or not gives_in_full(sentence, name)]


def gives_in_full(text: str, surname: str) -> bool:
    """Does the text have this word after a first name or an office, as in "President Reed"?"""
    return any(_given_name(text, at) for at in _mentions(surname, text))


def vague_subject(sentence: str) -> str | None:
    """Return the noun of a subject that only a reader who has met it can place.

    >>> vague_subject("The agency was hired."), vague_subject("The agency that Ann runs was hired.")
    ('agency', None)
    """
    found = _VAGUE_SUBJECT.match(sentence)
    return found[1] if found else None


def full_name(surname: str, article: str) -> str | None:
    """Return the name by which an article introduces someone whom it also calls by a surname; or None if it is unsure.

    >>> full_name("Reed", "The mayor, Tom Reed, came. Reed said so."), full_name("Court", "The High Court sat.")
    ('Tom Reed', None)
    """
    name = None
    for at in _mentions(surname, article):
        if article.endswith(_BEFORE_A_THING, 0, at) and not article.startswith(("'s", "’s"), at + len(surname)):
            return None
        if name is None and (found := _given_name(article, at)):
            name = _as_a_name(found, surname, article)
    return name


@lru_cache(maxsize=1 << 14)
def _lone_name(capitalised: str) -> str | None:
    """Return the last of some capitalised words, if the others are only such as "But" or "Mr"."""
    *others, last = capitalised.split()
    is_alone = all(
        word.rstrip(".") in _TITLES or (word[1:].islower() and not is_content_word(word.lower())) for word in others
    )
    return last if is_alone and not last.isupper() and _may_be_a_name(last) else None


@lru_cache(maxsize=1 << 14)
def _may_be_a_name(word: str) -> bool:
    return word not in _IN_NAMES_OF_THINGS and word not in _TITLES and is_content_word(word.lower())


def _given_name(text: str, surname_at: int) -> re.Match[str] | None:
    found = _GIVEN_NAME.search(text, max(0, surname_at - 24), surname_at)
    return found if found and _may_be_a_name(found["given"]) else None


def _mentions(word: str, text: str) -> Iterator[int]:
    """Yield where a word ends a name. A search for a string is many times as fast as a pattern of its own."""
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        after = text[at + len(word) : at + len(word) + 2]
        if not after[:1].isalpha() and not (after[:1] == " " and after[1:].isupper()):
            yield at


def _as_a_name(before: re.Match[str], surname: str, article: str) -> str | None:
    """A common word, such as "Bill", is a first name only before a rare one in mid-sentence, or of a speaker."""
    given, begin = before["given"], before.start()
    if given.isupper() or _ADJECTIVE.fullmatch(given):
        return None
    if is_in_lexicon(given.lower()):
        is_inside = _IN_MID_SENTENCE.search(article, max(0, begin - 2), begin) and not is_in_lexicon(surname.lower())
        speaks = lemma(given.lower()) and any(form.format(surname) in article for form in _SPEAKS)
        if not (is_inside or speaks):
            return None
    return None if article.endswith(_BEFORE_A_THING[:2], 0, begin) else before[0] + surname
