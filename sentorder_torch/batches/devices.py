"""Running work on a batch on a device, in halves if its memory runs out."""

import warnings
from collections.abc import Callable, Sequence

import torch

from ..errors import DeviceFull, SentorderWarning
from ..records.origin import UNKNOWN
from .batch import Batch
from .buckets import Done, Item
from .sentences import Sources


def on_device(
    device: torch.device, work: Callable[[Batch, Sequence[Item]], list[Done]], batch: Batch, items: Sequence[Item]
) -> list[Done]:
    """Call `work` with the batch on `device` and an item for each of its extracts. It returns a result for each."""
    try:
        return work(_sent(batch, device), items)
    except torch.OutOfMemoryError:
        pass  # the retry waits until the traceback has let go of its tensors
    if len(items) == 1:
        raise DeviceFull(f"{device} has too little free memory for one extract of {int(batch.lengths[0])} sentences")
    message = f"{device} ran out of memory, so batches are being halved; a smaller batch memory would be faster"
    warnings.warn(message, SentorderWarning, stacklevel=2)
    halves = (slice(0, len(items) // 2), slice(len(items) // 2, len(items)))
    return [done for half in halves for done in on_device(device, work, _part(batch, half), items[half])]


def _sent(batch: Batch, device: torch.device) -> Batch:
    if batch.device == device:
        return batch
    if device.type == "cuda":  # from pinned memory, the host does not wait for the copy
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
