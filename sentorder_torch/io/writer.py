"""What the writers of all formats share, and putting their encoded chunks together as one file."""

import gzip
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO, Any, NamedTuple

from ..data.extract import Extract
from ..errors import InputError, RunError
from .compression import COMPRESSED_ENDINGS
from .output import open_output, temporary_file
from .record import Record, encode_fields

Assemble = Callable[[IO[bytes], IO[bytes]], None]
"""Reads a temporary file of all the encoded chunks, and writes the output."""


class Results(NamedTuple):
    """A chunk's records, and what was found for them. Every sequence has an item for each record."""

    records: Sequence[Record]
    extracts: Sequence[Extract | None]
    """None for a record that was rejected, and is kept."""
    columns: Mapping[str, Sequence[Any]]
    """The added fields, without their prefix. Those that the layout does not list are not written."""

    def with_orders(self) -> Iterator[tuple[Record, Extract | None, Sequence[int] | None]]:
        """Give each record with its extract and its order, which is None if the task gives none."""
        return zip(self.records, self.extracts, self.columns.get("order") or [None] * len(self.records), strict=True)


class Layout(NamedTuple):
    """The fields to write."""

    added: tuple[str, ...] = ()
    prefix: str = ""
    keep: tuple[str, ...] | None = None
    """The user's fields to write, if not all."""

    @property
    def adds_score(self) -> bool:
        return "score" in self.added

    @property
    def has_a_row_a_text(self) -> bool:
        """What is added is about whole texts, and not about their sentences."""
        return self.adds_score or "summary" in self.added


class Preview(NamedTuple):
    """What a writer needs to know of the first input. `start` has its first records."""

    name: str
    format: str
    start: Sequence[Record] = ()
    arrow_schema: Any = None
    text_column: str = "sentence"


class Writer:
    """A file is its header, the chunks that `encode` gives with the separator between them, and its footer.

    Attributes:
        assemble: for a format that cannot be written a chunk at a time, what makes the file out of all that.
        names: the added fields, by the names that they are written with.
    """

    header = separator = footer = b""
    assemble: Assemble | None = None

    def __init__(self, layout: Layout, first: Preview) -> None:
        self.layout = layout
        self.names = {layout.prefix + name: name for name in layout.added}
        self.reserved = frozenset(name for name in self.names if layout.keep is None or name in layout.keep)

    def check(self, record: Record, texts: Sequence[str]) -> None:
        """Raise `InputError` for a record that the format cannot hold."""

    def encode(self, results: Results) -> bytes:
        """Return one chunk's records in the format. Workers call it on any chunk, so it must keep no state."""
        raise NotImplementedError

    def clash(self, fields: Collection[str]) -> RunError:
        """Return the error for a record that has one of the `reserved` names."""
        name = next(name for name in self.names if name in self.reserved and name in fields)
        return RunError(f'the record already has a field "{name}"; rename ours with --prefix')

    def own_json(self, records: Sequence[Record]) -> list[bytes]:
        """Return the user's fields as JSON. It is copied where that is possible, so that numbers keep every digit."""
        if (keep := self.layout.keep) is None:
            return [encode_fields(each.fields) if each.line is None or each.fault else each.line for each in records]
        exact = map(Record.exact_fields, records)
        return [encode_fields({name: fields[name] for name in keep if name in fields}) for fields in exact]


def check_encodable(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("only JSON can hold half a surrogate pair; write .jsonl") from None


class Frame(NamedTuple):
    """What surrounds the chunks. With gzip, each piece is a member of its own, so that workers compress in parallel."""

    header: bytes = b""
    separator: bytes = b""
    footer: bytes = b""
    is_gzipped: bool = False
    assemble: Assemble | None = None

    @classmethod
    def of(cls, path: str, writer: Writer | None = None) -> "Frame":
        """Return the frame of the file at `path`. Without a `writer`, nothing surrounds its chunks."""
        frame = cls(is_gzipped=path.lower().endswith(".gz"))
        if path.lower().endswith(COMPRESSED_ENDINGS) and not frame.is_gzipped:
            raise InputError(f"cannot write .{path.rpartition('.')[2]}; the output can be compressed as .gz")
        if writer is None:
            return frame
        if writer.assemble and frame.is_gzipped:
            raise InputError("Parquet is compressed inside; leave .gz out of its name")
        header, separator, footer = map(frame.packed, (writer.header, writer.separator, writer.footer))
        return cls(header, separator, footer, frame.is_gzipped, writer.assemble)

    def packed(self, data: bytes) -> bytes:
        return gzip.compress(data, 4, mtime=0) if self.is_gzipped and data else data

    def lead(self, written: int, size: int) -> bytes:
        """Return what goes before a chunk of `size` bytes, in a file of which so many bytes are `written`."""
        return self.separator if size and written > len(self.header) else b""

    def end(self, written: int) -> bytes:
        return gzip.compress(b"", mtime=0) if self.is_gzipped and not written else self.footer


@contextmanager
def writing(path: str, frame: Frame, sources: Sequence[str]) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that writes each packed chunk in turn. The output may not be one of the `sources`."""
    with (
        open_output(path, *sources) as target,
        temporary_file() if frame.assemble else nullcontext((target, target)) as (file, spool),
    ):
        written = file.write(frame.header)

        def write(body: bytes) -> None:
            nonlocal written
            written += file.write(frame.lead(written, len(body))) + file.write(body)

        yield write
        file.write(frame.end(written))
        if frame.assemble:
            frame.assemble(spool, target)
