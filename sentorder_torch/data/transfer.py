"""Sending batches to a device in few bytes, and in halves if its memory runs out."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import DeviceFull, SentorderWarning
from ..runtime.devices import is_out_of_memory, warn_of_unpinned_memory
from ..runtime.jit import kernel
from ..runtime.lookup import bits_for
from .batch import Batch
from .batching import Done, Item
from .documents import UNKNOWN
from .sentences import Pieces, Sources

_MIXER = 0x2545F4914F6CDD1D


@dataclass(eq=False)
class _CompressedView(Pieces):
    """Its `values`, `[T]` int32, index the rows of `table`. Only `decompressed` may read it."""

    table: Tensor


def compressed(batch: Batch) -> Batch:
    """Dictionary-encode the integer views of a batch on the CPU: each distinct row once, and 4 bytes for a token."""
    return _with_views(batch, _compressed_view)


def decompressed(batch: Batch) -> Batch:
    """Undo `compressed`, on any device. Other batches stay as they are."""
    return _with_views(batch, _decompressed_view)


def _with_views(batch: Batch, change: Callable[[Pieces], Pieces]) -> Batch:
    views = {key: change(view) for key, view in batch.text.views.items()}
    return replace(batch, text=replace(batch.text, views=views))


def _compressed_view(view: Pieces) -> Pieces:
    values = view.values
    if values.dtype not in (torch.int32, torch.int64) or not values.numel():
        return view
    rows = values.reshape(len(values), -1).long().contiguous()
    codes, firsts = map(torch.from_numpy, _number_rows(rows.numpy()))
    return _CompressedView(codes, view.counts, values[firsts])


def _decompressed_view(view: Pieces) -> Pieces:
    return Pieces(view.table.index_select(0, view.values), view.counts) if isinstance(view, _CompressedView) else view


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


Work = Callable[[Batch, Sequence[Item]], Iterable[Done]]
"""Takes a batch on the device, and an item for each of its extracts. It gives a result for each."""

_CELLS_OF_A_SENTENCE = 32  # its text takes about as much memory as this many pairs
_LIMIT_AFTER_A_FAILURE = 0.75  # of what did not fit: its halves are tried, and nothing nearly as large


class DeviceRunner:
    """Sends batches that were made from text to a device, and remembers what size did not fit there."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._size_limit = float("inf")
        self._pins = device.type == "cuda"

    def run(
        self, work: Work[Item, Done], batch: Batch, items: Sequence[Item], with_host_features: Callable[[Batch], Batch]
    ) -> Iterable[Done]:
        """Call `work` with what `with_host_features` makes of the batch, or of its parts."""
        size = len(items) * batch.width * (batch.width + _CELLS_OF_A_SENTENCE)
        if size <= self._size_limit or len(items) == 1:
            try:
                return work(decompressed(self._sent(with_host_features(batch))), items)
            except RuntimeError as error:  # the retry waits until the traceback has let go of its tensors
                if not is_out_of_memory(error):
                    raise
            self._note_failure(batch, size)
        batch = decompressed(batch)
        halves = (slice(0, len(items) // 2), slice(len(items) // 2, len(items)))
        return [done for half in halves for done in self.run(work, _part(batch, half), items[half], with_host_features)]

    def _note_failure(self, batch: Batch, size: int) -> None:
        if len(batch) == 1:
            length = int(batch.lengths[0])
            raise DeviceFull(f"{self.device} has too little free memory for one extract of {length} sentences")
        message = "ran out of memory, so batches are being halved; a smaller batch memory would be faster"
        warnings.warn(f"{self.device} {message}", SentorderWarning, stacklevel=3)
        self._size_limit = _LIMIT_AFTER_A_FAILURE * size
        torch.cuda.empty_cache()  # cuBLAS and Triton cannot use what PyTorch keeps in reserve

    def _sent(self, batch: Batch) -> Batch:
        """From pinned memory, the host does not wait for the copy. A job's is pinned already."""
        if batch.device == self.device:
            return batch
        if self._pins:
            try:
                batch = batch.pin_memory()
            except RuntimeError:  # the host's fault, which halving the batch would not mend
                self._pins = False
                warn_of_unpinned_memory()
        return batch.to(self.device, non_blocking=self._pins)


def _part(batch: Batch, extracts: slice) -> Batch:
    """Return some of the extracts of a batch that was made from text."""
    rows = torch.arange(extracts.start * batch.width, extracts.stop * batch.width, device=batch.device)
    return Batch(
        lengths=batch.lengths[extracts],
        document=batch.document[extracts],
        position=batch.position[extracts],
        earliest=batch.earliest[extracts],
        latest=batch.latest[extracts],
        text=batch.text.select(rows, rows >= 0),
        sources=_sources_of(batch.sources, extracts),
        before=None if batch.before is None else batch.before[extracts],
        similarity=None if batch.similarity is None else batch.similarity[extracts],
    )


def _sources_of(sources: Sources, extracts: slice) -> Sources:
    begin = int((sources.extract < extracts.start).sum())
    end = int((sources.extract < extracts.stop).sum())
    kept = torch.arange(begin, end, device=sources.row.device)
    row = sources.row[extracts]
    return Sources(
        text=sources.text.select(kept, kept >= 0),
        extract=sources.extract[begin:end] - extracts.start,
        document=sources.document[begin:end],
        row=(row - begin).where(row >= 0, UNKNOWN),
    )
