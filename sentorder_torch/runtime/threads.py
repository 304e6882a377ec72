"""Running CPU kernels on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

import torch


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
