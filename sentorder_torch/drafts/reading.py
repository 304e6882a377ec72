"""From a text to a draft, in each of the formats that hold prose."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import get_args

from ..errors import InputError, check_choice
from ..text.dependence import continues_about, is_complete, is_continued
from ..text.endings import COLONS, ends_sentence
from ..text.separators import first_marker
from ..text.splitting import check_language, holds_several, language_of, sentence_spans
from .draft import LINE_BREAK, Draft, DraftFormat, Lines, Passage, Piece, Reason, Skipped, Unit
from .inline import Run, runs_in
from .markdown import Definitions, Paragraph, has_a_sentence, has_markup, markup_of, paragraphs_in
from .sentences import has_loose_markup, one_line, passages_in, reason_to_skip

_TITLE = re.compile(r"[^\r\n]{0,59}[\w:,]")
_OPENING_QUOTES = "\"'“‘„«»「"
_PARAGRAPHS_FOR_THE_LANGUAGE = 100


def read_draft(text: str, format: DraftFormat, unit: Unit = "sentence", language: str | None = None) -> Draft:
    """Find the passages of a text. The formats are the command line's, and the language is detected if not given."""
    if not isinstance(text, str):
        raise InputError(f"a draft must be a string, got {type(text).__name__}")
    check_choice("format", format, get_args(DraftFormat))
    check_choice("unit", unit, get_args(Unit))
    check_language(language)
    lines = Lines(text)
    definitions: Definitions = {}
    paragraphs = list(_paragraphs(lines, format, definitions))
    if format in ("text", "lines"):  # these hold texts that have nothing to do with each other, and no markup
        if unit == "paragraph":
            passages = list(_sections(text, paragraphs, definitions))
        elif format == "text":
            passages = [_line_by_line(lines, paragraph) for paragraph in paragraphs]
        else:
            language = language or _language(text, paragraphs)
            passages = [passage for each in paragraphs for passage in _line(text, each, language)]
        return Draft(text, [replace(passage, opens=True) for passage in passages], unit, lambda _: None)
    if unit == "paragraph":
        paragraphs = [each for each, _ in _screened(text, paragraphs, definitions)]
        passages = list(_sections(text, paragraphs, definitions))
    else:
        language = language or _language(text, paragraphs)
        passages, paragraphs = _prose(text, paragraphs, format, definitions, language)
    skipped = [
        Skipped(lines.index_at(each.begin) + 1, each.skipped_for)
        for each in paragraphs
        if each.skipped_for and has_a_sentence(text[each.begin : each.end])
    ]
    return Draft(text, _with_opening(text, passages, paragraphs), unit, partial(_markup, definitions), skipped)


def is_a_sentence_a_line(text: str) -> bool:
    """Is a text without markup, and each of its lines one whole sentence?"""
    lines = LINE_BREAK.split(text)
    broken = [
        line for line, after in pairwise(lines) if line.strip() and after.strip() and not is_complete(line.strip())
    ]
    is_wrapped = bool(broken) and any(map(ends_sentence, lines))
    if is_wrapped or any(map(holds_several, lines)) or has_markup(text):
        return False
    return not any(each.skipped_for for each, _ in _screened(text, paragraphs_in(Lines(text), {}, is_plain=False), {}))


def _paragraphs(lines: Lines, format: DraftFormat, definitions: Definitions) -> Iterable[Paragraph]:
    if format == "markdown":
        return paragraphs_in(lines, definitions, is_plain=False)
    if format == "paragraphs":
        return (part for each in paragraphs_in(lines, definitions, is_plain=True) for part in _parted(lines, each))
    blocks = [
        list(rows) for is_filled, rows in groupby(range(len(lines)), lambda row: bool(lines[row].strip())) if is_filled
    ]
    if format == "lines":
        blocks = [[row] for rows in blocks for row in rows]
    return (Paragraph(lines.filled_span(rows[0])[0], lines.filled_span(rows[-1])[1], False, True) for rows in blocks)


def _language(text: str, paragraphs: Sequence[Paragraph]) -> str:
    start = [each for each in paragraphs if each.skipped_for in (None, "component")][:_PARAGRAPHS_FOR_THE_LANGUAGE]
    return language_of(" ".join(text[each.begin : each.end] for each in start))


def _screened(
    text: str, paragraphs: Iterable[Paragraph], definitions: Definitions
) -> Iterator[tuple[Paragraph, list[Run]]]:
    """Mark each paragraph that holds anything but prose and known markup. Those that were parsed come with runs."""
    is_in_a_quotation = False
    for paragraph in paragraphs:
        if paragraph.skipped_for not in (None, "component"):
            yield paragraph, []
            continue
        runs = runs_in(text, paragraph.begin, paragraph.end, definitions)
        reason = reason_to_skip(text, runs)
        goes_on_quoting = is_in_a_quotation and text[paragraph.begin] in _OPENING_QUOTES
        is_in_a_quotation = reason == "unclosed"
        reason = reason or ("unclosed" if goes_on_quoting else paragraph.skipped_for)
        yield paragraph._replace(skipped_for=reason), runs


def _prose(
    text: str, paragraphs: Sequence[Paragraph], format: DraftFormat, definitions: Definitions, language: str
) -> tuple[list[Passage], list[Paragraph]]:
    """Return the passages of sentences, and the paragraphs with the reasons for which any are skipped."""
    passages: list[Passage] = []
    screened = []
    for paragraph, runs in _screened(text, paragraphs, definitions):
        reason = paragraph.skipped_for
        if runs and format == "paragraphs" and (own := _between_markers(text, paragraph, language)):
            reason = None
        elif reason in (None, "component"):
            own = list(passages_in(text, paragraph, runs, definitions, language))
            has_words = any(run.reading.strip() for run in runs)
            if (has_words and not own) or any(has_loose_markup(text, each) for each in own):
                own, reason = [], "markup"
        else:
            own = []
        if own and passages and paragraph.follows_paragraph and _leans_on(passages[-1], own[0]):
            own[0] = replace(own[0], keeps_first=True)
        passages += own
        screened.append(paragraph._replace(skipped_for=reason))
    return passages, screened


def _leans_on(earlier: Passage, passage: Passage) -> bool:
    return continues_about(" ".join(piece.reading for piece in earlier.pieces), passage.pieces[0].reading)


def _line(text: str, line: Paragraph, language: str) -> Iterable[Passage]:
    runs = runs_in(text, line.begin, line.end, {})
    return _between_markers(text, line, language) or passages_in(text, line, runs, {}, language)


def _between_markers(text: str, paragraph: Paragraph, language: str) -> list[Passage]:
    """In plain text, a summariser's `<q>` or `<n>` parts two sentences, and is no HTML."""
    source = text[paragraph.begin : paragraph.end]
    if LINE_BREAK.search(source) or first_marker(source) is None:
        return []
    at = paragraph.begin
    pieces = [Piece(at + begin, at + end, source[begin:end]) for begin, end in sentence_spans(source, language)]
    return [Passage(pieces)] if pieces else []


def _markup(definitions: Definitions, source: str) -> tuple[object, Reason | None]:
    return markup_of(source, definitions), reason_to_skip(source, runs_in(source, 0, len(source), definitions))


def _parted(lines: Lines, paragraph: Paragraph) -> Iterator[Paragraph]:
    """In plain prose, a short line or an indent shows a title, a greeting or a new paragraph, with no blank line."""
    if paragraph.skipped_for:
        yield paragraph
        return
    rows = _rows(lines, paragraph)
    width = max(len(lines[row]) for row in rows)
    least_indent = min((_indent(lines[row]) for row in rows[1:]), default=0)
    is_at_a_start = True
    for row, after in pairwise(rows):
        line = lines[row].strip()
        word = lines[after].split(None, 1)[0] if lines[after].strip() else ""
        is_title = is_at_a_start and _TITLE.fullmatch(line) and word[:1].isupper() and 2 * len(line + word) < width
        is_at_a_start = ends_sentence(line)
        if is_title or (is_at_a_start and _indent(lines[after]) > least_indent):
            yield paragraph._replace(end=lines.filled_span(row)[1])
            paragraph = paragraph._replace(begin=lines.filled_span(after)[0], follows_paragraph=True)
    yield paragraph


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _rows(lines: Lines, paragraph: Paragraph) -> range:
    return range(lines.index_at(paragraph.begin), lines.index_at(paragraph.end) + 1)


def _line_by_line(lines: Lines, paragraph: Paragraph) -> Passage:
    return Passage([Piece(*lines.filled_span(row), lines[row].strip()) for row in _rows(lines, paragraph)])


def _sections(text: str, paragraphs: Sequence[Paragraph], definitions: Definitions) -> Iterator[Passage]:
    """Yield each run of paragraphs. One without a final mark is a title, a picture or an introduction, and ends it."""
    runs: list[list[Piece]] = []
    introduced = set()
    for before, paragraph in zip([None, *paragraphs], paragraphs, strict=False):
        if paragraph.is_in_list or paragraph.skipped_for:
            continue
        follows = paragraph.follows_paragraph and not (before and before.skipped_for)
        reading = "".join(run.reading for run in runs_in(text, paragraph.begin, paragraph.end, definitions))
        last = runs[-1][-1].reading if runs else ""
        if not (follows and is_complete(last)):
            runs.append([])
            if follows and last.endswith(COLONS):
                introduced.add(paragraph.begin)
        runs[-1].append(Piece(paragraph.begin, paragraph.end, one_line(reading)))
    for run in runs:
        if not (is_complete(run[-1].reading) or run[-1].reading.endswith(COLONS)):
            run.pop()
        if run:
            keeps_first = run[0].begin in introduced or is_continued([piece.reading for piece in run])
            yield Passage(run, keeps_first, keeps_last=not is_complete(run[-1].reading))


def _with_opening(text: str, passages: list[Passage], paragraphs: Sequence[Paragraph]) -> list[Passage]:
    """Mark the first passage with a whole sentence, unless it is in a list. Only badges and titles may precede it."""
    for index, passage in enumerate(passages):
        if is_complete(passage.pieces[0].reading):
            unread = (each for each in paragraphs if each.skipped_for and each.begin < passage.begin)
            opens = any(each.begin == passage.begin and not each.is_in_list for each in paragraphs)
            opens &= not any(has_a_sentence(text[each.begin : each.end]) for each in unread)
            return [*passages[:index], replace(passage, opens=opens), *passages[index + 1 :]]
    return passages
