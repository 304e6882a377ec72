"""Formats that hold only text: plain text, Markdown, and the ways that corpora put a text on a line."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, starmap
from pathlib import Path
from typing import Any

from ..drafts.draft import Draft, Passage
from ..errors import WarnOnce
from ..text.endings import ends_sentence
from ..text.separators import marking_of, split_at_eos
from ..text.splitting import holds_several, is_torn, split_paragraph
from .blocks import Block, Damaged, is_blank
from .record import FileName, Place, Record, unreadable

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
    warning = WarnOnce(
        f"{name} has lines of one sentence; if they are titles or comments, they are being read as texts"
    )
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


MARKDOWN_ENDINGS = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
OTHER_MARKUP_ENDINGS = (".html", ".htm", ".xml", ".tex", ".rst", ".adoc", ".org", ".rtf", ".typ")
_FENCE = re.compile(r"```[\w+-]*\s*$")
_TABLE_RULE = re.compile(r"\|(?: ?:?-{3,}:? ?\|)+\s*$")
_HEADING = re.compile(r"#{1,6} \S")


def looks_like_markdown(lines: Sequence[str], ending: str) -> bool:
    """Is there a fence, a table's rule, or a heading that stands alone? In a .txt file, the last may be a comment."""
    has_heading = ending != ".txt" and any(
        _HEADING.match(line) and not after.strip() for line, after in pairwise(lines)
    )
    return has_heading or any(_FENCE.match(line) or _TABLE_RULE.match(line) for line in lines)


def looks_like_prose(lines: Sequence[str]) -> bool:
    """Do sentences run on over lines? Or do lines of several mostly stand alone, among titles and list items?"""
    if 10 * sum(starmap(is_torn, pairwise(lines))) > len(lines) and any(map(ends_sentence, lines)):
        return True
    padded = ["", *lines, ""]
    alone = [not (padded[at] + padded[at + 2]).strip() for at, line in enumerate(lines) if holds_several(line)]
    return 2 * sum(alone) > len(alone)


def markdown_in_folders(paths: Sequence[str]) -> list[str]:
    """Replace each folder by the Markdown files anywhere in it, if it has any but hidden ones and packages'."""
    return [file for path in paths for file in _markdown_in(path) or [path]]


def _markdown_in(path: str) -> list[str]:
    names = glob.glob("**/*.*", root_dir=path, recursive=True) if Path(path).is_dir() else []  # noqa: PTH207
    own = (Path(name) for name in sorted(names) if "node_modules" not in Path(name).parts)
    return [str(path / name) for name in own if name.suffix.lower() in MARKDOWN_ENDINGS]


def passage_records(draft: Draft, name: str) -> Iterator[Record]:
    """Yield each paragraph that has a whole sentence, without its markup, and with its file and line as its id."""
    for passage in draft.passages:
        if len(passage.pieces) > 1 or not passage.keeps_last:
            place = Place(FileName(name), draft.place(passage.begin)[0])
            yield Record({"id": place.name, **_fields(passage)}, place)


def _fields(passage: Passage) -> dict[str, Any]:
    """The sentences, under the constraints that they have in the draft."""
    fields = {name: value for name, value in passage.record().items() if value is not None}
    if passage.is_read_only:
        fields["before"] = [list(pair) for pair in pairwise(range(len(passage.pieces)))]
    return fields
