"""Options that several commands share."""

from typing import Annotated

import typer

from ..io.reader import Format

Source = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="JSON Lines or plain text, gzipped or not; - for standard input."),
]
Output = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Its ending (.jsonl, .txt, and .gz) sets the format; - for standard output.",
    ),
]
OutputFormat = Annotated[Format | None, typer.Option(help="The output's format, whatever its ending.")]
InputFormat = Annotated[Format | None, typer.Option("--format", help="The input's format, if it is not recognised.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The input's encoding, if it is not Unicode or Windows-1252."),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="cpu, cuda or cuda:N.")]
