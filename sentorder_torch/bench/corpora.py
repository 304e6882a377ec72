"""Reading the corpus of a benchmark, and telling when two texts or tasks are the same."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ..data.extract import Extract, numbered
from ..data.fields import MISSING, NULLS, found, parse_columns, plain_name
from ..data.permutations import Text, id_text, right_texts
from ..data.values import describe, describe_keys, inverse, parse_order
from ..errors import InputError, located
from ..io import objects
from ..io.corpora import read_records
from ..io.inputs import ReadOptions
from ..io.record import Place, Record
from ..io.schema import Schema
from ..io.texts import TextLike, TextReader
from .statistics import Floats


class Task(NamedTuple):
    """One text of a benchmark, however it is stored."""

    group: object
    texts: bytes  # a hash of its references and rivals
    context: bytes  # a hash of all else that a system or the statistics may use


def task_of(extract: Extract, rivals: Iterable[Text] = ()) -> Task:
    right = extract.right_orders[0]
    names, ranks = [*extract.document_ids, None], inverse(right)
    origins = [extract.origins[index] for index in right] if extract.origins else []
    context = [
        [(names[document], position, date) for document, position, date in origins],
        sorted(filter(None, extract.documents)),
        sorted((ranks[u], ranks[v]) for u, v in extract.before),
        str(extract.group),
    ]
    return Task(extract.group, digest(sorted([*right_texts(extract), *rivals])), digest(context))


def digest(value: object) -> bytes:
    return blake2b(json.dumps(value).encode(), digest_size=8).digest()


_SETTLING_RECORDS = 1000

Corpus = str | os.PathLike[str] | Iterable[TextLike]
Fields = Mapping[str, str | None]


class _Checked(Record):
    """An extract that stands where a record is needed."""

    checked: Extract | None = None

    def unplaced_extract(self) -> Extract:
        assert self.checked is not None
        return self.checked


def extracts_of(corpus: Corpus, name: str = "corpus", fields: Fields | None = None) -> Iterator[Extract]:
    if fields or isinstance(corpus, str | os.PathLike):
        return (record.extract() for record in records_of(corpus, name, fields))
    reader = TextReader()
    return numbered(lambda text: reader.take(text)[0], rows_of(corpus, name))


def records_of(
    corpus: Corpus | Iterable[Record], name: str = "corpus", fields: Fields | None = None, judges: bool = False
) -> Iterator[Record]:
    """Keep the fields that an extract has no place for.

    Args:
        name: says in messages where a value from Python was.
        judges: read running text as a generation, as `Orderer.score` does.
    """
    stated = parse_columns(f"{ours}={theirs or ''}" for ours, theirs in (fields or {}).items())
    if isinstance(corpus, str | os.PathLike):
        return read_records([os.fspath(corpus)], ReadOptions(columns=stated, judges=judges))
    rows = rows_of(corpus, name)
    start = list(islice(rows, _SETTLING_RECORDS))
    with located(name):
        schema = Schema(stated, judges=judges).settled([each for each in start if isinstance(each, Mapping)])
    reader = TextReader()
    return (_as_record(row, place_in(name, index), schema, reader) for index, row in enumerate(chain(start, rows)))


def place_in(name: str, index: int) -> Place:
    return Place(f"{name}[{index}]")


def rows_of(values: Any, name: str) -> Iterator[Any]:
    """Go through a column, or through a whole table of Polars, Arrow or pandas as records."""
    if hasattr(values, "iter_rows"):
        return chain(values.iter_rows(named=True))
    if objects.is_table(values):
        return chain(values.to_pylist() if hasattr(values, "to_pylist") else values.to_dict("records"))
    try:
        return objects.rows_of("texts", values)
    except InputError:
        raise InputError(f"{name} must be a path or an iterable of texts, got one {type(values).__name__}") from None


def _as_record(value: Any, place: Place, schema: Schema, reader: TextReader) -> Record:
    if isinstance(value, Record):
        return value
    if isinstance(value, Mapping):
        return Record(dict(value), place, schema=schema).in_our_terms()
    with located(place):
        text, _ = reader.take(reader.as_judged(value) if schema.judges else value)
    fields = {"id": text.id, "group": text.group, "sentences": text.sentences}
    return _Checked(fields, place, plain_text=not isinstance(value, Extract), checked=text)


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
        return any(_value(record, field) is not MISSING for record in self.records)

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
        return [None if (value := _value(record, field)) is MISSING else value for record in self.records]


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
    own = _own(record)
    if (value := found(own, field, MISSING)) is not MISSING:
        return value
    outer, dot, inner = field.partition(".")
    return found({plain_name(str(key)): each for key, each in own.items()}, plain_name(outer) + dot + inner, MISSING)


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
    if value is None or (isinstance(value, str) and value.strip().lower() in NULLS):
        return math.nan
    if math.isinf(number := float(value)):
        raise OverflowError
    return number
