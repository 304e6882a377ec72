"""Ordering and scoring from files to a file, as `sentorder order` and `sentorder score` do."""

from contextlib import closing
from dataclasses import replace
from functools import partial

from ..drafts.draft import Unit
from ..io.blocks import OnBytes
from ..io.text_reader import markdown_in_folders
from ..models.ensemble import Ensemble
from ..models.settings import Decoder, ScoreMethod
from ..runtime.backends import Backend
from ..tasks.order import OrderTask
from ..tasks.repair import order_or_repair_task
from ..tasks.score import ScoreTask, reads_generations
from .drafts import order_drafts, writes_drafts
from .job import Job
from .running import Summary, load_ensemble, open_job, run_job


def order_files(
    job: Job,
    *,
    keep_source_order: bool | None = None,
    keep_date_order: bool | None = None,
    decoder: Decoder | None = None,
    seed: int = 0,
    min_confidence: float | None = None,
    explain: bool = False,
    backend: Backend = "auto",
    repair: bool = False,
    boldness: float | None = None,
    unit: Unit = "sentence",
    diff: bool = False,
    on_bytes: OnBytes | None = None,
) -> Summary:
    """Order every record of the job's inputs. The options not described here are those of `Orderer.order`.

    Args:
        keep_source_order, keep_date_order: the model's own settings if not given.
        unit: in Markdown or plain prose, whether sentences move or whole paragraphs.
        diff: for those, write a unified diff in place of the new text.
        on_bytes: is told the size of each piece of the input that is read.
    """

    def make_task(ensemble: Ensemble) -> OrderTask:
        settings = ensemble.settings
        if keep_source_order is not None:
            settings = replace(settings, keep_source_order=keep_source_order)
        if keep_date_order is not None:
            settings = replace(settings, keep_date_order=keep_date_order)
        ensemble = replace(ensemble, settings=settings)
        return order_or_repair_task(ensemble, repair, boldness, min_confidence, decoder, seed, backend, explain)

    options = {
        "keep_source_order": keep_source_order,
        "keep_date_order": keep_date_order,
        "decoder": decoder,
        "seed": seed,
        "min_confidence": min_confidence,
        "explain": explain,
        "backend": backend,
        "repair": repair,
        "boldness": boldness,
    }
    job = replace(job, reading=replace(job.reading, expects_prose=repair or diff or unit == "paragraph"))
    if diff:
        job = replace(job, inputs=markdown_in_folders(job.inputs))
    opened = open_job(job, on_bytes)
    with closing(opened.first):
        if writes_drafts(job, opened, repair, unit, diff):
            return order_drafts(job, opened, make_task(load_ensemble(job, opened.rank)), unit, diff, on_bytes)
        return run_job(replace(job, task_options=options), make_task, on_bytes, opened)


def score_files(
    job: Job, *, method: ScoreMethod | None = None, each_permutation: bool = False, on_bytes: OnBytes | None = None
) -> Summary:
    """Score every record of the job's inputs, as `Orderer.score` does.

    With `each_permutation`, score its permutations too. That compares orders, so the method is then the model's
    `score_method` if none is given.
    """

    make_task = partial(ScoreTask, method=method, compares_orders=each_permutation, prefix=job.prefix)
    if reads_generations(method) and not each_permutation:
        job = replace(job, reading=replace(job.reading, judges=True))
    options = {"method": method, "each_permutation": each_permutation}
    return run_job(replace(job, task_options=options), make_task, on_bytes)
