"""Reading the corpus of a benchmark, and telling when two texts or tasks are the same."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain, islice
from typing import Any, NamedTuple

from ..data.extract import Extract, numbered
from ..data.permutations import Text, right_texts
from ..data.values import inverse
from ..errors import InputError, located
from ..io import objects
from ..io.inputs import ReadOptions, read_records
from ..io.record import FileName, Place, Record
from ..io.schema import Schema, parse_columns
from ..io.texts import TextLike, TextReader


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
    return Place(FileName(f"{name}[{index}]"))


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
