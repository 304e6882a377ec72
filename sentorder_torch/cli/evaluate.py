"""`sentorder evaluate`"""

import json
import warnings
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError, SentorderWarning
from ..evaluation.pairing import compare
from ..io.lines import STANDARD_STREAM, display_name
from ..io.reader import read_records
from .options import Encoding, InputFormat
from .progress import reading

if TYPE_CHECKING:
    from ..evaluation.summary import Summary


def evaluate(
    predictions: Annotated[
        list[str], typer.Argument(metavar="PREDICTIONS...", help='Records with "order", or ordered text.')
    ],
    reference: Annotated[
        str | None,
        typer.Option(metavar="CORPUS", help='The right orders, unless the predictions have "references".'),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON instead of a table.")] = False,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="The prefix that the orders were written with.")] = "",
    format: InputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Measure predicted orders against the right ones.

    Example: sentorder evaluate ordered.jsonl --reference corpus.jsonl
    """
    paths = [path for each in predictions for path in (each, reference) if path is not None]
    if paths.count(STANDARD_STREAM) > 1:
        raise InputError("standard input can be read only once; give a file")

    from ..evaluation.summary import summarise

    summaries = {}
    with reading("Evaluating", paths) as on_bytes:
        for path in predictions:
            records = read_records(path, format, encoding, on_bytes)[1]
            corpus = None if reference is None else read_records(reference, None, encoding, on_bytes)[1]
            summaries[path] = summarise(compare(records, corpus, f"{prefix}order"))
            _check(display_name(path), summaries[path])
    print(_as_json(summaries) if as_json else _as_table(summaries))


def _check(name: str, summary: "Summary") -> None:
    if not summary.texts:
        raise InputError(f"{name} has no records")
    if summary.unshuffled == summary.texts - summary.too_short > 0:
        message = (
            f"{name}: every text was stored in its right order, which ties fall back on, so these scores may be "
            'inflated; order the output of "sentorder convert --shuffle" instead'
        )
        warnings.warn(message, SentorderWarning, stacklevel=2)


def _as_json(summaries: dict[str, "Summary"]) -> str:
    results = {path: {name: {"mean": mean} for name, mean in each.means.items()} for path, each in summaries.items()}
    counts = {path: {"texts": each.texts, "too_short": each.too_short} for path, each in summaries.items()}
    return json.dumps({"results": results, "counts": counts}, indent=2)


def _as_table(summaries: dict[str, "Summary"]) -> str:
    columns = [["", *next(iter(summaries.values())).means, "texts", "too_short (left out)"]]
    for path, summary in summaries.items():
        means = ["-" if mean is None else f"{mean:.4f}" for mean in summary.means.values()]
        columns.append([display_name(path), *means, str(summary.texts), str(summary.too_short)])
    label_width, *widths = (max(map(len, column)) for column in columns)
    return "\n".join(
        "  ".join([label.ljust(label_width), *map(str.rjust, cells, widths)])
        for label, *cells in zip(*columns, strict=True)
    )
