"""Running text to sentences."""

import sentencex


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Where each sentence begins and ends, without the space around it."""
    whole = text.encode(errors="replace").decode()  # a lone surrogate is refused; its stand-in is as long
    spans, at = [], 0
    for sentence in filter(None, map(str.strip, sentencex.segment(language, whole))):
        begin = whole.index(sentence, at)
        at = begin + len(sentence)
        spans.append((begin, at))
    return spans
