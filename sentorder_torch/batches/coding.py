"""A batch's text in few bytes, for its way to a device: each different piece once, and a short code for each use."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.jit import kernel
from ..runtime.lookup import bits_for
from .batch import Batch
from .sentences import Pieces

_MIXER = 0x2545F4914F6CDD1D


@dataclass(eq=False)
class _Coded(Pieces):
    """Its `values`, `[T]` int32, are rows of a table. Only `decoded` may read it."""

    table: Tensor


def coded(batch: Batch) -> Batch:
    """Code the integer views of a batch on the CPU."""
    return _with_views(batch, _coded_view)


def decoded(batch: Batch) -> Batch:
    """Undo `coded`, on any device. Other batches stay as they are."""
    return _with_views(batch, _decoded_view)


def _with_views(batch: Batch, change: Callable[[Pieces], Pieces]) -> Batch:
    views = {key: change(view) for key, view in batch.text.views.items()}
    return replace(batch, text=replace(batch.text, views=views))


def _coded_view(view: Pieces) -> Pieces:
    values = view.values
    if values.dtype not in (torch.int32, torch.int64) or not values.numel():
        return view
    rows = values.reshape(len(values), -1).long().contiguous()
    codes, firsts = map(torch.from_numpy, _number_rows(rows.numpy()))
    return _Coded(codes, view.counts, values[firsts])


def _decoded_view(view: Pieces) -> Pieces:
    return Pieces(view.table.index_select(0, view.values), view.counts) if isinstance(view, _Coded) else view


@kernel
def _number_rows(rows: Any) -> Any:
    """Return a number for each of the `[T, k]` rows, the same for equal ones, and the first row that has each."""
    count, columns = rows.shape
    bits = bits_for(2 * count)
    slots = np.zeros(1 << bits, np.int32)
    codes, firsts, kinds = np.empty(count, np.int32), np.empty(count, np.int64), 0
    for row in range(count):
        key = 0
        for column in range(columns):
            key = (key + rows[row, column]) * _MIXER
        slot = (key >> (64 - bits)) & (len(slots) - 1)
        while slots[slot]:
            differences = 0
            for column in range(columns):
                differences |= rows[row, column] ^ rows[firsts[slots[slot] - 1], column]
            if not differences:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[kinds], slots[slot] = row, kinds + 1
            kinds += 1
        codes[row] = slots[slot] - 1
    return codes, firsts[:kinds]
