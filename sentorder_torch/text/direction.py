"""Setting a user's text in an HTML page, whichever way it is written."""

import unicodedata
from html import escape

from .spelling import printable

_DIRECTION_MARKS = "\u200e\u200f\u061c"


def direction_of(text: str) -> str:
    """Return the `dir` of most of the letters. A browser's `auto` would go by the first, which may be a Latin name."""
    classes = [] if text.isascii() else list(map(unicodedata.bidirectional, text))
    return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"


def as_html_text(text: str) -> str:
    """Escape the text. Marks of direction stay; overrides, which could turn the page's own words round, do not."""
    return escape("".join(each if each in _DIRECTION_MARKS else printable(each) for each in text))


def isolated(text: str) -> str:
    """Escape text that stands inside an English line. If it has right-to-left letters, they reorder nothing else."""
    has_rtl = not text.isascii() and any(unicodedata.bidirectional(each) in ("R", "AL") for each in text)
    return f'<bdi dir="{direction_of(text)}">{as_html_text(text)}</bdi>' if has_rtl else as_html_text(text)
