"""Formats that hold only sentences: plain text, and the ways that the field's corpora put a text on a line."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, groupby

from ..errors import InputError, Once
from .lines import Lines, is_blank
from .record import Record

END_OF_SENTENCE = re.compile("<eos>", re.IGNORECASE)
TAB = re.compile("\t")
_SENTENCE_CELL = r"""(?:^|[,;\t|])\s*"?sentence[ _]?%d"?\s*(?:[,;\t|]|$)"""
STORIES_HEADER = re.compile(rf"(?i)^(?=.*{_SENTENCE_CELL % 1})(?=.*{_SENTENCE_CELL % 2}).*?([,;\t|])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_SENTENCE_COLUMN = re.compile(r"sentence[ _]?(\d+)")


def plain_records(lines: Lines, name: str) -> Iterator[Record]:
    for blank, block in groupby(lines, lambda line: is_blank(line[1])):
        if not blank:
            numbers, sentences = zip(*block, strict=True)
            yield Record({"sentences": list(sentences)}, f"{name}:{numbers[0]}", plain_text=True)


def separated_records(lines: Lines, name: str, separator: re.Pattern[str]) -> Iterator[Record]:
    warning = Once(f"{name} has lines of one sentence; if they are titles or comments, they are being read as texts")
    for number, line in lines:
        cells = _unquoted([cell.strip() for cell in line.split("\t") if not is_blank(cell)])
        parts = cells if separator is TAB else separator.split("\t".join(cells))
        sentences = [part.strip() for part in parts if not is_blank(part)]
        if len(sentences) == 1:
            warning.warn()
        if sentences:
            yield Record({"sentences": sentences}, f"{name}:{number}", plain_text=True)


def _unquoted(cells: list[str]) -> list[str]:
    """Undo a spreadsheet's quoting: of every cell, or of those that hold a quote, which it doubles."""
    quoted = [_QUOTED.fullmatch(cell) for cell in cells]
    return [
        found[1].replace('""', '"') if found and (all(quoted) or '""' in found[1]) else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]


def story_records(lines: Lines, name: str) -> Iterator[Record]:
    """ROCStories' CSV: a header, then a story a row. A title above the header is passed over."""
    headers = ((number, line, found[1]) for number, line in lines if (found := STORIES_HEADER.search(line)))
    start, header, separator = next(headers, (0, "", ""))
    if not header:
        raise InputError(f"{name}: there is no header with the columns sentence1, sentence2 and so on")
    rows = csv.reader(
        chain([header], (f"{line}\n" for _, line in lines)), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        columns = [cell.strip() for cell in next(rows)]
        for row in rows:
            if not all(map(is_blank, row)) and [cell.strip() for cell in row] != columns:  # joined files repeat it
                yield _story(columns, row, f"{name}:{start + rows.line_num - 1}")
    except csv.Error as error:
        raise InputError(f"{name}:{start + rows.line_num - 1}: not valid CSV ({error})") from None


def _story(columns: list[str], row: list[str], place: str) -> Record:
    named = max(index for index, column in enumerate(columns) if column) + 1
    if len(row) < named or not all(map(is_blank, row[named:])):
        raise InputError(f"{place}: the row has {len(row)} cells, but the header has {named}")
    fields, sentences = {}, {}
    for column, cell in zip(columns[:named], row, strict=False):
        if numbered := _SENTENCE_COLUMN.fullmatch(column.lower()):
            if int(numbered[1]) in sentences:
                raise InputError(f"{place}: the header has the column {column} twice")
            sentences[int(numbered[1])] = cell.strip()
        elif column:
            fields[{"storyid": "id", "storytitle": "title"}.get(re.sub("[ _]", "", column.lower()), column)] = (
                cell.strip()
            )
    return Record(
        {**fields, "sentences": [text for _, text in sorted(sentences.items()) if text]}, place, plain_text=True
    )
