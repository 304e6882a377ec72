"""Whatever is given as a corpus, as records or as extracts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..errors import InputError
from ..io.readers.inputs import ReadOptions, read_records
from ..io.record import FileName, Place, Record
from ..io.schema import Schema, parse_columns
from ..records.extract import Extract, ExtractLike, as_extracts

Corpus = str | os.PathLike[str] | Iterable[ExtractLike]
Fields = Mapping[str, str | None]


@dataclass(slots=True)
class _Checked(Record):
    """An extract that stands where a record is needed."""

    checked: Extract | None = None

    def unplaced_extract(self) -> Extract:
        assert self.checked is not None
        return self.checked


def extracts_of(corpus: Corpus) -> Iterator[Extract]:
    if isinstance(corpus, str | os.PathLike):
        return (record.extract() for record in records_of(corpus))
    return as_extracts(corpus)


def records_of(
    corpus: Corpus | Iterable[Record], name: str = "corpus", fields: Fields | None = None
) -> Iterator[Record]:
    """Keep the fields that an extract has no place for. `name` says in messages where a value from Python was."""
    columns = parse_columns(f"{ours}={theirs or ''}" for ours, theirs in (fields or {}).items())
    if isinstance(corpus, str | os.PathLike):
        return read_records([os.fspath(corpus)], ReadOptions(columns=columns))
    schema = Schema(columns)
    return (_as_record(value, place_in(name, index), schema) for index, value in enumerate(rows_of(corpus, name)))


def place_in(name: str, index: int) -> Place:
    return Place(FileName(f"{name}[{index}]"))


def rows_of(values: Any, name: str) -> Iterable[Any]:
    """Iterating over a table of Polars, Arrow or pandas gives its columns."""
    if isinstance(values, bytes | Mapping | Extract) or not (
        isinstance(values, Iterable) or hasattr(values, "__getitem__")
    ):
        raise InputError(f"{name} must be a path or an iterable of texts, got one {type(values).__name__}")
    if hasattr(values, "to_dicts"):
        return list(values.to_dicts())
    if hasattr(values, "to_pylist"):
        return list(values.to_pylist())
    return values.to_dict("records") if hasattr(values, "columns") else values  # type: ignore[no-any-return]


def _as_record(value: Any, place: Place, schema: Schema) -> Record:
    if isinstance(value, Record):
        return value
    if isinstance(value, Extract):
        fields = {"id": value.id, "group": value.group, "sentences": value.sentences}
        return _Checked(fields, place, checked=value)
    if isinstance(value, Mapping):
        return Record(dict(value), place, schema=schema).in_our_terms()
    paragraph_or_list = Schema((("sentences", "sentences"),))
    return replace(Record({"sentences": value}, place, schema=paragraph_or_list).in_our_terms(), plain_text=True)
