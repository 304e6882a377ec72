"""The base of a batch and its parts, which moves all their tensors together."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(eq=False)
class Tensors:
    """A dataclass whose fields are tensors, others of its kind, dicts of those, or plain values.

    It is never changed in place. It is not frozen only because Lightning's precision plugins refuse frozen dataclasses.
    """

    def to(self, device: torch.device | str | int, *, non_blocking: bool = False) -> Self:
        """Return a copy on `device`. There is no dtype to give: ids and dates must stay integers."""
        if isinstance(device, torch.dtype):
            raise TypeError(f"a batch holds ids and dates, and moves between devices only, got {device}")
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def detach(self) -> Self:
        return self._map(Tensor.detach)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        changed: dict[str, Any] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Tensor):
                changed[field.name] = change(value)
            elif isinstance(value, dict):
                changed[field.name] = {key: part._map(change) for key, part in value.items()}
            elif isinstance(value, Tensors):
                changed[field.name] = value._map(change)
        return replace(self, **changed)
