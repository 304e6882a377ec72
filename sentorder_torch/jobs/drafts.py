"""Ordering Markdown or plain prose into the same text with its sentences moved, or into a diff."""

import gzip
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from ..drafts.diffs import unified_diff
from ..drafts.draft import Draft, Passage, Unit
from ..drafts.rewriting import rewritten
from ..errors import InputError
from ..io.blocks import OnBytes
from ..io.output import open_output
from ..io.readers.formats import DRAFT_FORMATS, Format, ending
from ..io.readers.inputs import Input, ReadOptions
from ..io.writers import output_format
from ..models.explaining import explained
from ..models.ordering import OrderingRun
from ..models.revising import order_passages
from ..records.results import Result
from .job import Counts, Job
from .running import Opened, Summary, library_of

_RECORD_ENDINGS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")


def writes_drafts(job: Job, opened: Opened, repair: bool, unit: Unit, diff: bool) -> bool:
    """Is the input to come back as the text that it is, and not as records? Raise if it must, and cannot."""
    format = opened.first.format
    needing_option = "--diff" if diff else "--unit paragraph" if unit == "paragraph" else None
    like_for_like = output_format("", None, format)
    as_records = output_format(job.output, job.output_format, format) is not like_for_like
    if format is Format.MARKDOWN:
        as_records = job.output_format is not None or ending(job.output) in _RECORD_ENDINGS
    if needing_option is not None and as_records:
        raise InputError(f"{needing_option} is for a text that comes back as it is laid out, and not as records")
    if as_records or not (needing_option or format is Format.MARKDOWN or (repair and format in DRAFT_FORMATS)):
        return False
    obstacle = _obstacle(job, opened, diff)
    if obstacle is not None and (needing_option or format is Format.MARKDOWN):
        raise InputError(f"{opened.first.name} is rewritten as a whole, so {obstacle}")
    return obstacle is None


def _obstacle(job: Job, opened: Opened, diff: bool) -> str | None:
    if len(job.inputs) > 1 and not diff:
        return "it cannot share its output with other files; give one at a time, or --diff"
    for_records = {
        "--resume": job.resume,
        "--on-error": job.on_error != "fail",
        "--keep": job.keep is not None,
        "--cache": job.cache is not None,
        "torchrun": opened.rank.world > 1,
    }
    return next(
        (f"{name} is of no use; that is for records" for name, is_given in for_records.items() if is_given), None
    )


def order_drafts(
    job: Job, opened: Opened, run: OrderingRun, unit: Unit, diff: bool, on_bytes: OnBytes | None = None
) -> Summary:
    """Write the one input with its passages ordered, or a diff of any number. The count is of passages."""
    library = library_of(job)
    done = 0
    with open_output(job.output, *job.inputs) as file:
        for source in each_input(opened.first, opened.paths, job.reading, on_bytes):
            draft = source.draft(unit)
            results = order_passages(run, draft, source.name, library, job.batch_memory)
            _explain(draft, results, source.name)
            data = source.whole_text.encoded(rewritten(draft, results, source.name).text)
            if diff:
                data = _diff(source.whole_text.encoded(draft.text), data, source.path)
            file.write(gzip.compress(data, mtime=0) if job.output.lower().endswith(".gz") else data)
            done += len(results)
    return Summary(Counts(done), job.output, None)


def each_input(first: Input, paths: Sequence[str], options: ReadOptions, on_bytes: OnBytes | None) -> Iterator[Input]:
    """Yield each input while it is open. The `first` is that of the first path."""
    for index, path in enumerate(paths):
        with closing(Input(path, options, on_bytes) if index else first) as source:
            yield source


def _diff(old: bytes, new: bytes, path: str) -> bytes:
    """`patch` compares bytes, whatever their encoding. Latin-1 has a character for each."""
    texts = (data.decode("latin-1") for data in (old, new, os.fsencode(path)))
    return unified_diff(*texts).encode("latin-1")


def _explain(draft: Draft, results: Sequence[tuple[Passage, Result]], name: str) -> None:
    for passage, result in results:
        if result.explanation is not None:
            line, _ = draft.place(passage.begin)
            print(explained(f"{name}:{line}", result.sentences, result.explanation), file=sys.stderr)
