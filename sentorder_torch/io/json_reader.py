"""JSON Lines, in our own fields or Re-BART's; and JSON that is laid out in any other way."""

import json
import re
from collections.abc import Iterator
from operator import methodcaller
from typing import Any, NamedTuple

import msgspec

from ..data.extract import Extract, bare_extracts
from ..data.values import as_list, describe, parse_order
from ..errors import InputError
from .blocks import Block, Damaged, count_byte, split_lines
from .record import MAX_RECORD, TOO_LARGE, FileName, Place, Record, unreadable
from .schema import Schema

MAX_DEPTH = 100
_TOO_DEEP = f"the JSON is nested too deeply; the limit is {MAX_DEPTH} levels"
_SPACE = re.compile(r"[\s\ufeff]*")
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")
LIST_OF_TEXTS = re.compile(r'\[\s*"')
_LONGEST_TOKEN = 12
_MOST_COLUMNS, _GLANCE = 64, 1 << 16
_decoder = msgspec.json.Decoder()


def line_records(block: Block, reads_rebart: bool = True) -> Iterator[Record]:
    for number, line in block.lines():
        place = Place(block.name, number)
        if isinstance(line, Damaged):
            yield unreadable(place, line.cause, line)
            continue
        try:
            yield _record(parse_json(line), place, line.strip(), reads_rebart)
        except (ValueError, RecursionError) as error:
            if text := line.decode().strip():
                yield unreadable(place, _why_not_json(text, error), line)


class Bare(NamedTuple):
    """Records of bare sentences and fields of the user's own, with an entry for each in every list."""

    lines: list[bytes]
    fields: list[dict[str, Any]]
    extracts: list[Extract]


def bare_records(block: Block, schema: Schema) -> Bare | None:
    """Read a block with no step in Python for each record.

    Returns None if any record needs `line_records`, which also names what is wrong with it.
    """
    if b'"documents"' in block.data[:_GLANCE]:
        return None
    lines = list(filter(None, map(bytes.strip, split_lines(block.data))))
    try:
        fields = list(map(_decoder.decode, lines))
    except (ValueError, RecursionError):
        return None
    if set(map(type, fields)) != {dict}:
        return None
    keys = set(map(tuple, fields))
    names = set[str]().union(*keys)
    if len(names) > _MOST_COLUMNS or "shuf_sents" in names or (texts := schema.bare_sentences(fields, keys)) is None:
        return None
    for name in names - {schema.text_field}:
        column = list(map(methodcaller("get", name), fields))
        if not {dict, list}.isdisjoint(map(type, column)) and _is_too_deep(column):
            return None
    return Bare(lines, fields, bare_extracts(texts))


def parse_json(line: bytes) -> Any:
    try:
        return _decoder.decode(line)
    except msgspec.DecodeError:
        # Python's own writer emits NaN and lone surrogates, which the strict, fast parser refuses.
        return json.loads(line.decode())


def value_records(pieces: Iterator[str], name: str, reads_rebart: bool = True) -> Iterator[Record]:
    """Objects one after another, or arrays of them, of any size. An array of strings is one text."""
    scanner = _Scanner(pieces, FileName(name))
    while start := scanner.next_character():
        if start != "[" or scanner.is_at_list_of_texts():
            yield scanner.record(reads_rebart)
            continue
        scanner.at += 1
        separator = "]" if scanner.next_character() == "]" else ","
        while separator == ",":
            yield scanner.record(reads_rebart)
            separator = scanner.next_character()
            if separator not in (",", "]"):
                cause = f"expected a comma or ], got {separator!r}" if separator else "the file is cut off"
                raise InputError(f"{scanner.place()}: not valid JSON: {cause}")
            scanner.at += separator == ","
        scanner.at += 1


class _Scanner:
    """A window on the text, which holds one value at least."""

    def __init__(self, pieces: Iterator[str], name: FileName) -> None:
        self.pieces, self.name, self.decoder = pieces, name, json.JSONDecoder()
        self.text, self.at, self.counted, self.line = "", 0, 0, 1
        self.last = Place(name)

    def place(self) -> Place:
        self.line += self.text.count("\n", self.counted, self.at)
        self.counted = self.at
        return Place(self.name, self.line)

    def next_character(self) -> str:
        """After any space; "" at the end."""
        while (end := _SPACE.match(self.text, self.at).end()) == len(self.text):  # type: ignore[union-attr]
            if not self._extend():
                return ""
        self.at = end
        return self.text[end]

    def is_at_list_of_texts(self) -> bool:
        while self.text[self.at + 1 :].isspace() or self.at + 1 == len(self.text):
            if not self._extend():
                break
        return LIST_OF_TEXTS.match(self.text, self.at) is not None

    def record(self, reads_rebart: bool) -> Record:
        self.next_character()
        place = self.place()
        self.last = place = place._replace(earlier=self.last.earlier + 1) if place.number == self.last.number else place
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
                break
            except json.JSONDecodeError as error:
                is_open, into, rest = error.msg.startswith("Unterminated"), error.pos - self.at, self.text[error.pos :]
                is_short = is_open or len(rest) < _LONGEST_TOKEN
                if not (is_short and self._extend()):
                    self.at += into
                    cause = "the file is cut off" if is_open or not rest.strip() else error.msg
                    raise InputError(f"{self.place()}: not valid JSON: {cause}") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{place}: {_why_not_json('', error)}") from None
        line, self.at = _LINE_BREAK.sub("", self.text[self.at : end]).encode(), end
        return _record(value, place, line, reads_rebart)

    def _extend(self) -> bool:
        place = self.place()
        if len(self.text) - self.at > MAX_RECORD:
            raise InputError(f"{place}: {TOO_LARGE}")
        piece = next(self.pieces, None)
        self.text, self.at, self.counted = self.text[self.at :] + (piece or ""), 0, 0
        return piece is not None


def _record(value: Any, place: Place, line: bytes, reads_rebart: bool) -> Record:
    if count_byte(line, b"[") + count_byte(line, b"{") > MAX_DEPTH and _is_too_deep(value):
        return unreadable(place, _TOO_DEEP, line)
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return Record({"sentences": value}, place)
    if not isinstance(value, dict):
        return unreadable(place, f'a record must be an object with "sentences", got {describe(value)}', line)
    record = Record(value, place, line)
    is_rebart = reads_rebart and "shuf_sents" in value and "sentences" not in value
    return _from_rebart(record, line) if is_rebart else record


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        parts = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, (dict, list)))
        level = [inner for part in parts for inner in part if isinstance(inner, (dict, list))]
        if not level:
            return False
    return True


def _from_rebart(record: Record, line: bytes) -> Record:
    fields = record.exact_fields()
    try:
        shuffled = as_list("shuf_sents", fields.pop("shuf_sents"))
        answer = as_list("orig_sents", fields.pop("orig_sents", None))
        indices = [int(each) if isinstance(each, str) and each.isdecimal() else each for each in answer]
        is_text = any(isinstance(each, str) for each in indices)  # as BeDiscovER has it
        if is_text and sorted(map(str, answer)) == sorted(map(str, shuffled)):
            return Record(fields | {"sentences": answer}, record.place)
        order = parse_order("orig_sents", indices, len(shuffled))
    except InputError as error:
        return unreadable(record.place, error, line)
    return Record(fields | {"sentences": [shuffled[index] for index in order]}, record.place)


def _why_not_json(line: str, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error})"
    if line.startswith("```"):
        return "not JSON, but a Markdown code fence; take that line out"
    if not re.match(r"""\{|\[\s*([{"]|$)""", line):
        return "not JSON; for plain text, give --format text"
    if error.pos >= len(line) or error.msg.startswith("Unterminated"):
        return "the JSON stops short: the line is cut off, or a record spans lines (give --format json)"
    return f"not valid JSON at column {error.colno}: {error.msg}"
