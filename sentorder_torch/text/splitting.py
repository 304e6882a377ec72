"""Running text to sentences."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import sentencex

from ..errors import InputError
from .endings import ends_sentence

LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)])[ \t]", re.MULTILINE)
_ENGLISH = re.compile(r"(?i)\b(the|and|with|that|from|were|it|this)\b")
_LINE_END = re.compile(r"\r\n|[\r\n]|<n>")  # which Pegasus writes
_ITEM_NUMBER = re.compile(r"\d{1,3}\.")
_INNER_BREAK = re.compile(rf"\r|\n(?!{LIST_ITEM.pattern})", re.MULTILINE)
_SAMPLE, _WIDEST = 4000, 132


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Where each sentence begins and ends, without the space around it."""
    whole = text.encode(errors="replace").decode()  # a lone surrogate is refused; its stand-in is as long
    spans, at = list[tuple[int, int]](), 0
    blocks = re.split(f"(?={LIST_ITEM.pattern})", whole, flags=re.MULTILINE)
    found = (sentence for block in blocks for sentence in sentencex.segment(language, block))
    for sentence in filter(None, map(str.strip, found)):
        begin = whole.index(sentence, at)
        at = begin + len(sentence)
        if spans and _ITEM_NUMBER.fullmatch(whole, *spans[-1]):
            begin = spans.pop()[0]
        spans.append((begin, at))
    return spans


def split_paragraph(text: str, language: str) -> list[str]:
    """A line break is a space here unless a list item follows, and stays as it is in the sentence."""
    return [text[begin:end] for begin, end in sentence_spans(_INNER_BREAK.sub(" ", text), language)]


def split_text(text: str, language: str) -> list[str]:
    """Any number of paragraphs. A line break ends a sentence, unless the lines were wrapped to a width."""
    lines = _LINE_END.split(text)
    if len(lines) > 1 and is_wrapped(lines):
        lines = re.split(r"\n\s*\n|\r[ \t]*\r", text)
    return [sentence for line in lines for sentence in split_paragraph(line, language)]


def holds_several(line: str) -> bool:
    return len(sentence_spans(line[:_SAMPLE], "en")) > 1


def is_wrapped(lines: Sequence[str]) -> bool:
    """Do most line breaks inside a paragraph come in mid-sentence, where the next word would not have fitted?"""
    breaks = [(line, after.split(None, 1)[0]) for line, after in pairwise(lines) if line.strip() and after.strip()]
    width = max((len(line) for line, _ in breaks), default=0)
    forced = [(line, word) for line, word in breaks if len(line) + len(word) > 0.8 * width]
    unfinished = [(line, word) for line, word in forced if not ends_sentence(line)]
    goes_on = sum(word[0].islower() or holds_several(line) for line, word in unfinished)
    is_ragged_by_chance = (
        len(forced) == len(breaks) > len(lines) // 2 > 0
        and width <= _WIDEST
        and 3 * len(unfinished) >= len(breaks)
        and any(map(holds_several, lines))
    )
    is_likely = is_ragged_by_chance or (2 * len(unfinished) > len(breaks) and 3 * goes_on > len(unfinished))
    return is_likely and bool(unfinished) and any(map(ends_sentence, lines))


def is_torn(line: str, after: str) -> bool:
    """Does a sentence with capitals seem to run on into the next line?"""
    return line != line.lower() and after.lstrip()[:1].islower() and not ends_sentence(line)


def check_language(language: str | None) -> None:
    if language is not None and not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"the language must be a code such as en, de or ja; got {language!r}")


def language_of(text: str) -> str:
    """English unless the start of `text` is clearly not. Plain English is spared the second that the model takes."""
    sample = text[:_SAMPLE].encode(errors="replace").decode()
    if 20 * len(_ENGLISH.findall(sample)) >= max(len(sample.split()), len(sample) // 8):
        return "en"
    language, chance = _identifier().classify(sample)
    return str(language) if chance > 0.5 else "en"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
