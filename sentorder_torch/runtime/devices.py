"""Checking a device that the user named, and running batches on it."""

import warnings
from collections.abc import Callable, Sequence

import torch

from ..batches.batch import Batch
from ..batches.buckets import Done, Item
from ..errors import DeviceFull, InputError, SentorderWarning


def usable_device(name: torch.device | str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"unknown device {str(name)!r}; use cpu, cuda or cuda:N")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device {device} is not available: PyTorch {torch.__version__} sees {torch.cuda.device_count()} GPUs"
        )
    return device


def on_device(
    device: torch.device, work: Callable[[Batch, Sequence[Item]], list[Done]], batch: Batch, items: Sequence[Item]
) -> list[Done]:
    """`work` on a batch and an item for each of its extracts. When the device's memory runs out, on each half."""
    try:
        return work(_sent(batch, device), items)
    except torch.OutOfMemoryError:
        pass  # the retry waits until the traceback has let go of its tensors
    if len(items) == 1:
        raise DeviceFull(f"{device} has too little free memory for one extract of {int(batch.lengths[0])} sentences")
    message = f"{device} ran out of memory, so batches are being halved; a smaller batch memory would be faster"
    warnings.warn(message, SentorderWarning, stacklevel=2)
    halves = (slice(0, len(items) // 2), slice(len(items) // 2, len(items)))
    return [done for half in halves for done in on_device(device, work, batch._slice(half), items[half])]


def _sent(batch: Batch, device: torch.device) -> Batch:
    """From pinned memory, so that the host does not wait for the copy."""
    if batch.device == device:
        return batch
    return (batch.pin_memory() if device.type == "cuda" else batch).to(device, non_blocking=device.type == "cuda")
