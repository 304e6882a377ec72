"""What `order`, `summarize` and `score` share: their options, and the closing summary."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..io.blocks import STANDARD_STREAM
from ..io.formats.markdown import MARKDOWN_ENDINGS
from ..io.inputs import ReadOptions
from ..jobs.job import Job, JobSummary, input_files
from ..jobs.ranks import Shard
from .console import reading, saying_if_interrupted
from .options import Device, Inputs, Model, Output, OutputFormat, Prefix, grouped, read_options

_MOST_BYTES_FOR_ACCURATE = 50_000  # which it reads in about a minute on two cores


def _option(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **more)


@grouped(read=read_options)
def job_options(
    inputs: Inputs,
    read: ReadOptions,
    output: Output = STANDARD_STREAM,
    output_format: OutputFormat = None,
    model: Model = None,
    device: Device = "cpu",
    sources: Annotated[str | None, _option("FOLDER", "Find each sentence in these dated articles.")] = None,
    min_similarity: Annotated[
        float | None, _option("S", "For --sources: how near a reworded sentence must be. [default: 0.35]")
    ] = None,
    keep: Annotated[list[str] | None, _option("FIELD,...", "Write only these fields, and the result.")] = None,
    prefix: Prefix = "",
    on_error: Annotated[
        Literal["fail", "skip", "keep"],
        typer.Option(help="At a bad record: stop; leave it out; or write it with no result."),
    ] = "fail",
    rejects: Annotated[str | None, _option("FILE", "List bad records here. [default: beside the output]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from where the same command stopped.")] = False,
    workers: Annotated[int | None, _option("N", "The cores to use. [default: all]", min=1, max=1 << 16)] = None,
    batch_memory: Annotated[float | None, _option("MB", "For one batch. [default: 128; 4096 on a GPU]")] = None,
    chunk_size: Annotated[
        float | None, _option("MB", "What a worker takes. [default: 1; 4 for a GPU, summaries or the five experts]")
    ] = None,
    cache: Annotated[Path | None, _option("FOLDER", "Keep the tokenised text here, for the next run.")] = None,
    shard: Annotated[
        str | None, _option("I/N", "Do only part I of N, counted from 0, for `sentorder join` to put together.")
    ] = None,
) -> Job:
    own_shard = None if shard is None else Shard.parse(shard)
    return Job(
        inputs=input_files(inputs, output, own_shard),
        reading=read,
        output=output,
        output_format=output_format,
        model=model or "",
        device=device,
        sources=sources,
        min_similarity=min_similarity,
        keep=None if not keep else tuple(name.strip() for each in keep for name in each.split(",") if name.strip()),
        prefix=prefix,
        on_error=on_error,
        rejects=rejects,
        resume=resume,
        workers=workers,
        batch_memory=batch_memory,
        chunk_size=chunk_size,
        cache=cache,
        shard=own_shard,
    )


def model_to_revise(paths: Sequence[str]) -> str:
    """Name the model that repairs or checks these files if the user names none: the better one, if it is quick."""
    if not all(path.lower().endswith(MARKDOWN_ENDINGS) and Path(path).is_file() for path in paths):
        return "default"
    if sum(Path(path).stat().st_size for path in paths) <= _MOST_BYTES_FOR_ACCURATE:
        return "accurate"
    print(
        "This much Markdown is read by the model default; --model accurate is slower, and finds more.", file=sys.stderr
    )
    return "default"


def run_and_report(work: Callable[..., JobSummary], job: Job, doing: str, done: str) -> None:
    """Run a job under a progress bar labelled `doing`, and close with a line that starts with `done` if one is due."""
    job = replace(job, model=job.model or "default")
    with saying_if_interrupted(), reading(doing, job.inputs, job.output) as on_bytes:
        summary = work(job, on_bytes=on_bytes)
    is_watched = sys.stderr.isatty() and job.output != STANDARD_STREAM
    is_part = summary.output != job.output
    if is_watched or is_part or job.on_error != "fail" or summary.resumed_from or summary.counts.not_found:
        print(_closing(done, job, summary), file=sys.stderr)
    for note in summary.notes:
        print(note, file=sys.stderr)


def _closing(verb: str, job: Job, summary: JobSummary) -> str:
    done, rejected, not_found = summary.counts
    clauses = [f"{verb} {counted(done, 'record')}" + f" into {summary.output}" * (summary.output != STANDARD_STREAM)]
    if summary.output != job.output:
        clauses[0] += ", for `sentorder join`"
    if summary.resumed_from:
        clauses.append(f"resumed after {summary.resumed_from:,}")
    if job.on_error != "fail":
        listed = f", listed {f'in {summary.rejects}' if summary.rejects else 'above'}" * bool(rejected)
        clauses.append(f"{'skipped' if job.on_error == 'skip' else 'kept'} {counted(rejected, 'bad record')}{listed}")
    if not_found:
        clauses.append(f"{counted(not_found, 'sentence')} not found in {job.sources}")
    return "; ".join(clauses) + "."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
