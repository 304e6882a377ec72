"""Running text to sentences."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from ..errors import InputError
from .boundaries import cuts, plain_sentences
from .endings import ends_sentence
from .separators import marked, stripped
from .spacing import columns, gap_at_break, is_unspaced

LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,3}[.)])[ \t]", re.MULTILINE)
HEADING = re.compile(r"^[ \t]{0,3}(?:#{1,6}[ \t][^\r\n]*|\*\*[^*\r\n]+\*\*:?[ \t]*(?=[\r\n]))", re.MULTILINE)
_BLANK_LINE = r"\n[^\S\n]*\n|\r[ \t]*\r|\u2029"
_BLOCK_EDGE = re.compile(rf"{_BLANK_LINE}|(?={LIST_ITEM.pattern})|(?P<heading>{HEADING.pattern})", re.MULTILINE)
_LINE_END = re.compile(r"\r\n|[\r\n]")
_STOP_IN_DOUBT = re.compile(r"\b\w{1,4}\. ")
_HAS_WORD = re.compile(r"[^\W_]")
_ENGLISH = re.compile(r"(?i)\b(the|and|with|that|from|were|it|this)\b")
_SAMPLE, _SHORT_SAMPLE = 4000, 300
_NARROWEST, _WIDEST = 30, 132
_ONLY_ENGLISH = (" the ", " and ", " of ", "The ", " with ", " that ", " it ", " his ", " you ", " to ", "He ", "She ")
_CHARACTERS_PER_ENGLISH_WORD, _ODDS_OF_ANOTHER_LANGUAGE = 120, 200

Span = tuple[int, int]


class UsualLanguage(str):
    """The code of a language that was detected, not stated. A paragraph that is clearly in another is split in that."""

    __slots__ = ()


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
    if _language_in(text, language) != "en":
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
    block = text[begin:end]
    edges = [begin, *(begin + cut for cut in cuts(block, _language_in(block, language))), end]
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
    """A German ordinal, as in "am 3. Mai", is no end of a sentence. The identifier is loaded only for such a doubt."""
    sample = line[:_SAMPLE]
    language = UsualLanguage("en") if _STOP_IN_DOUBT.search(sample) else "en"
    return len(sentence_spans(sample, "en")) > 1 and len(sentence_spans(sample, language)) > 1


def is_wrapped(lines: Sequence[str]) -> bool:
    """Do most line breaks inside a paragraph come in mid-sentence, where the next word would not have fitted?"""
    breaks = [(line, _first_word(after)) for line, after in pairwise(lines) if line.strip() and after.strip()]
    width = max((columns(line) for line, _ in breaks), default=0)
    forced = [(line, word) for line, word in breaks if columns(line + word) > 0.8 * width]
    unfinished = [(line, word) for line, word in forced if not ends_sentence(line)]

    def is_full(line: str, word: str) -> bool:
        """A script without capitals shows only by this that a sentence goes on."""
        has_no_case = word[0].isalpha() and not word[0].isupper()
        gap = gap_at_break(line[-1], word[0], is_latin_spaced=True)
        return has_no_case and len(breaks) > 1 and columns(line + gap + word) > width >= _NARROWEST

    goes_on = sum(word[0].islower() or is_full(line, word) or holds_several(line) for line, word in unfinished)
    is_ragged_by_chance = (
        len(forced) == len(breaks) > len(lines) // 2 > 0
        and width <= _WIDEST
        and 3 * len(unfinished) >= len(breaks)
        and any(map(holds_several, lines))
    )
    is_likely = is_ragged_by_chance or (2 * len(unfinished) > len(breaks) and 3 * goes_on > len(unfinished))
    return is_likely and bool(unfinished) and any(map(ends_sentence, lines))


def _first_word(line: str) -> str:
    """In Chinese or Japanese, two characters: a closing sign may have taken the first to the next line with it."""
    word = line.split(None, 1)[0]
    return word[:2] if is_unspaced(word[0]) else word


def is_torn(line: str, after: str) -> bool:
    """Does a sentence with capitals seem to run on into the next line?"""
    return line != line.lower() and after.lstrip()[:1].islower() and not ends_sentence(line)


def check_language(language: str | None) -> None:
    if language is not None and not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"the language must be a code such as en, de or ja; got {language!r}")


def language_of(text: str) -> UsualLanguage:
    """Return the language at the start of `text`, or English if in doubt. Plain English needs no model loaded."""
    sample = text[:_SAMPLE].encode(errors="replace").decode()
    if 20 * len(_ENGLISH.findall(sample)) >= max(len(sample.split()), len(sample) // 8):
        return UsualLanguage("en")
    language, chance = _identifier().classify(sample)
    return UsualLanguage(language if chance > 0.5 else "en")


def _language_in(paragraph: str, language: str) -> str:
    """Return the language to split a paragraph in. Languages differ in what they make of a full stop."""
    if not isinstance(language, UsualLanguage) or paragraph.find(".", 0, len(paragraph.rstrip()) - 1) < 0:
        return str(language)
    needed = len(paragraph) // _CHARACTERS_PER_ENGLISH_WORD
    for word in _ONLY_ENGLISH if language == "en" else ():
        needed -= paragraph.count(word)
        if needed < 0:
            return "en"  # which spares nearly all English the identifier
    return _likeliest(paragraph[:_SHORT_SAMPLE], str(language))


@lru_cache(maxsize=16)
def _likeliest(sample: str, usual: str) -> str:
    sample = " ".join(sample.split()).encode(errors="replace").decode()  # the identifier knows only plain spaces
    best, chance = _identifier().classify(sample)
    if best == usual or chance <= 0.5:
        return usual
    odds = _ODDS_OF_ANOTHER_LANGUAGE
    is_clear = chance > odds * (1 - chance) or chance > odds * dict(_identifier().rank(sample)).get(usual, 0)
    return str(best) if is_clear else usual


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
