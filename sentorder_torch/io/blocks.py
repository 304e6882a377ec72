"""A file or pipe as blocks of whole lines, in UTF-8.

Blocks are cut at the first boundary after each multiple of their size, so any one can be found without the others.
"""

import codecs
import io
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import InputError
from .compression import OnBytes as OnBytes
from .decoding import Utf8Reader
from .record import MAX_RECORD, TOO_LARGE, Place

STANDARD_STREAM = "-"
BLOCK_SIZE = 1 << 20
MAX_WHOLE = 64 << 20
LINE_END = re.compile(rb"\n|\r(?=[^\n])")
BLANK_LINE = re.compile(rb"\n(?=[ \t]*[\r\n])|\r(?=[ \t]*\r)")

_ANY_LINE_END = re.compile(rb"\r\n?|\n")
_STEP = 1 << 16

Lines = Iterator[tuple[int, str]]


class Damaged(bytes):
    """A line that is not text."""

    @property
    def cause(self) -> str:
        if 0 in self:
            return "the line holds a NUL byte; if the file is text, give its --encoding"
        return "the file mixes UTF-8 with another encoding, or is in another; repair it, or give its --encoding"


class Block(NamedTuple):
    data: bytes
    file: str
    first_line: int
    skipped: int = 0
    """The bytes at the file's start that were not read, and whose lines `first_line` leaves out."""

    def place(self, number: int) -> Place:
        return Place(self.file, number, self.skipped)

    def split(self) -> Iterable[bytes]:
        """Return the lines with their ends. `splitlines` looks at one byte at a time, and a file object is faster."""
        return self.data.splitlines(keepends=True) if b"\r" in self.data else io.BytesIO(self.data)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Return the lines with their numbers, and without their ends. Only CR and LF end a line."""
        lines = list(map(bytes.rstrip, self.split(), repeat(b"\r\n")))
        if b"\xef" in self.data:  # joined files carry a byte-order mark each
            lines = list(map(bytes.removeprefix, lines, repeat(codecs.BOM_UTF8)))
        if not _is_text(self.data):
            lines = [line if _is_text(line) else Damaged(line) for line in lines]
        return enumerate(lines, self.first_line)

    def sound_lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the `lines`, and raise `InputError` at one that is damaged."""
        for number, line in self.lines():
            if isinstance(line, Damaged):
                raise InputError(f"{self.place(number)}: {line.cause}")
            yield number, line


class WholeText(NamedTuple):
    """A file's text, with its byte-order mark and line ends."""

    text: str
    encoding: str

    def encoded(self, text: str) -> bytes:
        """Return another text as this file would hold it."""
        return text.encode(self.encoding)


class TextStream:
    """The text of a file, as blocks, as lines or whole. The arguments are those of `Utf8Reader`.

    Attributes:
        is_whole: the `head` is all that there is.
        is_unfinished: once `lines` has ended, the last had no line end.
    """

    def __init__(self, file: IO[bytes], name: str, encoding: str | None, on_bytes: OnBytes | None = None) -> None:
        self.name, self._reader = name, Utf8Reader(file, name, encoding, on_bytes)
        self._line, self.is_unfinished = 1, False
        self._buffer = bytearray(self._reader.read(BLOCK_SIZE))
        self.is_whole = len(self._buffer) < BLOCK_SIZE

    @property
    def can_seek(self) -> bool:
        return self._reader.can_seek

    def head(self) -> Block:
        """Return about a block of whole lines from the start, and one at least. They are read again later."""
        found = None if self.is_whole else self._boundary(LINE_END, BLOCK_SIZE - _STEP, may_give_up=True)
        return Block(bytes(self._buffer[:found]), self.name, self._line)

    def blocks(
        self, boundary: re.Pattern[bytes], size: int, part: range | None = None, keeps_blank: bool = False
    ) -> Iterator[Block]:
        """Yield blocks that end at a `boundary`.

        Given a `part` of the bytes of a file that `can_seek`, yield the block after each multiple of `size` in it.
        """
        at, stop = 0, None if part is None else part.stop
        if part is not None:  # whoever reads the other parts could not know of an encoding found past the start
            self._reader.encoding = "utf-8"
        if part is not None and part.start:
            at = -(-part.start // size) * size
            self._reader.seek(at)
            self._buffer.clear()
            skipped = self._boundary(boundary, 0)
            if skipped is None or at >= part.stop:
                return
            at += skipped
            del self._buffer[:skipped]
        start, mark, blank = at, max(at - 1, 0) // size * size, 0
        while stop is None or mark < stop:
            cut = self._boundary(boundary, mark + size - at)
            data = bytes(memoryview(self._buffer)[:cut])
            del self._buffer[:cut]
            blank = blank + len(data) if data.isspace() else 0
            if blank > MAX_RECORD:
                raise InputError(f"{self.name}: it holds over {MAX_RECORD >> 20} MB of blank lines in a row")
            if data and (keeps_blank or not blank):
                yield Block(data, self.name, self._line, start)
            self._line += count_lines(data)
            if cut is None:
                return
            at += cut
            mark = (at - 1) // size * size

    def lines(self, keeps_ends: bool = False) -> Lines:
        for block in self.blocks(LINE_END, BLOCK_SIZE):
            ends = iter(_ANY_LINE_END.findall(block.data) if keeps_ends else ())
            for number, line in block.sound_lines():
                yield number, (line + next(ends, b"")).decode()
            self.is_unfinished = not block.data.endswith((b"\n", b"\r"))

    def whole(self) -> WholeText:
        """Return all of a stream from which only the `head` has been read."""
        while len(self._buffer) <= MAX_WHOLE and (more := self._reader.read(BLOCK_SIZE)):
            self._buffer += more
        if len(self._buffer) > MAX_WHOLE:
            raise InputError(f"{self.name}: a draft is read whole, and may have up to {MAX_WHOLE >> 20} MB; split it")
        block = Block(bytes(self._buffer), self.name, self._line)
        deque(block.sound_lines(), maxlen=0)
        return WholeText(block.data.decode(), self._reader.encoding or "utf-8")

    def pieces(self) -> Iterator[str]:
        """Yield the text in pieces that may end anywhere, for a file that may be one long line."""
        decoder = codecs.getincrementaldecoder("utf-8-sig")()
        while data := bytes(self._buffer) or self._reader.read(BLOCK_SIZE):
            self._buffer.clear()
            try:
                yield decoder.decode(data)
            except UnicodeDecodeError as error:
                line = self._line + count_lines(data[: error.start])
                raise InputError(f"{self.name}:{line}: {Damaged().cause}") from None
            self._line += count_lines(data)

    def _boundary(self, boundary: re.Pattern[bytes], start: int, may_give_up: bool = False) -> int | None:
        """Read up to the first boundary from `start` on, and return its end; or None at the end of the file."""
        while not (found := boundary.search(self._buffer, start)):
            if len(self._buffer) > start + MAX_RECORD:
                if may_give_up:
                    return None
                line = self._line + count_lines(self._buffer[:start])
                raise InputError(f"{self.name}:{line}: {TOO_LARGE}")
            more = self._reader.read(max(_STEP + start - len(self._buffer), len(self._buffer) - start, _STEP))
            if not more:
                return None
            self._buffer += more
        return found.end()


def count_lines(data: bytes | bytearray) -> int:
    feeds = len(data) - len(data.replace(b"\n", b""))  # `count` looks at one byte at a time, and is slower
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


def _is_text(data: bytes) -> bool:
    """Is it valid UTF-8 without a NUL?"""
    try:
        return 0 not in data and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False
