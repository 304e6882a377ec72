"""Finding the sentences of a paragraph, so that no cut falls inside its markup."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ..text.dependence import NUMBER_LABEL, is_numbered, stays_first, stays_last
from ..text.spacing import unwrapped
from ..text.splitting import sentence_spans
from .draft import Passage, Piece, Reason, Span
from .inline import Run, masked, runs_in
from .markdown import Definitions, Paragraph
from .prose import enclosed_spans, unknown_sign
from .regions import Regions

# Breaks that the writer meant: Markdown's own three, and those before a bullet or after a line in bold.
_HARD_BREAK = re.compile(
    r"(?:(?<! ) {2,}|\\)[\r\n]\s*|<br\s*/?>\s*|[\r\n]\s*[•◦▪‣]\s*|(?<=\*\*)[\r\n]\s*(?=\*\*|[A-Z])|(?<=\*\*:)[\r\n]\s*"
    r"|[\r\n]\s*(?=\*\*[^*\r\n]+(?::\*\*|\*\*:))"
)
_MARKED_LABEL = re.compile(r"\*\*|__|!\[")
_LABELLED_LINE = re.compile(rf"(?:^|[\r\n]\s*)(?=[A-Z][\w.-]*(?: [\w-]+){{0,2}}:\s|\w{{1,6}}：|{NUMBER_LABEL})")
_LABEL_OF_AN_ITEM = re.compile(r"[`\[*_]|.{0,60}?(?::| [-\u2013\u2014])\s|.{0,30}?：")
# A citation, a picture or a value between two sentences may belong to either, or to neither.
_ASIDE = re.compile(
    r"(?:!?\[\[[^\[\]]*\]\]|!?\[[^\[\]]*(?<![.!?])\](?P<target>\([^()]*\)|\[[^\[\]]*\])?|\{\{[^{}]*\}\}|@[\w:-]++"
    r"|<(?:img[^<>]*|[^<>]*/)>|<(?:a|cite|span|su[bp])\b[^<>]*>[^<>.]*</\w+>)(?:\s*(?P<next>\w)|\Z)"
)
_NOT_SPACE = re.compile(r"\S")


def reason_to_skip(text: str, runs: Sequence[Run]) -> Reason | None:
    """Return None if all in a paragraph is plain prose, or markup that the parser knows."""
    source = masked(text, runs)
    if any(run.is_unknown for run in runs) or unknown_sign(source) is not None:
        return "markup"
    return "unclosed" if enclosed_spans(source) is None else None


def has_loose_markup(text: str, passage: Passage) -> bool:
    """Is there markup between two sentences, of which we cannot tell where it belongs?"""
    for index, piece in enumerate(passage.pieces):
        if aside := _ASIDE.match(text, piece.begin, piece.end):
            is_link = aside["target"] is not None
            if aside["next"] is None:
                is_loose = index > 0 and not is_link
            else:
                is_loose = aside["next"].isupper() and (index > 0 or not (is_link or passage.keeps_first))
            if is_loose and len(passage.pieces) > 1:
                return True
    return False


def passages_in(
    text: str, paragraph: Paragraph, runs: Sequence[Run], definitions: Definitions, language: str
) -> Iterator[Passage]:
    """Yield the paragraph as a passage; or, if it has hard line breaks, each stretch between them.

    Yield nothing if a stretch would hold half of a link, an emphasis or a quotation.
    """
    marked = list(_marked_spans(runs))
    at = paragraph.begin
    quoted = [(at + begin, at + end) for begin, end in enclosed_spans(masked(text, runs)) or ()]
    whole = Regions([*marked, *quoted])
    breaks = _breaks(text, paragraph)
    if any(begin in whole for begin, _ in breaks):
        return
    unbreakable = sorted([*marked, *(span for span in quoted if text[span[0]] == "[")])
    edges = [paragraph.begin, *(edge for span in breaks for edge in span), paragraph.end]
    for begin, end in zip(edges[::2], edges[1::2], strict=True):
        end = begin + len(text[begin:end].rstrip())
        own = runs_in(text, begin, end, definitions) if breaks else runs
        if pieces := _sentences(text, own, whole, language):
            label = _LABEL_OF_AN_ITEM if paragraph.is_in_list else _MARKED_LABEL
            readings = [piece.reading for piece in pieces]
            has_label = label.match(text, begin, pieces[0].end) is not None and not is_numbered(readings)
            yield Passage(
                pieces,
                keeps_first=has_label or stays_first(readings),
                keeps_last=stays_last(readings),
                unbreakable=unbreakable[bisect_left(unbreakable, (begin,)) : bisect_left(unbreakable, (end,))],
                is_read_only=paragraph.skipped_for is not None,
            )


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


def _sentences(text: str, runs: Sequence[Run], whole: Regions, language: str) -> list[Piece]:
    reading = "".join(run.reading for run in runs)
    if not reading.strip():
        return []
    # Code holds full stops and quotes of its own, and may start a sentence in lower case.
    named = "".join(_as_a_name(run.reading) if run.is_verbatim else run.reading for run in runs)
    named = named.replace("\n", " ")
    free_offsets: list[int | None] = []
    for run in runs:
        free_offsets += range(run.begin, run.end) if _is_free(run) else [None] * len(run.reading)
    pieces = []
    begin = runs[0].begin
    read_from = 0
    for (_, read_to), _ in pairwise(sentence_spans(named, language)):
        if (end := _cut_at(reading, free_offsets, read_to)) is not None and end not in whole:
            pieces.append(Piece(begin, end, one_line(reading[read_from:read_to])))
            begin = next(_NOT_SPACE.finditer(text, end)).start()
            read_from = read_to
    return [*pieces, Piece(begin, runs[-1].end, one_line(reading[read_from:]))]


def one_line(reading: str) -> str:
    return " ".join(unwrapped(reading).split())


def _as_a_name(code: str) -> str:
    return _NOT_SPACE.sub("x", code).capitalize()


def _cut_at(reading: str, free_offsets: Sequence[int | None], at: int) -> int | None:
    """Return where in the source a sentence ends whose reading ends `at`, or None if that is inside markup."""
    if reading[at].isspace():
        return free_offsets[at]
    last = free_offsets[at - 1]
    is_unspaced_script = not reading[at - 1].isascii() or not reading[at].isascii()
    return last + 1 if last is not None and is_unspaced_script else None
