"""`source_context.SOURCE_MAXIMA` on the CPU, in one pass over the source sentences."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.jit import kernel


def source_maxima(values: Tensor, document: Tensor, row: Tensor, looks_ahead: bool) -> Tensor:
    arrays = (each.contiguous().numpy() for each in (values, document, row.flatten()))
    highest = _running_highest(*arrays, 1 if looks_ahead else -1)
    return torch.from_numpy(highest).view(*row.shape, row.shape[1])


@kernel
def _running_highest(values: Any, document: Any, rows: Any, step: int) -> Any:
    """`[B * n, n]`, over the rows that a `step` of -1 or 1 leads to."""
    count, width = values.shape
    beyond, highest = np.empty_like(values), np.zeros((len(rows), width), values.dtype)
    for turn in range(count):
        at = turn if step < 0 else count - 1 - turn
        goes_on = turn > 0 and document[at + step] == document[at]
        for column in range(width):
            beyond[at, column] = (
                np.maximum(beyond[at + step, column], values[at + step, column]) if goes_on else -np.inf
            )
    for index, at in enumerate(rows):
        for column in range(width if 0 <= at < count else 0):
            highest[index, column] = 0 if beyond[at, column] == -np.inf else beyond[at, column]
    return highest
