"""The markers that summarisers and their corpora put between sentences, lines and articles."""

import re
from typing import NamedTuple

from .endings import ends_sentence

HIGHLIGHT = "@highlight"
"""In a CNN or Daily Mail story, the article ends and its summary starts at the first such line."""

_ONE_A_SENTENCE = r"<q>|</?t>|<eos>|<EOS>|\[CLS\] ?\[SEP\]|\[SEP\] ?\[CLS\]|\[X_SEP\]|<S_SEP>"
_LOOSER = (
    r"<n>|</?s>|NEWLINE_CHAR|\|{5}|story_separator_special_tag|<doc-sep>|^\[CLS\]|\[SEP\](?= ?$)|(?<=[.!?] )\[SEP\]"
)
_BETWEEN_ARTICLES = re.compile(r"\|{5}|story_separator_special_tag|<doc-sep>")
_HINT = re.compile(r"<|\[[CSX]|NEWLINE_CHAR|\|{5}|story_sep")
# After "the" or a backtick, a text is speaking of the marker and not using it.
_MARKER = re.compile(rf"(?<!`)(?<!\b[Tt]he )(?:(?P<exact>{_ONE_A_SENTENCE})|{_LOOSER})")


class Marking(NamedTuple):
    """How a line marked its sentences, so that they can be written back alike."""

    before: str
    between: str
    after: str

    def join(self, sentences: list[str]) -> str:
        return self.before + self.between.join(sentences) + self.after


class Marked(NamedTuple):
    spans: list[tuple[int, int]]
    """The stretches between the markers that are not blank, without the space around them."""
    marking: Marking | None
    """Set if each stretch is one sentence, and so needs no more splitting."""


def first_marker(text: str) -> str | None:
    return next((found[0] for found in _markers(text)), None)


def parts_sentences(text: str) -> bool:
    """Do markers stand between parts of the text, or around it as they do around one sentence?"""
    found = marked(text)
    return found is not None and (len(found.spans) > 1 or found.marking is not None)


def marking_of(text: str) -> Marking | None:
    """Return how to write the text's sentences back. A looser marker is dropped, unless only it shows their ends."""
    found = marked(text)
    if found is None or found.marking is not None:
        return found and found.marking
    if len(found.spans) < 2 or all(ends_sentence(text[begin:end]) for begin, end in found.spans):
        return None
    return Marking("", text[found.spans[0][1] : found.spans[1][0]], "")


def articles_in(text: str) -> list[str]:
    """Part the articles that Multi-News and its like keep in one string."""
    return [article for article in map(str.strip, _BETWEEN_ARTICLES.split(text)) if article]


def marked(text: str) -> Marked | None:
    """Return what stands between the text's markers, or None if it has none."""
    markers = _markers(text)
    if not markers:
        return None
    begins = [0, *(found.end() for found in markers)]
    ends = [*(found.start() for found in markers), len(text)]
    spans = [span for begin, end in zip(begins, ends, strict=True) if (span := stripped(text, begin, end))]
    is_exact = len(spans) > 1 and all(
        found["exact"] for found in markers if spans[0][1] <= found.start() < spans[-1][0]
    )
    if not is_exact and not (len(spans) == 1 and markers[0][0] == "<t>"):
        return Marked(spans, None)
    between = text[spans[0][1] : spans[1][0]] if is_exact else " "
    return Marked(spans, Marking(text[: spans[0][0]].lstrip(), between, text[spans[-1][1] :].rstrip()))


def stripped(text: str, begin: int, end: int) -> tuple[int, int] | None:
    """Narrow a span to what is not space. Returns None if nothing is left."""
    part = text[begin:end]
    kept = len(part.strip())
    begin += len(part) - len(part.lstrip())
    return (begin, begin + kept) if kept else None


def _markers(text: str) -> list[re.Match[str]]:
    if not _HINT.search(text):
        return []
    # These are HTML or placeholders too, unless they are used as summarisers use them.
    others = {"<q>"} if "</q>" in text else set()
    if not text.lstrip().startswith("<t>"):
        others |= {"<t>", "</t>"}
    if "<s>" in text and not text.lstrip().startswith(("<s>", "</s>")):
        others |= {"<s>", "</s>"}
    return [found for found in _MARKER.finditer(text) if found[0] not in others]
