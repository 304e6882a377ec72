"""The lines of a file or pipe, however it was compressed and encoded."""

import codecs
import gzip
import io
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from ..errors import InputError, SentorderWarning

STANDARD_STREAM = "-"
MAX_LINE = 64 << 20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"\xfd7zX": "xz-compressed",
    b"BZh9": "bzip2-compressed",
    b"\x28\xb5\x2f\xfd": "zstd-compressed",
}

OnBytes = Callable[[int], object]
Lines = Iterator[tuple[int, str]]


def is_blank(line: str) -> bool:
    return not line or line.isspace()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def check_read_once(paths: Sequence[str]) -> None:
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once; give a file")


def read_lines(path: str, encoding: str | None = None, on_bytes: OnBytes | None = None) -> Lines:
    """Numbered lines without their ends. Only CR and LF end a line.

    Without `encoding`, the file is UTF-8, UTF-16 or UTF-32; failing that, Windows-1252, with a warning.
    `on_bytes` is told the size of each piece read from disk.
    """
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else Path(path).open("rb") as file:
        yield from decode_lines(file, display_name(path), encoding, on_bytes)


def decode_lines(file: IO[bytes], name: str, encoding: str | None, on_bytes: OnBytes | None = None) -> Lines:
    number = 0
    if encoding is not None:
        _check_encoding(encoding)
    try:
        head, stream = _peeked(file, on_bytes)
        if head.startswith(b"\x1f\x8b"):
            head, stream = _peeked(gzip.GzipFile(fileobj=stream))
        if head in _NOT_TEXT:
            raise InputError(f"this is {_NOT_TEXT[head]}; give JSON Lines or plain text, gzipped or not")
        stated = encoding or _encoding_from(head)
        text = io.TextIOWrapper(stream, stated or "utf-8", "strict" if stated else "surrogateescape")
        repair = str if stated else _Utf8OrWindows(name)
        while line := text.readline(MAX_LINE + 1):
            if len(line) > MAX_LINE:
                raise InputError(f"the line is longer than the limit of {MAX_LINE:,} characters")
            if "\0" in line:
                raise InputError("the line holds a NUL byte; if the file is text, give its --encoding")
            if not line.isascii():
                line = repair(line).removeprefix("\ufeff")  # joined files carry a mark each
            number += 1
            yield number, line.removesuffix("\n")
    except InputError as error:
        raise InputError(f"{name}:{number + 1}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{name}: from line {number + 1} on, {error}; give the file's --encoding") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name}:{number + 1}: the gzip data is cut off or damaged ({error})") from None


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}") from None


def _encoding_from(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in head]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


class _Utf8OrWindows:
    """The first line that is not ASCII settles the encoding of the whole file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_utf8: bool | None = None

    def __call__(self, line: str) -> str:
        try:
            line.encode()
            valid = True
        except UnicodeEncodeError:
            valid = False
        if self.is_utf8 is None:
            self.is_utf8 = valid
            if not valid:
                message = f"{self.name} is not UTF-8, so it is read as Windows-1252; give --encoding if that is wrong"
                warnings.warn(message, SentorderWarning, stacklevel=2)
        if valid != self.is_utf8:
            raise InputError("the file mixes UTF-8 with another encoding; repair it, or give its --encoding")
        return line if valid else line.encode("utf-8", "surrogateescape").decode("cp1252")


class _Replay(io.RawIOBase):
    """A stream with its first bytes put back, which a pipe cannot do by seeking."""

    def __init__(self, head: bytes, rest: Any, on_bytes: OnBytes | None) -> None:
        self.head, self.rest, self.on_bytes = head, rest, on_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[: len(buffer)] or self.rest.read1(len(buffer))
        self.head = self.head[len(data) :]
        buffer[: len(data)] = data
        if self.on_bytes:
            self.on_bytes(len(data))
        return len(data)


def _peeked(stream: Any, on_bytes: OnBytes | None = None) -> tuple[bytes, IO[bytes]]:
    head = stream.read(4)
    return head, io.BufferedReader(_Replay(head, stream, on_bytes), 1 << 16)
