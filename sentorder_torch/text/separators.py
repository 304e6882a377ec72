"""The markers that summarisers and their corpora put between sentences, lines and articles.

Prose may speak of a marker too, as in "Run head -n <n> to see it". One that is in doubt stays in the text as a word.
"""

import re
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

from .endings import ends_sentence

HIGHLIGHT = "@highlight"
"""In a CNN or Daily Mail story, the article ends and its summary starts at the first such line."""

_ONE_A_SENTENCE = r"<q>|</?t>|<(?i:eos)>|\[CLS\] ?\[SEP\]|\[SEP\] ?\[CLS\]|\[X_SEP\]|<S_SEP>"
_BETWEEN_ARTICLES = re.compile(r"\|{5}|story_separator_special_tag|<doc-sep>")
_LOOSER = rf"<n>|</?s>|NEWLINE_CHAR|{_BETWEEN_ARTICLES.pattern}|^\[CLS\]|\[SEP\](?= ?$)|(?<=[.!?] )\[SEP\]"
_MARKER = re.compile(rf"(?P<exact>{_ONE_A_SENTENCE})|{_LOOSER}")
_HINT = re.compile(r"<|\[[CSX]|NEWLINE_CHAR|\|{5}|story_sep")
_EOS = re.compile("(?P<exact><eos>)", re.IGNORECASE)
_EOS_WITHOUT_A_STOP = re.compile("<(?<![.!?] <)eos>", re.IGNORECASE)
_COMMON_IN_PROSE = ("<n>", "<q>", "<s>", "</s>", "<eos>", "[sep]")
_OPENERS = ("<s>", "</s>", "<t>", "[CLS]")

_FIRST_WORD = re.compile(r"\W*(\w*)")
_FINAL_MARK = re.compile(r"[.!?](?!\w)|[。！？]")
_INTRODUCES = re.compile(r"""(?i)(?:[`(\[=/]|(?<!\S)(?:the|an|e\.g\.,?|i\.e\.,?|--?[a-z][a-z-]*) +)$""")
_OPENS_A_QUOTE = re.compile(r"""\w[,:]? ["'“‘]$""")
_CLOSES = re.compile(r"[,;:!?)\]/]|\.(?![\w.])")
_LEADS_ON = re.compile(r"(?i)\b(?:a|and|or|of|to|with|by|as|is|for|at|from|tokens?|markers?|tags?) +$")
_CARRIES_ON = re.compile(r" +(?:and|or|of|to|with|as|is|are|for|at|when|if|tokens?|markers?|tags?)\b")
_GLANCE = 80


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
    spans = [span for begin, end in _between(text, markers) if (span := stripped(text, begin, end))]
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


def split_at_eos(line: str) -> list[str]:
    """Split a line of a corpus that is known to put `<eos>` between its sentences."""
    if not _EOS_WITHOUT_A_STOP.search(line):
        return _EOS.split(line)[::2]
    markers = _in_use(line, list(_EOS.finditer(line)), are_expected=True)
    return [line[begin:end] for begin, end in _between(line, markers)]


def _between(text: str, markers: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    begins = [0, *(found.end() for found in markers)]
    return zip(begins, [*(found.start() for found in markers), len(text)], strict=True)


def _markers(text: str) -> list[re.Match[str]]:
    if not _HINT.search(text):
        return []
    html = {"<q>"} if "</q>" in text else set()
    if not (text.lstrip().startswith("<t>") and "</t>" in text):
        html |= {"<t>", "</t>"}
    if "<s>" in text and not text.lstrip().startswith(("<s>", "</s>")):
        html |= {"<s>", "</s>"}
    return _in_use(text, [found for found in _MARKER.finditer(text) if found[0] not in html])


class _Gap(NamedTuple):
    """One marker, or several in a row, with the nearest text on each side."""

    before: str
    markers: list[re.Match[str]]
    after: str

    @property
    def style(self) -> tuple[str, bool]:
        """The first marker, and whether it touches the text before it."""
        return self.markers[0][0].lower(), not self.before[-1:].isspace()


def _in_use(text: str, markers: list[re.Match[str]], are_expected: bool = False) -> list[re.Match[str]]:
    """Leave out the markers that the text only speaks of. `are_expected` says that its corpus is known to use them."""
    gaps = _gaps(text, markers)
    if not gaps:
        return []
    opening = None if gaps[0].before.strip() else gaps.pop(0)
    has_capitals = _first_word(opening.after if opening else text)[:1].isupper()
    opens = opening is not None and _opens(opening, text)
    is_wrapped = opens and bool(gaps) and not gaps[-1].after.strip()  # as in "<s> it fell </s>"
    used = _parting(text, gaps, has_capitals, are_expected or is_wrapped)
    if opening and (used or are_expected or (opens and has_capitals and not gaps)):
        used = [opening, *used]
    return [found for gap in used for found in gap.markers]


def _opens(gap: _Gap, text: str) -> bool:
    """Is it a start token, and not the subject of a sentence, as in "[CLS] is the first token"?"""
    marker = gap.markers[0][0]
    return marker in _OPENERS and (marker == "<t>" or " ." in text or not _CARRIES_ON.match(gap.after))


def _parting(text: str, gaps: list[_Gap], has_capitals: bool, are_expected: bool) -> list[_Gap]:
    """Return the gaps that part sentences. One that surely does speaks for the others of its style."""
    are_sure = [_surely_parts(gap, has_capitals) for gap in gaps]
    if all(are_sure):
        return gaps
    styles = {gap.style for gap in compress(gaps, are_sure)}
    is_prose = ends_sentence(text)
    if len(gaps) == 1:
        is_prose = bool(_FINAL_MARK.search(text)) or (gaps[0].style == ("<n>", False) and not has_capitals)
    used: list[_Gap] = []
    for gap, is_sure in zip(gaps, are_sure, strict=True):
        marker = gap.style[0]
        ends_the_text = bool(used) and not gap.after.strip() and marker != "<n>"
        is_expected = are_expected or ends_the_text or gap.style in styles or marker not in _COMMON_IN_PROSE
        if is_sure or _seems_to_part(gap, has_capitals, is_prose, is_expected):
            used.append(gap)
    return used


def _gaps(text: str, markers: list[re.Match[str]]) -> list[_Gap]:
    gaps: list[_Gap] = []
    parts = [text[begin:end] for begin, end in _between(text, markers)]
    for found, (before, after) in zip(markers, pairwise(parts), strict=True):
        if gaps and not before.strip():
            gaps[-1].markers.append(found)
            gaps[-1] = gaps[-1]._replace(after=after)
        else:
            gaps.append(_Gap(before[-_GLANCE:] if before[-_GLANCE:].strip() else before, [found], after))
    return gaps


def _surely_parts(gap: _Gap, has_capitals: bool) -> bool:
    """Does a sentence end before it, and another start after it?"""
    before = gap.before
    is_tokenised = before.endswith((" .", " . "))
    if is_tokenised or [found[0] for found in gap.markers[:2]] == ["NEWLINE_CHAR"] * 2:
        return True
    if not ends_sentence(before) or _is_spoken_of(gap):
        return False
    return not (has_capitals and before[-1].isspace() and _first_word(gap.after).islower())


def _seems_to_part(gap: _Gap, has_capitals: bool, is_prose: bool, is_expected: bool) -> bool:
    """Judge a marker after a headline or a sentence without a stop, where it might also be a word.

    Args:
        has_capitals: whether the text starts with a capital.
        is_prose: whether the text ends its sentences with stops, or has only a lone `<n>`, which is a placeholder.
        is_expected: whether the rest of the text, or the marker's rare name, shows that such markers are in use.
    """
    before, _, after = gap
    marker, touches = gap.style
    word = _first_word(after)
    if _is_spoken_of(gap):
        return False
    if marker == "<q>" and touches:  # as HTML, it would have been closed
        return True
    if has_capitals and word.islower():
        return is_expected and (touches or ends_sentence(before))
    if is_expected:
        return True
    if not after.strip():
        return touches and marker != "<n>"
    if touches and not after[0].isspace() and (before[-1].islower() or word.istitle()):
        return True
    if is_prose or _LEADS_ON.search(before) or _CARRIES_ON.match(after):
        return False
    return word.istitle() or not has_capitals


def _is_spoken_of(gap: _Gap) -> bool:
    """Is it quoted, after an article or a command's flag, or before a sign that starts no sentence?"""
    is_quoted = gap.after.startswith(tuple("\"'”’")) and _OPENS_A_QUOTE.search(gap.before)
    return bool(is_quoted or _INTRODUCES.search(gap.before) or _CLOSES.match(gap.after))


def _first_word(text: str) -> str:
    found = _FIRST_WORD.match(text)
    return found[1] if found else ""
