"""A job from its first byte to its finished file."""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from typing import NamedTuple

import torch

from ..errors import DeviceFull, InputError, SentorderWarning
from ..io.articles import read_articles
from ..io.blocks import BLOCK_SIZE, STANDARD_STREAM, OnBytes
from ..io.framing import Frame, writing
from ..io.inputs import Chunk, Input, first_with_records
from ..io.output import is_stream, with_codes_shown
from ..io.record import Record
from ..io.sources import Library
from ..io.writer import Layout
from ..io.writers import TEXT_FORMATS, make_writer, output_format
from ..models import presets
from ..models.ensemble import Ensemble
from ..orderer import Orderer
from ..tasks.base import AnyTask
from . import parts
from .cache import Cache
from .destinations import destinations
from .job import Counts, Job
from .journal import Journal, Progress
from .ranks import Rank, share, warn_if_one_of_many_tasks
from .stages import Stages, Written
from .workers import Results, on_cores

_CHUNK_ON_A_GPU = 4 * BLOCK_SIZE


class Summary(NamedTuple):
    counts: Counts
    output: str
    rejects: str | None
    resumed_from: int = 0
    """The records that an earlier run had done."""
    notes: Sequence[str] = ()
    """Closing lines that the user must see."""


class Opened(NamedTuple):
    """A job whose destinations have been checked, with its first input that has records and the paths from it on."""

    rank: Rank
    output: str
    rejects: str | None
    first: Input
    paths: Sequence[str]


def open_job(job: Job, on_bytes: OnBytes | None) -> Opened:
    rank = Rank.of_this_process(job.shard)
    if job.shard is None and rank.local is None:
        warn_if_one_of_many_tasks()
    return Opened(rank, *destinations(job, rank), *first_with_records(job.inputs, job.reading, on_bytes))


def load_ensemble(job: Job, rank: Rank) -> Ensemble:
    return Orderer.load(job.model, device=rank.device(job.device)).ensemble


def run_job(
    job: Job, make_task: Callable[[Ensemble], AnyTask], on_bytes: OnBytes | None = None, opened: Opened | None = None
) -> Summary:
    rank, output, rejects, first, paths = opened or open_job(job, on_bytes)
    with ExitStack() as stack:
        stack.callback(first.close)
        task = make_task(load_ensemble(job, rank))
        stages = stages_of(job, task, first, rejects)
        usual = BLOCK_SIZE if task.ensemble.device.type == "cpu" else _CHUNK_ON_A_GPU
        size = int(job.chunk_size * 2**20) if job.chunk_size else usual
        chunks = stack.enter_context(closing(share(rank, first, paths, job.reading, size, on_bytes)))
        run = stack.enter_context(on_cores(stages, job.workers, rank, size, first.sample()))
        if is_stream(output):
            summary = Summary(_streamed(job, stages, run(chunks, None), rejects), output, rejects)
        else:
            summary = _journalled(job, rank, stages, run, chunks, Summary(Counts(), output, rejects))
    if len(first.shape.start) > 2 and all(map(_is_one_sentence, first.shape.start)):
        advice = "in text, blank lines part the texts; for a sentence a row, give --field text=NAME --field id=NAME"
        warnings.warn(
            f"each text at the start of {first.name} is one sentence ({advice})", SentorderWarning, stacklevel=2
        )
    return summary


def _is_one_sentence(record: Record) -> bool:
    try:
        return record.rows is None and len(record.unplaced_extract()) == 1  # a table has warned already
    except InputError:
        return False


def stages_of(job: Job, task: AnyTask, first: Input, rejects: str | None) -> Stages:
    added = (*task.added, *["found_in"] * (job.sources is not None), *["error"] * (job.on_error == "keep"))
    keep = job.keep
    if keep is not None:
        optional = [name for name in ("ordered", "confidence") if name in added]
        added = tuple(name for name in added if name not in optional or job.prefix + name in keep)
        keep = tuple(name for name in keep if name not in [job.prefix + each for each in added])
    format = output_format(job.output, job.output_format, first.format)
    writer = make_writer(format, Layout(added, job.prefix, keep), first.shape)
    library = library_of(job)
    cache = None
    budget = task.ensemble.budget(job.batch_memory)
    if job.cache is not None:
        cache = Cache(job.cache, (_readings(task), budget))
    narrates = format in TEXT_FORMATS or (job.output == STANDARD_STREAM and sys.stdout.isatty())
    frames = Frame.of(job.output, writer), Frame.of(rejects or "")
    return Stages(task, budget, writer, *frames, job.on_error, library, cache, narrates)


def library_of(job: Job) -> Library | None:
    if job.sources is None:
        return None
    reading = job.reading
    articles = read_articles(
        job.sources,
        date_format=reading.date_format,
        encoding=reading.encoding,
        language=reading.language,
        others=tuple(job.inputs),
    )
    return Library(articles, job.min_similarity)


def _readings(task: AnyTask) -> object:
    return [task.ensemble.reading(has_sources, task.reads_words).key for has_sources in (False, True)]


def _arithmetic(ensemble: Ensemble) -> dict[str, str]:
    """Name what the last bits of a result depend on, beside the job's options."""
    on_cpu = ensemble.device.type == "cpu"
    return {
        "precision": ensemble.precision,
        parts.DEVICE_KIND: "CPU" if on_cpu else torch.cuda.get_device_name(ensemble.device),
    }


def _streamed(job: Job, stages: Stages, results: Iterator[tuple[Chunk, Written]], rejects: str | None) -> Counts:
    counts = Counts()
    with ExitStack() as stack:
        write = stack.enter_context(writing(job.output, stages.frame, job.inputs))
        reject = stack.enter_context(writing(rejects, stages.rejects_frame, job.inputs)) if rejects else None
        for _, written in results:
            write(written.body)
            if reject is None:
                sys.stderr.write(with_codes_shown(written.rejects).decode())
            else:
                reject(written.rejects)
            _tell(written)
            counts = counts.plus(written.counts)
    return counts


def _journalled(
    job: Job, rank: Rank, stages: Stages, run: Results, chunks: Iterator[Chunk], summary: Summary
) -> Summary:
    identity = job.identity(presets.folder_of(job.model), _readings(stages.task)) | _arithmetic(stages.task.ensemble)
    output = summary.output
    frame = stages.frame
    if rank.world > 1 and (receipt := parts.read_receipt(output, summary.rejects)) and receipt["job"] == identity:
        return summary._replace(counts=Counts(*receipt["counts"]), resumed_from=receipt["counts"][0])
    with closing(Journal(output, frame)) as journal:
        # A launcher restarts the same command, so there resuming needs no flag.
        journal.begin(identity, job.resume or (None if rank.is_launched else False))
        earlier = progress = journal.progress
        if _checksum(0, *(chunk.checksum() for chunk in islice(chunks, earlier.chunks))) != earlier.input_checksum:
            raise InputError(f"cannot resume, because the input changed; delete {journal.folder} to start again")
        try:
            for chunk, written in run(chunks, journal.reserve):
                checksum = _checksum(progress.input_checksum, chunk.checksum())
                reached = Progress(progress.chunks + 1, checksum, progress.counts.plus(written.counts))
                journal.add(written, reached)
                progress = reached  # only now that it is written
                _tell(written)
            marks = journal.finish(summary.rejects)
            if rank.world > 1:
                parts.write_receipt(output, identity, frame, journal.body, progress.counts, marks)
            journal.discard()
        except (OSError, DeviceFull, KeyboardInterrupt) as error:
            error.add_note(f"{progress.counts.done:,} records are done; the same command with --resume goes on")
            raise
        except InputError:
            journal.discard()  # the same job would fail again, and a changed one cannot resume
            raise
    return summary._replace(counts=progress.counts, resumed_from=earlier.counts.done)


def _checksum(checksum: int, *more: int) -> int:
    return zlib.crc32(b"".join(each.to_bytes(8, "little") for each in more), checksum)


def _tell(written: Written) -> None:
    for note in written.notes:
        print(note, file=sys.stderr)
