"""What the readers of all formats share. A format's `read` function takes an `InputFile`, and returns a `Reader`."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

from zlib_ng.zlib_ng import crc32

from ..data.fields import Columns
from ..drafts.draft import Draft, DraftFormat, Unit
from .blocks import BLOCK_SIZE, LINE_END, STANDARD_STREAM, Block, OnBytes, TextStream, WholeText, display_name
from .record import Record
from .schema import Schema

START_RECORDS = 1000
"""How many records at the start of a file may settle its fields and dates."""

_HEAD_LINES = 200


@dataclass
class InputFile:
    """A file or pipe, and what the user says of it. It is opened when its text is first asked for."""

    path: str
    encoding: str | None = None
    columns: Columns = ()
    language: str | None = None
    on_bytes: OnBytes | None = None
    _opened: ExitStack = field(default_factory=ExitStack, init=False)
    _drafts: dict[tuple[DraftFormat, Unit], Draft] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return display_name(self.path)

    @cached_property
    def stream(self) -> TextStream:
        is_piped = self.path == STANDARD_STREAM
        file = sys.stdin.buffer if is_piped else self._opened.enter_context(Path(self.path).open("rb"))  # noqa: SIM115
        return TextStream(file, self.name, self.encoding, self.on_bytes)

    @cached_property
    def head(self) -> list[tuple[int, str]]:
        """The first lines with their numbers, from the first that is not blank."""
        lines = ((number, line.decode(errors="replace")) for number, line in self.stream.head().lines())
        return list(islice(dropwhile(lambda line: not line[1].strip(), lines), _HEAD_LINES))

    @cached_property
    def whole_text(self) -> WholeText:
        return self.stream.whole()

    def draft(self, format: DraftFormat, unit: Unit = "sentence") -> Draft:
        from ..drafts.reading import read_draft  # the parser would slow every start

        if (format, unit) not in self._drafts:
            self._drafts[format, unit] = read_draft(self.whole_text.text, format, unit, self.language)
        return self._drafts[format, unit]

    def close(self) -> None:
        self._opened.close()


class Chunk(NamedTuple):
    """Some of a file's records. It can be pickled, so that another process does the parsing."""

    parse: Callable[[], Iterable[Record]]
    checksum: int
    """Tells a resumed job whether its input has changed."""
    schema: Schema = Schema()

    def records(self) -> list[Record]:
        records = list(self.parse())
        for record in records:
            record.schema = self.schema
        return records


class Reader:
    """Gives a file's records, which are parsed one after another. With a `BlockReader`, workers parse them.

    Attributes:
        header: the names of the columns, if the records are the rows of a table whose cells are all text.
        arrow_schema: the types of the columns, if the file states them.
        can_split: whether `chunks` can read a part of the file without the rest.
    """

    arrow_schema: Any = None
    can_split = False

    def __init__(self, records: Iterable[Record], header: list[str] | None = None) -> None:
        self._records = iter(records)
        self.header = header

    @cached_property
    def start(self) -> list[Record]:
        """The first records, which `records` and `chunks` give again."""
        start = next((chunk.records() for chunk in self.chunks(BLOCK_SIZE)), [])
        self._records = chain(start, self._records)
        return start

    @property
    def is_empty(self) -> bool:
        return not self.start

    def records(self) -> Iterator[Record]:
        return self._records

    def chunks(self, size: int, part: range | None = None) -> Iterator[Chunk]:
        """Yield chunks of about `size` bytes. Ranges of bytes that cover the file give each chunk once, as `part`s."""
        records, room, crc = [], size, 0
        for record in self._records:
            content = record.line or ascii(record.rows or record.fields).encode()
            records.append(record)
            room, crc = room - len(content), crc32(content, crc)
            if room <= 0:
                yield Chunk(records.copy, crc)
                records, room, crc = [], size, 0
        if records:
            yield Chunk(records.copy, crc)


class BlockReader(Reader):
    """For a format whose records end at a `boundary`, so that workers and ranks can `parse` blocks of it.

    Args:
        keeps_blank: an empty line is a record too.
        glance: how many records to parse for the `start`.
    """

    def __init__(
        self,
        file: InputFile,
        parse: Callable[[Block], Iterable[Record]],
        boundary: re.Pattern[bytes] = LINE_END,
        keeps_blank: bool = False,
        glance: int = 8,
    ) -> None:
        self._stream = file.stream
        self._parse = parse
        self._boundary = boundary
        self._keeps_blank = keeps_blank
        self.start = list(islice(parse(self._stream.head()), glance))
        self.can_split = self._stream.can_seek
        super().__init__(record for chunk in self.chunks(BLOCK_SIZE) for record in chunk.parse())

    @property
    def is_empty(self) -> bool:
        return not self.start and self._stream.is_whole

    def chunks(self, size: int, part: range | None = None) -> Iterator[Chunk]:
        for block in self._stream.blocks(self._boundary, size, part, self._keeps_blank):
            yield Chunk(partial(self._parse, block), crc32(block.data))
