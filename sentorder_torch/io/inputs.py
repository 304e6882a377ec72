"""Opening the inputs of a run. Every file takes the same way to its extracts:

recognition.py   which format it has
formats/         that format's reader gives records, in chunks that another process can parse
tables.py        if the records are rows with a sentence each, they are gathered into texts
schema.py        a record's fields get our names, and `parse_record` makes its extract
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from ..data.dates import check_date_format
from ..data.fields import CONSTRAINT_KEYS, Columns, matched_columns
from ..drafts.draft import Draft, Unit, warn_of_skipped
from ..errors import InputError, SentorderWarning, located
from ..text.splitting import check_language
from .blocks import BLOCK_SIZE, OnBytes
from .clusters import read_clusters
from .formats import DRAFT_FORMATS, READERS, Format
from .paths import later_parts
from .reader import Chunk, InputFile, Reader
from .recognition import recognise
from .record import Record
from .schema import Schema, has_only_text
from .tables import SentenceTable, has_a_sentence_a_row
from .writer import Preview

_SAMPLE = 8


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of the inputs. The start of each file settles the options that are None."""

    format: Format | None = None
    encoding: str | None = None
    columns: Columns = ()
    language: str | None = None
    date_format: str | None = None
    expects_prose: bool = False
    """Plain text is being edited, and may have titles and lists among its paragraphs."""
    judges: bool = False
    """A record's running text is read as a generation, to be scored or checked."""
    clusters: bool = False
    """Each record, folder or file of prose is a cluster of documents, to be summarised."""

    def __post_init__(self) -> None:
        check_language(self.language)
        check_date_format(self.date_format)

    def for_another_file(self) -> "ReadOptions":
        """Return the options for a background corpus, whose layout is its own."""
        return replace(self, format=None, columns=())


class Input:
    """One file, pipe, folder or archive, whose start has been read.

    Args:
        next_parts: gives the files that continue it. They are read here if it has a sentence a row, since the rows of
            an id may then be in any of them.

    Attributes:
        parts: those of the `next_parts` that it reads.
        ids: with a sentence a row, the ids of its first records, and of the last once it has been read.
        passed_over: the inputs before it that have no records, if `first_with_records` opened it.
    """

    def __init__(
        self,
        path: str,
        options: ReadOptions,
        on_bytes: OnBytes | None = None,
        next_parts: Callable[[], list[str]] = list,
    ) -> None:
        self.file = InputFile(path, options.encoding, options.columns, options.language, on_bytes)
        self.path, self.name = path, self.file.name
        self.parts: list[str] = []
        self.ids: set[str] = set()
        self.passed_over: list[Input] = []
        self._options = options
        try:
            if options.clusters:
                self.format, reader = read_clusters(self.file, options.format, options.date_format)
            else:
                self.format = self._format_of(self.file)
                reader = READERS[self.format](self.file)
            self._reader, columns = self._as_texts(reader, next_parts)
            start = self._reader.start
            with located(self.name):
                schema = Schema(columns, options.language, options.date_format, options.judges, options.clusters)
                self._schema = schema.settled([record.fields for record in start if record.fault is None])
        except BaseException:
            self.close()
            raise
        text_column = self._reader.columns["text"] if isinstance(self._reader, SentenceTable) else "sentence"
        start = Chunk(start.copy, 0, self._schema).records()
        self.preview = Preview(self.name, self.format, start, self._reader.arrow_schema, text_column)
        self.is_empty = self._reader.is_empty
        self.can_split = self._reader.can_split

    def close(self) -> None:
        self.file.close()

    def chunks(self, size: int = BLOCK_SIZE, part: range | None = None) -> Iterator[Chunk]:
        """Yield chunks of about `size` bytes; if it `can_split`, only those in a `part` of the file's bytes."""
        if self.format is Format.MARKDOWN:
            warn_of_skipped(self.draft().unread, self.name, "out")
        with closing(self):
            for chunk in self._reader.chunks(size, part):
                yield chunk._replace(schema=self._schema)

    def sample(self) -> Chunk:
        return Chunk(list(self.preview.start[:_SAMPLE]).copy, 0, self._schema)

    def records(self) -> Iterator[Record]:
        """Yield the records in our own fields. The first that cannot be read is an error."""
        return (record.in_our_terms() for chunk in self.chunks() for record in chunk.records() if not record.is_filler)

    def draft(self, unit: Unit = "sentence") -> Draft:
        """Return Markdown or plain text as a draft, in place of its chunks."""
        if self.format not in DRAFT_FORMATS:
            raise InputError(f"{self.name} holds records ({self.format}), and this is for Markdown or plain text")
        return self.file.draft(DRAFT_FORMATS[self.format], unit)

    def _format_of(self, file: InputFile) -> Format:
        return self._options.format or recognise(file, self._options.expects_prose)

    def _as_texts(self, reader: Reader, next_parts: Callable[[], list[str]]) -> tuple[Reader, Columns]:
        """Return a reader whose records are whole texts, and the user's names for their fields."""
        stated = self.file.columns
        if reader.header is None:
            start = [record.fields for record in reader.start if record.fault is None]
            if self._options.clusters and start and "documents" in {*dict(stated), *start[0]}:
                return reader, stated
            if not has_a_sentence_a_row(start, stated):
                return reader, (*stated, ("sentences", "text")) if has_only_text(start, stated) else stated
        names = _column_names(reader)
        with located(self.name):
            columns = matched_columns(names, stated)
        if "sentences" in columns:
            # Beside `sentences`, as CSV output has it, a constraint is ours. Otherwise such a column is the user's.
            read = CONSTRAINT_KEYS if columns["sentences"] == "sentences" else ()
            others = (name for name in ("references", "documents", *CONSTRAINT_KEYS) if name in names)
            unless_stated = {name: name if name in read else "" for name in others}
            return reader, tuple((unless_stated | dict(stated) | columns).items())
        self.parts = next_parts() if "id" in columns else []
        rows = chain(reader.records(), *(self._rows_of_part(path, columns) for path in self.parts))
        table = SentenceTable(rows, self.name, columns, stated, reader.arrow_schema)
        self.ids = table.ids
        return table, ()

    def _rows_of_part(self, path: str, columns: dict[str, str]) -> Iterator[Record]:
        with closing(replace(self.file, path=path)) as file:
            reader = READERS[self._format_of(file)](file)
            names = _column_names(reader)
            if names and any(
                {columns[key], columns[key].partition(".")[0]}.isdisjoint(names) for key in ("text", "id")
            ):
                raise InputError(f"{path}: its columns are not those of {self.name}, the first part of its table")
            yield from reader.records()


def _column_names(reader: Reader) -> list[str]:
    return reader.header or list({name: None for record in reader.start for name in record.fields})


def first_with_records(
    paths: Sequence[str], options: ReadOptions, on_bytes: OnBytes | None
) -> tuple[Input, Sequence[str]]:
    """Open the first input that has records, which shows a writer the fields; or the last, if none has.

    Also returns the paths from that one on, without the parts that it reads.
    """
    index = 0
    passed_over = []
    while True:
        first = Input(paths[index], options, on_bytes, partial(later_parts, paths, index))
        after = index + 1 + len(first.parts)
        if not first.is_empty or after == len(paths):
            break
        first.close()
        passed_over.append(first)
        index = after
    first.passed_over = passed_over
    if first.is_empty and not (first.format is Format.MARKDOWN and first.draft().skipped):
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
