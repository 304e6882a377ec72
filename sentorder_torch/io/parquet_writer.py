"""Writing Parquet. Chunks go to a spool as they come, and become one file at the end."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial, reduce
from pathlib import Path
from typing import IO, Any

from ..data.fields import RECORD_KEYS
from ..errors import located
from .arrow import columns_of, explained, pyarrow, warn_of_fractions
from .inputs import Chunk, Shape
from .json_reader import parse_json
from .parquet_reader import Rows
from .record import Record, encode_json
from .writer import Layout, Row, Writer, check_encodable

_BYTES_IN_A_ROW_GROUP = 16 << 20


def spooled(own: Any, added: Mapping[str, tuple[str, Sequence[Any]]]) -> bytes:
    """A chunk of the spool.

    Args:
        own: the user's columns, as a table, a batch or an array for each name.
        added: for each new column, which of ours it is, and its values.
    """
    with explained("Parquet needs one type for each field; leave the others out with --keep, or write .jsonl") as arrow:
        integers, text, real = arrow.list_(arrow.int64()), arrow.string(), arrow.float64()
        found = arrow.struct({"doc": text, "index": arrow.int64(), "similarity": real})
        types = {"order": integers, "ordered": arrow.list_(text), "confidence": real, "score": real}
        types |= {"scores": arrow.list_(real), "found_in": arrow.list_(found), "explanation": text, "error": text}
        move = {"index": arrow.int64(), "source": arrow.int64(), "target": arrow.int64(), "gain": real}
        types["moves"] = arrow.list_(arrow.struct(move | {"forced": arrow.bool_()}))
        table = arrow.table(own)
        columns = dict(zip(table.column_names, table.columns, strict=True))
        new = {name: arrow.array(values, types[kind], from_pandas=True) for name, (kind, values) in added.items()}
        schema = arrow.schema(
            [*table.schema, *((name, each.type) for name, each in new.items())], table.schema.metadata
        )
        sink = arrow.BufferOutputStream()
        with arrow.ipc.new_stream(sink, schema) as writer:
            writer.write_table(arrow.table(columns | new, schema))
        data: bytes = sink.getvalue().to_pybytes()
    return len(data).to_bytes(8, "little") + data


def picked(batch: Any, rows: Sequence[int]) -> Any:
    """By slices, because `take` does not know every type."""
    return pyarrow().Table.from_batches([batch.slice(row, 1) for row in rows])


def empty_table(schema: Any) -> Any:
    """`Schema.empty_table` does not know every type."""
    return pyarrow().Table.from_batches([], schema)


def no_rows(names: Iterable[str]) -> Any:
    with explained("Parquet cannot hold these fields' names") as arrow:
        return arrow.table({name: [] for name in names})


def write_spool(spool: IO[bytes], file: IO[bytes]) -> None:
    def tables(arrow: Any) -> Iterator[Any]:
        spool.seek(0)
        while size := int.from_bytes(spool.read(8), "little"):
            yield arrow.ipc.open_stream(spool.read(size)).read_all()

    _write(lambda arrow: (each.schema for each in tables(arrow)), tables, file)


def join(paths: Sequence[Path], file: IO[bytes]) -> None:
    def tables(arrow: Any) -> Iterator[Any]:
        for path in paths:
            with arrow.parquet.ParquetFile(path.absolute()) as part:
                yield from map(part.read_row_group, range(part.num_row_groups))

    _write(lambda arrow: (arrow.parquet.read_schema(path.absolute()) for path in paths), tables, file)


def _unified(arrow: Any, one: Any, other: Any) -> Any:
    schema, shared = arrow.unify_schemas([one, other], promote_options="permissive"), {*one.names} & {*other.names}
    for name in shared:
        if any(_loses_integers(arrow, each.field(name).type, schema.field(name).type) for each in (one, other)):
            warn_of_fractions(name)
    return arrow.schema([each if each.name in shared else each.with_nullable(True) for each in schema], schema.metadata)


def _loses_integers(arrow: Any, old: Any, new: Any) -> bool:
    if old == new:
        return False
    if arrow.types.is_struct(old):
        return any(_loses_integers(arrow, each.type, new.field(each.name).type) for each in old)
    if arrow.types.is_list(old):
        return _loses_integers(arrow, old.value_type, new.value_type)
    return bool(arrow.types.is_integer(old) and arrow.types.is_floating(new))


def _write(schemas: Callable[[Any], Iterable[Any]], tables: Callable[[Any], Iterable[Any]], file: IO[bytes]) -> None:
    """A field that only some records have, or that is null at first, gets the type that fits them all."""
    with explained("Parquet cannot hold these fields; leave some out with --keep, or write .jsonl") as arrow:
        schema = reduce(partial(_unified, arrow), schemas(arrow))
        with arrow.parquet.ParquetWriter(file, schema) as writer:
            group: list[Any] = []
            for table in filter(len, tables(arrow)):
                group.append(arrow.table([_column(arrow, table, field) for field in schema], schema=schema))
                if sum(each.nbytes for each in group) >= _BYTES_IN_A_ROW_GROUP:
                    writer.write_table(arrow.concat_tables(group))
                    group = []
            if group:
                writer.write_table(arrow.concat_tables(group))


def _column(arrow: Any, table: Any, field: Any) -> Any:
    """One that has its type is not cast, since that damages a list of objects with a key that is always null."""
    if field.name not in table.column_names:
        return arrow.nulls(len(table), field.type)
    column = table[field.name]
    return column if column.type == field.type else column.cast(field.type)


class Parquet(Writer):
    is_spooled = True

    def __init__(self, layout: Layout, first: Shape) -> None:
        super().__init__(layout, first)
        for record in first.start[:1]:
            with located(record.place):
                self.check_names(record.fields)
        # A table of no rows comes first, so that an empty output has columns too.
        if first.table:
            empty = empty_table(first.table.columns)
        else:
            empty = no_rows(name for record in first.start for name in self._plain_fields(record))
        self.header = self._spooled(empty, [])

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if record.line is not None and (b"\\ud" in record.line or b"\\uD" in record.line):
            check_encodable(json.dumps([self._plain_fields(record), texts], ensure_ascii=False))

    def encode(self, rows: Sequence[Row], chunk: Chunk | None = None) -> bytes:
        if not rows:
            return b""
        if not isinstance(chunk, Rows):
            types = next((row.record.types for row in rows if row.record.types), {})
            return self._spooled(columns_of([self._plain_fields(row.record) for row in rows], types), rows)
        if len(rows) == len(chunk.batch):
            return self._spooled(chunk.batch, rows)
        places = [(row.record.place.number or 0) - (chunk.first.number or 0) for row in rows]
        return self._spooled(picked(chunk.batch, places), rows)

    def _plain_fields(self, record: Record) -> Any:
        if record.types is None:
            fields = parse_json(self._own_json(record))
        else:
            keep = self.layout.keep
            fields = {name: value for name, value in record.fields.items() if keep is None or name in keep}
        if record.rejection is None:
            return fields
        return {
            name: value for name, value in fields.items() if name == "id" or name not in RECORD_KEYS
        }  # they may not fit

    def _spooled(self, own: Any, rows: Sequence[Row]) -> bytes:
        if self.layout.keep is not None and not isinstance(own, dict):
            own = own.select([name for name in self.layout.keep if name in own.schema.names]).replace_schema_metadata()
        added = {name: (kind, [row.added.get(kind) for row in rows]) for name, kind in self.names.items()}
        for kind, values in added.values():
            if kind == "moves":
                values[:] = [moves and list(map(asdict, moves)) for moves in values]
            elif kind == "explanation":
                values[:] = [each and encode_json(each).decode() for each in values]
        return spooled(own, added)
