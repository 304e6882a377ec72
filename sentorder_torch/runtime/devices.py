"""Devices: checking one, moving to and from it, its memory budget, and starting a Triton kernel on it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..errors import DeviceFull, InputError, SentorderWarning

Model = TypeVar("Model", bound=nn.Module)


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


def has_bfloat16(device: torch.device) -> bool:
    """Is it a GPU that multiplies in bfloat16? By default PyTorch also counts a T4 or V100, which emulates it."""
    if device.type != "cuda":
        return False
    with torch.cuda.device(device):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))


def warn_of_unpinned_memory() -> None:
    warnings.warn("the host's memory cannot be pinned, so copies to the GPU are slower", SentorderWarning, stacklevel=3)


@contextmanager
def pinned(memory: NDArray[Any], device: torch.device) -> Iterator[None]:
    """Let the GPU copy straight from this memory, if the host allows it."""
    driver = torch.cuda.cudart()
    with torch.cuda.device(device):
        has_failed = bool(int(driver.cudaHostRegister(memory.ctypes.data, memory.nbytes, 0)))
    if has_failed:
        # CUDA keeps the error until a launch is checked, and PyTorch has no other way to clear it.
        with suppress(RuntimeError):
            torch.ones(1, device=device)
        warn_of_unpinned_memory()
    try:
        yield
    finally:
        if not has_failed:
            driver.cudaHostUnregister(memory.ctypes.data)


def is_out_of_memory(error: BaseException) -> bool:
    """Only PyTorch's own allocator has an exception for it. The driver, pinning, cuBLAS and Triton say so in words."""
    is_told = any(sign in str(error) for sign in ("out of memory", "_ALLOC_FAILED", "CUBLAS_STATUS_NOT_INITIALIZED"))
    return isinstance(error, torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and is_told)


def moved(model: Model, device: torch.device) -> Model:
    """Return the model on `device`, or raise `DeviceFull`."""
    try:
        return model.to(device)
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise DeviceFull(f"{device} has too little free memory to load the model") from None
        raise


def fetched(*columns: Tensor) -> list[NDArray[np.float64]]:
    """Bring `[B]` and `[B, k]` tensors to the host, which waits once for them all. Integers must be under 2^53."""
    table = torch.column_stack([columns[0].double(), *columns[1:]]).cpu().numpy()
    ends = np.cumsum([1 if each.ndim == 1 else each.shape[1] for each in columns])
    parts = np.split(table, ends[:-1], axis=1)
    return [part[:, 0] if each.ndim == 1 else part for each, part in zip(columns, parts, strict=True)]


class Cost(NamedTuple):
    """The bytes that a model works with."""

    cell: int = 128
    """The bytes for each pair of sentences."""
    character: int = 32
    """The bytes for each character of text."""


class Budget(NamedTuple):
    """The bytes that one batch may use, and the rates at which a model uses them."""

    total: int = 128 << 20
    cost: Cost = Cost()


def launch(kernel: Any, programs: int, device: torch.device, *arguments: Any, **options: Any) -> None:
    """Run that many programs of the kernel on `device`, which is the CPU under Triton's interpreter."""
    if programs:
        with torch.cuda.device(device) if device.type == "cuda" else nullcontext():
            kernel[(programs,)](*arguments, **options)
