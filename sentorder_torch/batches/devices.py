"""Running work on batches on a device, in halves if its memory runs out."""

import warnings
from collections.abc import Callable, Iterable, Sequence

import torch

from ..errors import DeviceFull, SentorderWarning
from ..records.origin import UNKNOWN
from ..runtime.devices import is_out_of_memory
from .batch import Batch
from .buckets import Done, Item
from .coding import decoded
from .sentences import Sources

Work = Callable[[Batch, Sequence[Item]], Iterable[Done]]
"""Takes a batch on the device, and an item for each of its extracts. It gives a result for each."""

_CELLS_OF_A_SENTENCE = 32  # its text takes about as much memory as this many pairs
_ROOM_AFTER_A_FAILURE = 0.75  # of what did not fit: its halves are tried, and nothing nearly as large


class Feeder:
    """Sends batches that were made from text to a device, and remembers what size did not fit there."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.room = float("inf")

    def run(
        self, work: Work[Item, Done], batch: Batch, items: Sequence[Item], briefed: Callable[[Batch], Batch]
    ) -> Iterable[Done]:
        """Call `work` with what `briefed` makes of the batch, or of its parts."""
        size = len(items) * batch.width * (batch.width + _CELLS_OF_A_SENTENCE)
        if size <= self.room or len(items) == 1:
            try:
                return work(decoded(_sent(briefed(batch), self.device)), items)
            except RuntimeError as error:  # the retry waits until the traceback has let go of its tensors
                if not is_out_of_memory(error):
                    raise
            self._note_failure(batch, size)
        batch = decoded(batch)
        halves = (slice(0, len(items) // 2), slice(len(items) // 2, len(items)))
        return [done for half in halves for done in self.run(work, _part(batch, half), items[half], briefed)]

    def _note_failure(self, batch: Batch, size: int) -> None:
        if len(batch) == 1:
            length = int(batch.lengths[0])
            raise DeviceFull(f"{self.device} has too little free memory for one extract of {length} sentences")
        message = "ran out of memory, so batches are being halved; a smaller batch memory would be faster"
        warnings.warn(f"{self.device} {message}", SentorderWarning, stacklevel=3)
        self.room = _ROOM_AFTER_A_FAILURE * size
        torch.cuda.empty_cache()  # cuBLAS and Triton cannot use what PyTorch keeps in reserve


def _sent(batch: Batch, device: torch.device) -> Batch:
    if batch.device == device:
        return batch
    if device.type == "cuda":  # from pinned memory, the host does not wait for the copy; a tray is pinned already
        return batch.pin_memory().to(device, non_blocking=True)
    return batch.to(device)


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
