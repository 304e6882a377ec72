"""`sentorder evaluate`"""

from collections.abc import Iterator
from typing import Annotated

import typer

from ..evaluation.pairing import Pair, paired
from ..io.reader import Format, read_records
from .options import AsJson, Encoding, InputFormat, ReportFile, TableFormat
from .progress import reading
from .reporting import reporting


def evaluate(
    predictions: Annotated[
        list[str], typer.Argument(metavar="PREDICTIONS...", help='Records with "order" or "scores", or ordered text.')
    ],
    reference: Annotated[
        str | None, typer.Option(metavar="CORPUS", help='The corpus or key, unless the predictions have "references".')
    ] = None,
    as_json: AsJson = False,
    output_format: TableFormat = "table",
    page: ReportFile = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="The prefix that the fields were written with.")] = "",
    seed: Annotated[int, typer.Option(help="For the intervals and tests.")] = 0,
    format: InputFormat = None,
    reference_format: Annotated[Format | None, typer.Option(help="The same, for --reference.")] = None,
    encoding: Encoding = None,
) -> None:
    """Compare systems by their orders, or by their scores for permutations.

    Example: sentorder evaluate ours.jsonl theirs.jsonl --reference key.jsonl
    """
    from ..evaluation.predictions import evaluate_files

    paths = [path for each in predictions for path in (each, reference) if path is not None]
    with reporting("json" if as_json else output_format, page, paths) as write:
        with reading("Evaluating", paths) as on_bytes:

            def pairs(path: str) -> Iterator[Pair]:
                corpus = None if reference is None else read_records(reference, reference_format, encoding, on_bytes)[1]
                yield from paired(read_records(path, format, encoding, on_bytes)[1], corpus)

            report = evaluate_files({path: pairs(path) for path in predictions}, prefix, seed)
        write(report)
