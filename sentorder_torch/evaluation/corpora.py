"""Whatever is given as a corpus, as records or as extracts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ..errors import InputError, located
from ..intake import columns
from ..intake.texts import Intake, Text
from ..io.readers.inputs import ReadOptions, read_records
from ..io.record import FileName, Place, Record
from ..io.schema import Schema, parse_columns
from ..records.extract import Extract, numbered

_SETTLING_RECORDS = 1000

Corpus = str | os.PathLike[str] | Iterable[Text]
Fields = Mapping[str, str | None]


@dataclass(slots=True)
class _Checked(Record):
    """An extract that stands where a record is needed."""

    checked: Extract | None = None

    def unplaced_extract(self) -> Extract:
        assert self.checked is not None
        return self.checked


def extracts_of(corpus: Corpus, name: str = "corpus", fields: Fields | None = None) -> Iterator[Extract]:
    if fields or isinstance(corpus, str | os.PathLike):
        return (record.extract() for record in records_of(corpus, name, fields))
    intake = Intake()
    return numbered(lambda text: intake.take(text)[0], rows_of(corpus, name))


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
    intake = Intake()
    return (_as_record(row, place_in(name, index), schema, intake) for index, row in enumerate(chain(start, rows)))


def place_in(name: str, index: int) -> Place:
    return Place(FileName(f"{name}[{index}]"))


def rows_of(values: Any, name: str) -> Iterator[Any]:
    """Go through a column, or through a whole table of Polars, Arrow or pandas as records."""
    if hasattr(values, "iter_rows"):
        return chain(values.iter_rows(named=True))
    if columns.is_table(values):
        return chain(values.to_pylist() if hasattr(values, "to_pylist") else values.to_dict("records"))
    try:
        return columns.rows_of("texts", values)
    except InputError:
        raise InputError(f"{name} must be a path or an iterable of texts, got one {type(values).__name__}") from None


def _as_record(value: Any, place: Place, schema: Schema, intake: Intake) -> Record:
    if isinstance(value, Record):
        return value
    if isinstance(value, Mapping):
        return Record(dict(value), place, schema=schema).in_our_terms()
    with located(place):
        text, _ = intake.take(intake.as_judged(value) if schema.judges else value)
    fields = {"id": text.id, "group": text.group, "sentences": text.sentences}
    return _Checked(fields, place, plain_text=not isinstance(value, Extract), checked=text)
