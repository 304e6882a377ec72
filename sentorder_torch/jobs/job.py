"""What a job is asked to do, and the checks before any work, so that it never harms what it reads."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import InputError
from ..io.blocks import STANDARD_STREAM, OnBytes
from ..io.formats import OutputFormat
from ..io.inputs import Input, ReadOptions, first_with_records
from ..io.output import check_destination, is_stream, resolved
from ..io.paths import expanded
from .journal import Counts, work_folder
from .parts import existing_parts, part_name, rejects_name
from .ranks import Rank, Shard, warn_if_one_of_many_tasks


@dataclass(frozen=True, kw_only=True)
class Job:
    """The options that `order`, `summarize` and `score` share, as their help describes them. Sizes are in MB."""

    inputs: list[str]
    output: str = STANDARD_STREAM
    reading: ReadOptions = field(default_factory=ReadOptions)
    output_format: OutputFormat | None = None
    model: str = "default"
    device: str = "cpu"
    prefix: str = ""
    keep: tuple[str, ...] | None = None
    on_error: Literal["fail", "skip", "keep"] = "fail"
    rejects: str | None = None
    sources: str | None = None
    min_similarity: float | None = None
    resume: bool = False
    workers: int | None = None
    batch_memory: float | None = None
    chunk_size: float | None = None
    cache: Path | None = None
    shard: Shard | None = None

    def __post_init__(self) -> None:
        if self.rejects is not None and self.on_error == "fail":
            raise InputError("--rejects needs --on-error skip or keep")
        if self.min_similarity is not None and self.sources is None:
            raise InputError("--min-similarity needs --sources")
        if self.chunk_size is not None and not 0.001 <= self.chunk_size <= 1024:
            raise InputError(f"--chunk-size must be from 0.001 to 1024 MB, got {self.chunk_size}")


class OpenJob(NamedTuple):
    """A job that has passed the checks, and whose input has been opened."""

    job: Job
    rank: Rank
    output: str
    """This process's own: under several ranks, its part."""
    rejects: str | None
    first: Input
    """The first input that has records, which shows a writer the fields."""
    paths: Sequence[str]
    """The inputs from that one on."""
    on_bytes: OnBytes | None


class JobSummary(NamedTuple):
    counts: Counts
    output: str
    rejects: str | None
    resumed_from: int = 0
    """The records that an earlier run had done."""
    notes: Sequence[str] = ()
    """Closing lines that the user must see."""


def input_files(patterns: Sequence[str], output: str, shard: Shard | None) -> list[str]:
    """Return the files that the patterns match. In a shared job, refuse a pattern that the ranks' parts would match."""
    if Rank.of_this_process(shard).world > 1:
        part = Path(part_name(output, 0, 1)).absolute()
        if any(part.match(str(Path(pattern).absolute())) for pattern in patterns):
            raise InputError(f"the parts of {output} would match the input's pattern; write them in another folder")
    return expanded(patterns)


@contextmanager
def open_job(job: Job, on_bytes: OnBytes | None = None) -> Iterator[OpenJob]:
    """Check a job's files and open its input. `on_bytes` is told the size of each piece of that as it is read."""
    rank = Rank.of_this_process(job.shard)
    if not rank.is_launched:
        warn_if_one_of_many_tasks()
    output, rejects = job.output, job.rejects
    if rejects is None and job.on_error != "fail" and not is_stream(output):
        rejects = rejects_name(output)
    _check_files(job, rank, rejects)
    if rank.world > 1:
        output = part_name(output, rank.number, rank.world)
        rejects = rejects and part_name(rejects, rank.number, rank.world)
    first, paths = first_with_records(job.inputs, job.reading, on_bytes)
    with closing(first):
        yield OpenJob(job, rank, output, rejects, first, paths, on_bytes)


def _check_files(job: Job, rank: Rank, rejects: str | None) -> None:
    is_shared = rank.world > 1
    if is_stream(job.output) and (job.resume or is_shared):
        raise InputError(f"{'--resume' if job.resume else rank.launcher} needs an output file; give -o FILE")
    if rejects is not None and (rejects == STANDARD_STREAM or resolved(rejects) == resolved(job.output)):
        raise InputError("--rejects must name a file of its own")
    for path in filter(None, (job.output, rejects)):
        for name in (path, *(existing_parts(path) if is_shared else ())):
            check_destination(name, job.inputs)
        for folder in filter(None, [job.sources, *(job.inputs if job.reading.clusters else ())]):
            if not is_stream(path) and resolved(folder) in resolved(path).parents:
                raise InputError(f"{path} would be read as an article next time; write it outside {folder}")
    for path in job.inputs:
        if path != STANDARD_STREAM:
            Path(path).stat()  # a missing file should stop the job now, and not hours in
            if resolved(path).parent == work_folder(job.output):
                raise InputError(f"{path} is in the folder for the unfinished output; move it out first")
