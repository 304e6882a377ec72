"""Records, and what was found for them, as the bytes of each output format."""

from enum import StrEnum

from ..data.values import describe_keys
from ..errors import InputError
from .csv_writer import Csv, Tsv
from .formats import Format, ending
from .inputs import Shape
from .json_writer import JsonArray, JsonLines
from .parquet_writer import Parquet
from .text_writer import Paragraphs, Text
from .writer import Layout, Writer


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    TEXT = "text"
    PARAGRAPHS = "paragraphs"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"


TEXT_FORMATS = (OutputFormat.TEXT, OutputFormat.PARAGRAPHS)


_WRITERS = dict(zip(OutputFormat, (JsonLines, JsonArray, Text, Paragraphs, Csv, Tsv, Parquet), strict=True))


def output_format(path: str, stated: OutputFormat | None, input_format: Format) -> OutputFormat:
    """As stated, else by the file's ending, else like for like."""
    name = ending(path)[1:]
    if stated is None and name in ("xlsx", "xls", "ods", "docx", "pdf", "zip", "arrow", "feather", "pkl"):
        raise InputError(f"cannot write .{name}; use .jsonl, .json, .txt, .csv, .tsv or .parquet")
    if stated is not None or name in ("jsonl", "json", "csv", "tsv", "parquet"):
        return stated or OutputFormat(name)
    if name != "ndjson" and input_format in (Format.PARAGRAPHS, Format.LINES, Format.MARKDOWN):
        return OutputFormat.PARAGRAPHS
    return (
        OutputFormat.TEXT if name == "txt" or (name != "ndjson" and input_format is Format.TEXT) else OutputFormat.JSONL
    )


def make_writer(format: OutputFormat, layout: Layout, first: Shape) -> Writer:
    """`first` is the first input, whose start shows the fields."""
    start = [record for record in first.start if record.fault is None]
    known = {name: None for record in start for own in (record.fields, *(record.rows or ())[:1]) for name in own}
    if missing := [name for name in layout.keep or () if start and name not in known]:
        raise InputError(f"--keep names the field {missing[0]!r}, but {first.name} has {describe_keys(known)}")
    return _WRITERS[format](layout, first)
