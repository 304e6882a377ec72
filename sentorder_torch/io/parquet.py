"""Parquet, through PyArrow. Chunks are written to a spool as they come, and become one file at the end."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import RunError
from ..runtime.extras import need
from .blocks import OnBytes
from .record import FileName, Place, Record
from .schema import Schema

_BYTES_IN_A_ROW_GROUP = 16 << 20
_LEAST_BYTES_IN_A_ROW = 512  # a file's own figure is after dictionary encoding, which can hide most of the text


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _explained(failure: str) -> Iterator[Any]:
    """Yields PyArrow."""
    arrow = need("pyarrow", "parquet")
    need("pyarrow.parquet", "parquet")
    try:
        yield arrow
    except (arrow.ArrowException, OverflowError, UnicodeError, OSError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise RunError(f"{failure}: {' '.join(str(error).split())[:200]}") from None


class Rows(NamedTuple):
    """A chunk. Its checksum is only its length, since equal data need not be equal in memory."""

    batch: Any
    first: Place
    schema: Schema

    def records(self) -> Iterator[Record]:
        file, first = self.first.file, self.first.number
        with _explained(f"{file.name}: cannot read the rows from {first} on"):
            columns = list(map(_values, self.batch.columns))
        rows = (dict(zip(self.batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True))
        return (Record(row, Place(file, number), schema=self.schema) for number, row in enumerate(rows, first or 1))

    def checksum(self) -> int:
        return int(self.batch.num_rows)


def _values(column: Any) -> Any:
    try:
        return column.to_pylist()
    except OverflowError:  # a time past Python's years
        return column.cast("string").to_pylist()


class Table:
    def __init__(self, path: str, on_bytes: OnBytes | None) -> None:
        self.name, self.on_bytes, self.size = FileName(path), on_bytes, Path(path).stat().st_size
        self.failure = f"{path}: the Parquet file is damaged or cannot be read"
        with _explained(self.failure) as arrow:
            self.file = arrow.parquet.ParquetFile(Path(path).absolute(), buffer_size=1 << 16, pre_buffer=False)
            self.columns = self.file.schema_arrow

    def close(self) -> None:
        self.file.close()

    def start(self, most: int) -> list[Record]:
        first = next(self.chunks(Schema(), most * _LEAST_BYTES_IN_A_ROW, None), None)
        return [] if first is None else list(first.records())

    def chunks(self, schema: Schema, size: int, part: range | None) -> Iterator[Rows]:
        """A row group belongs to the `part` that its middle falls in, taking rows to be of one size."""
        total, done = self.file.metadata.num_rows, 0
        for index in range(self.file.num_row_groups):
            group = self.file.metadata.row_group(index)
            number, done = done + 1, done + group.num_rows
            if not group.num_rows or (part is not None and (number - 1 + done) * self.size // (2 * total) not in part):
                continue
            rows = max(1, size // max(_LEAST_BYTES_IN_A_ROW, group.total_byte_size // group.num_rows))
            with _explained(self.failure):
                for batch in self.file.iter_batches(rows, [index], use_threads=False):
                    yield Rows(batch, Place(self.name, number), schema)
                    number += batch.num_rows
                    if self.on_bytes:
                        self.on_bytes(batch.num_rows * self.size // total)


def spooled(own: Any, added: Mapping[str, tuple[str, Sequence[Any]]]) -> bytes:
    """A chunk of the spool.

    Args:
        own: the user's columns, as Arrow or as a dict for each row.
        added: for each new column, which of ours it is, and its values.
    """
    with _explained(
        "Parquet needs one type for each field; leave the others out with --keep, or write .jsonl"
    ) as arrow:
        integers, text, real = arrow.list_(arrow.int64()), arrow.string(), arrow.float64()
        found = arrow.struct({"doc": text, "index": arrow.int64(), "similarity": real})
        types = {"order": integers, "ordered": arrow.list_(text), "confidence": real, "score": real}
        types |= {"scores": arrow.list_(real), "found_in": arrow.list_(found), "explanation": text, "error": text}
        move = {"index": arrow.int64(), "source": arrow.int64(), "target": arrow.int64(), "gain": real}
        types["moves"] = arrow.list_(arrow.struct(move | {"forced": arrow.bool_()}))
        table = arrow.table(own if not isinstance(own, list) else _columns(own))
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
    return need("pyarrow", "parquet").Table.from_batches([batch.slice(row, 1) for row in rows])


def no_rows(names: Iterable[str]) -> Any:
    with _explained("Parquet cannot hold these fields' names") as arrow:
        return arrow.table({name: [] for name in names})


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [None if (value := row.get(name)) == {} else value for row in rows] for name in names}
    for name, values in columns.items():
        if {bool, float} <= set(map(type, values)):  # PyArrow would make numbers of them all
            raise RunError(f"Parquet needs one type for each field, and {name!r} holds booleans and numbers")
    return columns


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
    return arrow.schema([each if each.name in shared else each.with_nullable(True) for each in schema], schema.metadata)


def _write(schemas: Callable[[Any], Iterable[Any]], tables: Callable[[Any], Iterable[Any]], file: IO[bytes]) -> None:
    """A field that only some records have, or that is null at first, gets the type that fits them all."""
    with _explained("Parquet cannot hold these fields; leave some out with --keep, or write .jsonl") as arrow:
        schema = reduce(partial(_unified, arrow), schemas(arrow))
        with arrow.parquet.ParquetWriter(file, schema) as writer:
            group: list[Any] = []
            for table in filter(len, tables(arrow)):
                has = set(table.column_names)
                columns = [
                    table[each.name] if each.name in has else arrow.nulls(len(table), each.type) for each in schema
                ]
                group.append(arrow.table(columns, schema.names).cast(schema))
                if sum(each.nbytes for each in group) >= _BYTES_IN_A_ROW_GROUP:
                    writer.write_table(arrow.concat_tables(group))
                    group = []
            if group:
                writer.write_table(arrow.concat_tables(group))
