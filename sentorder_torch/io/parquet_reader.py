"""A Parquet file as chunks of a bounded size in bytes, however well its values were compressed."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, RunError
from .arrow import explained, pyarrow, retyped
from .blocks import OnBytes
from .record import MAX_RECORD, TOO_LARGE, FileName, Place, Record, unreadable
from .schema import Schema

_LEAST_BYTES_IN_A_ROW = 512
_LEAST_BYTES_IN_A_VALUE = 4  # a run of equal values is stored as one
_LARGEST_COPIED = 2 * MAX_RECORD
_LARGEST_DECODED = 4 * MAX_RECORD


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


class Rows(NamedTuple):
    """A chunk. Its checksum is only its length, since equal data need not be equal in memory."""

    batch: Any
    first: Place
    schema: Schema

    def records(self) -> Iterator[Record]:
        file = self.first.file
        with explained(f"{file.name}: cannot read the rows from {self.first.number} on"):
            columns = list(map(_values, self.batch.columns))
        types = {each.name: each.type for each in self.batch.schema}
        for number, row in enumerate(zip(*columns, strict=True), self.first.number or 1):
            yield Record(dict(zip(types, row, strict=True)), Place(file, number), schema=self.schema, types=types)

    def checksum(self) -> int:
        return int(self.batch.num_rows)


class _TooLarge(NamedTuple):
    """A chunk of one row that was left undecoded."""

    place: Place

    def records(self) -> list[Record]:
        return [unreadable(self.place, TOO_LARGE, b"")]

    def checksum(self) -> int:
        return 1


class Table:
    def __init__(self, path: str, on_bytes: OnBytes | None) -> None:
        self.name = FileName(path)
        self.on_bytes = on_bytes
        self.size = Path(path).stat().st_size
        self.failure = f"{path}: the Parquet file is damaged or cannot be read"
        with explained(self.failure), self._opened() as file:
            self.metadata = file.metadata
            self.columns = file.schema_arrow
        if repeated := [name for name in self.columns.names if len(self.columns.get_all_field_indices(name)) > 1]:
            raise InputError(f"{path}: it has the column {repeated[0]} twice; rename one")

    def start(self, most: int) -> list[Record]:
        first = next(self.chunks(Schema(), most * _LEAST_BYTES_IN_A_ROW, None), None)
        return [] if first is None else list(first.records())

    def chunks(self, schema: Schema, size: int, part: range | None) -> Iterator[Rows | _TooLarge]:
        """A row group belongs to the `part` that its middle falls in, taking rows to be of one size."""
        total = self.metadata.num_rows
        done = 0
        for index in range(self.metadata.num_row_groups):
            number = done + 1
            done += self.metadata.row_group(index).num_rows
            if done < number or (part is not None and (number - 1 + done) * self.size // (2 * total) not in part):
                continue
            with explained(self.failure):
                for batch in self._batches(index, number, size):
                    place = Place(self.name, number)
                    count = 1 if batch is None else len(batch)
                    yield _TooLarge(place) if batch is None else Rows(batch, place, schema)
                    number += count
                    if self.on_bytes:
                        self.on_bytes(count * self.size // total)

    def _opened(self, **options: Any) -> Any:
        path = Path(self.name.name).absolute()
        return pyarrow().parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, **options)

    def _batches(self, index: int, first: int, size: int) -> Iterator[Any]:
        """Yield each batch of a row group, and None for a row that is too large. `first` numbers its first row.

        The file's own sizes count a repeated string once, so strings stay in their dictionary until they are measured.
        """
        from .parquet_sizes import runs, sizes_of_rows  # `--help` should not wait for NumPy

        group = self.metadata.row_group(index)
        leaves = list(map(group.column, range(group.num_columns)))
        least_size = sum(map(_least_size, leaves))
        if group.num_rows == 1 and least_size > _LARGEST_COPIED:
            yield None
            return
        if least_size > _LARGEST_DECODED * group.num_rows:
            raise RunError(f"{self.name.name}: in rows {first} to {first + group.num_rows - 1}, {TOO_LARGE}")
        row_size = sum(_least_size(leaf) for leaf in leaves if not _is_mostly_dictionary(leaf)) // group.num_rows
        rows = max(1, size // max(_LEAST_BYTES_IN_A_ROW, row_size))
        repeated = [leaf.path_in_schema for leaf in leaves if _may_grow(leaf)]

        with self._opened(metadata=self.metadata, read_dictionary=repeated) as file:
            for batch in file.iter_batches(rows, [index], use_threads=False):
                sizes = sizes_of_rows(batch)
                for begin, end in runs(sizes, size):
                    yield None if sizes[begin] > MAX_RECORD else self._decoded(batch[begin:end])

    def _decoded(self, batch: Any) -> Any:
        arrow = pyarrow()

        def plain(type: Any) -> Any:  # Arrow has no cast from a dictionary to a view
            return type.value_type if arrow.types.is_dictionary(type) else type

        # A slice of a list still holds the items of all the other rows, until it is copied.
        copies = (arrow.concat_arrays([column]) for column in batch.columns)
        columns = [
            column if column.type == field.type else column.cast(retyped(column.type, plain)).cast(field.type)
            for column, field in zip(copies, self.columns, strict=True)
        ]
        return arrow.RecordBatch.from_arrays(columns, schema=self.columns)


def _least_size(leaf: Any) -> int:
    return int(max(leaf.total_uncompressed_size, _LEAST_BYTES_IN_A_VALUE * leaf.num_values))


def _is_mostly_dictionary(leaf: Any) -> bool:
    if leaf.physical_type != "BYTE_ARRAY" or not leaf.has_dictionary_page:
        return False
    return bool(2 * (leaf.data_page_offset - leaf.dictionary_page_offset) > leaf.total_compressed_size)


def _may_grow(leaf: Any) -> bool:
    """A large column that is mostly plain shows its size, and as a dictionary it would be copied for each batch."""
    is_small = leaf.total_uncompressed_size <= _LARGEST_COPIED
    return _is_mostly_dictionary(leaf) or (leaf.physical_type == "BYTE_ARRAY" and leaf.has_dictionary_page and is_small)


def typed(records: Iterable[Record], schema: Any, columns: Mapping[str, str]) -> Iterator[Record]:
    """Give the records that were gathered from a sentence a row the types of those rows' cells."""
    arrow = pyarrow()
    cells = {each.name: each.type for each in schema}
    types = {ours: cells[columns[ours]] for ours in ("id", "group") if columns.get(ours) in cells}
    if others := [each.with_nullable(True) for each in schema if each.name not in columns.values()]:
        types["sentences[].columns"] = arrow.struct(others)
    if (date := cells.get(columns.get("date"))) is not None and arrow.types.is_temporal(date):
        types["sentences[].date"] = date
    for record in records:
        record.types = types
        yield record


def _values(column: Any) -> Any:
    """A time that Python cannot hold exactly, past its years or in nanoseconds, becomes text."""
    arrow = pyarrow()
    exact = retyped(column.type, lambda type: arrow.string() if type == arrow.time64("ns") else type)
    try:
        return (column if exact == column.type else column.cast(exact)).to_pylist()
    except (OverflowError, ValueError):
        as_text = retyped(column.type, lambda type: arrow.string() if arrow.types.is_temporal(type) else type)
        return column.cast(as_text).to_pylist()
