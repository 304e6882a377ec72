"""Checking a device that the user named."""

import torch

from ..errors import InputError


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
