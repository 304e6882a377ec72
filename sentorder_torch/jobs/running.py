"""Ordering, summarising and scoring from files to a file, as the commands of those names do."""

import hashlib
import json
import platform
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from .._version import __version__
from ..drafts.draft import Unit
from ..errors import DeviceFull, InputError, SentorderWarning
from ..experts import Probabilistic
from ..io.articles import files_in, is_article_file
from ..io.blocks import BLOCK_SIZE, STANDARD_STREAM, OnBytes
from ..io.formats import TEXT_FORMATS, make_writer, output_format
from ..io.formats.markdown import markdown_in_folders
from ..io.inputs import Input
from ..io.output import is_stream, with_codes_shown
from ..io.reader import Chunk
from ..io.sources import Library, read_library
from ..io.writer import Frame, Layout, writing
from ..models import presets
from ..models.ensemble import Ensemble
from ..models.settings import Decoder, ScoreMethod
from ..orderer import Orderer
from ..runtime.backends import Backend
from ..tasks.base import AnyTask
from ..tasks.order import OrderTask
from ..tasks.repair import order_or_repair_task
from ..tasks.score import ScoreTask, reads_generations
from ..tasks.summarize import SummarizeTask
from .cache import TokenCache
from .drafts import order_drafts, writes_drafts
from .job import Job, JobSummary, OpenJob, open_job
from .journal import Counts, Journal
from .parts import DEVICE_KIND, INPUT_TIME, SOURCES_TIME, Receipt
from .ranks import chunks_of_rank
from .stages import ChunkResult, Stages
from .workers import plan_workers, run_chunks

_LARGE_CHUNK_SIZE = 4 * BLOCK_SIZE


@dataclass(frozen=True, kw_only=True)
class OrderOptions:
    """The options of `sentorder order` alone. Those not described here are as in `Orderer.order`.

    Attributes:
        keep_source_order, keep_date_order: the model's own settings if not given.
        unit: in Markdown or plain prose, whether sentences move or whole paragraphs.
        diff: for those, write a unified diff in place of the new text.
    """

    keep_source_order: bool | None = None
    keep_date_order: bool | None = None
    decoder: Decoder | None = None
    seed: int = 0
    min_confidence: float | None = None
    explain: bool = False
    backend: Backend = "auto"
    repair: bool = False
    boldness: float | None = None
    unit: Unit = "sentence"
    diff: bool = False

    def task(self, ensemble: Ensemble) -> OrderTask:
        settings = ensemble.settings
        if self.keep_source_order is not None:
            settings = replace(settings, keep_source_order=self.keep_source_order)
        if self.keep_date_order is not None:
            settings = replace(settings, keep_date_order=self.keep_date_order)
        ensemble = replace(ensemble, settings=settings)
        return order_or_repair_task(
            ensemble,
            self.repair,
            self.boldness,
            self.min_confidence,
            self.decoder,
            self.seed,
            self.backend,
            self.explain,
        )


def order_files(job: Job, *, on_bytes: OnBytes | None = None, **order_options: Any) -> JobSummary:
    """Order every record of the job's inputs, with the `OrderOptions` given."""
    options = OrderOptions(**order_options)
    expects_prose = options.repair or options.diff or options.unit == "paragraph"
    job = replace(job, reading=replace(job.reading, expects_prose=expects_prose))
    if options.diff:
        job = replace(job, inputs=markdown_in_folders(job.inputs))
    with open_job(job, on_bytes) as opened:
        is_prose = writes_drafts(opened, options.repair, options.unit, options.diff)
        task = options.task(_load_ensemble(opened))
        if is_prose:
            return order_drafts(opened, task, _read_sources(job), options.unit, options.diff)
        return run_job(opened, task, asdict(options))


def score_files(
    job: Job, *, method: ScoreMethod | None = None, each_permutation: bool = False, on_bytes: OnBytes | None = None
) -> JobSummary:
    """Score every record of the job's inputs, as `Orderer.score` does.

    With `each_permutation`, score its permutations too. That compares orders, so the method is then the model's
    `score_method` if none is given.
    """
    if reads_generations(method) and not each_permutation:
        job = replace(job, reading=replace(job.reading, judges=True))
    with open_job(job, on_bytes) as opened:
        task = ScoreTask(_load_ensemble(opened), method=method, compares_orders=each_permutation, prefix=job.prefix)
        return run_job(opened, task, {"method": method, "each_permutation": each_permutation})


def summarize_files(job: Job, *, on_bytes: OnBytes | None = None, **options: Any) -> JobSummary:
    """Summarise each folder of articles or record of the job's inputs, with the `options` of `SummarizeTask`."""
    if job.sources is not None:
        raise InputError("a summary's sources are its input; give their folder as that")
    if sum(map(is_article_file, job.inputs)) > 1:
        message = "each file is summarised alone; for one summary of them all, give their folder"
        warnings.warn(message, SentorderWarning, stacklevel=2)
    with open_job(replace(job, reading=replace(job.reading, clusters=True)), on_bytes) as opened:
        return run_job(opened, SummarizeTask(_load_ensemble(opened), **options), options)


def run_job(opened: OpenJob, task: AnyTask, task_options: Mapping[str, Any]) -> JobSummary:
    """Run a task on every record. A job resumes only with the `task_options` that it began with."""
    job = opened.job
    stages = make_stages(opened, task)
    # A block holds few records with documents, and a batch of a few dozen spends more on calling PyTorch than in it.
    has_documents = job.reading.clusters or any(isinstance(each, Probabilistic) for each in task.ensemble.experts)
    usual_size = BLOCK_SIZE if task.ensemble.device.type == "cpu" and not has_documents else _LARGE_CHUNK_SIZE
    size = int(job.chunk_size * 2**20) if job.chunk_size else usual_size
    plan = plan_workers(task.ensemble, job.workers, opened.rank, size)
    with closing(chunks_of_rank(opened.rank, opened.first, opened.paths, job.reading, size, opened.on_bytes)) as chunks:
        results = partial(run_chunks, stages, chunks, plan, opened.first.sample())
        if is_stream(opened.output):
            summary = _write_to_stream(opened, stages, results())
        else:
            summary = _write_to_file(opened, stages.frame, _identity(job, task, task_options), chunks, results)
    if not job.reading.clusters:
        _warn_of_single_sentences(opened.first)
    return summary


def make_stages(opened: OpenJob, task: AnyTask) -> Stages:
    job = opened.job
    format = output_format(job.output, job.output_format, opened.first.format)
    writer = make_writer(format, _layout(job, task), opened.first.preview)
    budget = task.ensemble.budget(job.batch_memory)
    return Stages(
        task=task,
        budget=budget,
        writer=writer,
        frame=Frame.of(job.output, writer),
        rejects_frame=Frame.of(opened.rejects or ""),
        on_error=job.on_error,
        library=_read_sources(job),
        cache=None if job.cache is None else TokenCache(job.cache, (_tokeniser_keys(task), budget)),
        gives_notes=format in TEXT_FORMATS or (job.output == STANDARD_STREAM and sys.stdout.isatty()),
    )


def _write_to_stream(opened: OpenJob, stages: Stages, results: Generator[ChunkResult]) -> JobSummary:
    """Write each result as it comes, to a pipe or a device. Nothing can be resumed there."""
    inputs, rejects = opened.job.inputs, opened.rejects
    counts = Counts()
    with ExitStack() as stack:
        write = stack.enter_context(writing(opened.output, stages.frame, inputs))
        reject = stack.enter_context(writing(rejects, stages.rejects_frame, inputs)) if rejects else None
        for result in stack.enter_context(closing(results)):
            write(result.body)
            if reject is None:
                sys.stderr.write(with_codes_shown(result.rejects).decode())
            else:
                reject(result.rejects)
            sys.stderr.writelines(f"{note}\n" for note in result.notes)
            counts = counts.plus(result.counts)
    return JobSummary(counts, opened.output, rejects)


def _write_to_file(
    opened: OpenJob,
    frame: Frame,
    identity: dict[str, Any],
    chunks: Iterator[Chunk],
    results: Callable[..., Generator[ChunkResult]],
) -> JobSummary:
    """Grow the output under a journal, and put it in its place when it is whole. `results` runs the `chunks` left."""
    rank, output, rejects = opened.rank, opened.output, opened.rejects
    if rank.world > 1 and (receipt := Receipt.load(output, rejects)) and receipt.job == identity:
        return JobSummary(receipt.counts, output, rejects, resumed_from=receipt.counts.done)
    with closing(Journal(output, frame)) as journal:
        # A launcher restarts the same command, so there resuming needs no flag.
        journal.begin(identity, opened.job.resume or (None if rank.is_launched else False))
        journal.skip_finished(chunks)
        resumed_from = journal.progress.counts.done
        try:
            with closing(results(reserve=journal.reserve)) as written:
                for result in written:
                    journal.add(result.input_crc, result.counts, result.written, result.rejects)
                    sys.stderr.writelines(f"{note}\n" for note in result.notes)
            checksum = journal.finish(rejects)
            if rank.world > 1:
                Receipt(
                    job=identity,
                    machine=platform.node(),
                    counts=journal.progress.counts,
                    checksums=(checksum, journal.progress.rejects),
                    body=(len(frame.header), journal.progress.output.size),
                    separator=frame.separator.hex(),
                    is_parquet=frame.assemble is not None,
                ).save(output)
            journal.discard()
        except (OSError, DeviceFull, KeyboardInterrupt) as error:
            error.add_note(f"{journal.progress.counts.done:,} records are done; the same command with --resume goes on")
            raise
        except InputError:
            journal.discard()  # the same job would fail again, and a changed one cannot resume
            raise
    return JobSummary(journal.progress.counts, output, rejects, resumed_from)


def _identity(job: Job, task: AnyTask, task_options: Mapping[str, Any]) -> dict[str, Any]:
    """Return all that the output depends on, as JSON, under the names that a message gives."""
    options = asdict(job.reading) | dict(task_options)
    del options["expects_prose"], options["judges"], options["clusters"]  # the task's options settle them
    names = ("output_format", "prefix", "keep", "on_error", "min_similarity", "batch_memory", "chunk_size")
    options |= {name: getattr(job, name) for name in names} | {"field": options.pop("columns")}
    options |= {"rejects": job.rejects or job.on_error != "fail", "device": job.device.partition(":")[0]}
    files = [Path(name).stat() for name in job.inputs if Path(name).is_file()]
    articles = {name: path.stat() for name, path in files_in(job.sources).items()} if job.sources else {}
    model_folder = presets.folder_of(job.model)
    device = task.ensemble.device
    identity = {
        "version of sentorder": __version__,
        "input": _digest([job.inputs, [each.st_size for each in files]]),
        INPUT_TIME: _digest([each.st_mtime_ns for each in files]),
        "sources": _digest({name: each.st_size for name, each in articles.items()}),
        SOURCES_TIME: _digest([each.st_mtime_ns for each in articles.values()]),
        "model": job.model if model_folder is None else _digest((model_folder / "config.json").read_text()),
        "model's encoder": _digest(_tokeniser_keys(task)),
        **{f"--{name.replace('_', '-')}": value for name, value in options.items()},
        "precision": task.ensemble.precision,
        DEVICE_KIND: "CPU" if device.type == "cpu" else torch.cuda.get_device_name(device),
    }
    as_stored: dict[str, Any] = json.loads(json.dumps(identity))
    return as_stored


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _tokeniser_keys(task: AnyTask) -> object:
    """Return what settles how the task's model tokenises a text, without source documents and with them."""
    return [task.ensemble.reading(has_sources, task.reads_words).key for has_sources in (False, True)]


def _load_ensemble(opened: OpenJob) -> Ensemble:
    ensemble = Orderer.load(opened.job.model, device=opened.rank.device(opened.job.device)).ensemble
    ensemble.freeze()
    return ensemble


def _layout(job: Job, task: AnyTask) -> Layout:
    """Choose the output's fields. Under `--keep`, `ordered` and `confidence` are written only if it names them."""
    added = (*task.added, *["found_in"] * (job.sources is not None), *["error"] * (job.on_error == "keep"))
    if job.keep is None:
        return Layout(added, job.prefix)
    added = tuple(name for name in added if name not in ("ordered", "confidence") or job.prefix + name in job.keep)
    ours = [job.prefix + name for name in added]
    return Layout(added, job.prefix, tuple(name for name in job.keep if name not in ours))


def _read_sources(job: Job) -> Library | None:
    return read_library(job.sources, job.reading, job.inputs, job.min_similarity)


def _warn_of_single_sentences(first: Input) -> None:
    """Texts of one sentence each suggest that the input was laid out otherwise than it was read."""
    start = first.preview.start
    try:
        # A table, whose records have `rows`, has warned already.
        are_single = all(record.rows is None and len(record.unplaced_extract()) == 1 for record in start)
    except InputError:
        return
    if are_single and len(start) > 2:
        advice = "in text, blank lines part the texts; for a sentence a row, give --field text=NAME --field id=NAME"
        message = f"each text at the start of {first.name} is one sentence ({advice})"
        warnings.warn(message, SentorderWarning, stacklevel=2)
