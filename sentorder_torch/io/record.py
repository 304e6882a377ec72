"""A record as it came from a file, and its values as JSON."""

import json
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..data.extract import Extract
from ..data.fields import in_our_shape
from ..errors import InputError, SentorderWarning
from ..text.separators import Marking
from .schema import Schema

MAX_RECORD = 16 << 20
TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD >> 20} MB"


class FileName(NamedTuple):
    name: str
    skipped: int = 0
    """Bytes at its start that were not read. Their lines are counted only if a message needs them."""


class Place(NamedTuple):
    file: FileName
    number: int | None = None
    earlier: int = 0
    """How many records before it begin on its line."""

    @property
    def name(self) -> str:
        """Different for each record."""
        return f"{self}.{self.earlier + 1}" if self.earlier else str(self)

    @property
    def line(self) -> int | None:
        """In Parquet, the row."""
        return self.number and self.number + (_lines_in(*self.file) if self.file.skipped else 0)

    def __str__(self) -> str:
        return self.file.name if self.number is None else f"{self.file.name}:{self.line}"


@dataclass(slots=True)
class Record:
    fields: dict[str, Any]
    place: Place
    line: bytes | None = None
    """The JSON as it was written; or, with a `fault`, whatever was."""
    plain_text: bool = False
    """From a format that has only sentences."""
    rows: list[dict[str, Any]] | None = None
    """From a table with a sentence a row: those rows."""
    fault: str | None = None
    """Why it could not be read."""
    schema: Schema = Schema()  # noqa: RUF009
    rejection: str | None = None
    """Why a job could not use it."""
    row_lines: list[int] | None = None
    """Where each of its `rows` is."""
    marking: Marking | None = None
    """In plain text, the markers that stood between its sentences."""
    types: dict[str, Any] | None = None
    """From Parquet: the Arrow types of its fields, and as `sentences[].KEY` those of its sentences' keys."""
    is_filler: bool = False
    """An empty line of a corpus. A job answers it, so that its output stays aligned, but it is none of the texts."""

    @property
    def is_empty_line(self) -> bool:
        return self.plain_text and self.fields == {"sentences": []}

    def extract(self) -> Extract:
        try:
            return self.unplaced_extract()
        except InputError as error:
            raise self.error(error) from None

    def unplaced_extract(self) -> Extract:
        """`extract`, but an error gives only the cause."""
        if self.fault is not None:
            raise InputError(self.fault)
        return self.schema.extract(self.fields)

    def in_our_terms(self) -> "Record":
        """With the fields that the user mapped under our names, and a paragraph split."""
        if self.fault is not None:
            raise self.error(self.fault)
        if not self.schema.columns:
            shaped = in_our_shape(self.fields)
            return self if shaped is self.fields else self._with(dict(shaped), self.schema)
        try:
            fields = self.schema.renamed(self.fields)
        except InputError as error:
            raise self.error(error) from None
        return self._with(fields, self.schema.applied())

    def _with(self, fields: dict[str, Any], schema: Schema) -> "Record":
        types = self.types and {
            name: type for name, type in self.types.items() if fields.get(name) is self.fields.get(name)
        }
        return Record(fields, self.place, schema=schema, types=types)

    def error(self, cause: object) -> InputError:
        return (type(cause) if isinstance(cause, InputError) else InputError)(f"{self.place}: {cause}")

    def exact_fields(self) -> dict[str, Any]:
        """A copy of the fields to change and write, in which fractions and NaN stay as they were written."""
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


def encode_fields(fields: Mapping[str, Any]) -> bytes:
    """Encode the user's own fields."""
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
    """What only Parquet holds, such as a time in nanoseconds."""
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_encoder = msgspec.json.Encoder(enc_hook=_as_text)


def _as_built_in(value: object) -> Any:
    return float(bytes(value)) if isinstance(value, msgspec.Raw) else msgspec.to_builtins(value, enc_hook=_as_text)
