"""`sentorder order`"""

import sys
from itertools import tee
from typing import Annotated, Literal

import typer

from ..extract import Extract
from ..io.lines import STANDARD_STREAM
from ..io.output import open_output
from ..io.reader import read_records
from ..io.record import Record
from ..io.writer import TextWriter, check_free, write_json, writes_text
from .explanation import explained
from .options import Decoder, Device, Encoding, InputFormat, Model, Output, OutputFormat, Prefix, Source, given
from .progress import reading


def order(
    source: Source,
    output: Output = STANDARD_STREAM,
    model: Model = "default",
    decoder: Decoder = None,
    seed: Annotated[int, typer.Option(help="For the samples behind consensus and the confidence.")] = 0,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="C", help="Keep the input order below this confidence; 0.5 is chance.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show which experts decided each place, and by how much.")
    ] = False,
    keep_source_order: Annotated[
        bool | None,
        typer.Option(
            "--keep-source-order/--no-keep-source-order",
            help="Never reverse two sentences of one document.",
            show_default="the model's setting",
        ),
    ] = None,
    keep_date_order: Annotated[
        bool | None,
        typer.Option(
            "--keep-date-order/--no-keep-date-order",
            help="Never put a sentence before one with an earlier date.",
            show_default="the model's setting",
        ),
    ] = None,
    prefix: Prefix = "",
    device: Device = "cpu",
    backend: Annotated[
        Literal["auto", "torch", "numba", "triton"], typer.Option(help="auto takes the fused kernel for the device.")
    ] = "auto",
    format: InputFormat = None,
    output_format: OutputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Order each extract. JSON Lines gain "order", "ordered" and "confidence"; text in gives text out.

    Example: sentorder order extracts.jsonl -o ordered.jsonl --min-confidence 0.7
    """
    with reading("Ordering", [source], output) as on_bytes:
        input_format, records = read_records(source, format, encoding, on_bytes)
        as_text = writes_text(output, output_format, input_format)

        from ..orderer import Orderer
        from ..ordering import Run

        orderer = Orderer.load(model, device=device)
        for name, value in given(keep_source_order=keep_source_order, keep_date_order=keep_date_order).items():
            setattr(orderer, name, value)
        run = Run(orderer, decoder, seed, backend, min_confidence, explain)
        check = orderer._checker(run)
        added = {f"{prefix}order": "order", f"{prefix}ordered": "sentences"}
        for name, is_wanted in (("confidence", orderer.calibration is not None), ("explanation", explain)):
            added |= {prefix + name: name} if is_wanted else {}

        def extract(record: Record) -> Extract:
            check_free(record, () if as_text else added)
            return record.extract(check)

        to_order, to_write = tee(records)
        results = orderer._results(run, map(extract, to_order))
        with open_output(output, source) as file:
            text = TextWriter(file)
            for result, record in zip(results, to_write, strict=True):
                if as_text:
                    text.write(record, result.sentences)
                else:
                    write_json(file, record, {name: getattr(result, field) for name, field in added.items()})
                if explain and (as_text or (output == STANDARD_STREAM and sys.stdout.isatty())):
                    file.flush()
                    print(explained(record.place, result), file=sys.stderr)
