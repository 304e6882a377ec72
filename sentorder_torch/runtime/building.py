"""Building the package's own modules without side effects. Both modes hold for the calling thread alone."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..errors import InputError

_DRAWS = {torch.rand, torch.randn, torch.randint, torch.randperm, Tensor.normal_, Tensor.random_, Tensor.uniform_}
_FACTORIES = {torch.empty, torch.full, torch.ones, torch.rand, torch.randn, torch.zeros}
_LEAST_CHARGE = 1024  # so that a million tiny layers are refused too


class OwnRandomNumbers(TorchFunctionMode):
    """Draws initial weights on the CPU from a generator of its own.

    `fork_rng` would wind the global generator back, and other threads would then draw the same numbers twice.
    """

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(0)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        options = options or {}
        # The functions of `nn.init` always name their generator.
        if (function in _DRAWS or "generator" in options) and options.get("generator") is None:
            options = options | {"generator": self.generator}
        return function(*arguments, **options)


class Allowance(TorchFunctionMode):
    """Raises `InputError(complaint)` before new tensors come to more than `elements` in all."""

    def __init__(self, elements: int, complaint: str) -> None:
        super().__init__()
        self.left = elements
        self.complaint = complaint

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        options = options or {}
        if function in _FACTORIES:
            shape = arguments[0] if arguments and isinstance(arguments[0], Sequence) else options.get("size", arguments)
            self.left -= max(_LEAST_CHARGE, math.prod(map(int, shape)))
            if self.left < 0:
                raise InputError(self.complaint)
        return function(*arguments, **options)
