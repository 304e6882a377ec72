"""Finding the sentences of a paragraph, so that no cut falls inside its markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ..text.endings import ends_sentence
from ..text.splitting import sentence_spans
from .draft import Passage, Piece, Span
from .inline import Run, runs_in
from .markdown import Definitions, Paragraph

# Breaks that the writer meant: Markdown's own three, and those before a bullet or after a line in bold.
_HARD_BREAK = re.compile(
    r"(?:(?<! ) {2,}|\\)[\r\n]\s*|<br\s*/?>\s*|[\r\n]\s*[•◦▪‣]\s*|(?<=\*\*)[\r\n]\s*(?=\*\*|[A-Z])|(?<=\*\*:)[\r\n]\s*"
    r"|[\r\n]\s*(?=\*\*[^*\r\n]+(?::\*\*|\*\*:))"
)
_NUMBER = r"\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\\?[.)]\s|\(?[A-Z]\)\s|(?:Figure|Fig\.|Table|Step) \d[\d.]*\.\s"
_LABEL = re.compile(rf"\*\*|__|!\[|(?:[A-Z][a-z]\. )?(?:[\w`*-]+ ){{0,2}}[\w`*-]+:\s|{_NUMBER}")
_LABELLED_LINE = re.compile(rf"(?:^|[\r\n]\s*)(?=[A-Z][\w.-]*(?: [\w-]+){{0,2}}:\s|{_NUMBER})")
_LABEL_OF_AN_ITEM = re.compile(r"[`\[*_]|.{0,60}?(?::| [-\u2013\u2014])\s")
_CITATIONS = re.compile(r"(?:\s?\[[^\[\]]{1,20}\]){1,9}$")
_NOT_SPACE = re.compile(r"\S")


def passages_in(text: str, paragraph: Paragraph, definitions: Definitions, language: str) -> Iterator[Passage]:
    """Yield the paragraph as a passage; or, if it has hard line breaks, each stretch between them."""
    runs = runs_in(text, paragraph.begin, paragraph.end, definitions)
    marked = list(_marked_spans(runs))
    breaks = _breaks(text, paragraph)
    if any(begin < at < end for at, _ in breaks for begin, end in marked):
        return  # its stretches would each hold half of a link or an emphasis
    edges = [paragraph.begin, *(edge for span in breaks for edge in span), paragraph.end]
    for begin, end in zip(edges[::2], edges[1::2], strict=True):
        end = begin + len(text[begin:end].rstrip())
        own = runs_in(text, begin, end, definitions) if breaks else runs
        if pieces := _sentences(text, own, language):
            label = _LABEL_OF_AN_ITEM if paragraph.is_in_list else _LABEL
            has_label = label.match(text, begin, pieces[0].end) is not None
            yield Passage(
                pieces,
                keeps_first=has_label or (not own[0].is_verbatim and goes_on(pieces)),
                keeps_last=not is_complete(pieces[-1].reading),
                unbreakable=marked,
            )


def is_complete(reading: str) -> bool:
    """Does the text end in a final mark, and then at most in citations?"""
    return ends_sentence(_CITATIONS.sub("", reading))


def goes_on(pieces: Sequence[Piece]) -> bool:
    """Does the first piece start in mid-sentence, as one may after a formula or a block of code?"""
    return pieces[0].reading.split()[0].islower() and any(piece.reading[0].isupper() for piece in pieces)


def _breaks(text: str, paragraph: Paragraph) -> list[Span]:
    """Return the line breaks that no sentence may cross. Several lines with labels are a dialogue, or a list."""
    source = text[paragraph.begin : paragraph.end]
    if not any(sign in source for sign in ("\n", "\r", "<br")):
        return []
    spans = {found.end(): found.start() for found in _LABELLED_LINE.finditer(source)}
    if len(spans) < 2:
        spans.clear()
    spans |= {found.end(): found.start() for found in _HARD_BREAK.finditer(source)}
    return sorted((paragraph.begin + begin, paragraph.begin + end) for end, begin in spans.items() if end)


def _marked_spans(runs: Sequence[Run]) -> Iterator[Span]:
    for is_free, group in groupby(runs, _is_free):
        if not is_free:
            own = list(group)
            yield own[0].begin, own[-1].end


def _is_free(run: Run) -> bool:
    return run.is_bare and not run.is_enclosed


def _sentences(text: str, runs: Sequence[Run], language: str) -> list[Piece]:
    reading = "".join(run.reading for run in runs)
    if not reading.strip():
        return []
    # Code holds full stops and quotes of its own, and may start a sentence in lower case.
    masked = "".join(_as_a_name(run.reading) if run.is_verbatim else run.reading for run in runs)
    free_offsets: list[int | None] = []
    for run in runs:
        free_offsets += range(run.begin, run.end) if _is_free(run) else [None] * len(run.reading)
    pieces = []
    begin = runs[0].begin
    read_from = 0
    for (_, read_to), _ in pairwise(sentence_spans(masked, language)):
        if (end := _cut_at(reading, free_offsets, read_to)) is not None:
            pieces.append(Piece(begin, end, " ".join(reading[read_from:read_to].split())))
            begin = next(_NOT_SPACE.finditer(text, end)).start()
            read_from = read_to
    return [*pieces, Piece(begin, runs[-1].end, " ".join(reading[read_from:].split()))]


def _as_a_name(code: str) -> str:
    return _NOT_SPACE.sub("x", code).capitalize()


def _cut_at(reading: str, free_offsets: Sequence[int | None], at: int) -> int | None:
    """Return where in the source a sentence ends whose reading ends `at`, or None if that is inside markup."""
    if reading[at].isspace():
        return free_offsets[at]
    last = free_offsets[at - 1]
    is_unspaced_script = not reading[at - 1].isascii()
    return last + 1 if last is not None and is_unspaced_script else None
