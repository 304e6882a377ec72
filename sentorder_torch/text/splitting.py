"""Running text to sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from ..errors import InputError
from .boundaries import cuts, plain_sentences
from .endings import ends_sentence
from .separators import marked, stripped

LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)])[ \t]", re.MULTILINE)
HEADING = re.compile(r"^[ \t]{0,3}(?:#{1,6}[ \t][^\r\n]*|\*\*[^*\r\n]+\*\*:?[ \t]*(?=[\r\n]))", re.MULTILINE)
_BLANK_LINE = r"\n[^\S\n]*\n|\r[ \t]*\r|\u2029"
_BLOCK_EDGE = re.compile(rf"{_BLANK_LINE}|(?={LIST_ITEM.pattern})|(?P<heading>{HEADING.pattern})", re.MULTILINE)
_LINE_END = re.compile(r"\r\n|[\r\n]")
_HAS_WORD = re.compile(r"[^\W_]")
_ENGLISH = re.compile(r"(?i)\b(the|and|with|that|from|were|it|this)\b")
_SAMPLE = 4000
_WIDEST = 132

Span = tuple[int, int]


def split_sentences(text: str, *, language: str | None = None) -> list[str]:
    """Split running text as the command does. Each sentence is an exact part of the text.

    Where a cut is in doubt, it is not made. A line break ends a sentence, unless the lines were wrapped to a width.

    Args:
        language: an ISO 639-1 code; detected if not given.

    >>> split_sentences("The polls shut at 8 p.m. Monday.[1] Dr. Ames won.")
    ['The polls shut at 8 p.m. Monday.[1]', 'Dr. Ames won.']
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a string, got {type(text).__name__}")
    check_language(language)
    return split_text(text, language or language_of(text))


def sentence_spans(text: str, language: str) -> list[Span]:
    """Return where each sentence begins and ends, without the space or the summariser's markers around it.

    A line break is a space here, unless it borders a blank line or a heading, or a list item follows.
    """
    if sentences := _plain(text, language):
        spans = []
        end = 0
        for sentence in sentences:
            begin = text.index(sentence, end)
            end = begin + len(sentence)
            spans.append((begin, end))
        return spans
    found = marked(text)
    if found is None:
        return list(_spans(text, language))
    if found.marking is not None:
        return found.spans
    return [(at + begin, at + end) for at, stop in found.spans for begin, end in _spans(text[at:stop], language)]


def split_paragraph(text: str, language: str) -> list[str]:
    """Return the sentences of `sentence_spans`. A line break inside one stays as it is."""
    return [text[begin:end] for begin, end in sentence_spans(text, language)]


def split_text(text: str, language: str) -> list[str]:
    """Return the sentences of `text_spans`."""
    return _plain(text, language) or [text[begin:end] for begin, end in text_spans(text, language)]


def _plain(text: str, language: str) -> list[str] | None:
    """Return the sentences of a plain paragraph in English, and None for any other text."""
    if language != "en":
        return None
    return plain_sentences(text, lambda part: [part[begin:end] for begin, end in _in_block(part, 0, len(part), "en")])


def text_spans(text: str, language: str) -> list[Span]:
    """Like `sentence_spans`, but a line break ends a sentence, unless the lines were wrapped to a width."""
    lines = _LINE_END.split(text)
    if len(lines) == 1 or is_wrapped(lines):
        return sentence_spans(text, language)
    starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    return [
        (at + begin, at + end)
        for at, line in zip(starts, lines, strict=True)
        for begin, end in sentence_spans(f"{line}\n", language)
    ]


def _spans(text: str, language: str) -> Iterator[Span]:
    begin = 0
    has_lines = "\n" in text or "\r" in text or "\u2029" in text  # if not, a "#" may start a whole flattened text
    for edge in _BLOCK_EDGE.finditer(text) if has_lines else ():
        yield from _in_block(text, begin, edge.start(), language)
        if edge["heading"] and (heading := stripped(text, *edge.span())):
            yield heading
        begin = edge.end()
    yield from _in_block(text, begin, len(text), language)


def _in_block(text: str, begin: int, end: int, language: str) -> list[Span]:
    """Signs without a word stay with the sentence before them, or else with the one after."""
    spans: list[Span] = []
    edges = [begin, *(begin + cut for cut in cuts(text[begin:end], language)), end]
    has_words = False
    for low, high in pairwise(edges):
        if span := stripped(text, low, high):
            is_wordless = _HAS_WORD.search(text, *span) is None
            if spans and (is_wordless or not has_words):
                span = (spans.pop()[0], span[1])
            spans.append(span)
            has_words = has_words or not is_wordless
    return spans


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
