"""`sentorder score`"""

from collections.abc import Sequence
from itertools import tee
from typing import Annotated

import typer

from ..errors import InputError, located
from ..extract import Extract
from ..io.lines import STANDARD_STREAM
from ..io.output import open_output
from ..io.reader import read_records
from ..io.record import Record
from ..io.writer import check_free, write_json, writes_text
from ..record import parse_order
from .options import Device, Encoding, InputFormat, Method, Model, Output, OutputFormat, Prefix, Source
from .progress import reading


def score(
    source: Source,
    output: Output = STANDARD_STREAM,
    model: Model = "default",
    method: Method = None,
    permutations: Annotated[
        bool, typer.Option("--each-permutation", help='Also add "scores", one for each permutation.')
    ] = False,
    prefix: Prefix = "",
    device: Device = "cpu",
    format: InputFormat = None,
    output_format: OutputFormat = None,
    encoding: Encoding = None,
) -> None:
    """Score each text, in its "order" if it has one; higher is more coherent. Text in gives a score a line.

    Example: sentorder score summaries.jsonl --model lsa-model --method 1A
    """
    from ..orderer import Orderer

    names = [prefix + name for name in ("score", "scores")[: 1 + permutations]]
    with reading("Scoring", [source], output) as on_bytes:
        input_format, records = read_records(source, format, encoding, on_bytes)
        as_text = writes_text(output, output_format, input_format)
        if as_text and permutations:
            raise InputError("plain text has no place for the permutations' scores; write .jsonl")
        orderer = Orderer.load(model, device=device)
        check = orderer._checker()

        def candidates(record: Record) -> tuple[Extract, list[Sequence[int]]]:
            check_free(record, () if as_text else names)
            extract = record.extract(check)
            return extract, [
                _stated_order(record, prefix, len(extract)),
                *(extract.permutations if permutations else ()),
            ]

        to_score, to_write = tee(records)
        results = orderer._score_orders(map(candidates, to_score), method)
        with open_output(output, source) as file:
            for (own, *others), record in zip(results, to_write, strict=True):
                if as_text:
                    file.write(f"{own:.9g}\n".encode())
                else:
                    write_json(file, record, dict(zip(names, (own, others), strict=False)))


def _stated_order(record: Record, prefix: str, count: int) -> Sequence[int]:
    """With a prefix, a plain `order` that is not a list is the user's own field."""
    for name in (f"{prefix}order", "order"):
        stated = record.fields.get(name)
        if stated is not None and (name == f"{prefix}order" or isinstance(stated, list)):
            with located(record.place):
                return parse_order(name, stated, count)
    return range(count)
