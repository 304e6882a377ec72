"""Ordering Markdown or plain prose into the same text with its sentences moved, or into a diff."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..data.results import Result
from ..drafts.diffs import unified_diff
from ..drafts.draft import BYTE_ORDER_MARK, Draft, Passage, Skipped, Unit, skipped_summary
from ..drafts.rewriting import rewritten
from ..errors import InputError
from ..io.blocks import STANDARD_STREAM
from ..io.compression import COMPRESSED_ENDINGS, ending
from ..io.formats import DRAFT_FORMATS, Format, output_format
from ..io.formats.markdown import MARKDOWN_ENDINGS
from ..io.inputs import Input, each_input
from ..io.sources import Library
from ..io.writer import Frame, writing
from ..tasks.drafts import order_passages
from ..tasks.explanations import explained
from ..tasks.order import OrderTask
from ..text.spelling import printable
from .job import JobSummary, OpenJob
from .journal import Counts


def writes_drafts(opened: OpenJob, repair: bool, unit: Unit, diff: bool) -> bool:
    """Are the inputs to come back as the texts that they are, and not as records? Raise if they must, and cannot."""
    job, format = opened.job, opened.first.format
    is_markdown = format is Format.MARKDOWN
    if format in DRAFT_FORMATS:
        is_markdown |= any(ending(path) in MARKDOWN_ENDINGS for path in job.inputs if path != opened.first.path)
    as_records = output_format(job.output, job.output_format, format) is not output_format("", None, format)
    is_asked_for = diff or unit == "paragraph"
    if is_asked_for and as_records:
        option = "--diff" if diff else "--unit paragraph"
        raise InputError(f"{option} is for a text that comes back as it is laid out, and not as records")
    if as_records:
        return False
    if job.on_error == "fail" and job.keep is None and opened.rank.world == 1:
        is_long_job = job.resume or job.cache is not None
        return is_asked_for or is_markdown or (repair and format in DRAFT_FORMATS and not is_long_job)
    if is_asked_for or is_markdown:
        raise InputError(
            f"--on-error, --keep and {opened.rank.launcher} are for records; leave them out, or write .jsonl"
        )
    return False


def order_drafts(opened: OpenJob, task: OrderTask, library: Library | None, unit: Unit, diff: bool) -> JobSummary:
    """Write each input with its passages ordered, or a diff of them all. The count is of passages."""
    job = opened.job
    frame = Frame.of(job.output)
    done = 0
    skipped: list[tuple[str, Skipped]] = []
    root = _common_folder(job.inputs)
    in_the_diff = []
    with writing(job.output, frame, job.inputs) as write:
        for index, source in enumerate(_every_input(opened)):
            draft = source.draft(unit)
            results = order_passages(task, draft, source.name, library, job.batch_memory)
            _explain(draft, results, source.name)
            revision = rewritten(draft, results, source.name)
            text = revision.text
            skipped += [(source.name, each) for each in revision.skipped]
            encoded = source.file.whole_text.encoded
            if diff:
                data = _diff(encoded(draft.text), encoded(text), _name_in_a_diff(source.path, root))
                in_the_diff += [source.path] if data else []
            else:
                data = encoded(text) if len(job.inputs) == 1 else _as_one_of_several(text, index)
            write(frame.packed(data))
            done += len(results)
    notes = _how_to_apply(in_the_diff, root)
    if skipped:
        notes.append(f"{skipped_summary(skipped, 'unchanged')}.")
    return JobSummary(Counts(done), job.output, None, notes=notes)


def _every_input(opened: OpenJob) -> Iterator[Input]:
    """A job opens at its first input with records. A document before it may have no prose, and must still come back."""
    yield from (each for each in opened.first.passed_over if each.format is Format.MARKDOWN)
    yield from each_input(opened.paths, opened.job.reading, opened.on_bytes, opened.first)


def _as_one_of_several(text: str, index: int) -> bytes:
    """Texts that share an output are all in UTF-8, with a blank line between them."""
    start = "\n" if index else ""
    end = "" if text.endswith("\n") else "\n"
    return f"{start}{text.removeprefix(BYTE_ORDER_MARK)}{end}".encode()


def _common_folder(paths: Sequence[str]) -> Path:
    """Return the current folder, or the nearest above it that holds all the files."""
    files = [Path(path).resolve() for path in paths if path != STANDARD_STREAM]
    here = Path.cwd()
    return next(
        (folder for folder in (here, *here.parents) if all(file.is_relative_to(folder) for file in files)), here
    )


def _name_in_a_diff(path: str, root: Path) -> str:
    """`patch` and `git apply` refuse absolute names, `..` and symbolic links, and cannot read a compressed file."""
    if path == STANDARD_STREAM:
        return path
    name = Path(os.path.relpath(Path(path).resolve(), root))
    return (name.with_suffix("") if name.suffix.lower() in COMPRESSED_ENDINGS else name).as_posix()


def _how_to_apply(paths: Sequence[str], root: Path) -> list[str]:
    """Say what `patch -p0` needs besides, if anything."""
    notes = []
    if paths and root != Path.cwd():
        folder = printable(shlex.quote(str(root)))
        notes.append(f"The diff names its files from {folder}: apply it with `patch -p0 -d {folder}`.")
    if packed := [path for path in paths if path.lower().endswith(COMPRESSED_ENDINGS)]:
        notes.append(
            printable(f"The diff is of the text inside {', '.join(packed)}: decompress that before applying it.")
        )
    return notes


def _diff(old: bytes, new: bytes, path: str) -> bytes:
    """`patch` compares bytes, whatever their encoding. Latin-1 has a character for each."""
    texts = (data.decode("latin-1") for data in (old, new, os.fsencode(path)))
    return unified_diff(*texts).encode("latin-1")


def _explain(draft: Draft, results: Sequence[tuple[Passage, Result]], name: str) -> None:
    for passage, result in results:
        if result.explanation is not None:
            line, _ = draft.place(passage.begin)
            print(explained(f"{name}:{line}", result.sentences, result.explanation), file=sys.stderr)
