"""From an answer to the sentences that are scored, and the flaws that need no model to be seen."""

import re
from typing import NamedTuple

from ..text.endings import CITATION, is_finished
from ..text.splitting import HEADING, LIST_ITEM, sentence_spans
from ..text.words import scan
from .answers import NoAnswer

_CITATION = re.compile(rf" ?(?:{CITATION})")
_HINT_OF_CITATION = re.compile(r"[\[【<⁰¹²³⁴-⁹]")
_FOOTNOTE = re.compile(r"\[\^[\w-]{1,40}\]:.{0,300}|\[\d{1,4}\]:? ?<?https?://\S+")
_SOURCES_HEADING = re.compile(r"(?i)[#* ]*+(?:sources?|references?|citations?|footnotes?)[*: ]*+")
_SOURCE_LINE = re.compile(r"(?:\[\^?\d{1,4}\]|\d{1,3}[.)]|[-*•]|https?://).{0,300}")
_STUTTER = re.compile(r"([^\w\s=*-])\1{7}|\b([^\W\d]++)(?:\s+\2\b){3}", re.IGNORECASE)
_LONGEST_HEADING = 8  # words
_LEAST_WORDS = 3
_RUN = 3
_MOST_REPEATED = 0.3


class Draft(NamedTuple):
    sentences: tuple[str, ...]
    """The finished ones that have words, without citations and headings."""
    flaws: tuple[str, ...]


def draft_of(answer: str, language: str, min_sentences: int) -> Draft:
    """Split an answer and find its flaws. Raise `NoAnswer` if it has too few sentences to judge."""
    text, citations = _without_citations(answer)
    sentences = [text[begin:end] for begin, end in sentence_spans(text, language)]
    # In a list whose items have no full stops, the last needs none.
    is_bare_list = all(LIST_ITEM.match(each) and not is_finished(each) for each in sentences[-2:])
    is_cut_off = not is_bare_list and not is_finished(text)
    finished = [each for each in (sentences[:-1] if is_cut_off else sentences) if not _is_heading(each)]

    words = scan(finished)
    tokens = words.tokens.tolist()
    ends = words.counts.cumsum().tolist()
    spellings = [tuple(tokens[begin:end]) for begin, end in zip([0, *ends], ends, strict=False)]
    worded = [spelling for spelling in spellings if spelling]
    if sum(len(spelling) >= _LEAST_WORDS for spelling in set(worded)) < min_sentences:
        raise NoAnswer(f"it has fewer than {min_sentences} different finished sentences of {_LEAST_WORDS} words")

    runs = list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))
    flaws = {
        "it is cut off": is_cut_off,
        "it repeats a sentence": len(set(worded)) < len(worded),
        "it repeats runs of words": len(set(runs)) < (1 - _MOST_REPEATED) * len(runs),
        "it stutters": _STUTTER.search(text) is not None,
        "it has more citations than words": citations > len(tokens),
    }
    return Draft(
        tuple(sentence for sentence, spelling in zip(finished, spellings, strict=True) if spelling),
        tuple(flaw for flaw, is_found in flaws.items() if is_found),
    )


def _without_citations(answer: str) -> tuple[str, int]:
    """Return the text without its markers and its closing list of sources, and how many of those there were."""
    text, sources = _without_sources(answer) if "\n" in answer else (answer, 0)
    text, markers = _CITATION.subn("", text) if _HINT_OF_CITATION.search(text) else (text, 0)
    return text, sources + markers


def _without_sources(answer: str) -> tuple[str, int]:
    lines = answer.split("\n")

    def start_of_last(kind: re.Pattern[str]) -> int:
        at = len(lines)
        while at and (not (line := lines[at - 1].strip()) or kind.fullmatch(line)):
            at -= 1
        return at

    listed = start_of_last(_SOURCE_LINE)
    has_heading = 0 < listed < len(lines) and _SOURCES_HEADING.fullmatch(lines[listed - 1].strip())
    end = listed - 1 if has_heading else start_of_last(_FOOTNOTE)
    return "\n".join(lines[:end]).rstrip(), sum(bool(line.strip()) for line in lines[end:])


def _is_heading(sentence: str) -> bool:
    """A long or finished one is judged like any sentence, so that nothing hides in it."""
    if not sentence.startswith(("#", "**")) or not HEADING.match(f"{sentence}\n"):
        return False
    return len(sentence.lstrip("# ").split()) <= _LONGEST_HEADING and not is_finished(sentence)
