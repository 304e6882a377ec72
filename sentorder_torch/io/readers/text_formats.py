"""Formats that hold only sentences: plain text, and the ways that the field's corpora put a text on a line."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ...errors import Once
from ...text.separators import marking_of, split_at_eos
from ...text.splitting import split_paragraph
from ..blocks import Block, Damaged, is_blank
from ..record import Place, Record, unreadable

END_OF_SENTENCE = re.compile("<eos>", re.IGNORECASE)
TAB = re.compile("\t")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

_Line = tuple[int, bytes, str]


def plain_records(block: Block, language: str | None = None) -> Iterator[Record]:
    """Blank lines part the texts. A line is a sentence; or, given a `language`, the text is split in that."""
    for blank, lines in groupby(_decoded(block), lambda line: is_blank(line[2])):
        if not blank:
            yield _record(block, lines, language)


def paragraph_a_line(block: Block, language: str) -> Iterator[Record]:
    return (_record(block, [line], language) for line in _decoded(block))


def separated_records(block: Block, separator: re.Pattern[str]) -> Iterator[Record]:
    name = block.name.name
    warning = Once(f"{name} has lines of one sentence; if they are titles or comments, they are being read as texts")
    for number, raw, line in _decoded(block):
        if isinstance(raw, Damaged):
            yield unreadable(Place(block.name, number), raw.cause, raw)
            continue
        cells = _unquoted([cell.strip() for cell in line.split("\t") if not is_blank(cell)])
        parts = cells if separator is TAB else split_at_eos("\t".join(cells))
        sentences = [part.strip() for part in parts if not is_blank(part)]
        if len(sentences) == 1:
            warning.warn()
        yield Record({"sentences": sentences}, Place(block.name, number), plain_text=True, is_filler=not sentences)


def _decoded(block: Block) -> Iterator[_Line]:
    return ((number, line, line.decode(errors="replace")) for number, line in block.lines())


def _record(block: Block, lines: Iterable[_Line], language: str | None) -> Record:
    numbers, raws, texts = zip(*lines, strict=True)
    for number, raw in zip(numbers, raws, strict=True):
        if isinstance(raw, Damaged):
            return unreadable(Place(block.name, number), raw.cause, b"\n".join(raws))
    place = Place(block.name, numbers[0])
    if language is None:
        return Record({"sentences": list(texts)}, place, plain_text=True)
    text = "\n".join(texts)
    return Record({"sentences": split_paragraph(text, language)}, place, plain_text=True, marking=marking_of(text))


def _unquoted(cells: list[str]) -> list[str]:
    """Undo a spreadsheet's quoting: of every cell, or of those that hold a quote, which it doubles."""
    quoted = [_QUOTED.fullmatch(cell) for cell in cells]
    return [
        found[1].replace('""', '"') if found and (all(quoted) or '""' in found[1]) else cell
        for cell, found in zip(cells, quoted, strict=True)
    ]
