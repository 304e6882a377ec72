"""Texts with fields of the user's own: a rating, the system that wrote each, or another measure's score."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.extract import Extract
from ..data.permutations import id_text
from ..data.values import describe, describe_keys, parse_order
from ..errors import InputError, located
from ..io.record import Record
from .statistics import Floats

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "none", "null"}
_ABSENT = object()


class LabelledTexts:
    """T records, held so that any field can be read as a column. A dot in a field's name reaches into an object."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.records = list(records)
        if not self.records:
            raise InputError("the corpus has no texts")
        self.texts = list(map(_as_it_reads, self.records))

    def __len__(self) -> int:
        return len(self.records)

    def has(self, field: str) -> bool:
        return any(_value(record, field) is not _ABSENT for record in self.records)

    def labels(self, field: str) -> list[str | None]:
        """Return the field as text, with None where it is missing."""
        return [_label(value) for value in self._values(field)]

    def numbers(self, field: str) -> Floats:
        """Return `[T]`, with NaN where the field is missing. A list, as of several ratings, gives its mean."""
        numbers = np.empty(len(self))
        for index, (record, value) in enumerate(zip(self.records, self._values(field), strict=True)):
            try:
                numbers[index] = _mean(value)
            except (ArithmeticError, TypeError, ValueError):
                shown = "one that is too large" if isinstance(value, int) else describe(value)
                raise record.error(f"the field {field!r} must be a finite number, such as 3.5; got {shown}") from None
        if np.isnan(numbers).all():
            raise InputError(f"the field {field!r} is empty in every record")
        return numbers

    def columns(self, fields: str | Sequence[str]) -> dict[str, Floats]:
        """Return the `numbers` of each field. One that holds an object gives a column for each of its keys."""
        columns = {}
        for field in [fields] if isinstance(fields, str) else fields:
            keys = dict.fromkeys(key for value in self._values(field) if isinstance(value, Mapping) for key in value)
            for name in [f"{field}.{key}" for key in keys] or [field]:
                columns[name] = self.numbers(name)
        return columns

    def _values(self, field: str) -> list[Any]:
        if not self.has(field):
            raise InputError(f"no record has the field {field!r}; the first has {describe_keys(_own(self.records[0]))}")
        return [None if (value := _value(record, field)) is _ABSENT else value for record in self.records]


def _as_it_reads(record: Record) -> Extract:
    """A text is judged in the `order` of its record if it has one, as it is when it is scored."""
    text = record.extract()
    if record.fields.get("order") is None:
        return text
    with located(record.place):
        return replace(text.rearranged(parse_order("order", record.fields["order"], len(text))), references=())


def _own(record: Record) -> Mapping[str, Any]:
    """A table with a sentence a row repeats a text's fields in each of its rows."""
    return record.rows[0] | record.fields if record.rows else record.fields


def _value(record: Record, field: str) -> Any:
    """A spreadsheet's `System` is the field `system`, unless that is there too."""
    value: Any = _own(record)
    while isinstance(value, Mapping):
        if field in value:
            return value[field]
        if alike := [key for key in value if str(key).strip().casefold() == field.casefold()]:
            return value[alike[0]]
        outer, _, field = field.partition(".")
        value = value.get(outer) if field else None
    return _ABSENT


def _label(value: Any) -> str | None:
    is_nan = isinstance(value, float) and math.isnan(value)
    return None if is_nan else (id_text(value) or "").strip() or None


def _mean(value: Any) -> float:
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):  # a list in a cell of CSV
        value = value[1:-1].replace(",", " ").split()
    if isinstance(value, list | tuple | np.ndarray):
        numbers = [number for number in map(_number, np.ravel(np.array(value, object))) if not math.isnan(number)]
        return math.fsum(numbers) / len(numbers) if numbers else math.nan
    return _number(value)


def _number(value: Any) -> float:
    if value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS):
        return math.nan
    if math.isinf(number := float(value)):
        raise OverflowError
    return number
