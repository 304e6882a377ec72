"""Reading gzip, bzip2, xz and zstd, from a file or a pipe. Data that is cut off or damaged is always an error."""

import bz2
import io
import lzma
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from ..errors import InputError
from .signatures import SIGNATURE_BYTES, compression_of

OnBytes = Callable[[int], object]
"""Is told the size of each piece that is read from a file."""

_STEP = 1 << 16


class Peekable(io.RawIOBase):
    """A stream whose next bytes can be looked at. `BufferedReader.peek` gives only what a pipe has sent so far."""

    def __init__(self, stream: Any, on_bytes: OnBytes | None = None) -> None:
        self.stream, self.unread, self._on_bytes = stream, b"", on_bytes

    def peek(self, size: int) -> bytes:
        data = self.read(size)
        self.unread = data + self.unread
        return data

    def read(self, size: int = _STEP) -> bytes:
        known, self.unread = self.unread[:size], self.unread[size:]
        return known + self._more(size - len(known)) if len(known) < size else known

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _more(self, size: int) -> bytes:
        data: bytes = self.stream.read(size)
        if self._on_bytes:
            self._on_bytes(len(data))
        return data


def decompressed(file: IO[bytes], name: str, on_bytes: OnBytes | None = None) -> Peekable:
    """Return the content of a file, which need not be compressed. Its first bytes tell."""
    source = Peekable(file, on_bytes)
    compression = compression_of(source.peek(SIGNATURE_BYTES))
    return source if compression is None else _Decompressed(source, compression, name)


class _Decompressed(Peekable):
    def __init__(self, source: Peekable, compression: str, name: str) -> None:
        self._failure = f"{name}: the {compression} data is cut off or damaged"
        if compression == "bzip2":
            super().__init__(_Streams(source, bz2.BZ2Decompressor))
        elif compression == "xz":
            super().__init__(_Streams(source, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)))
        else:
            from xopen import xopen

            packed = io.BufferedReader(source, _STEP)
            super().__init__(xopen(packed, "rb", threads=0, format="gz" if compression == "gzip" else "zst"))

    def _more(self, size: int) -> bytes:
        try:
            return super()._more(size)
        except Exception as error:  # each decompressor has errors of its own
            if getattr(error, "errno", None) is not None:
                raise
            raise InputError(f"{self._failure} ({error})") from None


class _Streams:
    """bzip2 or xz streams, one after another, with any zeros between them.

    `bz2.open` and `lzma.open`, which xopen calls, take padding or a damaged later stream for the end of the file.
    """

    def __init__(self, source: Peekable, new_decompressor: Callable[[], Any]) -> None:
        self._source, self._new_decompressor, self._decompressor = source, new_decompressor, new_decompressor()

    def read(self, size: int) -> bytes:
        pieces = []
        while size > 0:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._next_stream()):
                    break
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._source.read(_STEP)):
                raise EOFError("it ends inside a stream")
            pieces.append(self._decompressor.decompress(packed, size))
            size -= len(pieces[-1])
        return b"".join(pieces)

    def _next_stream(self) -> bytes:
        """Return its first bytes, or none at the end of the file."""
        packed: bytes = self._decompressor.unused_data.lstrip(b"\0")
        while not packed and (more := self._source.read(_STEP)):
            packed = more.lstrip(b"\0")
        return packed
