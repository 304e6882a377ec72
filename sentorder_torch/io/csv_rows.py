"""The header and rows of CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from ..errors import InputError
from .blocks import Lines, is_blank
from .record import MAX_RECORD, FileName, Place

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_TITLE_LINES = 20


class Header(NamedTuple):
    number: int
    names: list[str]
    separator: str
    quoting: Any = csv.QUOTE_MINIMAL


class Row(NamedTuple):
    number: int
    cells: dict[str, str]
    fault: str | None


def plain_name(name: str) -> str:
    """Letter case, spaces and underscores make no other column."""
    return re.sub(r"[\s_-]", "", name.casefold())


def find_header(
    head: Sequence[tuple[int, str]], fits: Callable[[list[str]], object], may_be_alone: bool = False
) -> Header | None:
    """The first line whose `plain_name`s fit. Only if it `may_be_alone` is one column enough."""
    lines = [(number, line) for number, line in head if not is_blank(line)][:_TITLE_LINES]
    for separators in (_SEPARATORS, _NO_SEPARATOR * may_be_alone):
        for number, line in lines:
            for separator in separators:
                cells = next(_reader([line[:4096]], Header(number, [], separator), strict=False))
                if (len(cells) > 1 or separator == _NO_SEPARATOR) and fits(list(map(plain_name, cells))):
                    return _with_quoting(Header(number, [cell.strip() for cell in cells], separator), head)
    return None


def read_rows(lines: Lines, header: Header, name: str) -> Iterator[Row]:
    """Empty rows and repeats of the header, which joined files have, are passed over."""
    names, file = list(header.names), FileName(name)
    while not names[-1]:
        names.pop()
    names = [each or f"column {index + 1}" for index, each in enumerate(names)]
    if repeated := [each for each in names if names.count(each) > 1]:
        raise InputError(f"{Place(file, header.number)}: the header has the column {repeated[0]} twice")
    number = last = header.number

    def body() -> Iterator[str]:
        nonlocal last
        for last, line in dropwhile(lambda line: line[0] <= header.number, lines):  # noqa: B007
            yield f"{line}\n"

    try:
        for cells in _reader(body(), header):
            if not all(map(is_blank, cells)) and [cell.strip() for cell in cells] != header.names:
                fits = all(map(is_blank, cells[len(names) :]))
                fault = None if fits else f"the row has {len(cells)} cells, but the header has {len(names)}"
                own = dict(zip(names, [*cells, *[""] * len(names)], strict=False))
                yield Row(number + 1, own if fits else own | {"": header.separator.join(cells[len(names) :])}, fault)
            number = last
    except csv.Error as error:
        raise InputError(f"{Place(file, number + 1)}: not valid CSV ({error}); is a quote left open?") from None


def _reader(lines: Iterable[str], header: Header, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return csv.reader(lines, delimiter=header.separator, quoting=header.quoting, skipinitialspace=True, strict=strict)


def _with_quoting(header: Header, head: Sequence[tuple[int, str]]) -> Header:
    """Many programs write tabs between cells and quote nothing. Then a quote that opens a cell is part of its text."""
    if header.separator not in ("\t", _NO_SEPARATOR):
        return header
    cells = [cell for number, line in head if number > header.number for cell in line.split(header.separator)]
    inside = [cell for cell in cells if '"' in cell[1:-1].replace('""', "")]
    return header._replace(quoting=csv.QUOTE_NONE) if inside else header
