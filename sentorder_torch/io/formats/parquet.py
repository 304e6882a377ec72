"""Parquet. It is read in chunks of a bounded size, however well its values were compressed.

Its types must be known before its first row is written, so chunks go to a temporary file in Arrow's own format, and
become Parquet at the end.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial, reduce
from pathlib import Path
from typing import IO, Any

from ...data.fields import RECORD_KEYS
from ...errors import InputError, RunError
from ..blocks import BLOCK_SIZE, STANDARD_STREAM
from ..reader import START_RECORDS, Chunk, InputFile, Reader
from ..record import MAX_RECORD, TOO_LARGE, Place, Record, encode_json, unreadable
from ..writer import Layout, Preview, Results, Writer, check_encodable
from .arrow import columns_of, explained, pyarrow, retyped, value_sizes, values_of, warn_of_fractions
from .json import parse_json

_LEAST_BYTES_IN_A_ROW = 512
_LEAST_BYTES_IN_A_VALUE = 4  # a run of equal values is stored as one
_LARGEST_COPIED = 2 * MAX_RECORD
_LARGEST_DECODED = 4 * MAX_RECORD
_BYTES_IN_A_ROW_GROUP = 16 << 20


def is_parquet(file: InputFile) -> bool:
    if file.path == STANDARD_STREAM or not Path(file.path).is_file():
        return False
    with Path(file.path).open("rb") as opened:
        return opened.read(4) == b"PAR1"


class ParquetReader(Reader):
    can_split = True

    def __init__(self, file: InputFile) -> None:
        if file.path == STANDARD_STREAM:
            raise InputError("Parquet cannot be read from standard input; give a file")
        self._path = file.path
        self._on_bytes = file.on_bytes
        self._size = Path(file.path).stat().st_size
        self._failure = f"{file.path}: the Parquet file is damaged or cannot be read"
        with explained(self._failure), self._opened() as opened:
            self._metadata = opened.metadata
            self.arrow_schema = opened.schema_arrow
        names = self.arrow_schema.names
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{file.path}: it has the column {repeated[0]} twice; rename one")
        self.start = next((chunk.records() for chunk in self.chunks(START_RECORDS * _LEAST_BYTES_IN_A_ROW)), [])
        super().__init__(record for chunk in self.chunks(BLOCK_SIZE) for record in chunk.parse())

    def chunks(self, size: int, part: range | None = None) -> Iterator[Chunk]:
        """A row group belongs to the `part` that its middle falls in, taking rows to be of one size.

        A chunk's checksum is only its length, since equal data need not be equal in memory.
        """
        total = self._metadata.num_rows
        done = 0
        for index in range(self._metadata.num_row_groups):
            number = done + 1
            done += self._metadata.row_group(index).num_rows
            if done < number or (part is not None and (number - 1 + done) * self._size // (2 * total) not in part):
                continue
            with explained(self._failure):
                for batch in self._batches(index, number, size):
                    count = 1 if batch is None else len(batch)
                    yield Chunk(partial(_records, batch, self._path, number), count)
                    number += count
                    if self._on_bytes:
                        self._on_bytes(count * self._size // total)

    def _opened(self, **options: Any) -> Any:
        path = Path(self._path).absolute()
        return pyarrow().parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, **options)

    def _batches(self, index: int, first: int, size: int) -> Iterator[Any]:
        """Yield each batch of a row group, and None for a row that is too large. `first` numbers its first row.

        The file's own sizes count a repeated string once, so strings stay in their dictionary until they are measured.
        """
        group = self._metadata.row_group(index)
        leaves = list(map(group.column, range(group.num_columns)))
        least_size = sum(map(_least_size, leaves))
        if group.num_rows == 1 and least_size > _LARGEST_COPIED:
            yield None
            return
        if least_size > _LARGEST_DECODED * group.num_rows:
            raise RunError(f"{self._path}: in rows {first} to {first + group.num_rows - 1}, {TOO_LARGE}")
        row_size = sum(_least_size(leaf) for leaf in leaves if not _is_mostly_dictionary(leaf)) // group.num_rows
        rows = max(1, size // max(_LEAST_BYTES_IN_A_ROW, row_size))
        repeated = [leaf.path_in_schema for leaf in leaves if _may_grow(leaf)]

        with self._opened(metadata=self._metadata, read_dictionary=repeated) as file:
            for batch in file.iter_batches(rows, [index], use_threads=False):
                sizes: Any = sum(map(value_sizes, batch.columns))
                for begin, end in _runs(sizes, size):
                    yield None if sizes[begin] > MAX_RECORD else self._decoded(batch[begin:end])

    def _decoded(self, batch: Any) -> Any:
        arrow = pyarrow()

        def plain(type: Any) -> Any:  # Arrow has no cast from a dictionary to a view
            return type.value_type if arrow.types.is_dictionary(type) else type

        # A slice of a list still holds the items of all the other rows, until it is copied.
        copies = (arrow.concat_arrays([column]) for column in batch.columns)
        columns = [
            column if column.type == field.type else column.cast(retyped(column.type, plain)).cast(field.type)
            for column, field in zip(copies, self.arrow_schema, strict=True)
        ]
        return arrow.RecordBatch.from_arrays(columns, schema=self.arrow_schema)


def _least_size(leaf: Any) -> int:
    return int(max(leaf.total_uncompressed_size, _LEAST_BYTES_IN_A_VALUE * leaf.num_values))


def _is_mostly_dictionary(leaf: Any) -> bool:
    if leaf.physical_type != "BYTE_ARRAY" or not leaf.has_dictionary_page:
        return False
    return bool(2 * (leaf.data_page_offset - leaf.dictionary_page_offset) > leaf.total_compressed_size)


def _may_grow(leaf: Any) -> bool:
    """May the column be far larger decoded? Not if it is large and mostly plain, and a dictionary of that is slow."""
    is_small = leaf.total_uncompressed_size <= _LARGEST_COPIED
    return _is_mostly_dictionary(leaf) or (leaf.physical_type == "BYTE_ARRAY" and leaf.has_dictionary_page and is_small)


def _runs(sizes: Any, size: int) -> Iterator[tuple[int, int]]:
    """Yield the bounds of runs of rows with about `size` bytes. A row that is too large stands alone."""
    room = min(2 * size, MAX_RECORD)
    if sizes.max(initial=0) <= MAX_RECORD and sizes.sum() <= 2 * size:
        yield 0, len(sizes)
        return
    totals = sizes.cumsum()
    begin = 0
    while begin < len(sizes):
        end = max(begin + 1, int(totals.searchsorted(totals[begin] - sizes[begin] + room, "right")))
        yield begin, end
        begin = end


def _records(batch: Any, path: str, first: int) -> list[Record]:
    """Return the rows of a batch, which are numbered from `first`. None stands for one row that is too large."""
    if batch is None:
        return [unreadable(Place(path, first), TOO_LARGE, b"")]
    with explained(f"{path}: cannot read the rows from {first} on"):
        columns = list(map(values_of, batch.columns))
    types = {each.name: each.type for each in batch.schema}
    return [
        Record(dict(zip(types, row, strict=True)), Place(path, first + index), types=types, arrow_row=(batch, index))
        for index, row in enumerate(zip(*columns, strict=True))
    ]


class ParquetWriter(Writer):
    def __init__(self, layout: Layout, first: Preview) -> None:
        super().__init__(layout, first)
        self.assemble = _assemble
        if first.start and not self.reserved.isdisjoint(first.start[0].fields):
            raise first.start[0].error(self.clash(first.start[0].fields))
        # A table of no rows comes first, so that an empty output has columns too.
        with explained("Parquet cannot hold these fields' names") as arrow:
            if first.arrow_schema is not None:
                empty = arrow.Table.from_batches([], first.arrow_schema)  # `empty_table` does not know every type
            else:
                empty = arrow.table({name: [] for record in first.start for name in self._own_fields(record)})
        self.header = self._encoded(empty, dict.fromkeys(layout.added, ()))

    def check(self, record: Record, texts: Sequence[str]) -> None:
        if record.line is not None and (b"\\ud" in record.line or b"\\uD" in record.line):
            check_encodable(json.dumps([self._own_fields(record), texts], ensure_ascii=False))

    def encode(self, results: Results) -> bytes:
        records = results.records
        if not records:
            return b""
        rows = [record.arrow_row for record in records if record.arrow_row is not None]
        if len(rows) < len(records):
            types = next((record.types for record in records if record.types), {})
            return self._encoded(columns_of(list(map(self._own_fields, records)), types), results.columns)
        own = rows[0][0]
        if len(rows) < len(own):  # by slices, because `take` does not know every type
            own = pyarrow().Table.from_batches([batch.slice(index, 1) for batch, index in rows])
        return self._encoded(own, results.columns)

    def _own_fields(self, record: Record) -> Any:
        """Return the user's fields. A rejected record loses those that we read, as their types may not fit."""
        keep = self.layout.keep
        fields = parse_json(self.own_json([record])[0]) if record.types is None else record.fields
        lost = () if record.rejection is None else RECORD_KEYS - {"id"}
        return {name: value for name, value in fields.items() if (keep is None or name in keep) and name not in lost}

    def _encoded(self, own: Any, columns: Mapping[str, Sequence[Any]]) -> bytes:
        """Return a chunk of the temporary file. `own` is a table, a batch, or an array for each own field."""
        if self.layout.keep is not None and not isinstance(own, dict):
            own = own.select([name for name in self.layout.keep if name in own.schema.names]).replace_schema_metadata()
        failure = "Parquet needs one type for each field; leave the others out with --keep, or write .jsonl"
        with explained(failure) as arrow:
            table = arrow.table(own)
            added = {name: _added_column(arrow, kind, columns[kind]) for name, kind in self.names.items()}
            fields = [*table.schema, *((name, each.type) for name, each in added.items())]
            schema = arrow.schema(fields, table.schema.metadata)
            sink = arrow.BufferOutputStream()
            with arrow.ipc.new_stream(sink, schema) as writer:
                writer.write_table(arrow.table([*table.columns, *added.values()], schema=schema))
            data: bytes = sink.getvalue().to_pybytes()
        return len(data).to_bytes(8, "little") + data


def _added_column(arrow: Any, kind: str, values: Sequence[Any]) -> Any:
    integer, text, real = arrow.int64(), arrow.string(), arrow.float64()
    move = {"index": integer, "source": integer, "target": integer, "gain": real, "forced": arrow.bool_()}
    types = {
        "order": arrow.list_(integer),
        "ordered": arrow.list_(text),
        "confidence": real,
        "score": real,
        "scores": arrow.list_(real),
        "found_in": arrow.list_(arrow.struct({"doc": text, "index": integer, "similarity": real})),
        "moves": arrow.list_(arrow.struct(move)),
        "summary": text,
        "selected": arrow.list_(arrow.struct({"text": text, "doc": text, "index": integer})),
        "explanation": text,
        "error": text,
    }
    if kind in ("moves", "found_in", "selected"):
        values = [items and [item and asdict(item) for item in items] for items in values]
    elif kind == "explanation":
        values = [None if steps is None else encode_json(steps).decode() for steps in values]
    return arrow.array(values, types[kind], from_pandas=True)


def _assemble(spool: IO[bytes], file: IO[bytes]) -> None:
    def tables(arrow: Any) -> Iterator[Any]:
        spool.seek(0)
        while size := int.from_bytes(spool.read(8), "little"):
            yield arrow.ipc.open_stream(spool.read(size)).read_all()

    _write(lambda arrow: (each.schema for each in tables(arrow)), tables, file)


def join(paths: Sequence[Path], file: IO[bytes]) -> None:
    """Write the rows of several Parquet files as one."""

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
    """Write the tables as one file. Each field gets the type that fits it in all of them, or in all that have it."""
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
    """Return the table's column in the field's type. A needless cast would damage objects whose key is always null."""
    if field.name not in table.column_names:
        return arrow.nulls(len(table), field.type)
    column = table[field.name]
    return column if column.type == field.type else column.cast(field.type)
