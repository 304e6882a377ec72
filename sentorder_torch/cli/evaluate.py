"""`sentorder evaluate`"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import typer

from ..io.corpora import read_records
from ..io.formats import Format
from ..io.inputs import Input, ReadOptions
from ..io.pairing import Pair, paired
from .console import reading
from .options import grouped, read_options
from .reporting import Output, labelled, output_options


@grouped(output=output_options, read=read_options)
def evaluate(
    predictions: Annotated[
        list[str],
        typer.Argument(metavar="[LABEL=]PREDICTIONS...", help='Records with "order" or "scores", or ordered text.'),
    ],
    reference: Annotated[
        str | None, typer.Option(metavar="CORPUS", help='The corpus or key, unless the predictions have "references".')
    ] = None,
    *,
    output: Output,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="The prefix that the fields were written with.")] = "",
    seed: Annotated[int, typer.Option(help="For the intervals and tests.")] = 0,
    reference_format: Annotated[Format | None, typer.Option(help="The same, for --reference.")] = None,
    read: ReadOptions,
) -> None:
    """Compare systems by their orders, or by their scores for permutations.

    Example: sentorder evaluate ours.jsonl theirs.jsonl --reference key.jsonl
    """
    from ..bench.predictions import evaluate_files

    files = labelled(predictions)
    paths = [path for each in files.values() for path in (each, reference) if path is not None]
    with output.writing(paths) as write:
        with reading("Evaluating", paths) as on_bytes:

            def pairs(path: str) -> Iterator[Pair]:
                options = replace(read, format=reference_format)
                corpus = None if reference is None else read_records([reference], options, on_bytes)
                yield from paired(Input(path, read, on_bytes).records(), corpus)

            report = evaluate_files({label: pairs(path) for label, path in files.items()}, prefix, seed)
        write({"": report})
