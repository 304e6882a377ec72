"""The file formats. Each has a module here with its reader and its writer, and a line in the tables below.

A reader is a function from an `InputFile` to a `Reader`, and a writer is a subclass of `Writer`. For a format to be
read without `--format`, `recognition.py` needs a test for it too.
"""

from collections.abc import Callable
from enum import StrEnum

from ...data.values import describe_keys
from ...drafts.draft import DraftFormat
from ...errors import InputError
from ..compression import ending
from ..reader import InputFile, Reader
from ..writer import Layout, Preview, Writer
from . import csv, json, markdown, parquet, perm, text


class Format(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    TEXT = "text"
    PARAGRAPHS = "paragraphs"
    LINES = "lines"
    CSV = "csv"
    PARQUET = "parquet"
    EOS = "eos"
    TABS = "tabs"
    REBART = "rebart"
    ROCSTORIES = "rocstories"
    PERM = "perm"
    MARKDOWN = "markdown"


class OutputFormat(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    TEXT = "text"
    PARAGRAPHS = "paragraphs"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"


READERS: dict[Format, Callable[[InputFile], Reader]] = {
    Format.JSONL: json.read_lines,
    Format.JSON: json.read_values,
    Format.TEXT: text.read_sentences,
    Format.PARAGRAPHS: text.read_paragraphs,
    Format.LINES: text.read_lines,
    Format.CSV: csv.read,
    Format.PARQUET: parquet.ParquetReader,
    Format.EOS: text.read_eos,
    Format.TABS: text.read_tabs,
    Format.REBART: json.read_lines,
    Format.ROCSTORIES: csv.read_stories,
    Format.PERM: perm.read,
    Format.MARKDOWN: markdown.read,
}
WRITERS: dict[OutputFormat, type[Writer]] = {
    OutputFormat.JSONL: json.JsonLines,
    OutputFormat.JSON: json.JsonArray,
    OutputFormat.TEXT: text.Text,
    OutputFormat.PARAGRAPHS: text.Paragraphs,
    OutputFormat.CSV: csv.Csv,
    OutputFormat.TSV: csv.Tsv,
    OutputFormat.PARQUET: parquet.ParquetWriter,
}

DRAFT_FORMATS: dict[Format, DraftFormat] = {
    Format.MARKDOWN: "markdown",
    Format.PARAGRAPHS: "paragraphs",
    Format.LINES: "lines",
    Format.TEXT: "text",
}
"""Those that can be written back as they were laid out."""
TEXT_FORMATS = (OutputFormat.TEXT, OutputFormat.PARAGRAPHS)


def output_format(path: str, stated: OutputFormat | None, input_format: Format) -> OutputFormat:
    """Return the format that is stated, or else named by the file's ending. Failing that, text gives text."""
    name = ending(path)[1:].replace("ndjson", "jsonl")
    if stated is not None or (name in WRITERS and name not in TEXT_FORMATS):
        return stated or OutputFormat(name)
    if name in ("xlsx", "xls", "ods", "docx", "pdf", "zip", "arrow", "feather", "pkl"):
        raise InputError(f"cannot write .{name}; use .jsonl, .json, .txt, .csv, .tsv or .parquet")
    if input_format in (Format.PARAGRAPHS, Format.LINES, Format.MARKDOWN):
        return OutputFormat.PARAGRAPHS
    return OutputFormat.TEXT if name == "txt" or input_format is Format.TEXT else OutputFormat.JSONL


def make_writer(format: OutputFormat, layout: Layout, first: Preview) -> Writer:
    """Return a writer for records like those at the start of the `first` input."""
    start = [record for record in first.start if record.fault is None]
    known = {name: None for record in start for own in (record.fields, *(record.rows or ())[:1]) for name in own}
    if missing := [name for name in layout.keep or () if start and name not in known]:
        raise InputError(f"--keep names the field {missing[0]!r}, but {first.name} has {describe_keys(known)}")
    is_of_summaries = format in TEXT_FORMATS and "summary" in layout.added
    return (text.Summaries if is_of_summaries else WRITERS[format])(layout, first)
