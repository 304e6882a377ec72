"""Running the stages of many chunks at once, with results in input order and a bounded number in flight.

A chunk stays in one worker from its parsing to its writing. The parent cuts the input, says where each result goes in
the output, and feeds the GPU if there is one.
"""

import gc
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, cycle, islice
from typing import Any, NamedTuple

import proclimits
import torch

from ..data.transfer import coded
from ..errors import InputError
from ..io.inputs import Chunk
from ..runtime.devices import in_full_float32
from ..runtime.first_run import compile_from_now_on
from ..runtime.forks import usable_threads
from .pool import Errand, Steps, pool
from .ranks import Rank
from .spots import Spot
from .stages import Stages, Written, loads_of
from .trays import Tray, pinned_for

Reserve = Callable[[int], Spot]
"""Takes the size of the next chunk's output, and says where it goes."""
Results = Callable[[Iterator[Chunk], Reserve | None], Iterator[tuple[Chunk, Written]]]
"""Without a `Reserve`, each result holds its bytes."""

_TRAY_TO_CHUNK = 3  # bare text takes about half of that, once it is coded
_TRAY_MARGIN = 1 << 18


class Crew(NamedTuple):
    workers: int
    computes_here: bool
    """The parent computes, and workers do all that comes before and after."""
    chunk_size: int
    sample: Chunk
    """A few records like the rest."""


class _Flight(NamedTuple):
    """A chunk that a worker has."""

    chunk: Chunk
    tray: Tray
    errand: Errand


@contextmanager
def on_cores(stages: Stages, wanted: int | None, rank: Rank, chunk_size: int, sample: Chunk) -> Iterator[Results]:
    """A light model on a CPU runs in every worker, on one thread. A heavy one, or one on a GPU, runs here."""
    ensemble = stages.task.ensemble
    threads = torch.get_num_threads()
    on_cpu = ensemble.device.type == "cpu"
    cores = wanted or cores_for(rank, on_cpu)
    is_heavy = ensemble.is_heavy
    reads_on_device = any(view.runs_a_model for view in ensemble.reading().views)
    workers = 0 if cores == 1 or reads_on_device or (on_cpu and is_heavy) else cores if on_cpu else cores - 1
    crew = Crew(workers, not on_cpu, chunk_size, sample)
    os.environ.setdefault("TOKENIZERS_PARALLELISM", str(not workers))
    torch.set_num_threads(usable_threads(cores) if on_cpu and is_heavy else 1)
    thresholds = gc.get_threshold()
    gc.set_threshold(1 << 17)  # a chunk's records are many, and form no cycles
    try:
        with ExitStack() as stack:
            if not on_cpu:
                stack.enter_context(torch.cuda.device(ensemble.device))
                stack.enter_context(in_full_float32())
            yield lambda chunks, reserve: stack.enter_context(closing(run_chunks(stages, chunks, crew, reserve)))
    finally:
        torch.set_num_threads(threads)
        gc.set_threshold(*thresholds)


def cores_for(rank: Rank, on_cpu: bool) -> int:
    """Launchers set `OMP_NUM_THREADS` to 1 for want of knowing better. That would leave a GPU without workers."""
    stated = os.environ.get("OMP_NUM_THREADS", "") if on_cpu and rank.local is None else ""
    return (int(stated) if stated.isdecimal() else usable_cores() // rank.on_this_machine) or 1


def usable_cores() -> int:
    """The quota of any cgroup above this process counts, which the number of processors does not show."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


def run_chunks(
    stages: Stages, chunks: Iterable[Chunk], crew: Crew, reserve: Reserve | None
) -> Generator[tuple[Chunk, Written]]:
    """Yield each chunk with its result. An input of one chunk starts no worker."""
    waiting = iter(chunks)
    start = list(islice(waiting, max(crew.workers, 2) if crew.workers else 0))
    if len(start) < 2:
        for chunk in chain(start, waiting):
            written = stages.whole(chunk)
            yield chunk, written if reserve is None else written.stored(reserve(written.size))
        return
    _warm_up(stages, crew)
    count = min(crew.workers, len(start))
    ahead = 2 * count
    trays = [Tray(_TRAY_TO_CHUNK * crew.chunk_size + _TRAY_MARGIN) for _ in range(ahead)]
    work = partial(_steps, stages, trays, crew.computes_here, reserve is not None)
    with pool(work, count) as begin, pinned_for(stages.task.ensemble.device, trays):
        # A tray is free again once the first answer on its chunk has been used, which is before `ahead` more begin.
        flights: Iterator[_Flight] = (
            _Flight(chunk, tray, begin((number, tray.put(chunk))))
            for chunk, (number, tray) in zip(chain(start, waiting), cycle(enumerate(trays)))
        )
        if crew.computes_here:
            flights = _replying(flights, ahead, lambda tray, lent: stages.compute(tray.borrow(lent)))
        if reserve is not None:
            flights = _replying(flights, ahead, lambda _, size: reserve(size))
        yield from ((flight.chunk, flight.errand.answer()) for flight in _in_order(flights, ahead))


def _warm_up(stages: Stages, crew: Crew) -> None:
    """Load the kernels once, before the fork."""
    compile_from_now_on()
    with suppress(InputError):
        stages = replace(stages, cache=None)
        stages.whole(crew.sample)
        if crew.computes_here:
            for _, batch in stages.tokenise(stages.read(crew.sample).extracts):
                coded(batch)


def _steps(
    stages: Stages, trays: list[Tray], parent_computes: bool, stores: bool, message: tuple[int, bytes | None]
) -> Steps:
    """Take a chunk through its stages in a worker."""
    tray = trays[message[0]]
    chunk = tray.take(message[1])
    read = stages.read(chunk)
    buckets = stages.tokenise(read.extracts)
    members = [indices for indices, _ in buckets]
    loads = loads_of(buckets, read.requests)
    if parent_computes:
        lent = tray.lend(
            [(coded(stages.task.ensemble.with_host_features(batch)), requests) for batch, requests in loads]
        )
        del buckets, loads  # the worker goes on to other chunks meanwhile
        computed = yield lent
    else:
        computed = stages.compute(loads)
        del buckets, loads
    written = stages.write(chunk, read, members, computed)
    del chunk, read
    return written.stored((yield written.size)) if stores else written


def _replying(flights: Iterable[_Flight], ahead: int, respond: Callable[[Tray, Any], Any]) -> Iterator[_Flight]:
    for flight in _in_order(flights, ahead):
        flight.errand.reply(respond(flight.tray, flight.errand.answer()))
        yield flight


def _in_order(flights: Iterable[_Flight], ahead: int) -> Iterator[_Flight]:
    """Yield each when it has answered, or when `ahead` of them are waiting."""
    waiting: deque[_Flight] = deque()
    for flight in flights:
        waiting.append(flight)
        while len(waiting) >= ahead or (waiting and waiting[0].errand.has_answered):
            yield waiting.popleft()
    yield from waiting
