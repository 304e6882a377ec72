"""Cutting an English paragraph where there is no doubt, so that the slow, general rules see only what is left.

It changes no result. Abstracts are split three times as fast with it; `scripts/measure_splitting.py` times both ways.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from .boundaries import always_ends_sentence, next_word, outside_pairs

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
    sentences = []
    begin = 0
    for end in (*cuts, len(text)):
        part = text[begin:end]
        begin = end + 1
        if "?" in part or "!" in part or _STOP_IN_DOUBT.search(part):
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
    for found in _CUT.finditer(text):
        stop = found.start()
        if stop - begin >= _SHORTEST and _ends_sentence(text[text.rfind(" ", 0, stop) + 1 : stop]):
            cuts.append(stop + 1)
            may_be_enclosed = may_be_enclosed or text.rfind("(", begin, stop) > text.rfind(")", begin, stop)
            begin = stop + 2
    return outside_pairs(text, cuts) if may_be_enclosed else cuts


@lru_cache(maxsize=1 << 16)
def _ends_sentence(word: str) -> bool:
    """Is a stop after this word sure to end its sentence, before any capital?"""
    return _LAST_WORD.fullmatch(word) is not None and always_ends_sentence(word)
