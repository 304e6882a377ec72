"""Workers that share the parent's memory, keep a piece of work between its steps, and whose death is always noticed.

`ProcessPoolExecutor` cannot name a worker, and waits for ever if one is killed while writing to the pipe of results.
"""

import ctypes
import gc
import multiprocessing
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from typing import Any

import torch

from ..errors import InputError

_CAN_FORK = sys.platform == "linux"
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3

Steps = Generator[Any, Any, Any]
"""Work that yields to the parent, gets its reply, and returns the last answer."""
_Answer = tuple[Any, list[Warning]]
"""What a step gave, and the warnings that it could not show."""
_Ask = Callable[[int, Any], _Answer]


class _Desk:
    """A worker's side of its errands."""

    def __init__(self, work: Callable[[Any], Steps]) -> None:
        self.work = work
        self.begun: dict[int, Steps] = {}

    def step(self, number: int, message: Any) -> _Answer:
        steps = self.begun.pop(number, None)
        if steps is None:
            steps, message = self.work(message), None
        try:
            answer = steps.send(message)
        except StopIteration as end:
            return end.value, []
        self.begun[number] = steps
        return answer, []


class _Worker:
    """The parent's side. Its one thread puts the questions in turn, so the parent never waits to send one."""

    def __init__(self, ask: _Ask, thread: ThreadPoolExecutor) -> None:
        self.submit: Callable[[int, Any], Future[_Answer]] = lambda *question: thread.submit(ask, *question)
        self.unanswered: set[Future[_Answer]] = set()


class Errand:
    """One piece of work, all of whose steps run in one worker."""

    def __init__(self, worker: _Worker, number: int, message: Any) -> None:
        self._submit = partial(worker.submit, number)
        self._future = self._submit(message)
        worker.unanswered.add(self._future)
        self._future.add_done_callback(worker.unanswered.discard)

    @property
    def has_answered(self) -> bool:
        return self._future.done()

    def answer(self) -> Any:
        """Wait for the step that was last asked for, and show its warnings."""
        answer, raised = self._future.result()
        for warning in raised:
            warnings.warn(warning, stacklevel=1)
        return answer

    def reply(self, message: Any) -> None:
        self._future = self._submit(message)


@contextmanager
def pool(work: Callable[[Any], Steps], size: int) -> Iterator[Callable[[Any], Errand]]:
    """Yield a function that takes a message, and has the least busy worker begin `work(message)`.

    Where forking is unsafe the workers are threads, which run in parallel inside the kernels.
    """
    threads = [ThreadPoolExecutor(1) for _ in range(size)]
    with ExitStack() as stack:
        for thread in threads:
            stack.callback(thread.shutdown, cancel_futures=True)
        asks = stack.enter_context(_forked(work, size)) if _CAN_FORK else [_Desk(work).step for _ in threads]
        workers = list(map(_Worker, asks, threads))
        numbers = count()
        yield lambda message: Errand(min(workers, key=lambda each: len(each.unanswered)), next(numbers), message)


@contextmanager
def _forked(work: Callable[[Any], Steps], size: int) -> Iterator[list[_Ask]]:
    _keep_freed_memory()
    gc.freeze()  # so that a worker's collector neither walks nor copies what it inherits
    context = multiprocessing.get_context("fork")
    ends = []
    processes = []
    try:
        for _ in range(size):
            ours, theirs = context.Pipe()
            ends.append(ours)
            process = context.Process(target=_serve, args=(_Desk(work), theirs, ends), daemon=True)
            process.start()
            processes.append(process)
            theirs.close()
        yield [partial(_ask, end) for end in ends]
    finally:
        for process in processes:
            process.kill()
            process.join()
        gc.unfreeze()


def _ask(worker: Connection, number: int, message: Any) -> _Answer:
    try:
        worker.send((number, message))
        answer: _Answer | Exception = worker.recv()
    except (EOFError, OSError):
        raise OSError("a worker process was killed, perhaps for lack of memory; try fewer --workers") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve(desk: _Desk, parent: Connection, parents_ends: list[Connection]) -> None:
    for end in parents_ends:
        end.close()  # so that the parent's death ends the pipe
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raised: list[Any] = []
    warnings.showwarning = lambda message, *_, **__: raised.append(message)
    with suppress(EOFError, OSError):
        while True:
            question = parent.recv()
            answer: _Answer | Exception
            try:
                answer = desk.step(*question)[0], raised
            except Exception as error:
                if not isinstance(error, InputError | OSError):
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                answer = error
            parent.send(answer)
            raised.clear()


def _keep_freed_memory() -> None:
    """glibc would hand each chunk's arrays back to the system, and have their pages zeroed again for the next."""
    with suppress(AttributeError):
        for option, size in ((_TRIM_THRESHOLD, 64 << 20), (_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(option, size)
