"""Worker processes that keep state between calls, and memory that they share with their parent.

`ProcessPoolExecutor` and `multiprocessing.Pool` cannot send a call to a given worker. They also wait for ever if one is
killed while it writes a result, as it may be when memory runs out. A pipe for each worker gives both.
"""

import ctypes
import gc
import io
import mmap
import multiprocessing
import pickle
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import torch

from ..errors import InputError
from ..runtime.devices import pinned

_CAN_FORK = sys.platform == "linux"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_ALIGNMENT = 256


class Worker:
    """Runs calls one at a time, on a forked process's copy of `state`. Without a `pipe` to one, a thread runs them."""

    def __init__(self, state: object, pipe: Connection | None) -> None:
        self._state = state
        self._pipe = pipe
        self._thread = ThreadPoolExecutor(1)  # it queues the calls, so that the parent never waits to send one

    def submit(self, method: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Queue the call `method(state, *arguments)`. Its errors and warnings are raised in the parent."""
        return self._thread.submit(self._call, method, arguments)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _call(self, method: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if self._pipe is None:
            return method(self._state, *arguments)
        try:
            self._pipe.send((method, arguments))
            result, caught = self._pipe.recv()
        except (EOFError, OSError):
            raise OSError("a worker process was killed, perhaps for lack of memory; try fewer --workers") from None
        if isinstance(result, Exception):
            raise result
        for warning in caught:
            warnings.warn(warning, stacklevel=1)
        return result


@contextmanager
def worker_pool(state: object, size: int) -> Iterator[list[Worker]]:
    """Yield `size` workers. Where forking is unsafe they are threads, which run in parallel inside the kernels."""
    with ExitStack() as closing_workers, _forked(state, size if _CAN_FORK else 0) as pipes:
        workers = [Worker(state, pipe) for pipe in pipes] or [Worker(state, None) for _ in range(size)]
        for worker in workers:
            closing_workers.callback(worker.close)  # after the processes are killed, so that no call holds it up
        yield workers


@contextmanager
def _forked(state: object, count: int) -> Iterator[list[Connection]]:
    """Yield a pipe to each of `count` new processes, and kill them at the end."""
    pipes: list[Connection] = []
    processes = []
    gc.freeze()  # so that a worker's collector neither walks nor copies what it inherits
    try:
        for _ in range(count):
            _keep_freed_memory()
            ours, theirs = multiprocessing.Pipe()
            pipes.append(ours)
            context = multiprocessing.get_context("fork")
            process = context.Process(target=_serve, args=(state, theirs, pipes), daemon=True)
            process.start()
            processes.append(process)
            theirs.close()
        yield pipes
    finally:
        for process in processes:
            process.kill()
        for process in processes:  # they free their memory side by side
            process.join()
        gc.unfreeze()


def _serve(state: object, parent: Connection, inherited: list[Connection]) -> None:
    """Answer the parent's calls, until it ends."""
    for pipe in inherited:
        pipe.close()  # or the parent's death would leave its end open
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    caught: list[Warning | str] = []
    warnings.showwarning = lambda message, *_, **__: caught.append(message)
    with suppress(EOFError, OSError):
        while True:
            method, arguments = parent.recv()
            try:
                result = method(state, *arguments)
            except Exception as error:
                if not isinstance(error, InputError | OSError):
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                result = error
            parent.send((result, caught))
            caught.clear()


def _keep_freed_memory() -> None:
    """glibc would hand each chunk's arrays back to the system, and have their pages zeroed again for the next."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)


class SharedValue(NamedTuple):
    """A pickled value, and where its tensors lie in a `SharedBuffer`."""

    pickled: bytes
    spans: list[slice]


class SharedBuffer:
    """Memory in which a worker hands tensors to its parent. Make it before the fork.

    PyTorch's own shared tensors live in `/dev/shm`, which a container limits to 64 MB. Each is also a new mapping,
    which the parent would have to copy into pinned memory, whereas this one is pinned once.
    """

    def __init__(self, size: int) -> None:
        self._memory = mmap.mmap(-1, size)

    def write(self, value: object) -> SharedValue:
        """Copy in as many of the value's tensors as fit. The others stay in the pickle."""
        spans: list[slice] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            begin = -(-spans[-1].stop // _ALIGNMENT) * _ALIGNMENT if spans else 0
            if not data.nbytes or begin + data.nbytes > len(self._memory):
                return True
            spans.append(slice(begin, begin + data.nbytes))
            self._memory[spans[-1]] = data
            return False

        file = io.BytesIO()
        _TensorPickler(file, pickle.HIGHEST_PROTOCOL, buffer_callback=stays_in_pickle).dump(value)
        return SharedValue(file.getvalue(), spans)

    def read(self, shared: SharedValue) -> Any:
        """Return the value. Its tensors are views of the buffer, and hold until the next `write`."""
        memory = memoryview(self._memory)
        return pickle.loads(shared.pickled, buffers=[memory[span] for span in shared.spans])

    def pinned(self, device: torch.device) -> AbstractContextManager[None]:
        """Let a GPU copy straight from the buffer. Enter this after the fork: a child may not inherit pinned pages."""
        return pinned(np.frombuffer(self._memory, np.uint8), device)


class _TensorPickler(pickle.Pickler):
    """Pickles tensors as NumPy arrays, since only those offer their memory to `buffer_callback`."""

    def reducer_override(self, value: object) -> Any:
        return (torch.from_numpy, (value.contiguous().numpy(),)) if isinstance(value, torch.Tensor) else NotImplemented
