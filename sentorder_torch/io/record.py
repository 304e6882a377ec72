"""A record as it came from a file, and its values as JSON."""

import json
import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ..data.extract import Extract
from ..errors import InputError, SentorderWarning
from ..text.separators import Marking
from .schema import Schema

MAX_RECORD = 16 << 20
TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD >> 20} MB"


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where a record is. As a `Struct`, it is made five times as fast as a named tuple."""

    file: str
    number: int | None = None
    """Its line, or in Parquet its row, counted from where reading began."""
    skipped: int = 0
    """The bytes before that, which another rank reads. Their lines are counted only if a message needs them."""
    earlier: int = 0
    """How many records before it begin on its line."""

    @property
    def name(self) -> str:
        """A name that no other record has."""
        return f"{self}.{self.earlier + 1}" if self.earlier else str(self)

    @property
    def line(self) -> int | None:
        return self.number and self.number + (_lines_in(self.file, self.skipped) if self.skipped else 0)

    def __str__(self) -> str:
        return self.file if self.number is None else f"{self.file}:{self.line}"


class Record(msgspec.Struct, gc=False):
    """One text of a file, in the user's own fields.

    Attributes:
        line: its JSON as it was written; or with a `fault`, whatever was written.
        plain_text: it is from a format that has only sentences.
        fault: why it could not be read.
        rejection: why a job could not use it.
        is_filler: it is an empty line of a corpus. A job answers it, to keep its output aligned, but it is no text.
        marking: in plain text, the markers that stood between its sentences.
        rows, row_lines: from a table with a sentence a row, those rows and their lines.
        types: from Parquet, the Arrow types of its fields, and as `sentences[].KEY` those of its sentences' keys.
        arrow_row: from Parquet, the batch that holds it unchanged, and its index there.
    """

    fields: dict[str, Any]
    place: Place
    line: bytes | None = None
    schema: Schema = Schema()
    plain_text: bool = False
    fault: str | None = None
    rejection: str | None = None
    is_filler: bool = False
    marking: Marking | None = None
    rows: list[dict[str, Any]] | None = None
    row_lines: list[int | None] | None = None
    types: dict[str, Any] | None = None
    arrow_row: tuple[Any, int] | None = None

    @property
    def is_empty_line(self) -> bool:
        return self.plain_text and self.fields == {"sentences": []}

    def extract(self) -> Extract:
        try:
            return self.unplaced_extract()
        except InputError as error:
            raise self.error(error) from None

    def unplaced_extract(self) -> Extract:
        """Do as `extract` does, but leave the record's place out of any error."""
        if self.fault is not None:
            raise InputError(self.fault)
        return self.schema.extract(self.fields)

    def in_our_terms(self) -> "Record":
        """Return the record with its fields under our names and in our shapes, and with running text split."""
        if self.fault is not None:
            raise self.error(self.fault)
        try:
            fields = self.schema.renamed(self.fields)
        except InputError as error:
            raise self.error(error) from None
        if fields is self.fields:
            return self
        types = self.types and {
            name: type for name, type in self.types.items() if fields.get(name) is self.fields.get(name)
        }
        arrow_row = None if self.schema.columns else self.arrow_row
        return Record(dict(fields), self.place, schema=self.schema.after_renaming, types=types, arrow_row=arrow_row)

    def error(self, cause: object) -> InputError:
        return (type(cause) if isinstance(cause, InputError) else InputError)(f"{self.place}: {cause}")

    def exact_fields(self) -> dict[str, Any]:
        """Return a copy of the fields to change and write, in which fractions and NaN stay as they were written."""
        if self.line is None or self.fault is not None:
            return dict(self.fields)
        fields: dict[str, Any] = json.loads(self.line, parse_float=msgspec.Raw, parse_constant=msgspec.Raw)
        return fields


def unreadable(place: Place, cause: object, line: bytes) -> Record:
    return Record({}, place, bytes(line), fault=str(cause))


@cache
def _lines_in(path: str, size: int) -> int:
    lines = 0
    with Path(path).open(encoding="latin-1", newline="") as file:
        while size > 0 and (line := file.readline()):
            lines, size = lines + 1, size - len(line)
    return lines


def encode_json(value: Any) -> bytes:
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:  # half a surrogate pair, which only an escape can spell
        return json.dumps(value, separators=(",", ":"), default=_as_built_in).encode()


def encode_each(values: Sequence[Any]) -> list[bytes]:
    try:
        return list(map(_encoder.encode, values))
    except UnicodeEncodeError:
        return list(map(encode_json, values))


def encode_fields(fields: Mapping[str, Any]) -> bytes:
    """Encode the user's own fields, and warn of numbers that JSON cannot hold."""
    encoded = encode_json(fields)
    if b"null" in encoded:
        warn_of_lost_numbers(fields)
    return encoded


def warn_of_lost_numbers(fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        if _has_no_number(value):
            message = f"JSON has no infinity or NaN, so those in {name!r} become null; Parquet keeps them"
            warnings.warn(message, SentorderWarning, stacklevel=2)


def _has_no_number(value: object) -> bool:
    if isinstance(value, float):
        return not math.isfinite(value)
    if isinstance(value, dict):
        return any(map(_has_no_number, value.values()))
    return isinstance(value, list | tuple) and any(map(_has_no_number, value))


def _as_text(value: Any) -> Any:
    """Spell a value that only Parquet holds, such as a time in nanoseconds."""
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_encoder = msgspec.json.Encoder(enc_hook=_as_text)


def _as_built_in(value: object) -> Any:
    return float(bytes(value)) if isinstance(value, msgspec.Raw) else msgspec.to_builtins(value, enc_hook=_as_text)
