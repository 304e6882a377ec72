"""`sentorder compare`"""

from dataclasses import replace
from typing import Annotated

import typer

from ..io.corpora import read_checked
from ..io.inputs import ReadOptions
from .console import reading
from .options import Device, Method, grouped, read_options
from .reporting import Output, labelled, output_options


@grouped(output=output_options, read=read_options)
def compare(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="[LABEL=]INPUT...", help="A file for each system, or one with a field that names them."),
    ],
    by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="What wrote each text. [default: its file, or system]")
    ] = None,
    pair_by: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="What texts for one input share. [default: id, group, or their place]"),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]NAME|DIR", help="What scores the texts. Repeatable. [default: default]"),
    ] = None,
    method: Method = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Compare the scores in this field instead. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the intervals and tests.")] = 0,
    device: Device = "cpu",
    *,
    output: Output,
    read: ReadOptions,
) -> None:
    """Say which system writes the more coherent texts: mean scores, intervals and paired tests.

    Example: sentorder compare old.jsonl new.jsonl --field summary
    """
    from ..bench import compare_systems, systems
    from ..tasks.score import reads_generations

    read = replace(read, judges=reads_generations(method))
    paths = labelled(inputs)
    with output.writing(list(paths.values())) as write:
        with reading("Comparing", list(paths.values())) as on_bytes:
            names = labelled(model or ["default"] * (not column))
            models = {label: systems.loaded(name, device) for label, name in names.items()}
            files = {label: read_checked(path, read, on_bytes) for label, path in paths.items()}
            report = compare_systems.compare(
                files,
                models or None,
                by=by or (None if len(files) > 1 else "system"),
                pair_by=pair_by,
                columns=column or (),
                method=method,
                seed=seed,
            )
        write({"": report})
