"""The header and rows of CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, pairwise, repeat
from typing import Any, NamedTuple

from ...errors import InputError
from ..blocks import Lines, TextStream, is_blank
from ..record import MAX_RECORD, FileName, Place

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_TITLE_LINES, _LINES_IN_A_ROW = 20, 400
_Cells = tuple[int, list[str]]


class Header(NamedTuple):
    number: int
    names: list[str]
    separator: str


class Row(NamedTuple):
    number: int
    cells: dict[str, Any]
    fault: str | None


def plain_name(name: str) -> str:
    """Letter case, spaces and underscores make no other column."""
    return re.sub(r"[\s_-]", "", name.casefold())


def find_header(
    head: Sequence[tuple[int, str]], fit: Callable[[list[str]], int], may_be_alone: bool = False
) -> Header | None:
    """The first line whose `plain_name`s fit best, if above 0. Only if it `may_be_alone` is one column enough."""
    lines = [(number, line) for number, line in head if not is_blank(line)][:_TITLE_LINES]
    best, top, last = None, 0, -1
    for place, (number, line) in enumerate(lines):
        for separator in _SEPARATORS + _NO_SEPARATOR * may_be_alone:
            cells = next(_reader([line[:4096]], separator, strict=False))
            score = fit(list(map(plain_name, cells))) if len(cells) > 1 or separator == _NO_SEPARATOR else 0
            follows_a_title = best is not None and last == place - 1 and sum(map(bool, best.names)) == 1
            if score > top or (score == top and follows_a_title):
                best, top, last = Header(number, [cell.strip() for cell in cells], separator), score, place
    return best


def read_rows(stream: TextStream, header: Header) -> Iterator[Row]:
    """Empty rows and repeats of the header, which joined files have, are passed over."""
    names, file = list(header.names), FileName(stream.name)
    while not names[-1]:
        names.pop()
    names = [each or f"column {index + 1}" for index, each in enumerate(names)]
    if repeated := [each for each in names if names.count(each) > 1]:
        raise InputError(f"{Place(file, header.number)}: the header has the column {repeated[0]} twice")
    lines = dropwhile(lambda line: line[0] <= header.number, stream.lines())
    plain = list(map(plain_name, header.names))
    parse = _loosely_quoted if header.separator in ("\t", _NO_SEPARATOR) else _quoted
    for (number, cells), following in pairwise(chain(parse(lines, header.separator, file), [(0, [])])):
        if all(map(is_blank, cells)) or (len(cells) == len(plain) and _is_header(cells, plain)):
            continue
        own, fault = dict(zip(names, chain(cells, repeat("")), strict=False)), None
        if not all(map(is_blank, cells[len(names) :])):
            own[""] = header.separator.join(cells[len(names) :])
            fault = f"the row has {len(cells)} cells, but the header has {len(names)}"
        elif len(cells) < len(names) and not following[0] and stream.is_unfinished:
            fault = "the last row is cut off"
        yield Row(number, own, fault)


def _is_header(cells: Sequence[str], plain: Sequence[str]) -> bool:
    return all(plain_name(cell) == name for cell, name in zip(cells, plain, strict=True))


def _reader(lines: Iterable[str], separator: str, strict: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _quoted(lines: Lines, separator: str, file: FileName) -> Iterator[_Cells]:
    taken: list[int] = []

    def counted() -> Iterator[str]:
        for number, line in lines:
            taken.append(number)
            yield f"{line}\n"

    try:
        for cells in _reader(counted(), separator):
            yield taken[0], cells
            taken.clear()
    except csv.Error as error:
        raise InputError(f"{Place(file, taken[0])}: not valid CSV ({error}); is a quote left open?") from None


def _loosely_quoted(lines: Lines, separator: str, file: FileName) -> Iterator[_Cells]:
    """Many programs write tabs and quote nothing. One row at the start whose quotes are text shows it for all."""
    window = deque[tuple[int, str]]()
    _fill(window, lines)
    start, quotes_nothing = deque(window), False
    while start and not quotes_nothing and len(window) - len(start) < _LINES_IN_A_ROW // 2:
        quotes_nothing = _next_quoted(start, separator) is None
    while window:
        number = window[0][0]
        cells = None if quotes_nothing else _next_quoted(window, separator)
        yield number, window.popleft()[1].split(separator) if cells is None else cells
        if len(window) <= _LINES_IN_A_ROW // 2:
            _fill(window, lines)


def _fill(window: deque[tuple[int, str]], lines: Lines) -> None:
    room = MAX_RECORD - sum(len(line) for _, line in window)
    while room > 0 and len(window) < _LINES_IN_A_ROW and (line := next(lines, None)):
        window.append(line)
        room -= len(line[1])


def _next_quoted(window: deque[tuple[int, str]], separator: str) -> list[str] | None:
    """Takes a row from the window, unless its quotes are not a spreadsheet's."""
    reader = _reader((f"{line}\n" for _, line in window), separator)
    try:
        cells: list[str] = next(reader)
    except csv.Error:
        return None
    is_bare = any('"' in cell and cell in cells for cell in window[0][1].split(separator))
    if is_bare or any("\n" in cell and separator in cell for cell in cells):
        return None
    for _ in range(reader.line_num):
        window.popleft()
    return cells
