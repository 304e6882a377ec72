"""Threads for CPU kernels, and what a forked process must not keep of its parent.

A forked process has its parent's locks and thread pools, but not their threads, and would wait for them for ever.
PyTorch guards against that only in a DataLoader's workers, and not in those of `datasets.map` or a web server.
Importing this module does, and all that computes imports it, through `backends`.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

import torch

_FORKED_WITHOUT_EXEC = 0x40  # among Linux's flags of a process
_is_forked = False


class ProcessLock:
    """A re-entrant lock for a module's state. A forked process starts with it free."""

    def __init__(self) -> None:
        self._renew()
        _after_fork(self._renew)

    def held(self) -> "threading.RLock":
        return self._lock

    def _renew(self) -> None:
        self._lock = threading.RLock()


def _after_fork(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def _inherited_torch() -> bool:
    """Was this process forked from one with PyTorch, before the package was imported?"""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        return bool(flags & _FORKED_WITHOUT_EXEC) and b"libtorch" in Path(f"/proc/{os.getppid()}/maps").read_bytes()
    except OSError:
        return False


def usable_threads(wanted: int) -> int:
    """Return how many threads PyTorch may safely be given here."""
    return 1 if _is_forked else wanted


def _keep_to_one_thread() -> None:
    global _is_forked
    _is_forked = True
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # that library guards its own pool only if this was never set


_after_fork(_keep_to_one_thread)
if _inherited_torch():
    _keep_to_one_thread()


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
