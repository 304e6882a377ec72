"""Running the stages of many chunks at once, with results in input order and a bounded number in flight."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError
from ..io.reader import Chunk
from .cache import packed, unpacked
from .stages import Stages, Written

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_CAN_FORK = sys.platform == "linux"
_local = threading.local()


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
    with _pool(stages, count) as pool:
        jobs = ((chunk,) for chunk in chain(start, waiting))
        if not computes_here:
            yield from _in_order(pool, _whole, jobs, 2 * count)
            return
        tokenised = _in_order(pool, _tokenise, jobs, count + 1)
        computed = ((chunk, stages.compute(unpacked(data), requests)) for chunk, (data, requests) in tokenised)
        yield from _in_order(pool, _write, computed, count + 1)


def _whole(stages: Stages, chunk: Chunk) -> Written:
    return stages.whole(chunk)


def _tokenise(stages: Stages, chunk: Chunk) -> tuple[bytes, list[Any]]:
    read = stages.read(chunk)
    return packed(stages.tokenise(read.extracts)), read.requests


def _write(stages: Stages, chunk: Chunk, outcomes: list[Any]) -> Written:
    """Parsing again is cheaper for the process that feeds the device than relaying the records would be."""
    return stages.write(chunk, stages.read(chunk), outcomes)


def _in_order(
    pool: Executor, stage: Callable[..., Any], jobs: Iterable[tuple[Any, ...]], ahead: int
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
        running.append((job[0], pool.submit(_run, stage, *job)))
        if len(running) >= ahead:
            yield finished()
    while running:
        yield finished()


def _run(stage: Callable[..., Any], *arguments: Any) -> tuple[Any, list[Warning]]:
    result = stage(_local.stages, *arguments)
    raised, _local.warnings = _local.warnings, []
    return result, raised


@contextmanager
def _pool(stages: Stages, count: int) -> Iterator[Executor]:
    """Forked workers share the model's memory. Where forking is unsafe they are threads, which the kernels release."""
    pool: Executor
    if _CAN_FORK:
        _keep_freed_memory()
        gc.freeze()  # so that a worker's collector neither walks nor copies what it inherits
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_process, (stages,))
    else:
        pool = ThreadPoolExecutor(count, initializer=_start, initargs=(stages,))
    try:
        yield pool
    except BrokenExecutor:
        raise OSError("a worker process was killed, perhaps for lack of memory; try fewer --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(stages: Stages) -> None:
    _local.stages, _local.warnings = stages, []


def _start_process(stages: Stages) -> None:
    _start(stages)
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.showwarning = lambda message, *_, **__: _local.warnings.append(message)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """glibc would hand each chunk's arrays back to the system, and have their pages zeroed again for the next."""
    with suppress(AttributeError):
        for option, size in ((_TRIM_THRESHOLD, 64 << 20), (_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(option, size)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
