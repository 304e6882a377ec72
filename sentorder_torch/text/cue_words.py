"""The words and numbers that can write a text's order on it, as a table of the tokeniser's hashes."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..runtime.lookup import directory_of
from .pieces import STEM, WORD, pieces

(
    OTHER,
    DIGITS,
    PADDED_DIGITS,
    CARDINAL,
    ORDINAL,
    DIGIT_ORDINAL,
    LAST,
    LETTER,
    ROMAN,
    LABEL,
    MONTH,
    WEEKDAY,
    DAYPART,
    HOUR_NAME,
    MERIDIEM,
    WITH_AM,
    WITH_PM,
    DAY_AND_HOUR,
    DECADE,
    READ_DIGITS,
    VERSION,
    QUARTER,
    GREETING,
    PLEASANTRY,
    PARTING_START,
    PARTING_END,
    FAREWELL,
    SIGN,
    LINK,
) = range(29)
"""The classes of a piece. A piece of class `READ_DIGITS` is looked up again, by a hash that keeps its digits."""

STEP, RELEASE = 1, 2
"""The values of two labels."""
LATEST = 9999
THE, OF, AT, AGE, GOOD, OCLOCK, PERCENT, FOR = range(8)
"""The values of linking words."""
ALWAYS, BEFORE_COMMA, POSTSCRIPT = range(3)
"""The values of farewells: some words end a letter only when a comma and a name follow."""

_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = (
    "first/firstly second/secondly third/thirdly fourth/fourthly fifth/fifthly sixth seventh eighth ninth tenth "
    "eleventh twelfth"
)
_ROMANS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_LABELS = (
    "step/schritt/étape/paso/passo/stap/шаг version/release/build/firmware day week month year night part phase stage "
    "chapter section level round lesson act scene rule item task question episode season session unit module lap leg "
    "tip point attempt sprint volume book game quarter half inning exercise"
)
_MONTHS = (
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept october/oct "
    "november/nov december/dec"
)
_WEEKDAYS = "monday/mon tuesday/tue/tues wednesday/wed thursday/thu/thur/thurs friday/fri saturday sunday"
_DAYPARTS = "dawn/sunrise morning/breakfast lunch/lunchtime afternoon evening/dusk/sunset/dinner/supper bedtime"
_PARTING_STARTS, _PARTING_ENDS = (
    "look/looking let feel any hesitate",
    "forward know free questions contact/call/ask/get/reach",
)
_FAREWELLS = {
    ALWAYS: "regards sincerely faithfully cheers warmly respectfully cordially",
    BEFORE_COMMA: "best thanks love yours wishes you soon care again gratefully truly",
    POSTSCRIPT: "ps",
}
_LINKS = "the/our/my/his/her/their of at age/aged good clock percent/million/billion/per for"


class Table(NamedTuple):
    """Ascending hashes, their directory, and `[V + 1]` classes and values. The last row stands for any other word."""

    keys: Any
    directory: Any
    classes: Any
    values: Any


def _numbered(kind: int, spellings: str, start: int = 1) -> Iterator[tuple[str, int, int]]:
    for value, alike in enumerate(spellings.split(), start):
        yield from ((spelling, kind, value) for spelling in alike.split("/"))


def _entries() -> Iterator[tuple[str, int, int]]:
    """Yield each spelling with its class and value. Of two for one spelling, the first counts."""
    yield from ((str(number), DIGITS, number) for number in range(1000))
    yield from ((f"{number:02}", PADDED_DIGITS, number) for number in range(10))
    yield from ((f"{number:04}", DECADE, number) for number in (*range(1000), *range(1000, 2100, 10)))
    yield "1900s", DECADE, 1900
    for number in range(60):
        for digits in {str(number), f"{number:02}"}:
            yield from ((digits + ending, DIGIT_ORDINAL, number) for ending in ("st", "nd", "rd", "th"))
            yield from ((f"{digits}am", WITH_AM, number), (f"{digits}pm", WITH_PM, number))
        yield from ((f"{number:02}z", DIGITS, number), (f"v{number}", VERSION, number))
    yield from ((f"{day:02}t{hour:02}", DAY_AND_HOUR, 24 * day + hour) for day in range(32) for hour in range(24))
    yield from _numbered(QUARTER, "q1 q2 q3 q4")
    yield from _numbered(CARDINAL, _CARDINALS)
    yield from _numbered(ORDINAL, _ORDINALS)
    yield from _numbered(LAST, "finally/lastly/final/last", LATEST)
    yield from _numbered(LETTER, " ".join("abcdefghijklmnopqrstuvwxyz"))
    yield from _numbered(ROMAN, _ROMANS)
    yield from _numbered(LABEL, _LABELS)
    yield from _numbered(MONTH, _MONTHS)
    yield from _numbered(WEEKDAY, _WEEKDAYS, 0)
    yield from _numbered(DAYPART, _DAYPARTS)
    yield from (("midnight", HOUR_NAME, 24), ("noon", HOUR_NAME, 12), ("midday", HOUR_NAME, 12))
    yield from (("am", MERIDIEM, 0), ("pm", MERIDIEM, 12))
    yield from _numbered(GREETING, "dear/dearest/hi/hello/hey/greetings/hiya/whom")
    yield from _numbered(PLEASANTRY, "hope/writing")
    yield from _numbered(PARTING_START, _PARTING_STARTS)
    yield from _numbered(PARTING_END, _PARTING_ENDS)
    for value, words in _FAREWELLS.items():
        yield from ((word, FAREWELL, value) for word in words.split())
    yield from _numbered(LINK, _LINKS, 0)
    yield from ((sign, SIGN, ord(sign)) for sign in ".,:;!?()[]#*-/%$£€'\"、")


@cache
def table() -> Table:
    entries = list(_entries())
    rows, _ = pieces([spelling for spelling, _, _ in entries])
    found: dict[int, tuple[int, int]] = {}
    for (spelling, kind, value), row in zip(entries, rows.tolist(), strict=True):
        if spelling.isalnum() and not spelling.isalpha():
            found[row[WORD]] = (READ_DIGITS, 0)
            found.setdefault(~row[STEM], (kind, value))  # inverted, since the stem of "8" has the hash of the word ":"
        else:
            found.setdefault(row[WORD], (kind, value))
    keys = np.array(sorted(found), np.int64)
    classes, values = np.array([*map(found.get, keys.tolist()), (OTHER, 0)], np.int32).T.copy()
    return Table(keys, directory_of(keys), classes, values)
