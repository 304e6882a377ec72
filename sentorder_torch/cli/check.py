"""`sentorder check`"""

import sys
from typing import Annotated, Literal

import typer

from ..drafts.draft import skipped_summary
from ..io.blocks import STANDARD_STREAM
from ..io.formats.markdown import markdown_in_folders
from ..io.inputs import ReadOptions
from ..io.paths import expanded
from .console import importing_quickly, reading, saying_if_interrupted
from .jobs import counted, model_to_revise
from .options import Device, Inputs, Model, grouped, read_options

FOUND_SOMETHING = 3  # 1 is bad input, and 2 a bad command line


@grouped(read=read_options)
def check(
    inputs: Inputs,
    read: ReadOptions,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE", help="Its ending (.txt, .json, .jsonl, .html) sets the format."),
    ] = STANDARD_STREAM,
    output_format: Annotated[
        Literal["text", "json", "jsonl", "html"] | None, typer.Option(help="The output's format, whatever its ending.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --output-format json.")] = False,
    report: Annotated[
        str | None, typer.Option(metavar="FILE.html", help="Also write a page with the joins shaded and moves drawn.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND,...", help="Leave out the findings of these kinds, such as join,relative-date."),
    ] = None,
    sources: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="The dated articles that the texts were drawn from.")
    ] = None,
    boldness: Annotated[
        float | None,
        typer.Option(
            metavar="B", help="How readily a sentence is called misplaced, from 0 to 1.", show_default="the model's own"
        ),
    ] = None,
    model: Model = None,
    device: Device = "cpu",
) -> None:
    """List what a reader would stumble on, by file and line. The exit status is 3 if anything is found.

    Example: sentorder check README.md docs --report findings.html
    """
    with importing_quickly():
        from ..jobs.checking import check_files

    paths = markdown_in_folders(expanded(inputs))
    with saying_if_interrupted(), reading("Checking", paths, output) as on_bytes:
        tally = check_files(
            paths,
            output,
            output_format="json" if as_json else output_format,
            page=report,
            reading=read,
            model=model or model_to_revise(paths),
            device=device,
            boldness=boldness,
            sources=sources,
            ignore=[kind.strip() for kinds in ignore or () for kind in kinds.split(",")],
            on_bytes=on_bytes,
        )
    print(f"Checked {counted(tally.texts, 'text')}: {counted(tally.findings.total(), 'finding')}.", file=sys.stderr)
    if tally.skipped:
        print(f"{skipped_summary(tally.skipped, 'unchecked')}.", file=sys.stderr)
    if tally.findings:
        raise typer.Exit(FOUND_SOMETHING)
