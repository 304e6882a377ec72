"""`sentorder convert`"""

from typing import Annotated

import typer

from ..io.blocks import STANDARD_STREAM
from ..io.corpora import published
from ..io.inputs import ReadOptions
from ..io.paths import expanded
from ..jobs.converting import Conversion, convert_files
from .console import reading
from .options import Inputs, Output, OutputFormat, Title, grouped, read_options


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
    conversion = Conversion(
        inputs=[path for path, _ in map(published, expanded(inputs))],
        output=output,
        reading=read,
        output_format=output_format,
        shuffle=shuffle,
        key=key,
        permutations=permutations,
        drop_title=title == "drop",
    )
    with reading("Converting", conversion.inputs, output) as on_bytes:
        convert_files(conversion, on_bytes)
