"""`lifts.SUMMED_LIFTS` on the CPU. A term's row is spread out once for a batch, so no pair is searched for."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.forks import run_in_parts
from ..runtime.jit import inlined, kernel
from ..runtime.simd import data

_EXTRACTS_WORTH_A_THREAD = 64


def summed_lifts(pairs: Tensor, log_lift: Tensor, unknown: int, terms: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    size, width = counts.shape
    sums = np.zeros((size, width + 1, width))
    starts = np.append(0, counts.numpy().cumsum())
    inputs = (pairs.numpy(), log_lift.float().numpy(), unknown, terms.numpy(), rows.numpy(), starts)

    def work(begin: int, end: int) -> None:
        first, last = starts[begin * width], starts[end * width]
        ascending = first + terms.numpy()[first:last].argsort()
        _add_lifts(*inputs, ascending, sums, begin, end)

    run_in_parts(work, size, _EXTRACTS_WORTH_A_THREAD)
    return torch.from_numpy(sums)


@kernel
def _add_lifts(
    pairs: Any,
    log_lift: Any,
    unknown: int,
    terms: Any,
    rows: Any,
    starts: Any,
    ascending: Any,
    sums: Any,
    begin: int,
    end: int,
) -> None:
    width, spread, owners = sums.shape[2], np.zeros(unknown + 1, np.float32), np.full(unknown + 1, -1, np.int32)
    keys, columns = data(pairs), data(terms)
    current, low, high = -1, 0, 0
    for job in range(len(ascending) + end - begin):  # each term in turn, and then each start
        term, extract, sentence = unknown + 1, begin + job - len(ascending), width
        if job < len(ascending):
            term, (extract, sentence) = terms[ascending[job]], divmod(rows[ascending[job]], width)
        if term != current:
            current, key = term, term * (unknown + 1)
            low = _first_from(keys, high, len(pairs), key)
            high = _first_from(keys, low, min(len(pairs), low + unknown + 1), key + unknown + 1)
            for at in range(low, min(high, len(log_lift))):
                column = min(max(keys[at] - key, 0), unknown)  # a saved table may be damaged
                spread[column], owners[column] = log_lift[at], term
        if high > low:
            for later in range(width):
                total = 0.0
                for at in range(starts[extract * width + later], starts[extract * width + later + 1]):
                    total += spread[np.uint64(columns[at])] * np.float32(owners[np.uint64(columns[at])] == term)
                sums[extract, sentence, later] += total


@inlined
def _first_from(keys: Any, low: int, high: int, key: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low
