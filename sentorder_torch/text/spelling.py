"""How text is spelt for analysis and for display, and how sentences are joined again."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from .endings import ends_sentence
from .spacing import gap_after
from .splitting import HEADING, LIST_ITEM

# Soft hyphens and joiners are invisible, and must not make two spellings of one word.
_SPELLING = {"\u2019": "'", "\u02bc": "'", "\xad": "", "\u200c": "", "\u200d": "", "\u2060": ""}
_TREEBANK = {"``": '"', "''": '"', " n't": "n't", "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]"}
_TREEBANK |= {token.upper(): plain for token, plain in _TREEBANK.items()}
_TREEBANK_TOKEN = re.compile("|".join(_TREEBANK))


def normalise(text: str) -> str:
    """One spelling for text that differs only in case, accent encoding, width or apostrophe style."""
    if text.isascii():
        return text.lower()
    return _respelt(unicodedata.normalize("NFKC", text).casefold())


def _respelt(text: str) -> str:
    for character, plain in _SPELLING.items():
        text = text.replace(character, plain)
    return text


def untokenised(text: str) -> str:
    """Do as `normalise` does, but keep the case, and undo a treebank tokeniser's spellings, such as "-LRB-"."""
    if not text.isascii():
        text = _respelt(unicodedata.normalize("NFKC", text))
    may_have_tokens = (  # a search for one character is far quicker than one for several
        "`" in text
        or ("'" in text and ("''" in text or " n't" in text or " N'T" in text))
        or ("-" in text and ("b-" in text or "B-" in text))
    )
    return _TREEBANK_TOKEN.sub(lambda match: _TREEBANK[match[0]], text) if may_have_tokens else text


def squeezed(text: str) -> str:
    """`normalise` without any spaces: the form in which two sentences count as the same."""
    return "".join(normalise(text).split())


def printable(text: str) -> str:
    """For showing on one line: control characters become spaces. Joiners, which shape Arabic script, stay."""
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in text)


def joined(sentences: Sequence[str], gaps: Sequence[str], is_spaced: bool = False) -> str:
    """Join sentences that may have moved, with the `gaps` that stood between them before.

    A line break stays in its place. A space becomes a line break around headings and list items, and is left out
    after Chinese or Japanese unless the text `is_spaced`.
    """
    had_lines = any("\n" in gap for gap in gaps)
    parts = list(sentences[:1])
    for (last, sentence), gap in zip(pairwise(sentences), gaps, strict=True):
        parts += [gap if gap not in ("", " ") else _gap_between(last, sentence, had_lines, is_spaced), sentence]
    return "".join(parts)


def _gap_between(last: str, sentence: str, had_lines: bool, is_spaced: bool) -> str:
    if LIST_ITEM.match(sentence) or HEADING.match(sentence) or HEADING.match(last):
        return "\n"
    if had_lines and not ends_sentence(last):  # a line of its own, which a space would run into the next
        return "\n"
    return " " if is_spaced else gap_after(last)
