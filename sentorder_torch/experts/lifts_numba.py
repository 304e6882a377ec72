"""`Probabilistic._lifts` on the CPU. A term's row is spread out once for a batch, so no pair is searched for."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..jit import kernel
from ..threads import run_in_parts

_EXTRACTS_WORTH_A_THREAD = 64


def lifts(pairs: Tensor, log_lift: Tensor, unknown: int, terms: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    size, width = counts.shape
    sums = np.zeros((size, width + 1, width))
    firsts = np.append(0, counts.sum(1).cumsum(0).numpy())
    inputs = (pairs.numpy(), log_lift.float().numpy(), unknown, terms.numpy(), rows.numpy(), firsts)

    def work(begin: int, end: int) -> None:
        ascending = firsts[begin] + terms.numpy()[firsts[begin] : firsts[end]].argsort()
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
    firsts: Any,
    ascending: Any,
    sums: Any,
    begin: int,
    end: int,
) -> None:
    width, spread = sums.shape[2], np.zeros(unknown + 1, np.float32)
    current, low, high = -1, 0, 0
    for job in range(len(ascending) + end - begin):  # each term in turn, and then each start
        term, extract, sentence = unknown + 1, begin + job - len(ascending), width
        if job < len(ascending):
            term, (extract, sentence) = terms[ascending[job]], divmod(rows[ascending[job]], width)
        if term != current:
            for at in range(low, high):
                spread[pairs[at] - current * (unknown + 1)] = 0
            current, key, low, top = term, term * (unknown + 1), high, len(pairs)
            while low < top:
                middle = (low + top) // 2
                low, top = (middle + 1, top) if pairs[middle] < key else (low, middle)
            high = low
            while high < len(pairs) and key <= pairs[high] <= key + unknown:
                spread[pairs[high] - key] = log_lift[high]
                high += 1
        if high > low:
            for at in range(firsts[extract], firsts[extract + 1]):
                sums[extract, sentence, rows[at] - extract * width] += spread[terms[at]]
