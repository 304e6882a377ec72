"""`sentorder convert`"""

import random
from typing import Annotated

import typer

from ..errors import InputError
from ..evaluation.shuffle import shuffled
from ..io.lines import STANDARD_STREAM
from ..io.output import open_output
from ..io.reader import Format, format_from_ending, read_records
from ..io.writer import TextWriter, write_json
from .options import Encoding, InputFormat, Output, OutputFormat, Source
from .progress import reading


def convert(
    source: Source,
    output: Output = STANDARD_STREAM,
    shuffle: Annotated[
        int | None,
        typer.Option(metavar="SEED", help='Shuffle each text, and write the answer into "references".'),
    ] = None,
    format: InputFormat = None,
    output_format: OutputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Check a corpus and write it as JSON Lines, or as plain text in the right order.

    Example: sentorder convert corpus.txt -o shuffled.jsonl --shuffle 0
    """
    as_text = (output_format or format_from_ending(output)) is Format.TEXT
    if as_text and shuffle is not None:
        raise InputError("plain text has no place for the answer; with --shuffle, write a .jsonl file")
    shuffler = random.Random(shuffle)
    with reading("Converting", [source], output) as on_bytes:
        _, records = read_records(source, format, encoding, on_bytes)
        with open_output(output, source) as file:
            text = TextWriter(file)
            for record in records:
                if shuffle is not None:
                    write_json(file, shuffled(record, shuffler), {})
                    continue
                extract = record.extract()
                if as_text:
                    text.write(record, extract.right_text)
                else:
                    write_json(file, record, {})
