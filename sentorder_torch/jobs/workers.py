"""Running the stages of many chunks at once, with results in input order and a bounded number pending.

A chunk stays in one worker, so its records are parsed once and never pickled:

1. The worker reads and tokenises it.
2. The worker computes, or for a GPU hands its batches to the parent, which does.
3. The worker encodes the results, and tells the parent their size.
4. The parent says where they go in the output file, and the worker writes them there.

For a pipe, step 3 returns the bytes themselves, and there is no step 4.
"""

import gc
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import proclimits
import torch

from ..data.transfer import compressed
from ..errors import InputError
from ..io.reader import Chunk
from ..models.ensemble import Ensemble
from ..runtime.first_run import compile_from_now_on
from ..runtime.forks import usable_threads
from ..runtime.modes import in_full_float32
from .journal import FileOffset
from .pool import SharedBuffer, SharedValue, Worker, worker_pool
from .ranks import Rank
from .stages import BatchOutputs, ChunkResult, ParsedChunk, Stages

Reserve = Callable[[int], FileOffset]
"""Takes the size of the next chunk's output, and says where it goes."""

_BUFFER_PER_INPUT_BYTE = 3  # the compressed batches of bare text take about half of that
_BUFFER_MARGIN = 1 << 18


class WorkerPlan(NamedTuple):
    """How a job uses the cores."""

    workers: int
    parent_computes: bool
    parent_threads: int
    chunk_size: int
    """In bytes."""


def plan_workers(ensemble: Ensemble, cores: int | None, rank: Rank, chunk_size: int) -> WorkerPlan:
    """A light model on a CPU runs in every worker, on one thread. A heavy one, or one on a GPU, runs in the parent."""
    on_cpu = ensemble.device.type == "cpu"
    cores = cores or cores_for(rank, on_cpu)
    if on_cpu and ensemble.is_heavy:
        return WorkerPlan(0, True, usable_threads(cores), chunk_size)
    if cores == 1 or any(view.runs_a_model for view in ensemble.reading().views):
        return WorkerPlan(0, True, 1, chunk_size)
    return WorkerPlan(cores if on_cpu else cores - 1, not on_cpu, 1, chunk_size)


def cores_for(rank: Rank, on_cpu: bool) -> int:
    """Return a rank's share of the cores. torchrun always sets `OMP_NUM_THREADS` to 1, so there it does not count."""
    stated = os.environ.get("OMP_NUM_THREADS", "") if on_cpu and rank.local is None else ""
    return (int(stated) if stated.isdecimal() else usable_cores() // rank.on_this_machine) or 1


def usable_cores() -> int:
    """Count the cores that this process may use, within the quota of any cgroup above it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


def run_chunks(
    stages: Stages, chunks: Iterator[Chunk], plan: WorkerPlan, sample: Chunk, reserve: Reserve | None = None
) -> Generator[ChunkResult]:
    """Yield each chunk's result, in input order. An input of one chunk starts no worker.

    Args:
        sample: a few records like the rest, with which the kernels are loaded before the fork.
        reserve: if given, each result's body is written where it says. Otherwise the result holds it.
    """
    with _process_settings(plan, stages.task.ensemble.device):
        start = list(islice(chunks, max(plan.workers, 2) if plan.workers else 0))
        if len(start) < 2:
            for result in map(stages.run, chain(start, chunks)):
                yield result if reserve is None else result.written_at(reserve(len(result.body)))
        else:
            _load_kernels(stages, sample, plan.parent_computes)
            plan = plan._replace(workers=min(plan.workers, len(start)))
            yield from _run_in_workers(stages, chain(start, chunks), plan, reserve)


class _WorkerSteps:
    """The steps that run in a worker. Between them it keeps each chunk's state, by the chunk's number."""

    def __init__(self, stages: Stages, buffers: list[SharedBuffer], writes_file: bool) -> None:
        self._stages = stages
        self._buffers = buffers
        self._writes_file = writes_file
        self._parsed: dict[int, ParsedChunk] = {}
        self._encoded: dict[int, ChunkResult] = {}

    def run(self, number: int, chunk: Chunk) -> ChunkResult | int:
        """Steps 1 to 3."""
        return self._result_or_size(number, self._stages.run(chunk))

    def tokenise(self, number: int, chunk: Chunk) -> SharedValue:
        """Step 1, when the parent computes."""
        parsed = self._parsed[number] = self._stages.read(chunk)
        with_host_features = self._stages.task.ensemble.with_host_features
        inputs = [
            each._replace(batch=compressed(with_host_features(each.batch))) for each in self._stages.tokenise(parsed)
        ]
        return self._buffers[number % len(self._buffers)].write(inputs)

    def encode(self, number: int, outputs: list[BatchOutputs]) -> ChunkResult | int:
        """Step 3, when the parent has computed."""
        return self._result_or_size(number, self._stages.encode(self._parsed.pop(number), outputs))

    def write(self, number: int, offset: FileOffset) -> ChunkResult:
        """Step 4."""
        return self._encoded.pop(number).written_at(offset)

    def _result_or_size(self, number: int, result: ChunkResult) -> ChunkResult | int:
        if not self._writes_file:
            return result
        self._encoded[number] = result
        return len(result.body)


class _PendingChunk(NamedTuple):
    """A chunk that a worker has, and the future of the step that was last asked of it."""

    number: int
    worker: Worker
    future: Future[Any]

    def then(self, step: Callable[..., Any], argument: object) -> "_PendingChunk":
        return self._replace(future=self.worker.submit(step, self.number, argument))


def _run_in_workers(
    stages: Stages, chunks: Iterable[Chunk], plan: WorkerPlan, reserve: Reserve | None
) -> Iterator[ChunkResult]:
    """The parent's side of the steps. Each is a lazy pass over the chunks, which runs at most `ahead` of the next."""
    ahead = 2 * plan.workers
    buffer_size = _BUFFER_PER_INPUT_BYTE * plan.chunk_size + _BUFFER_MARGIN
    # Chunks take the buffers in turn. Each has been computed before the one that is `ahead` after it starts.
    buffers = [SharedBuffer(buffer_size) for _ in range(ahead if plan.parent_computes else 0)]

    def compute(chunk: _PendingChunk) -> _PendingChunk:
        inputs = buffers[chunk.number % ahead].read(chunk.future.result())
        return chunk.then(_WorkerSteps.encode, stages.compute(inputs))

    def write(chunk: _PendingChunk) -> _PendingChunk:
        assert reserve is not None
        return chunk.then(_WorkerSteps.write, reserve(chunk.future.result()))

    with ExitStack() as stack:
        workers = stack.enter_context(worker_pool(_WorkerSteps(stages, buffers, reserve is not None), plan.workers))
        if stages.task.ensemble.device.type == "cuda":
            for buffer in buffers:
                stack.enter_context(buffer.pinned(stages.task.ensemble.device))

        pending = _start(_WorkerSteps.tokenise if plan.parent_computes else _WorkerSteps.run, chunks, workers)
        if plan.parent_computes:
            pending = map(compute, _in_order(pending, ahead))
        if reserve is not None:
            pending = map(write, _in_order(pending, ahead))
        for chunk in _in_order(pending, ahead):
            yield chunk.future.result()


def _start(step: Callable[..., Any], chunks: Iterable[Chunk], workers: list[Worker]) -> Iterator[_PendingChunk]:
    """Give each chunk to the worker that has the fewest first steps unfinished."""
    unfinished: dict[Worker, set[Future[Any]]] = {worker: set() for worker in workers}
    for number, chunk in enumerate(chunks):
        worker = min(workers, key=lambda each: len(unfinished[each]))
        future = worker.submit(step, number, chunk)
        unfinished[worker].add(future)
        future.add_done_callback(unfinished[worker].discard)
        yield _PendingChunk(number, worker, future)


def _in_order(pending: Iterable[_PendingChunk], ahead: int) -> Iterator[_PendingChunk]:
    """Yield each chunk once its step is done, or once `ahead` chunks are waiting, and the caller must wait for it."""
    waiting: deque[_PendingChunk] = deque()
    for chunk in pending:
        waiting.append(chunk)
        while len(waiting) >= ahead or (waiting and waiting[0].future.done()):
            yield waiting.popleft()
    yield from waiting


def _load_kernels(stages: Stages, sample: Chunk, parent_computes: bool) -> None:
    """Load or compile the kernels once, so that no worker has to."""
    compile_from_now_on()
    with suppress(InputError):
        stages = replace(stages, cache=None)
        stages.run(sample)
        if parent_computes:
            for each in stages.tokenise(stages.read(sample)):
                compressed(each.batch)


@contextmanager
def _process_settings(plan: WorkerPlan, device: torch.device) -> Iterator[None]:
    """Set this process's threads, garbage collector and GPU for a job."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", str(not plan.workers))
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(plan.parent_threads)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(1 << 17)  # a chunk's records are many, and form no cycles
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stack.enter_context(in_full_float32())
        yield
