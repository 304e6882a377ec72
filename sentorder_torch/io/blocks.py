"""A file or pipe, however it was compressed and encoded, as blocks of whole lines.

Blocks are cut at the first boundary after each multiple of their size, so any one can be found without the others.
"""

import codecs
import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import InputError, SentorderWarning
from .record import MAX_RECORD, TOO_LARGE, FileName, Place
from .signatures import SIGNATURE_BYTES, compression_of, why_not_read

STANDARD_STREAM = "-"
BLOCK_SIZE = 1 << 20
MAX_WHOLE = 64 << 20
LINE_END = re.compile(rb"\n|\r(?=[^\n])")
BLANK_LINE = re.compile(rb"\n(?=[ \t]*[\r\n])|\r(?=[ \t]*\r)")

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_ANY_LINE_END = re.compile(rb"\r\n?|\n")
_WINDOWS = "cp1252"
_STEP = 1 << 16

OnBytes = Callable[[int], object]
Lines = Iterator[tuple[int, str]]


class Damaged(bytes):
    """A line that is not text."""

    @property
    def cause(self) -> str:
        if 0 in self:
            return "the line holds a NUL byte; if the file is text, give its --encoding"
        return "the file mixes UTF-8 with another encoding; repair it, or give its --encoding"


class Block(NamedTuple):
    data: bytes
    name: FileName
    first_line: int
    is_windows: bool

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Numbered, in UTF-8, and without their ends. Only CR and LF end a line."""
        data = self.data
        if b"\0" in data or not (data.isascii() or (not self.is_windows and _is_utf8(data))):
            return enumerate(map(self._repaired, split_lines(data)), self.first_line)
        lines = split_lines(data)
        if b"\xef" in data:  # joined files carry a mark each
            lines = list(map(bytes.removeprefix, lines, repeat(codecs.BOM_UTF8)))
        return enumerate(lines, self.first_line)

    def _repaired(self, line: bytes) -> bytes:
        if 0 in line or not (line.isascii() or _is_utf8(line) != self.is_windows):
            return Damaged(line)
        try:
            return line.decode(_WINDOWS).encode() if self.is_windows else line.removeprefix(codecs.BOM_UTF8)
        except UnicodeDecodeError:
            return Damaged(line)


class WholeText(NamedTuple):
    """A file's text, with its byte-order mark and line ends."""

    text: str
    encoding: str

    def encoded(self, text: str) -> bytes:
        """Return another text as this file would hold it."""
        return text.encode(self.encoding)


class TextStream:
    """Without `encoding`, the file is UTF-8, UTF-16 or UTF-32; failing that, Windows-1252, with a warning.

    `on_bytes` is told the size of each piece that is read from disk.

    Attributes:
        is_whole: the `head` is all that there is.
        is_unfinished: once `lines` has ended, the last had no line end.
    """

    def __init__(self, file: IO[bytes], name: str, encoding: str | None, on_bytes: OnBytes | None = None) -> None:
        self.file, self.name = file, name
        self._stream: Any = _Counted(file, b"", on_bytes)
        self._is_shared, self.is_unfinished = False, False
        self._line, self.can_seek = 1, file.seekable() and file.tell() == 0
        self._compression: str | None = None
        start = self._read(SIGNATURE_BYTES)
        if compression := compression_of(start):
            from xopen import xopen

            packed = io.BufferedReader(_Counted(file, start, on_bytes), _STEP)
            self._stream = xopen(packed, "rb", threads=0, format=compression)
            self._compression = compression
            self.can_seek = False
            start = self._read(SIGNATURE_BYTES)
        if cause := why_not_read(start):
            raise InputError(f"{name}: {cause}")
        stated = _encoding_from(start) if encoding is None else _codec(encoding)
        self._is_windows = None if stated is None else False
        self._encoding = stated or "utf-8"
        self._first_bytes = start
        if stated not in (None, "utf-8"):
            self._stream, self.can_seek, start = _Recoded(_Counted(self._stream, start, None), str(stated)), False, b""
        self._buffer = bytearray(start + self._read(BLOCK_SIZE))
        self.is_whole = len(self._buffer) < BLOCK_SIZE

    def head(self) -> Block:
        """The whole lines at the start: about a block's worth, and one at least. They are read again later."""
        found = None if self.is_whole else self._boundary(LINE_END, BLOCK_SIZE - _STEP, may_give_up=True)
        return self._block(bytes(self._buffer[:found]), FileName(self.name))

    def blocks(
        self, boundary: re.Pattern[bytes], size: int, part: range | None = None, keeps_blank: bool = False
    ) -> Iterator[Block]:
        """Given a `part` of a file that `can_seek`, only the blocks for the multiples of `size` in it."""
        at, stop = 0, None if part is None else part.stop
        self._is_shared = part is not None
        if part is not None and part.start:
            at = -(-part.start // size) * size
            self.file.seek(at)
            self._buffer.clear()
            skipped = self._boundary(boundary, 0)
            if skipped is None or at >= part.stop:
                return
            at += skipped
            del self._buffer[:skipped]
        name, mark, blank = FileName(self.name, at), max(at - 1, 0) // size * size, 0
        while stop is None or mark < stop:
            cut = self._boundary(boundary, mark + size - at)
            data = bytes(memoryview(self._buffer)[:cut])
            del self._buffer[:cut]
            blank = blank + len(data) if data.isspace() else 0
            if blank > MAX_RECORD:
                raise InputError(f"{self.name}: it holds over {MAX_RECORD >> 20} MB of blank lines in a row")
            if data and (keeps_blank or not blank):
                yield self._block(data, name)
            self._line += count_lines(data)
            if cut is None:
                return
            at += cut
            mark = (at - 1) // size * size

    def lines(self, keeps_ends: bool = False) -> Lines:
        for block in self.blocks(LINE_END, BLOCK_SIZE):
            ends = iter(_ANY_LINE_END.findall(block.data) if keeps_ends else ())
            for number, line in block.lines():
                if isinstance(line, Damaged):
                    raise InputError(f"{self.name}:{number}: {line.cause}")
                yield number, (line + next(ends, b"")).decode()
            self.is_unfinished = not block.data.endswith((b"\n", b"\r"))

    def whole(self) -> WholeText:
        """Return all of a stream from which only the `head` has been read."""
        while len(self._buffer) <= MAX_WHOLE and (more := self._read(BLOCK_SIZE)):
            self._buffer += more
        if len(self._buffer) > MAX_WHOLE:
            raise InputError(f"{self.name}: a draft is read whole, and may have up to {MAX_WHOLE >> 20} MB; split it")
        block = self._block(bytes(self._buffer), FileName(self.name))
        for number, line in block.lines():
            if isinstance(line, Damaged):
                raise InputError(f"{self.name}:{number}: {line.cause}")
        if block.is_windows:
            return WholeText(block.data.decode(_WINDOWS), _WINDOWS)
        if self._encoding in ("utf-16", "utf-32"):  # their decoders drop the mark, and their encoders choose an order
            order = "le" if self._first_bytes.startswith(codecs.BOM_UTF16_LE) else "be"
            return WholeText("\ufeff" + block.data.decode(), f"{self._encoding}-{order}")
        return WholeText(block.data.decode(), self._encoding)

    def pieces(self) -> Iterator[str]:
        """The text in pieces that may end anywhere, for a file that may be one long line."""
        decoder = codecs.getincrementaldecoder("utf-8-sig")()
        while data := bytes(self._buffer) or self._read(BLOCK_SIZE):
            self._buffer.clear()
            self._settle_encoding(data.rstrip(bytes(range(128, 256))))
            try:
                yield data.decode(_WINDOWS) if self._is_windows else decoder.decode(data)
            except UnicodeDecodeError as error:
                line = self._line + count_lines(data[: error.start])
                raise InputError(f"{self.name}:{line}: {Damaged().cause}") from None
            self._line += count_lines(data)

    def _boundary(self, boundary: re.Pattern[bytes], start: int, may_give_up: bool = False) -> int | None:
        """Where the first one from `start` on ends; None at the end of the file."""
        while not (found := boundary.search(self._buffer, start)):
            if len(self._buffer) > start + MAX_RECORD:
                if may_give_up:
                    return None
                line = self._line + count_lines(self._buffer[:start])
                raise InputError(f"{Place(FileName(self.name), line)}: {TOO_LARGE}")
            more = self._read(max(_STEP + start - len(self._buffer), len(self._buffer) - start, _STEP))
            if not more:
                return None
            self._buffer += more
        return found.end()

    def _read(self, size: int) -> bytes:
        try:
            data: bytes = self._stream.read(size)
        except UnicodeError as error:
            raise InputError(f"{self.name}: {error}; give the file's --encoding") from None
        except Exception as error:  # each decompressor has errors of its own
            if self._compression is None or getattr(error, "errno", None) is not None:
                raise
            kind = {"gz": "gzip", "bz2": "bzip2", "zst": "zstd"}.get(self._compression, self._compression)
            raise InputError(f"{self.name}: the {kind} data is cut off or damaged ({error})") from None
        return data

    def _block(self, data: bytes, name: FileName) -> Block:
        self._settle_encoding(data)
        return Block(data, name, self._line, bool(self._is_windows))

    def _settle_encoding(self, data: bytes) -> None:
        """The first lines that are not ASCII settle it for the whole file."""
        if self._is_windows is None and not data.isascii():
            votes = [] if _is_utf8(data) else [_is_utf8(line) for line in data.splitlines() if not line.isascii()]
            self._is_windows = 2 * sum(votes) < len(votes)
            if self._is_windows and self._is_shared:  # the other ranks would not know
                raise InputError(f"{self.name}: past its start, it is not UTF-8; give its --encoding")
            if self._is_windows:
                message = f"{self.name} is not UTF-8, so it is read as Windows-1252; give --encoding if that is wrong"
                warnings.warn(message, SentorderWarning, stacklevel=2)


def split_lines(data: bytes) -> list[bytes]:
    """`bytes.splitlines` looks at one byte at a time, and a file object does not."""
    return data.splitlines() if b"\r" in data else list(map(bytes.removesuffix, io.BytesIO(data), repeat(b"\n")))


def count_byte(data: bytes | bytearray, byte: bytes) -> int:
    """`bytes.count` looks at one byte at a time, and `replace` does not."""
    return len(data) - len(data.replace(byte, b""))


def count_lines(data: bytes | bytearray) -> int:
    feeds = count_byte(data, b"\n")
    return feeds + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else feeds


def is_blank(line: str) -> bool:
    return not line or line.isspace()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def check_read_once(paths: Sequence[str]) -> None:
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once; give a file")


def read_lines(path: str, encoding: str | None = None) -> Lines:
    if path == STANDARD_STREAM:
        yield from TextStream(sys.stdin.buffer, display_name(path), encoding).lines()
        return
    with Path(path).open("rb") as file:
        yield from TextStream(file, path, encoding).lines()


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _encoding_from(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in start[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


class _Counted(io.RawIOBase):
    """A stream with its first bytes put back, which a pipe cannot do by seeking."""

    def __init__(self, rest: Any, start: bytes, on_bytes: OnBytes | None) -> None:
        self.rest, self.start, self.on_bytes = rest, start, on_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int = _STEP) -> bytes:
        known, self.start = self.start[:size], self.start[size:]
        data: bytes = self.rest.read(size - len(known))
        if self.on_bytes:
            self.on_bytes(len(data))
        return known + data


class _Recoded:
    """Another encoding as UTF-8. A read gives `size` bytes or more, until the end."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self.stream, self.decoder = stream, codecs.getincrementaldecoder(encoding)()

    def read(self, size: int) -> bytes:
        recoded, data = bytearray(), True
        while data and len(recoded) < size:
            data = self.stream.read(_STEP)
            recoded += self.decoder.decode(data, final=not data).encode()
        return bytes(recoded)
