"""Sentences to running text."""

from collections.abc import Sequence
from itertools import pairwise

from .endings import ends_sentence
from .splitting import HEADING, LIST_ITEM

UNSPACED_END = tuple("。！？」』")


def joined(sentences: Sequence[str], gaps: Sequence[str]) -> str:
    """Join sentences that may have moved, with the `gaps` that stood between them before.

    A line break stays in its place. A space is left out after Chinese or Japanese, and becomes a line break around
    headings and list items.
    """
    had_lines = any("\n" in gap for gap in gaps)
    parts = list(sentences[:1])
    for (last, sentence), gap in zip(pairwise(sentences), gaps, strict=True):
        parts += [gap if gap not in ("", " ") else _gap_between(last, sentence, had_lines), sentence]
    return "".join(parts)


def _gap_between(last: str, sentence: str, had_lines: bool) -> str:
    if LIST_ITEM.match(sentence) or HEADING.match(sentence) or HEADING.match(last):
        return "\n"
    if had_lines and not ends_sentence(last):  # a line of its own, which a space would run into the next
        return "\n"
    return "" if last.endswith(UNSPACED_END) else " "
