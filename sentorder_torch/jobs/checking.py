"""Checking files for what a reader would stumble on, as `sentorder check` does."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import tee
from typing import Literal, NamedTuple, get_args

from ..data.extract import Extract
from ..data.results import Fault
from ..drafts.draft import Skipped
from ..drafts.remarks import remarks_on
from ..errors import InputError, check_choice, located
from ..io.blocks import STANDARD_STREAM, OnBytes
from ..io.compression import ending
from ..io.formats import DRAFT_FORMATS
from ..io.inputs import Input, ReadOptions, each_input
from ..io.output import open_output, resolved
from ..io.record import Record
from ..io.sources import Library, read_library
from ..io.writer import Frame
from ..orderer import Orderer
from ..tasks.check import CheckRequest, CheckTask
from ..tasks.drafts import check_passages
from .findings import Examined, JsonArray, JsonLines, Listing
from .findings_page import Page

ReportFormat = Literal["text", "json", "jsonl", "html"]

_LISTINGS: dict[str, type[Listing]] = {"text": Listing, "json": JsonArray, "jsonl": JsonLines, "html": Page}
_BY_ENDING = {".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".html": "html", ".htm": "html"}


class Tally(NamedTuple):
    texts: int
    findings: Counter[str]
    """By kind."""
    skipped: list[tuple[str, Skipped]]
    """The paragraphs that were not checked, with their files."""


def check_files(
    inputs: Sequence[str],
    output: str = STANDARD_STREAM,
    *,
    output_format: ReportFormat | None = None,
    page: str | None = None,
    reading: ReadOptions | None = None,
    model: str = "default",
    device: str = "cpu",
    boldness: float | None = None,
    sources: str | None = None,
    ignore: Collection[str] = (),
    on_bytes: OnBytes | None = None,
) -> Tally:
    """Check every paragraph or record of the inputs, and write what is found as it comes.

    Args:
        output_format: by the output's ending if not given, or else a line for each finding.
        page: a file for the HTML page, beside the output.
        sources: the folder of articles that the texts were drawn from.
        ignore: the kinds of finding to leave out.
    """
    for kind in ignore:
        check_choice("a kind to ignore", kind, get_args(Fault))
    listings = {output: _LISTINGS[output_format or _format_of(output)]()}
    if page is not None:
        if resolved(page) == resolved(output):
            raise InputError("--report must name a file of its own")
        listings[page] = Page()
    texts = 0
    findings = Counter[str]()
    skipped: list[tuple[str, Skipped]] = []
    with ExitStack() as stack:
        files = {path: stack.enter_context(open_output(path, *inputs)) for path in listings}
        task = CheckTask(Orderer.load(model, device=device).ensemble, boldness)

        def write(path: str, data: bytes) -> None:
            files[path].write(Frame.of(path).packed(data))

        for path, listing in listings.items():
            write(path, listing.header)
        reading = replace(reading or ReadOptions(), expects_prose=True, judges=True)
        library = read_library(sources, reading, inputs)
        for text in _examined(task, library, inputs, reading, on_bytes, skipped):
            text = text._replace(remarks=[remark for remark in text.remarks if remark.kind not in ignore])
            texts += 1
            findings.update(remark.kind for remark in text.remarks)
            for path, listing in listings.items():
                write(path, listing.body(text))
        for path, listing in listings.items():
            write(path, listing.footer(skipped))
    return Tally(texts, findings, skipped)


def _format_of(output: str) -> str:
    if ending(output) in (".csv", ".tsv", ".parquet", ".xlsx", ".pdf"):
        raise InputError(f"cannot write findings as {ending(output)}; use .txt, .json, .jsonl or .html")
    return _BY_ENDING.get(ending(output), "text")


def _examined(
    task: CheckTask,
    library: Library | None,
    inputs: Sequence[str],
    reading: ReadOptions,
    on_bytes: OnBytes | None,
    skipped: list[tuple[str, Skipped]],
) -> Iterator[Examined]:
    """Yield each text, and add to `skipped` the paragraphs that are not read."""
    for source in each_input(inputs, reading, on_bytes):
        if source.format not in DRAFT_FORMATS:
            yield from _records(task, library, source)
            continue
        draft = source.draft()
        skipped += [(source.name, each) for each in draft.unread]
        for checked, passage, remarks in check_passages(task, draft, source.name, library):
            yield Examined(source.name, draft.place(passage.begin)[0], None, checked, remarks)


def _records(task: CheckTask, library: Library | None, source: Input) -> Iterator[Examined]:
    records, ahead = tee(source.records())
    results = task.run(_prepared(task, library, record) for record in ahead)
    for record, checked in zip(records, results, strict=True):
        line = record.place.line
        lines: Sequence[int | None] = record.row_lines or [line] * len(checked.sentences)
        remarks = remarks_on(checked, [(each, None) for each in lines])
        yield Examined(record.place.file, line, record.fields.get("id"), checked, remarks)


def _prepared(task: CheckTask, library: Library | None, record: Record) -> tuple[Extract, CheckRequest]:
    extract = record.extract()
    with located(record.place):
        return task.prepare(extract if library is None else library.locate(extract)[0], record.fields)
