"""Putting encoded chunks together as one file."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from ..errors import InputError
from .compression import COMPRESSED_ENDINGS
from .output import open_output, temporary_file
from .parquet_writer import write_spool
from .writer import Writer


class Frame(NamedTuple):
    """What surrounds the chunks. With gzip, each piece is a member of its own, so that workers compress in parallel."""

    header: bytes = b""
    separator: bytes = b""
    footer: bytes = b""
    is_gzipped: bool = False
    is_spooled: bool = False

    @classmethod
    def of(cls, path: str, writer: Writer | None = None) -> "Frame":
        """Without a `writer`, that of JSON Lines."""
        frame = cls(is_gzipped=path.lower().endswith(".gz"))
        if path.lower().endswith(COMPRESSED_ENDINGS) and not frame.is_gzipped:
            raise InputError(f"cannot write .{path.rpartition('.')[2]}; the output can be compressed as .gz")
        if writer is None:
            return frame
        if writer.is_spooled and frame.is_gzipped:
            raise InputError("Parquet is compressed inside; leave .gz out of its name")
        header, separator, footer = map(frame.packed, (writer.header, writer.separator, writer.footer))
        return cls(header, separator, footer, frame.is_gzipped, writer.is_spooled)

    def packed(self, data: bytes) -> bytes:
        return gzip.compress(data, 4, mtime=0) if self.is_gzipped and data else data

    def lead(self, written: int, size: int) -> bytes:
        """What goes before a chunk of that `size`, after the `written` bytes that began with the header."""
        return self.separator if size and written > len(self.header) else b""

    def end(self, written: int) -> bytes:
        return gzip.compress(b"", mtime=0) if self.is_gzipped and not written else self.footer


@contextmanager
def writing(path: str, frame: Frame, sources: Sequence[str]) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that takes each packed chunk in turn."""
    with (
        open_output(path, *sources) as target,
        temporary_file() if frame.is_spooled else nullcontext((target, target)) as (file, spool),
    ):
        written = file.write(frame.header)

        def write(body: bytes) -> None:
            nonlocal written
            written += file.write(frame.lead(written, len(body))) + file.write(body)

        yield write
        file.write(frame.end(written))
        if frame.is_spooled:
            write_spool(spool, target)
