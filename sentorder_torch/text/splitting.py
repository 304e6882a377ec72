"""Running text to sentences."""

import re

import sentencex

LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]", re.MULTILINE)


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Where each sentence begins and ends, without the space around it."""
    whole = text.encode(errors="replace").decode()  # a lone surrogate is refused; its stand-in is as long
    spans, at = [], 0
    blocks = re.split(f"(?={LIST_ITEM.pattern})", whole, flags=re.MULTILINE)
    found = (sentence for block in blocks for sentence in sentencex.segment(language, block))
    for sentence in filter(None, map(str.strip, found)):
        begin = whole.index(sentence, at)
        at = begin + len(sentence)
        spans.append((begin, at))
    return spans
