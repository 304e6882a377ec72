"""`sentorder convert`"""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..evaluation.identity import id_text
from ..evaluation.shuffle import Permutations, Shuffler
from ..io.lines import STANDARD_STREAM
from ..io.output import open_output
from ..io.reader import Format, read_records
from ..io.writer import TextWriter, write_json, writes_text
from .options import Encoding, InputFormat, Output, OutputFormat, Source, Title
from .progress import reading


def convert(
    source: Source,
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
    format: InputFormat = None,
    output_format: OutputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Check a corpus and write it as JSON Lines, or as plain text in the right order.

    Example: sentorder convert corpus.txt -o blind.jsonl --shuffle 738204917 --key key.jsonl
    """
    as_text = writes_text(output, output_format, Format.JSONL)
    if shuffle is None and (key is not None or permutations is not None or title == "drop"):
        raise InputError("--key, --permutations and --title need --shuffle SEED")
    if key == "":
        raise InputError("--key needs a file name")
    if shuffle is not None and (writes_text(key, None, Format.JSONL) if key else as_text):
        raise InputError("plain text has no place for the answer; write it to a .jsonl file")
    if as_text and permutations is not None:
        raise InputError("plain text has no place for permutations; write a .jsonl file")
    if key is not None and Path(key).resolve() == Path(output).resolve():
        raise InputError("the key and the output must be two files")
    shuffler = None if shuffle is None else Shuffler(shuffle, _parse_permutations(permutations), title == "drop")

    with reading("Converting", [source], output) as on_bytes:
        _, records = read_records(source, format, encoding, on_bytes)
        with open_output(output, source) as file, open_output(key, source) if key else nullcontext() as key_file:
            text, ids = TextWriter(file), set[str | None]()
            for number, record in enumerate(records, 1):
                extract = record.extract()
                sentences: Sequence[str] = extract.right_text
                written = record
                if shuffler is not None:
                    written, sentences = shuffler.shuffled(record, extract)
                    if key_file is not None:
                        if extract.id is None:
                            written.fields["id"] = number
                        if (name := id_text(number if extract.id is None else extract.id)) in ids:
                            raise record.error(f"the id {name!r} is used twice, so answers could not be matched to it")
                        ids.add(name)
                        write_json(key_file, written, {})
                        written = shuffler.blind(written)
                if as_text:
                    text.write(record, sentences)
                else:
                    write_json(file, written, {})
            if shuffler is not None and permutations is not None and not shuffler.rivals_listed:
                raise InputError("no text has a permutation; draw some with --permutations 20")


def _parse_permutations(value: str | None) -> Permutations:
    if value is None:
        return None
    if value == "own":
        return "own"
    if not value.isdecimal():
        raise InputError(f'--permutations must be a number or "own", got {value!r}')
    return int(value)
