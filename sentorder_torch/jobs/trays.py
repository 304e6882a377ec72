"""Memory that the parent shares with its workers: a chunk goes out in a tray, and its tensors come back in it.

It is mapped without a name before the fork, so the size of `/dev/shm` does not limit it. What does not fit in a tray
goes through the worker's pipe.
"""

import io
import mmap
import pickle
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..runtime.devices import pinned

_ALIGNMENT = 256


class Lent(NamedTuple):
    """A pickle whose arrays lie in a tray."""

    outline: bytes
    spans: list[slice]


class Tray:
    def __init__(self, size: int) -> None:
        self.memory = mmap.mmap(-1, size)

    def put(self, value: object) -> bytes | None:
        """Copy a value in, and return the receipt for `take`. That is the value's own pickle if it does not fit."""
        self.memory.seek(0)
        try:
            pickle.dump(value, self.memory, pickle.HIGHEST_PROTOCOL)
        except ValueError:
            return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        return None

    def take(self, receipt: bytes | None) -> Any:
        """Return a copy, which leaves the tray free."""
        return pickle.loads(self.memory if receipt is None else receipt)

    def lend(self, value: object) -> Lent:
        """Copy in as many of the value's tensors as fit."""
        spans: list[slice] = []

        def is_left_out(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            begin = -(-spans[-1].stop // _ALIGNMENT) * _ALIGNMENT if spans else 0
            if not data.nbytes or begin + data.nbytes > len(self.memory):
                return True
            spans.append(slice(begin, begin + data.nbytes))
            self.memory[spans[-1]] = data
            return False

        outline = io.BytesIO()
        _TensorPickler(outline, pickle.HIGHEST_PROTOCOL, buffer_callback=is_left_out).dump(value)
        return Lent(outline.getvalue(), spans)

    def borrow(self, lent: Lent) -> Any:
        """Return the value with its tensors still in the tray. They hold until the tray is used again."""
        memory = memoryview(self.memory)
        return pickle.loads(lent.outline, buffers=[memory[span] for span in lent.spans])


@contextmanager
def pinned_for(device: torch.device, trays: Sequence[Tray]) -> Iterator[None]:
    """Let a GPU read the trays directly. Enter it after the fork, since a child may not inherit pinned pages."""
    with ExitStack() as stack:
        for tray in trays if device.type == "cuda" else ():
            stack.enter_context(pinned(np.frombuffer(tray.memory, np.uint8)))
        yield


class _TensorPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (_tensor, (value.contiguous().numpy(),)) if isinstance(value, Tensor) else NotImplemented


def _tensor(array: Any) -> Tensor:
    return torch.from_numpy(array)
