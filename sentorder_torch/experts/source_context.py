"""Maxima over the source sentences before or after each extracted one, in memory linear in the sources."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..ops.padding import can_read, doublings
from ..runtime.jit import kernel


def highest_before(values: Tensor, document: Tensor, row: Tensor) -> Tensor:
    """The highest of `values` over the rows before each extracted sentence in its document; 0 if there are none.

    Args:
        values: `[S, n]`, a row for each source sentence.
        document: `[S]`, equal for the rows of one document, which are adjacent.
        row: `[B, n]`, each extracted sentence's row, or -1.

    Returns:
        `[B, n, n]`; `[b, x]` is the maximum for sentence x.
    """
    size, width = row.shape
    if not len(values):
        return values.new_zeros(size, width, width)
    if _can_fuse(values):
        return _fused(values, document, row, -1)
    anchors, by_row = row.flatten().sort()
    anchor_document = document[anchors].where(anchors >= 0, -1)

    # Each source row counts for the next extracted sentence of its document; a spare slot takes the rest.
    count = len(anchors)
    owner = torch.searchsorted(anchors, torch.arange(len(values), device=row.device), right=True)
    owner = owner.where(anchor_document[owner.clamp(max=count - 1)] == document, count)
    highest = values.new_full((count + 1, width), -torch.inf)
    highest = highest.scatter_reduce(0, owner[:, None].expand_as(values), values, "amax")[:count]

    # A running maximum then hands it on to the later ones, in doubling steps.
    for step in doublings(width):
        same = (anchor_document[step:] == anchor_document[:-step])[:, None]
        highest = torch.cat([highest[:step], torch.maximum(highest[step:], highest[:-step].where(same, -torch.inf))])

    highest = highest.where(highest != -torch.inf, 0)
    return torch.empty_like(highest).index_copy(0, by_row, highest).view(size, width, width)


def highest_after(values: Tensor, document: Tensor, row: Tensor) -> Tensor:
    """`highest_before`, for the rows after each extracted sentence."""
    if _can_fuse(values):
        return _fused(values, document, row, 1)
    return highest_before(values.flip(0), document.flip(0), (len(values) - 1 - row).where(row >= 0, -1))


def _can_fuse(values: Tensor) -> bool:
    return values.is_cpu and can_read(values) and values.dtype == torch.float32 and not values.requires_grad


def _fused(values: Tensor, document: Tensor, row: Tensor, step: int) -> Tensor:
    arrays = (each.contiguous().numpy() for each in (values, document, row.flatten()))
    return torch.from_numpy(_running_highest(*arrays, step)).view(*row.shape, row.shape[1])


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
