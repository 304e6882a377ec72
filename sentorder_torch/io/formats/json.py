"""JSON Lines, in our own fields or Re-BART's; and JSON that is laid out in any other way."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import count, repeat
from typing import Any

import msgspec

from ...data.values import are_strings, as_list, describe, parse_order
from ...errors import InputError
from ..blocks import Block, Damaged
from ..reader import START_RECORDS, BlockReader, InputFile, Reader
from ..record import MAX_RECORD, TOO_LARGE, Place, Record, encode_each, unreadable
from ..writer import Results, Writer

MAX_DEPTH = 100
_TOO_DEEP = f"the JSON is nested too deeply; the limit is {MAX_DEPTH} levels"
_SPACE = re.compile(r"[\s\ufeff]*")
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")
_LIST_OF_TEXTS = re.compile(r'\[\s*"')
_LONGEST_TOKEN = 12
_QUOTE = ord('"')  # only an empty object has none
_STARTS_LIKE_JSON = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([{"]|\[\s*("|$)|\]\s*$|$))""")
_decode = msgspec.json.Decoder().decode


def read_lines(file: InputFile) -> Reader:
    return BlockReader(file, partial(_line_records, reads_rebart=_reads_rebart(file)), glance=START_RECORDS)


def read_values(file: InputFile) -> Reader:
    """Read objects one after another, or arrays of them, of any size. An array of strings is one text."""
    return Reader(_value_records(_Scanner(file.stream.pieces(), file.name), _reads_rebart(file)))


class JsonLines(Writer):
    def encode(self, results: Results) -> bytes:
        return b"\n".join([*self._objects(results), b""])

    def _objects(self, results: Results) -> list[bytes]:
        """Return each record's own JSON, with the added fields put in before its last brace."""
        objects = self.own_json(results.records)
        names = tuple((kind, name) for name, kind in self.names.items() if kind in results.columns)
        if not names:
            return objects
        added = encode_each(list(map(_struct(names), *(results.columns[kind] for kind, _ in names))))
        pairs = zip(objects, added, strict=True)
        return [b",".join((own[:-1], ours[1:])) if _QUOTE in own else ours for own, ours in pairs]


class JsonArray(JsonLines):
    header = b"[\n"
    separator = b",\n"
    footer = b"\n]\n"

    def encode(self, results: Results) -> bytes:
        return self.separator.join(self._objects(results))


@cache
def _struct(names: tuple[tuple[str, str], ...]) -> Any:
    """Return a class for the added fields, which is encoded faster than a dict. A null `error` is left out."""
    fields: list[Any] = [(kind, Any, None) if kind == "error" else kind for kind, _ in names]
    return msgspec.defstruct("Added", fields, rename=dict(names), omit_defaults=True, gc=False)


def starts_like_json(line: str) -> bool:
    return _STARTS_LIKE_JSON.match(line) is not None


def is_a_value_a_line(lines: list[str]) -> bool:
    """Is it JSON Lines? The second line is tried too, as the first may be damaged; but not if it is indented."""
    first = lines[0].strip()
    if first[0] == "[" and not _LIST_OF_TEXTS.match(first):
        return False
    if len(lines) == 1:
        return True
    for line in (first, lines[1].rstrip()):
        try:
            if line[0] in "{[" and json.loads(line) is not None:
                return True
        except json.JSONDecodeError:
            continue
        except (ValueError, RecursionError):
            return True
    return False


def _reads_rebart(file: InputFile) -> bool:
    """A user who names the field of the sentences gets that field."""
    return dict(file.columns).get("sentences", "sentences") == "sentences"


def _line_records(block: Block, reads_rebart: bool) -> Iterable[Record]:
    """Parse a block in one pass of C if every line is an ordinary record, and otherwise a line at a time."""
    lines = list(map(bytes.strip, block.split()))
    with suppress(ValueError, RecursionError):
        values = list(map(_decode, lines))
        are_ordinary = set(map(type, values)) == {dict} and "shuf_sents" not in set().union(*values)
        if are_ordinary and not any(map(_is_too_deep, values, lines)):
            places = map(Place, repeat(block.file), count(block.first_line), repeat(block.skipped))
            return map(Record, values, places, lines)
    return _line_by_line(block, reads_rebart)


def _line_by_line(block: Block, reads_rebart: bool) -> Iterator[Record]:
    for number, line in block.lines():
        place = block.place(number)
        if isinstance(line, Damaged):
            yield unreadable(place, line.cause, line)
            continue
        try:
            yield _record(parse_json(line), place, line.strip(), reads_rebart)
        except (ValueError, RecursionError) as error:
            if text := line.decode().strip():
                yield unreadable(place, _why_not_json(text, error), line)


def parse_json(line: bytes) -> Any:
    try:
        return _decode(line)
    except msgspec.DecodeError:
        # Python's own writer emits NaN and lone surrogates, which the strict, fast parser refuses.
        return json.loads(line.decode())


def _value_records(scanner: "_Scanner", reads_rebart: bool) -> Iterator[Record]:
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
    """Reads JSON values from a window on the text. `json` and msgspec would need all of a large array in memory."""

    def __init__(self, pieces: Iterator[str], name: str) -> None:
        self.pieces, self.name, self.decoder = pieces, name, json.JSONDecoder()
        self.text, self.at, self.counted, self.line = "", 0, 0, 1
        self.last = Place(name)

    def place(self) -> Place:
        self.line += self.text.count("\n", self.counted, self.at)
        self.counted = self.at
        return Place(self.name, self.line)

    def next_character(self) -> str:
        """Skip any space, and return the character after it; or "" at the end."""
        while (end := _SPACE.match(self.text, self.at).end()) == len(self.text):  # type: ignore[union-attr]
            if not self._extend():
                return ""
        self.at = end
        return self.text[end]

    def is_at_list_of_texts(self) -> bool:
        while self.text[self.at + 1 :].isspace() or self.at + 1 == len(self.text):
            if not self._extend():
                break
        return _LIST_OF_TEXTS.match(self.text, self.at) is not None

    def record(self, reads_rebart: bool) -> Record:
        self.next_character()
        place = self.place()
        if place.number == self.last.number:
            place = Place(self.name, place.number, earlier=self.last.earlier + 1)
        self.last = place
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
    if _is_too_deep(value, line):
        return unreadable(place, _TOO_DEEP, line)
    if type(value) is dict:
        is_rebart = "shuf_sents" in value and reads_rebart and "sentences" not in value
        return _from_rebart(Record(value, place, line), line) if is_rebart else Record(value, place, line)
    if isinstance(value, list) and are_strings(value):
        return Record({"sentences": value}, place)
    return unreadable(place, f'a record must be an object with "sentences", got {describe(value)}', line)


def _is_too_deep(value: Any, line: bytes) -> bool:
    if len(line) - len(line.replace(b"[", b"").replace(b"{", b"")) <= MAX_DEPTH:  # `count` is slower
        return False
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
