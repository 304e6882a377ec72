"""Checking a corpus and writing it in another format, shuffled if need be, as `sentorder convert` does."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..data.extract import Extract
from ..data.permutations import id_text
from ..errors import InputError, SentorderWarning, located
from ..io.blocks import STANDARD_STREAM, OnBytes
from ..io.formats import Format, OutputFormat, make_writer, output_format
from ..io.formats.json import parse_json
from ..io.inputs import Input, ReadOptions, each_input, first_with_records
from ..io.output import resolved
from ..io.record import Record, encode_json
from ..io.shuffle import Permutations, Shuffler, unwrapped
from ..io.writer import Frame, Layout, Preview, Results, writing

_HOLD_LISTS = (OutputFormat.JSONL, OutputFormat.JSON, OutputFormat.PARQUET)


@dataclass(frozen=True, kw_only=True)
class Conversion:
    """What to convert, and how. Options that do not go together are refused here, before anything is read.

    Attributes:
        shuffle: a seed, to shuffle each text and write the answer into its `references`.
        key: a file for the answers, so that the output is blind.
        permutations: `"own"` or a number, to list permutations with the original hidden among them.
        drop_title: leave out the first sentence of each shuffled text.
    """

    inputs: list[str]
    output: str = STANDARD_STREAM
    reading: ReadOptions = field(default_factory=ReadOptions)
    output_format: OutputFormat | None = None
    shuffle: int | None = None
    key: str | None = None
    permutations: int | str | None = None
    drop_title: bool = False

    def __post_init__(self) -> None:
        format = self.format
        key_format = self.key_format
        if self.shuffle is None and (self.key is not None or self.permutations is not None or self.drop_title):
            raise InputError("--key, --permutations and --title need --shuffle SEED")
        if self.key == "":
            raise InputError("--key needs a file name")
        if self.shuffle is not None and key_format not in _HOLD_LISTS:
            raise InputError(f"{key_format} has no place for the answer; write it to a .jsonl file")
        if self.shuffle is not None and format in (OutputFormat.CSV, OutputFormat.TSV):
            raise InputError("a shuffled corpus cannot be written as a table; write a .jsonl file")
        if self.permutations is not None and format not in _HOLD_LISTS:
            raise InputError(f"{format} has no place for permutations; write a .jsonl file")
        if self.key is not None and _resolved(self.key) == _resolved(self.output):
            raise InputError("the key and the output must be two files")
        _parse_permutations(self.permutations)

    @property
    def format(self) -> OutputFormat:
        """The format of the output, whether stated or implied by its name."""
        return output_format(self.output, self.output_format, Format.JSONL)

    @property
    def key_format(self) -> OutputFormat:
        """The format of the file that gets the answers."""
        return output_format(self.key, None, Format.JSONL) if self.key else self.format


def convert_files(conversion: Conversion, on_bytes: OnBytes | None = None) -> None:
    """Carry out a conversion. `on_bytes` is told the size of each piece of the input that is read."""
    paths = conversion.inputs
    reading = conversion.reading
    shuffler = None
    if conversion.shuffle is not None:
        shuffler = Shuffler(conversion.shuffle, _parse_permutations(conversion.permutations), conversion.drop_title)
    first, unread = first_with_records(paths, reading, on_bytes)
    inputs = each_input(unread, reading, on_bytes, first)
    is_renamed = bool(reading.columns) or any(record.schema.columns for record in first.preview.start)
    is_whole = shuffler is None and not (is_renamed and conversion.format is OutputFormat.PARQUET)

    with ExitStack() as stack:
        write = stack.enter_context(_writing_to(conversion.output, conversion.format, first, paths, is_whole))
        write_key = None
        if conversion.key:
            write_key = stack.enter_context(_writing_to(conversion.key, conversion.key_format, first, paths, False))
        ids: set[str | None] = set()
        for chunk in chain.from_iterable(each.chunks() for each in inputs):
            records = (record.in_our_terms() for record in chunk.records() if not record.is_filler)
            texts = [_text(unwrapped(record) if conversion.key else record, shuffler) for record in records]
            if shuffler is not None and write_key is not None:
                for text in texts:
                    _identify(text.record, ids)
                write_key(texts)
                texts = [text._replace(record=shuffler.blind(text.record)) for text in texts]
            write(texts)
        if shuffler is not None and conversion.permutations is not None and not shuffler.rivals_listed:
            raise InputError("no text has a permutation; draw some with --permutations 20")

    if conversion.key and shuffler is not None and 2 * shuffler.texts_in_source_order > shuffler.texts:
        message = "most texts follow one source document, so its indices give the answer away; leave doc and index out"
        warnings.warn(message, SentorderWarning, stacklevel=1)


class _Text(NamedTuple):
    record: Record
    extract: Extract
    order: Sequence[int]
    """How plain text and tables are to have its sentences."""


def _text(record: Record, shuffler: Shuffler | None) -> _Text:
    extract = record.extract()
    if shuffler is None:
        return _Text(record, extract, extract.right_orders[0])
    record, extract = shuffler.shuffled(record, extract)
    return _Text(record, extract, range(len(extract)))


def _identify(record: Record, ids: set[str | None]) -> None:
    own = record.fields.get("id")
    if own is None:
        own = record.fields["id"] = len(ids) + 1
    if (name := id_text(parse_json(encode_json(own)))) in ids:
        raise record.error(f"the id {name!r} is used twice, so answers could not be matched to it")
    ids.add(name)


@contextmanager
def _writing_to(
    path: str, format: OutputFormat, first: Input, sources: Sequence[str], is_whole: bool
) -> Iterator[Callable[[Sequence[_Text]], None]]:
    """Yield a function that writes texts. The input's fields become columns only if records are written whole."""
    writer = make_writer(format, Layout(), first.preview if is_whole else Preview(first.name, first.format))
    frame = Frame.of(path, writer)

    def encoded(texts: Sequence[_Text]) -> bytes:
        for record, extract, _ in texts:
            with located(record.place):
                writer.check(record, extract.sentences)
        records, extracts, orders = zip(*texts, strict=True) if texts else ((), (), ())
        return frame.packed(writer.encode(Results(records, extracts, {"order": orders})))

    with writing(path, frame, sources) as write:
        yield lambda texts: write(encoded(texts))


def _parse_permutations(value: int | str | None) -> Permutations:
    if not isinstance(value, str):
        return value
    if value == "own":
        return "own"
    if not value.isdecimal():
        raise InputError(f'--permutations must be a number or "own", got {value!r}')
    return int(value)


def _resolved(path: str) -> Path:
    return resolved("/dev/stdout" if path == STANDARD_STREAM else path)
