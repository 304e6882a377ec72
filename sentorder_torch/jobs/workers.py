"""Running the stages of many chunks at once, with results in input order and a bounded number in flight."""

import gc
import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..io.readers.inputs import Chunk
from ..runtime.forks import usable_threads
from .cache import packed, unpacked
from .pool import Submit, pool
from .ranks import Rank
from .stages import Stages, Written

Results = Callable[[Iterator[Chunk]], Iterator[tuple[Chunk, Written]]]


@contextmanager
def on_cores(stages: Stages, wanted: int | None, rank: Rank, sample: Chunk) -> Iterator[Results]:
    """A light model on a CPU runs in every worker, on one thread. A heavy one, or one on a GPU, runs here."""
    panel = stages.task.panel
    threads = torch.get_num_threads()
    # torchrun sets OMP_NUM_THREADS to 1 for want of knowing better.
    stated = "" if rank.is_launched else os.environ.get("OMP_NUM_THREADS", "")
    cores = wanted or (int(stated) if stated.isdecimal() else usable_cores() // rank.on_this_machine) or 1
    on_cpu = panel.device.type == "cpu"
    is_heavy = panel.is_heavy
    reads_on_device = any(view.runs_a_model for view in panel.reading().views)
    workers = 0 if cores == 1 or reads_on_device or (on_cpu and is_heavy) else cores if on_cpu else cores - 1
    os.environ.setdefault("TOKENIZERS_PARALLELISM", str(not workers))
    torch.set_num_threads(usable_threads(cores) if on_cpu and is_heavy else 1)
    thresholds = gc.get_threshold()
    gc.set_threshold(1 << 17)  # a chunk's records are many, and form no cycles
    try:
        with ExitStack() as stack:
            if not on_cpu:
                stack.enter_context(torch.cuda.device(panel.device))
            yield lambda chunks: stack.enter_context(closing(run_chunks(stages, chunks, sample, workers, not on_cpu)))
    finally:
        torch.set_num_threads(threads)
        gc.set_threshold(*thresholds)


def usable_cores() -> int:
    """A container's quota counts, which the number of processors does not show."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


def run_chunks(
    stages: Stages, chunks: Iterable[Chunk], sample: Chunk, workers: int, computes_here: bool
) -> Generator[tuple[Chunk, Written]]:
    """Workers take whole chunks; or, if this process `computes_here`, all that comes before and after that.

    `sample` is a few records like the rest. An input of one chunk starts no worker.
    """
    waiting = iter(chunks)
    start = list(islice(waiting, max(workers, 2) if workers else 0))
    if len(start) < 2:
        yield from ((chunk, stages.whole(chunk)) for chunk in chain(start, waiting))
        return
    with suppress(InputError):  # so that kernels are loaded once, before the fork
        replace(stages, cache=None).whole(sample)
    count = min(workers, len(start))
    with pool(stages, count) as submit:
        jobs = ((chunk,) for chunk in chain(start, waiting))
        if not computes_here:
            yield from _in_order(submit, Stages.whole, jobs, 2 * count)
            return
        tokenised = _in_order(submit, _tokenise, jobs, count + 1)
        computed = ((chunk, stages.compute(unpacked(data), requests)) for chunk, (data, requests) in tokenised)
        yield from _in_order(submit, _write, computed, count + 1)


def _tokenise(stages: Stages, chunk: Chunk) -> tuple[bytes, list[Any]]:
    read = stages.read(chunk)
    return packed(stages.tokenise(read.extracts)), read.requests


def _write(stages: Stages, chunk: Chunk, outcomes: list[Any]) -> Written:
    """Parsing again is cheaper for the process that feeds the device than relaying the records would be."""
    return stages.write(chunk, stages.read(chunk), outcomes)


def _in_order(
    submit: Submit, stage: Callable[..., Any], jobs: Iterable[tuple[Any, ...]], ahead: int
) -> Iterator[tuple[Chunk, Any]]:
    """Each job is a chunk and the stage's other arguments."""
    running: deque[tuple[Chunk, Future[Any]]] = deque()

    def finished() -> tuple[Chunk, Any]:
        chunk, future = running.popleft()
        result, raised = future.result()
        for warning in raised:
            warnings.warn(warning, stacklevel=1)
        return chunk, result

    for job in jobs:
        running.append((job[0], submit(stage, *job)))
        if len(running) >= ahead:
            yield finished()
    while running:
        yield finished()
