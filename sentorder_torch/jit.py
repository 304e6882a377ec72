"""Compiling CPU kernels with Numba, and running them on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numba
import torch

# Python never calls a helper, and its wrappers would take as long to compile as it does.
_HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first call, releasing the GIL, and keep the machine code on disk if possible."""
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # no writable cache folder
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` into the kernels that call it."""
    compiled: Callable[..., Any] = numba.njit(forceinline=True, **_HELPER)(function)
    return compiled


def called(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` once, for kernels to call. It allocates nothing, so it need not count references."""
    compiled: Callable[..., Any] = numba.njit(_nrt=False, **_HELPER)(function)
    return compiled


def run_in_parts(work: Callable[[int, int], object], count: int, smallest_part: int) -> None:
    """Call `work(begin, end)` on slices of `range(count)`, on up to `torch.get_num_threads()` threads.

    Numba's own `parallel=True` kills forked DataLoader workers and resets torch's thread count.
    """
    threads = torch.get_num_threads()
    parts = max(1, min(threads, count // max(1, smallest_part)))
    cuts = [count * part // parts for part in range(parts + 1)]
    futures = [_pool(os.getpid(), threads).submit(work, *cuts[part : part + 2]) for part in range(1, parts)]
    try:
        work(cuts[0], cuts[1])
    finally:
        wait(futures)  # the threads hold raw addresses of the caller's tensors
    for future in futures:
        future.result()


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process, because a fork inherits the pool but not its threads.
    return ThreadPoolExecutor(threads - 1, thread_name_prefix="sentorder")
