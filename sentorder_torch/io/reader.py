"""Recognising a file's format, and reading its records."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from itertools import chain, dropwhile
from pathlib import Path, PurePath

from ..errors import InputError, check_choice
from ..extract import Extract
from . import perm
from .json_lines import json_records
from .lines import STANDARD_STREAM, Lines, OnBytes, display_name, is_blank, read_lines
from .record import Record
from .text_formats import END_OF_SENTENCE, STORIES_HEADER, TAB, plain_records, separated_records, story_records


class Format(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"
    EOS = "eos"
    TABS = "tabs"
    REBART = "rebart"
    ROCSTORIES = "rocstories"
    PERM = "perm"


_READERS: dict[Format, Callable[[Lines, str], Iterator[Record]]] = {
    Format.JSONL: json_records,
    Format.TEXT: plain_records,
    Format.EOS: partial(separated_records, separator=END_OF_SENTENCE),
    Format.TABS: partial(separated_records, separator=TAB),
    Format.REBART: json_records,
    Format.ROCSTORIES: story_records,
    Format.PERM: perm.single_record,
}
JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_STARTS_LIKE_JSON = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{"]|\[\s*"|$))""")
_HEAD_LINES, _HEAD_CHARACTERS = 100, 1 << 20


def ending(path: str) -> str:
    return PurePath(path.lower().removesuffix(".gz")).suffix


def read_records(
    path: str, format: Format | None = None, encoding: str | None = None, on_bytes: OnBytes | None = None
) -> tuple[Format, Iterator[Record]]:
    """The file's format and, lazily, its records. Unless `format` is given, its first lines settle it."""
    if format in (None, Format.PERM) and path != STANDARD_STREAM and perm.is_collection(Path(path)):
        return Format.PERM, perm.collection_records(Path(path), encoding)
    lines: Lines = dropwhile(lambda line: is_blank(line[1]), read_lines(path, encoding, on_bytes))
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) == _HEAD_LINES or size > _HEAD_CHARACTERS:
            break
    format = format or _recognise(path, [line for _, line in head])
    return format, _READERS[format](chain(head, lines), display_name(path))


def read_extracts(
    paths: Iterable[str], format: Format | None, encoding: str | None, on_bytes: OnBytes | None = None
) -> Iterator[Extract]:
    return (record.extract() for path in paths for record in read_records(path, format, encoding, on_bytes)[1])


def read_corpus(
    path: str | os.PathLike[str], *, format: str | None = None, encoding: str | None = None
) -> Iterator[Extract]:
    """The texts of a file, folder or archive in any format that the command line reads, lazily."""
    if format is not None:
        check_choice("format", format, list(Format))
    return read_extracts([os.fspath(path)], Format(format) if format else None, encoding)


def _recognise(path: str, lines: list[str]) -> Format:
    head = [line for line in lines if not is_blank(line)]
    if not head:
        return Format.JSONL if ending(path) in JSON_ENDINGS else Format.TEXT
    if perm.is_member(Path(path)):
        return Format.PERM
    if _STARTS_LIKE_JSON.match(head[0]):
        return Format.JSONL
    if any(map(STORIES_HEADER.search, head[:10])):
        return Format.ROCSTORIES
    if 2 * sum(bool(END_OF_SENTENCE.search(line)) for line in head) > len(head):
        return _unless_a_table(path, head, Format.EOS)
    if ending(path) in JSON_ENDINGS:
        return Format.JSONL
    in_blocks = any(map(is_blank, lines[: len(head)]))
    if ending(path) == ".tsv" or (not in_blocks and 2 * sum("\t" in line.strip() for line in head) > len(head)):
        return _unless_a_table(path, head, Format.TABS)
    if ending(path) == ".csv":
        raise InputError(f"{path}: the only CSV that is read is ROCStories', with the columns sentence1, sentence2...")
    return Format.TEXT


def _unless_a_table(path: str, head: list[str], format: Format) -> Format:
    """A header, or a column of ids or labels, would silently pass for sentences."""
    rows = [line.strip().split("\t") for line in head if "\t" in line.strip()]
    columns = zip(*(rows[1:] or rows), strict=False)
    labelled = bool(rows) and (all(map(_is_label, rows[0])) or any(all(map(_is_label, each)) for each in columns))
    if labelled or bool(rows) != (format is Format.TABS):
        raise InputError(
            f"{display_name(path)}: this looks like a table (a header, ids or another separator), which is not read; "
            f"for a text a line give --format {format}, and for a sentence a line --format text"
        )
    return format


def _is_label(cell: str) -> bool:
    """A bullet, a number, or one or two plain words that do not end like a sentence."""
    cell = cell.strip().strip('"')
    return not any(map(str.isalpha, cell)) or (re.fullmatch(r"(\S+ )?\S*[\w:]", cell) is not None and cell.isascii())
