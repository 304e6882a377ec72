"""`sentorder convert`"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError, SentorderWarning, located
from ..evaluation.identity import id_text
from ..evaluation.shuffle import Permutations, Shuffler, unwrapped
from ..io.blocks import STANDARD_STREAM
from ..io.readers.formats import Format
from ..io.readers.inputs import Chunk, Input, ReadOptions, Shape, expanded, first_with_records
from ..io.readers.json_formats import parse_json
from ..io.record import Record
from ..io.writers import OutputFormat as Written
from ..io.writers import make_writer
from ..io.writers import output_format as settled_format
from ..io.writers.base import Layout, Row, encode_json
from ..io.writers.framing import Frame, writing
from .groups import grouped
from .options import Inputs, Output, OutputFormat, Title, read_options
from .progress import reading

_HOLD_LISTS = (Written.JSONL, Written.JSON, Written.PARQUET)


@grouped(read=read_options)
def convert(
    inputs: Inputs,
    output: Output = STANDARD_STREAM,
    shuffle: Annotated[
        int | None, typer.Option(metavar="SEED", help='Shuffle each text, and write the answer into "references".')
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the answers here, and keep the output blind. Keep SEED secret too."),
    ] = None,
    permutations: Annotated[
        str | None,
        typer.Option(metavar="own|K", help="List permutations to score, with the original hidden among them."),
    ] = None,
    title: Title = "none",
    output_format: OutputFormat = None,
    *,
    read: ReadOptions,
) -> None:
    """Check a corpus and write it in another format; as text or CSV, in the right order.

    Example: sentorder convert corpus.txt -o blind.jsonl --shuffle 738204917 --key key.jsonl
    """
    paths, format = expanded(inputs), settled_format(output, output_format, Format.JSONL)
    key_format = settled_format(key, None, Format.JSONL) if key else format
    if shuffle is None and (key is not None or permutations is not None or title == "drop"):
        raise InputError("--key, --permutations and --title need --shuffle SEED")
    if key == "":
        raise InputError("--key needs a file name")
    if shuffle is not None and key_format not in _HOLD_LISTS:
        raise InputError(f"{key_format} has no place for the answer; write it to a .jsonl file")
    if shuffle is not None and format in (Written.CSV, Written.TSV):
        raise InputError("a shuffled corpus cannot be written as a table; write a .jsonl file")
    if format not in _HOLD_LISTS and permutations is not None:
        raise InputError(f"{format} has no place for permutations; write a .jsonl file")
    if (
        key is not None
        and len({Path("/dev/stdout" if each == STANDARD_STREAM else each).resolve() for each in (key, output)}) == 1
    ):
        raise InputError("the key and the output must be two files")
    shuffler = None if shuffle is None else Shuffler(shuffle, _parse_permutations(permutations), title == "drop")

    with reading("Converting", paths, output) as on_bytes:
        first, unread = first_with_records(paths, read, on_bytes)
        opened = chain([first], (Input(path, read, on_bytes) for path in unread[1:]))
        with (
            _rows_to(
                output, format, first, paths, shuffler is None and not (read.columns and format is Written.PARQUET)
            ) as write,
            _rows_to(key, key_format, first, paths, False) if key else nullcontext() as write_key,
        ):
            ids = set[str | None]()
            for chunk in chain.from_iterable(each.chunks() for each in opened):
                records = map(Record.in_our_terms, chunk.records())
                rows = [_row(unwrapped(record) if key else record, shuffler) for record in records]
                if shuffler is not None and write_key is not None:
                    for row in rows:
                        _identify(row.record, ids)
                    write_key(rows, None)
                    rows = [row._replace(record=shuffler.blind(row.record)) for row in rows]
                write(rows, None if shuffler or read.columns else chunk)
            if shuffler is not None and permutations is not None and not shuffler.rivals_listed:
                raise InputError("no text has a permutation; draw some with --permutations 20")
    if key and shuffler is not None and 2 * shuffler.texts_in_source_order > shuffler.texts:
        message = "most texts follow one source document, so its indices give the answer away; leave doc and index out"
        warnings.warn(message, SentorderWarning, stacklevel=1)


def _row(record: Record, shuffler: Shuffler | None) -> Row:
    extract = record.extract()
    if shuffler is None:
        return Row(record, {}, extract.sentences, extract.right_orders[0])
    shuffled, sentences = shuffler.shuffled(record, extract)
    return Row(shuffled, {}, sentences, range(len(sentences)))


def _identify(record: Record, ids: set[str | None]) -> None:
    own = record.fields.get("id")
    if own is None:
        own = record.fields["id"] = len(ids) + 1
    if (name := id_text(parse_json(encode_json(own)))) in ids:
        raise record.error(f"the id {name!r} is used twice, so answers could not be matched to it")
    ids.add(name)


@contextmanager
def _rows_to(
    path: str, format: Written, first: Input, sources: Sequence[str], is_whole: bool
) -> Iterator[Callable[[Sequence[Row], Chunk | None], None]]:
    """Unless records are written whole, the input's fields must not become columns: one may hold the answer."""
    writer = make_writer(format, Layout(), first.shape if is_whole else Shape(first.name, first.format, [], None))
    frame = Frame.of(path, writer)

    def encoded(rows: Sequence[Row], chunk: Chunk | None) -> bytes:
        for row in rows:
            with located(row.record.place):
                writer.check(row.record, row.texts)
        return frame.packed(writer.encode(rows, chunk))

    with writing(path, frame, sources) as write:
        yield lambda rows, chunk: write(encoded(rows, chunk))


def _parse_permutations(value: str | None) -> Permutations:
    if value is None:
        return None
    if value == "own":
        return "own"
    if not value.isdecimal():
        raise InputError(f'--permutations must be a number or "own", got {value!r}')
    return int(value)
