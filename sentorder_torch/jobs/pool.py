"""Workers that share the parent's memory, and whose death is always noticed.

`ProcessPoolExecutor` has one pipe for all results, and waits for ever if a worker is killed while writing to it.
"""

import ctypes
import gc
import multiprocessing
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

import torch

from ..errors import InputError

_CAN_FORK = sys.platform == "linux"
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3

Answer = tuple[Any, list[Warning]]
"""A function's result, and the warnings that it could not show."""
Submit = Callable[..., Future[Answer]]


@contextmanager
def pool(shared: object, count: int) -> Iterator[Submit]:
    """Yields `submit(function, *arguments)`, which runs `function(shared, *arguments)`.

    Where forking is unsafe the workers are threads, which run in parallel inside the kernels.
    """
    threads = ThreadPoolExecutor(count)
    try:
        if _CAN_FORK:
            with _forked(shared, count) as idle:
                yield partial(threads.submit, _ask, idle)
        else:
            yield partial(threads.submit, lambda function, *arguments: (function(shared, *arguments), []))
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def _forked(shared: object, count: int) -> Iterator[SimpleQueue[Connection]]:
    _keep_freed_memory()
    gc.freeze()  # so that a worker's collector neither walks nor copies what it inherits
    context, idle, ends, processes = multiprocessing.get_context("fork"), SimpleQueue[Connection](), [], []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            ends.append(ours)
            process = context.Process(target=_serve, args=(shared, theirs, ends), daemon=True)
            process.start()
            processes.append(process)
            theirs.close()
            idle.put(ours)
        yield idle
    finally:
        for process in processes:
            process.kill()
            process.join()
        gc.unfreeze()


def _ask(idle: SimpleQueue[Connection], *question: Any) -> Answer:
    worker = idle.get()
    try:
        worker.send(question)
        answer: Answer | Exception = worker.recv()
    except (EOFError, OSError):
        raise OSError("a worker process was killed, perhaps for lack of memory; try fewer --workers") from None
    finally:
        idle.put(worker)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve(shared: object, parent: Connection, parents_ends: list[Connection]) -> None:
    for end in parents_ends:
        end.close()  # so that the parent's death ends the pipe
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raised: list[Any] = []
    warnings.showwarning = lambda message, *_, **__: raised.append(message)
    with suppress(EOFError, OSError):
        while True:
            function, *arguments = parent.recv()
            answer: Answer | Exception
            try:
                answer = function(shared, *arguments), raised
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
