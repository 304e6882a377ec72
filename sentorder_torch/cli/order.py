"""`sentorder order`"""

import sys
from collections import deque
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from ..extract import Extract
from ..io.lines import STANDARD_STREAM
from ..io.output import open_output
from ..io.reader import Format, Record, format_from_ending, read_records
from ..io.writer import TextWriter, write_json
from .explanation import explained
from .options import Device, Encoding, InputFormat, Output, OutputFormat, Source
from .progress import reading


class Backend(StrEnum):
    AUTO = "auto"
    TORCH = "torch"
    NUMBA = "numba"
    TRITON = "triton"


def order(
    source: Source,
    output: Output = STANDARD_STREAM,
    model: Annotated[
        str, typer.Option(metavar="NAME|DIR", help="default, chronological, bollegala2005 or a folder.")
    ] = "default",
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
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Start the added fields' names with this.")] = "",
    device: Device = "cpu",
    backend: Annotated[Backend, typer.Option(help="auto takes the fused kernel for the device.")] = Backend.AUTO,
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
        as_text = (output_format or format_from_ending(output) or input_format) is Format.TEXT
        pending: deque[Record] = deque()

        def extracts() -> Iterator[Extract]:
            for record in records:
                if not as_text and (taken := [name for name in names if name in record.fields]):
                    raise record.error(f'the record already has a field "{taken[0]}"; rename ours with --prefix')
                pending.append(record)
                yield record.extract()

        from ..orderer import Orderer

        orderer = Orderer.load(model, device=device)
        if keep_source_order is not None:
            orderer.keep_source_order = keep_source_order
        results = orderer.order_many(extracts(), explain=explain, backend=backend.value)
        with open_output(output, source) as file:
            text = TextWriter(file)
            for result in results:
                record = pending.popleft()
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
