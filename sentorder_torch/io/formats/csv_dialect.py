"""The header and rows of CSV and its kin, whatever the separator and whatever stands above the header.

`csv.reader` parses the rows. The separator is the one that gives the header a column we know, because sniffers judge
by the rows, and prose is full of commas and quotes. Of 400 tables of news sentences (plain, under a title, of one
column, and with tabs and no quoting), `csv.Sniffer` misread 295, CleverCSV 111, and this none.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, dropwhile, pairwise, repeat
from typing import Any, NamedTuple

from ...data.fields import plain_name
from ...errors import InputError
from ..blocks import Lines, TextStream, is_blank
from ..record import MAX_RECORD, Place, Record, encode_json

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_TITLE_LINES, _LINES_IN_A_ROW = 20, 400
_FENCE = re.compile(r"```\w*\s*")
_ESCAPED_CELL = r'"(?:[^"\\]|\\.)*+"'
_UNESCAPED = {'"': '""', "\\": "\\"}
_Cells = tuple[int, list[str]]


class Header(NamedTuple):
    number: int
    names: list[str]
    separator: str
    is_padded: bool = False
    """A space follows each separator, and so is no part of a cell."""

    @property
    def columns(self) -> list[str]:
        """The names, with one made up for each column that has none, unless that is at the end."""
        count = max(index for index, name in enumerate(self.names) if name) + 1
        return [name or f"column {index + 1}" for index, name in enumerate(self.names[:count])]


def find_header(
    head: Sequence[tuple[int, str]], fit: Callable[[list[str]], int], may_be_alone: bool = False
) -> Header | None:
    """Return the first of the lines that are most like a header, or None if none is.

    Args:
        fit: takes a line's cells as `plain_name`s, and says how like a header they are; 0 if not at all.
        may_be_alone: the table may have only one column.
    """
    lines = [(number, line) for number, line in head if not is_blank(line)][:_TITLE_LINES]
    best, top, last = None, 0, -1
    for place, (number, line) in enumerate(lines):
        for separator in _SEPARATORS + _NO_SEPARATOR * may_be_alone:
            cells = next(_reader([line[:4096]], separator, strict=False))
            score = fit(list(map(plain_name, cells))) if len(cells) > 1 or separator == _NO_SEPARATOR else 0
            follows_a_title = best is not None and last == place - 1 and sum(map(bool, best.names)) == 1
            if score > top or (score == top and follows_a_title):
                is_padded = line.count(f"{separator} ") == line.count(separator) > 0
                best, top, last = Header(number, [cell.strip() for cell in cells], separator, is_padded), score, place
    return best


def read_rows(stream: TextStream, header: Header) -> Iterator[Record]:
    """Yield a record for each row, but not for empty ones, code fences, or the header that joined files repeat."""
    names, file = header.columns, stream.name
    if repeated := [each for each in names if names.count(each) > 1]:
        raise InputError(f"{Place(file, header.number)}: the header has the column {repeated[0]} twice")
    below = dropwhile(lambda line: line[0] <= header.number, stream.lines(keeps_ends=True))
    lines = ((number, _with_quotes_doubled(line, header.separator)) for number, line in below)
    plain = list(map(plain_name, header.names))
    parse = _loosely_quoted if header.separator in ("\t", _NO_SEPARATOR) else _quoted
    for (number, cells), following in pairwise(chain(parse(lines, header, file), [(0, [])])):
        if all(map(is_blank, cells)) or (len(cells) == len(plain) and _is_header(cells, plain)):
            continue
        if len(cells) == 1 and _FENCE.fullmatch(cells[0]):
            continue
        own, fault = dict(zip(names, chain(cells, repeat("")), strict=False)), None
        if not all(map(is_blank, cells[len(names) :])):
            own[""] = header.separator.join(cells[len(names) :])
            fault = f"the row has {len(cells)} cells, but the header has {len(names)}"
        elif len(cells) < len(names) and not following[0] and stream.is_unfinished:
            fault = "the last row is cut off"
        yield Record(own, Place(file, number), encode_json(own) if fault else None, fault=fault)


def _is_header(cells: Sequence[str], plain: Sequence[str]) -> bool:
    return all(plain_name(cell) == name for cell, name in zip(cells, plain, strict=True))


def _with_quotes_doubled(line: str, separator: str) -> str:
    """Spark puts a backslash before a quote. A row is read in that way only if it is not valid in the usual one."""
    if '\\"' not in line:
        return line
    usual, escaped = _row_patterns(separator)
    if usual.fullmatch(line) or not escaped.fullmatch(line):
        return line
    return re.sub(_ESCAPED_CELL, lambda cell: re.sub(r'\\(["\\])', lambda pair: _UNESCAPED[pair[1]], cell[0]), line)


@cache
def _row_patterns(separator: str) -> list[re.Pattern[str]]:
    mark = re.escape(separator)
    cells = (rf'(?: *+{quoted}|[^"{mark}]*+)' for quoted in (r'"(?:[^"]|"")*+(?:"|$)', _ESCAPED_CELL))
    return [re.compile(rf"{cell}(?:{mark}{cell})*+\s*") for cell in cells]


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _with_spaces(cells: list[str], lines: list[str], header: Header) -> list[str]:
    """Put back the spaces that start a cell. They were skipped in case a quote followed them."""
    if header.is_padded or not any(line.startswith(" ") or f"{header.separator} " in line for line in lines):
        return cells
    try:
        whole = next(csv.reader(lines, delimiter=header.separator))
    except csv.Error:
        return cells
    if len(whole) != len(cells):
        return cells
    return [spaced if spaced.lstrip(" ") == cell else cell for spaced, cell in zip(whole, cells, strict=True)]


def _quoted(lines: Lines, header: Header, file: str) -> Iterator[_Cells]:
    numbers: list[int] = []
    taken: list[str] = []

    def counted() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            taken.append(line)
            yield line

    try:
        for cells in _reader(counted(), header.separator):
            yield numbers[0], _with_spaces(cells, taken, header)
            numbers.clear()
            taken.clear()
    except csv.Error as error:
        cause = "is a quote left open?"
        if any('\\"' in line for line in taken):
            cause = """write a quote as "", not \\" (in Spark, with the option escape='"')"""
        raise InputError(f"{Place(file, numbers[0])}: not valid CSV ({error}); {cause}") from None


def _loosely_quoted(lines: Lines, header: Header, file: str) -> Iterator[_Cells]:
    """Parse rows of tabs, which many programs never quote. If an early row has a bare quote, all quotes are text."""
    window = deque[tuple[int, str]]()
    _fill(window, lines)
    start, quotes_nothing = deque(window), False
    while start and not quotes_nothing and len(window) - len(start) < _LINES_IN_A_ROW // 2:
        quotes_nothing = _next_quoted(start, header) is None
    while window:
        number = window[0][0]
        cells = None if quotes_nothing else _next_quoted(window, header)
        yield number, _unquoted(window.popleft()[1], header.separator) if cells is None else cells
        if len(window) <= _LINES_IN_A_ROW // 2:
            _fill(window, lines)


def _unquoted(line: str, separator: str) -> list[str]:
    return line.rstrip("\r\n").split(separator)


def _fill(window: deque[tuple[int, str]], lines: Lines) -> None:
    room = MAX_RECORD - sum(len(line) for _, line in window)
    while room > 0 and len(window) < _LINES_IN_A_ROW and (line := next(lines, None)):
        window.append(line)
        room -= len(line[1])


def _next_quoted(window: deque[tuple[int, str]], header: Header) -> list[str] | None:
    """Take a row from the window. Return None, and leave it there, if a spreadsheet would not have quoted it so."""
    separator = header.separator
    reader = _reader((line for _, line in window), separator)
    try:
        cells: list[str] = next(reader)
    except csv.Error:
        return None
    is_bare = any('"' in cell and cell in cells for cell in _unquoted(window[0][1], separator))
    if is_bare or any(separator in cell and ("\n" in cell or "\r" in cell) for cell in cells):
        return None
    return _with_spaces(cells, [window.popleft()[1] for _ in range(reader.line_num)], header)
