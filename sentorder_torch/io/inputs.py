"""Any input as chunks of records. A chunk is parsed where it is used, which may be another process."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, dropwhile, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from zlib_ng.zlib_ng import crc32

from ..data.dates import check_date_format
from ..data.extract import Extract
from ..drafts.draft import Draft, Unit, warn_of_skipped
from ..errors import InputError, SentorderWarning, check_choice, in_python_terms, located
from ..text.splitting import check_language, language_of
from . import csv_reader, perm
from .blocks import (
    BLANK_LINE,
    BLOCK_SIZE,
    LINE_END,
    STANDARD_STREAM,
    Block,
    OnBytes,
    TextStream,
    WholeText,
    display_name,
)
from .csv_dialect import Row, read_rows
from .fields import Columns, found
from .formats import ALIGNED_FORMATS, DRAFT_FORMATS, Format, ending, recognise
from .json_reader import Bare, bare_records, line_records, value_records
from .parquet_reader import Table, is_parquet, typed
from .paths import expanded, later_parts
from .published import published
from .record import Record
from .schema import Schema, has_only_text, parse_columns
from .text_reader import (
    END_OF_SENTENCE,
    MARKDOWN_ENDINGS,
    TAB,
    paragraph_a_line,
    passage_records,
    plain_records,
    separated_records,
)

_HEAD_LINES, _HEAD_RECORDS, _SAMPLE = 200, 1000, 8
_IDS_NOTED = 10_000
_Parse = Callable[[Block], Iterator[Record]]


@dataclass(frozen=True)
class ReadOptions:
    """What is None is settled by the start of each file."""

    format: Format | None = None
    encoding: str | None = None
    columns: Columns = ()
    language: str | None = None
    date_format: str | None = None
    expects_prose: bool = False
    """Plain text is being edited, and may have titles and lists among its paragraphs."""
    judges: bool = False
    """A record's running text is read as a generation, to be scored or checked."""

    def __post_init__(self) -> None:
        check_language(self.language)
        check_date_format(self.date_format)

    def for_another_file(self) -> "ReadOptions":
        """For a background corpus, whose layout is its own."""
        return replace(self, format=None, columns=())


class Chunk(Protocol):
    def records(self) -> Iterable[Record]: ...

    def checksum(self) -> int: ...


class _BlockChunk(NamedTuple):
    block: Block
    parse: _Parse
    schema: Schema

    def records(self) -> Iterator[Record]:
        return _under(self.schema, self.parse(self.block))

    def checksum(self) -> int:
        return crc32(self.block.data)


class _ParsedChunk(NamedTuple):
    parsed: list[Record]
    crc: int

    def records(self) -> list[Record]:
        return self.parsed

    def checksum(self) -> int:
        return self.crc


class Shape(NamedTuple):
    """What a writer needs to know of an input."""

    name: str
    format: Format
    start: list[Record]
    """Its first records."""
    table: Table | None
    text_column: str = "sentence"


class Input:
    """One file, pipe, folder or archive, whose start has been read.

    Args:
        next_parts: gives the files that continue it. They are read here if it has a sentence a row, since the rows of
            an id may then be in any of them.

    Attributes:
        can_split: whether `chunks` can read a part of it without the rest.
        parts: those of the `next_parts` that it reads.
        ids: with a sentence a row, the ids of its first records, and of the last once it has been read.
    """

    def __init__(
        self,
        path: str,
        options: ReadOptions,
        on_bytes: OnBytes | None = None,
        next_parts: Callable[[], list[str]] = list,
    ) -> None:
        self._on_bytes = on_bytes
        self._next_parts = next_parts
        self.parts: list[str] = []
        self.ids: set[str] = set()
        self.path, self.name, self._options = path, display_name(path), options
        self._schema = Schema(options.columns, options.language, options.date_format, options.judges)
        self._parse: _Parse | None = None
        self._parsed: Iterator[Record] = iter(())
        self.table: Table | None = None
        self._open = ExitStack()
        self._columns: dict[str, str] = {}
        try:
            self.format = self._begin(on_bytes)
            start = self._start()
            if self._has_a_sentence_a_row(start):
                start = self._regroup(start)
            elif self._has_only_text(start):
                self._schema = self._schema._replace(columns=(*options.columns, ("sentences", "text")))
            with located(self.name):
                self._schema = self._schema.settled([each.fields for each in start if each.fault is None])
        except BaseException:
            self.close()
            raise
        self.shape = Shape(
            self.name, self.format, list(_under(self._schema, start)), self.table, self._columns.get("text", "sentence")
        )
        self.is_empty = not start and (self._parse is None or self._stream.is_whole)
        self.can_split = self.table is not None or (self._parse is not None and self._stream.can_seek)

    def close(self) -> None:
        self._open.close()

    def chunks(self, size: int = BLOCK_SIZE, part: range | None = None) -> Iterator[Chunk]:
        """Of about `size` bytes. Parts of the file's bytes that cover it give each chunk once, and as it is whole."""
        if self.format is Format.MARKDOWN:
            warn_of_skipped(self._markdown.unread, self.name, "out")
        with closing(self):
            yield from self._chunks(size, part)

    def _chunks(self, size: int, part: range | None) -> Iterator[Chunk]:
        if self.table is not None:
            return self.table.chunks(self._schema, size, part)
        if (parse := self._parse) is not None:
            boundary = BLANK_LINE if self.format in (Format.TEXT, Format.PARAGRAPHS) else LINE_END
            blocks = self._stream.blocks(boundary, size, part, keeps_blank=self.format in ALIGNED_FORMATS)
            return (_BlockChunk(each, parse, self._schema) for each in blocks)
        return _gathered(_under(self._schema, self._parsed), size)

    def sample(self) -> Chunk:
        return _ParsedChunk(self.shape.start[:_SAMPLE], 0)

    def records(self) -> Iterator[Record]:
        """In our own fields. The first that cannot be read is an error."""
        return (record.in_our_terms() for chunk in self.chunks() for record in chunk.records() if not record.is_filler)

    @cached_property
    def whole_text(self) -> WholeText:
        return self._stream.whole()

    def draft(self, unit: Unit = "sentence") -> Draft:
        """Return Markdown or plain text as a draft, in place of its chunks."""
        if self.format not in DRAFT_FORMATS:
            raise InputError(f"{self.name} holds records ({self.format}), and this is for Markdown or plain text")
        if self.format is Format.MARKDOWN and unit == "sentence":
            return self._markdown
        return self._draft(self.format, unit)

    @cached_property
    def _markdown(self) -> Draft:
        return self._draft(Format.MARKDOWN, "sentence")

    def _draft(self, format: Format, unit: Unit) -> Draft:
        from ..drafts.reading import read_draft  # the parser would slow every start

        return read_draft(self.whole_text.text, DRAFT_FORMATS[format], unit, self._options.language)

    def _is_markdown_by_name(self) -> bool:
        if ending(self.path) not in MARKDOWN_ENDINGS:
            return False
        from ..drafts.reading import is_a_sentence_a_line

        return not is_a_sentence_a_line("\n".join(line.decode(errors="replace") for _, line in self._head.lines()))

    def _begin(self, on_bytes: OnBytes | None) -> Format:
        format, path = self._options.format, Path(self.path)
        if self.path == STANDARD_STREAM:
            file = sys.stdin.buffer
        elif format is Format.PARQUET or (format is None and is_parquet(path)):
            self.table = Table(self.path, on_bytes)
            return Format.PARQUET
        elif format in (None, Format.PERM) and perm.is_collection(path):
            self._parsed = perm.collection_records(path, self._options.encoding)
            return Format.PERM
        else:
            file = self._open.enter_context(path.open("rb"))
        self._stream = TextStream(file, self.name, self._options.encoding, on_bytes)
        self._head = self._stream.head()
        lines = ((number, line.decode(errors="replace")) for number, line in self._head.lines())
        head = list(islice(dropwhile(lambda line: not line[1].strip(), lines), _HEAD_LINES))
        if format is None and self._is_markdown_by_name():
            format = Format.MARKDOWN
        format = format or recognise(self.path, head, self._options.columns, self._options.expects_prose)
        if format in (Format.CSV, Format.ROCSTORIES):
            self._parsed = self._table(format, head)
        elif format is Format.MARKDOWN:
            self._parsed = passage_records(self._markdown, self.name)
        elif format is Format.JSON:
            self._parsed = value_records(self._stream.pieces(), self.name, self._reads_rebart)
        elif format is Format.PERM:
            self._parsed = perm.single_record(self._stream.lines(), self.name)
        else:
            self._parse = self._parser(format, head)
        return format

    def _parser(self, format: Format, head: Sequence[tuple[int, str]]) -> _Parse:
        if format in (Format.PARAGRAPHS, Format.LINES):
            language = self._options.language or language_of(" ".join(line for _, line in head))
            return partial(plain_records if format is Format.PARAGRAPHS else paragraph_a_line, language=language)
        if format in (Format.EOS, Format.TABS):
            return partial(separated_records, separator=TAB if format is Format.TABS else END_OF_SENTENCE)
        if format is Format.PARQUET:
            raise InputError("Parquet cannot be read from standard input; give a file")
        if format is Format.TEXT:
            return plain_records
        return line_records if self._reads_rebart else partial(line_records, reads_rebart=False)

    @property
    def _reads_rebart(self) -> bool:
        """A user who names the field of the sentences gets that field."""
        return dict(self._options.columns).get("sentences", "sentences") == "sentences"

    def _table(self, format: Format, head: Sequence[tuple[int, str]]) -> Iterator[Record]:
        stated, is_stories = self._options.columns, format is Format.ROCSTORIES
        header = csv_reader.story_header(head) if is_stories else csv_reader.table_header(head, stated, True)
        if header is None:
            wanted = dict(stated).get("sentences") or dict(stated).get("text") or "sentence or text"
            raise InputError(
                f"{self.name}: there is no header with a column named {'sentence1' if is_stories else wanted}; name "
                "the column with --field text=COLUMN for a sentence a row, or --field COLUMN for a text a row"
            )
        rows = read_rows(self._stream, header)
        if is_stories:
            return csv_reader.story_records(rows, self.name)
        columns = csv_reader.matched_columns(header.names, stated, self.name)
        if "sentences" in columns:
            unread = {
                each: "" for each in ("references", "documents", "first", "last", "before") if each in header.names
            }
            self._schema = self._schema._replace(columns=tuple((unread | columns).items()))
            return csv_reader.text_records(rows, self.name)
        return self._grouped(rows, columns)

    def _grouped(self, rows: Iterable[Row], columns: dict[str, str]) -> Iterator[Record]:
        rows = iter(rows)
        start = list(islice(rows, _HEAD_LINES))
        columns = csv_reader.with_dates(start, columns, self._options.columns, self.name)
        if "date" not in dict(self._options.columns) and "date" not in columns.values():
            columns = {"date": "date"} | columns  # JSON may leave it out at first
        self._schema = self._schema.applied()
        self._columns = columns
        self.parts = self._next_parts() if "id" in columns else []
        rows = chain(start, rows, chain.from_iterable(self._rows_in(part, columns) for part in self.parts))
        return self._noting_ids(csv_reader.sentence_records(rows, columns, self.name))

    def _rows_in(self, path: str, columns: dict[str, str]) -> Iterator[Row]:
        with closing(_LaterPart(path, self._options, self._on_bytes)) as part:
            is_alike = all(part._columns.get(name) == columns[name] for name in ("text", "id"))
            if not is_alike and (part._columns or not part.is_empty):
                raise InputError(f"{path}: its columns are not those of {self.name}, the first part of its table")
            yield from part.rows

    def _noting_ids(self, records: Iterable[Record]) -> Iterator[Record]:
        own_id = None
        for record in records:
            own_id = record.fields.get("id")
            if own_id is not None and len(self.ids) < _IDS_NOTED:
                self.ids.add(str(own_id))
            yield record
        if own_id is not None:
            self.ids.add(str(own_id))

    def _has_a_sentence_a_row(self, start: Sequence[Record]) -> bool:
        if self.format not in (Format.JSONL, Format.JSON, Format.PARQUET) or not start:
            return False
        stated, fields = dict(self._options.columns), start[0].fields
        if "sentences" in stated:
            return False
        if "text" in stated:  # it may be a key of each of the record's sentences
            return "sentences" not in fields or isinstance(found(fields, stated["text"]), str)
        if self._has_only_text(start):
            return csv_reader.are_sentences_of_ids([each.fields for each in start], stated.get("id", "id"))
        return "sentence" in fields and "sentences" not in fields

    def _has_only_text(self, start: Sequence[Record]) -> bool:
        """Is the field `text` the only one that the records' sentences could be in?"""
        is_stated = any(ours == "sentences" or "text" in (ours, theirs) for ours, theirs in self._options.columns)
        return not is_stated and has_only_text([each.fields for each in start if each.fault is None])

    def _regroup(self, start: Sequence[Record]) -> list[Record]:
        """Read on as if it were CSV."""
        names = list({name: None for record in start for name in record.fields})
        columns = csv_reader.matched_columns(names, self._options.columns, self.name)
        records = (record for chunk in self._chunks(BLOCK_SIZE, None) for record in chunk.records())
        self._parsed = self._grouped(csv_reader.as_rows(records, columns["text"]), columns)
        if self.table is not None:
            self._parsed = typed(self._parsed, self.table.columns, self._columns)
        self.table = self._parse = None
        return self._start()

    def _start(self) -> list[Record]:
        if self.table is not None:
            return self.table.start(_HEAD_RECORDS)
        if self._parse is not None:
            is_json = self.format in (Format.JSONL, Format.REBART)  # other formats have nothing left to settle
            return list(islice(self._parse(self._head), _HEAD_RECORDS if is_json else _SAMPLE))
        start = list(next(_gathered(self._parsed, BLOCK_SIZE), _ParsedChunk([], 0)).records())
        self._parsed = chain(start, self._parsed)
        return start


class _LaterPart(Input):
    """A part of a table with a sentence a row, whose rows are left for the first part to gather."""

    def __init__(self, path: str, options: ReadOptions, on_bytes: OnBytes | None) -> None:
        self.rows: Iterable[Row] = ()
        super().__init__(path, options, on_bytes)

    def _grouped(self, rows: Iterable[Row], columns: dict[str, str]) -> Iterator[Record]:
        self.rows = rows
        self._columns = columns
        self._schema = self._schema.applied()
        return iter(())


def read_in_bulk(chunk: Chunk) -> Bare | None:
    """Read the whole chunk at once if it is JSON Lines of bare sentences or running text, and otherwise return None."""
    if isinstance(chunk, _BlockChunk) and getattr(chunk.parse, "func", chunk.parse) is line_records:
        return bare_records(chunk.block, chunk.schema)
    return None


def _under(schema: Schema, records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        record.schema = schema
        yield record


def _gathered(records: Iterable[Record], size: int) -> Iterator[_ParsedChunk]:
    parsed, room, crc = [], size, 0
    for record in records:
        content = record.line or ascii(record.rows or record.fields).encode()
        parsed.append(record)
        room, crc = room - len(content), crc32(content, crc)
        if room <= 0:
            yield _ParsedChunk(parsed, crc)
            parsed, room, crc = [], size, 0
    if parsed:
        yield _ParsedChunk(parsed, crc)


def first_with_records(
    paths: Sequence[str], options: ReadOptions, on_bytes: OnBytes | None
) -> tuple[Input, Sequence[str]]:
    """That input, which shows a writer the fields, and the paths from it on, without the parts that it reads."""
    index = 0
    while True:
        first = Input(paths[index], options, on_bytes, partial(later_parts, paths, index))
        after = index + 1 + len(first.parts)
        if not first.is_empty or after == len(paths):
            break
        first.close()
        index = after
    if first.is_empty and not (first.format is Format.MARKDOWN and first._markdown.skipped):
        message = f"there are no records in {first.name if len(paths) == 1 else f'any of the {len(paths)} files'}"
        warnings.warn(message, SentorderWarning, stacklevel=2)
    return first, [paths[index], *paths[after:]]


def each_input(
    paths: Sequence[str], options: ReadOptions, on_bytes: OnBytes | None = None, first: Input | None = None
) -> Iterator[Input]:
    """Yield each input while it is open. `first` and its `paths` are those of `first_with_records`."""
    index = 0
    last_ids: set[str] = set()
    while index < len(paths):
        source = first or Input(paths[index], options, on_bytes, partial(later_parts, paths, index))
        if shared := last_ids & source.ids:
            message = (
                f"{source.name} has rows with the id {min(shared)}, as the file before it has, and they are taken for "
                "another text; if it is one, join the files, or name them as parts, such as part-00000.csv"
            )
            warnings.warn(message, SentorderWarning, stacklevel=2)
        with closing(source):
            yield source
        last_ids = source.ids or last_ids
        index += 1 if first else 1 + len(source.parts)
        first = None


def read_records(paths: Iterable[str], options: ReadOptions, on_bytes: OnBytes | None = None) -> Iterator[Record]:
    """Read files, globs and published corpora in turn. The layout of the last is known, so the options skip them."""
    runs = [
        ([path for path, _ in run], ReadOptions(format) if format else options)
        for format, run in groupby(map(published, expanded(paths)), itemgetter(1))
    ]
    return (record for run, own in runs for source in each_input(run, own, on_bytes) for record in source.records())


def read_extracts(paths: Iterable[str], options: ReadOptions, on_bytes: OnBytes | None = None) -> Iterator[Extract]:
    return (record.extract() for record in read_records(paths, options, on_bytes))


def read_checked(path: str, options: ReadOptions, on_bytes: OnBytes | None = None) -> list[Record]:
    """Read a whole corpus now, with all its fields, and fail at the first record that holds no text."""
    records = list(read_records([path], options, on_bytes))
    for record in records:
        record.extract()
    return records


@in_python_terms()
def read_corpus(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    fields: dict[str, str | None] | None = None,
    language: str | None = None,
    date_format: str | None = None,
) -> Iterator[Extract]:
    """The texts of a file, folder, archive or glob in any format that the command line reads, lazily.

    A published corpus, such as `"nips.train"`, is fetched. The options are the command line's;
    `fields` is `--field`, as in `{"sentences": "summary"}`.
    """
    if format is not None:
        check_choice("format", format, list(Format))
    columns = parse_columns(f"{ours}={theirs or ''}" for ours, theirs in (fields or {}).items())
    options = ReadOptions(Format(format) if format else None, encoding, columns, language, date_format)
    return _in_python_terms(read_extracts([os.fspath(path)], options))


def _in_python_terms(extracts: Iterator[Extract]) -> Iterator[Extract]:
    with in_python_terms():
        yield from extracts
