"""Records from JSON Lines or plain text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, dropwhile, groupby
from pathlib import PurePath
from typing import Any

import msgspec

from ..errors import InputError
from ..extract import Extract, describe
from ..record import parse_record
from .lines import OnBytes, display_name, read_lines


class Format(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"


_ENDINGS = {".jsonl": Format.JSONL, ".ndjson": Format.JSONL, ".json": Format.JSONL, ".txt": Format.TEXT}
_TABLE_ENDINGS = (".csv", ".tsv", ".parquet", ".xlsx")
_STARTS_LIKE_JSON = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{\["]|$))""")

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, Any]
    place: str  # FILE:LINE
    line: str | None = None  # the JSON as it was written

    def extract(self) -> Extract:
        try:
            return parse_record(self.fields)
        except InputError as error:
            raise self.error(error) from None

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.place}: {cause}")


def format_from_ending(path: str) -> Format | None:
    ending = PurePath(path.lower().removesuffix(".gz")).suffix
    if ending in _TABLE_ENDINGS:
        raise InputError(f"{path}: {ending} is not a supported format; use JSON Lines (.jsonl) or plain text (.txt)")
    return _ENDINGS.get(ending)


def read_records(
    path: str, format: Format | None = None, encoding: str | None = None, on_bytes: OnBytes | None = None
) -> tuple[Format, Iterator[Record]]:
    """The file's format and, lazily, its records. Unless `format` is given, the ending and first line settle it."""
    by_ending = format or format_from_ending(path)
    lines: Lines = dropwhile(lambda line: _is_blank(line[1]), read_lines(path, encoding, on_bytes))
    first = next(lines, None)
    if first is not None:
        lines = chain([first], lines)
    if format is None:
        format = Format.JSONL if first and _STARTS_LIKE_JSON.match(first[1]) else by_ending or Format.TEXT
    return format, (_json_records if format is Format.JSONL else _text_records)(lines, display_name(path))


def _is_blank(line: str) -> bool:
    return not line or line.isspace()


def _text_records(lines: Lines, name: str) -> Iterator[Record]:
    for blank, block in groupby(lines, lambda line: _is_blank(line[1])):
        if not blank:
            numbers, sentences = zip(*block, strict=True)
            yield Record({"sentences": list(sentences)}, f"{name}:{numbers[0]}")


def _json_records(lines: Lines, name: str) -> Iterator[Record]:
    for number, line in lines:
        if _is_blank(line):
            continue
        try:
            fields = _parse_json(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{number}: {_why_not_json(line, error)}") from None
        if not isinstance(fields, dict):
            raise InputError(f'{name}:{number}: each line must be one object with "sentences", got {describe(fields)}')
        yield Record(fields, f"{name}:{number}", line)


def _parse_json(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        # Python's own writer emits NaN and lone surrogates, which the strict, fast parser refuses.
        return json.loads(line)


def _why_not_json(line: str, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if not isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error})"
    if not line.lstrip().startswith(("{", "[")):
        return "not JSON; for plain text, give --format text"
    if error.pos >= len(line.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON stops short: the line is cut off, or a record spans lines (write one object a line)"
    return f"not valid JSON at column {error.colno}: {error.msg}"
