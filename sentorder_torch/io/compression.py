"""What a file is by its first bytes, and reading it whole if it is compressed."""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import IO, Any

from ..errors import InputError

SIGNATURE_BYTES = 16
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")

_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18",
}
_AS_A_TABLE = "save it as Parquet, JSON Lines or CSV"
_AS_TEXT = "save it as plain text or Markdown"
_NOT_READ = {
    rb"PK\x03\x04": "a zip archive or an Office file; unzip it, or save it as CSV or plain text",
    rb"\xd0\xcf\x11\xe0": "an Office file; save it as CSV or plain text",
    rb"%PDF-": f"a PDF; {_AS_TEXT}",
    rb"\{\\rtf": f"RTF; {_AS_TEXT}",
    rb"PAR1": "Parquet, which cannot be piped or compressed again; give the file itself",
    rb"ARROW1|FEA1|\xff{4}..\0\0": f"Arrow (or Feather); {_AS_A_TABLE}",
    rb"\x80[\x02-\x05]": f"a pickle, which is never loaded, since it can run code; {_AS_A_TABLE}",
    rb"\x93NUMPY": f"a NumPy array; {_AS_A_TABLE}",
    rb"\x89HDF": f"HDF5; {_AS_A_TABLE}",
    rb"SQLite format 3\0": f"an SQLite database; {_AS_A_TABLE}",
    rb"Obj\x01": f"Avro; {_AS_A_TABLE}",
    rb"ORC.{0,4}[\0-\x08]": f"ORC; {_AS_A_TABLE}",
    rb"7z\xbc\xaf": "a 7-Zip archive; unpack it",
    rb"Rar!\x1a": "a RAR archive; unpack it",
    rb"\x04\x22\x4d\x18": "LZ4-compressed; unpack it",
    rb"\xff\x06\0\0sNaPpY|\x82SNAPPY": "Snappy-compressed; unpack it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture; give its text",
}


def ending(path: str) -> str:
    """Return the last suffix that names no compression, in lower case."""
    name = PurePath(path.lower())
    return PurePath(name.stem).suffix if name.suffix in COMPRESSED_ENDINGS else name.suffix


def compression_of(start: bytes) -> str | None:
    """Return the name of the compression, if any. xopen would go by the file's ending, which may be wrong."""
    return next((name for name, signature in _COMPRESSIONS.items() if re.match(signature, start)), None)


def why_not_read(start: bytes) -> str | None:
    """Return what the file is and what to do with it, unless it may be text."""
    if compression_of(start):
        return "this is compressed twice; unpack it once"
    return next((f"this is {what}" for mark, what in _NOT_READ.items() if re.match(mark, start, re.DOTALL)), None)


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
