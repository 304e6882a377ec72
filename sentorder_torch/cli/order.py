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
from .options import Device, Encoding, InputFormat, Model, Output, OutputFormat, Prefix, Source
from .progress import reading


def order(
    source: Source,
    output: Output = STANDARD_STREAM,
    model: Model = "default",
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
    prefix: Prefix = "",
    device: Device = "cpu",
    backend: Annotated[
        Literal["auto", "torch", "numba", "triton"], typer.Option(help="auto takes the fused kernel for the device.")
    ] = "auto",
    format: InputFormat = None,
    output_format: OutputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Order each extract. JSON Lines gain "order" and "ordered"; text in gives text out.

    Example: sentorder order extracts.jsonl -o ordered.jsonl --model bollegala2005
    """
    names = [prefix + name for name in ("order", "ordered", "explanation")[: 2 + explain]]
    with reading("Ordering", [source], output) as on_bytes:
        input_format, records = read_records(source, format, encoding, on_bytes)
        as_text = writes_text(output, output_format, input_format)

        def extract(record: Record) -> Extract:
            check_free(record, () if as_text else names)
            return record.extract()

        from ..orderer import Orderer

        orderer = Orderer.load(model, device=device)
        if keep_source_order is not None:
            orderer.keep_source_order = keep_source_order
        to_order, to_write = tee(records)
        results = orderer.order_many(map(extract, to_order), explain=explain, backend=backend)
        with open_output(output, source) as file:
            text = TextWriter(file)
            for result, record in zip(results, to_write, strict=True):
                if as_text:
                    text.write(record, result.sentences)
                else:
                    write_json(
                        file,
                        record,
                        dict(zip(names, (result.order, result.sentences, result.explanation), strict=False)),
                    )
                if explain and (as_text or (output == STANDARD_STREAM and sys.stdout.isatty())):
                    file.flush()
                    print(explained(record.place, result), file=sys.stderr)
