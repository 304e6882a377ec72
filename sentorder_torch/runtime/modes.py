"""Modes of PyTorch that hold for a `with` block, where its own switches would disturb other threads or the caller."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..errors import InputError
from .forks import ProcessLock

_DRAWS = {torch.rand, torch.randn, torch.randint, torch.randperm, Tensor.normal_, Tensor.random_, Tensor.uniform_}
_FACTORIES = {torch.empty, torch.full, torch.ones, torch.rand, torch.randn, torch.zeros}
_LEAST_CHARGE = 1024  # the elements that even a tiny tensor counts for


class PrivateGenerator(TorchFunctionMode):
    """Inside, this thread draws its random numbers on the CPU from a generator of its own, with a fixed seed.

    `torch.random.fork_rng` would wind the global generator back, and other threads would draw the same numbers twice.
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


class AllocationLimit(TorchFunctionMode):
    """Inside, this thread gets `InputError(message)` before its new tensors come to more than `elements` in all.

    A damaged config could otherwise ask for all memory. The meta device is no help: components compute buffers as they
    are built, and a million empty layers fill memory too.
    """

    def __init__(self, elements: int, message: str) -> None:
        super().__init__()
        self.left = elements
        self.message = message

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        options = options or {}
        if function in _FACTORIES:
            shape = arguments[0] if arguments and isinstance(arguments[0], Sequence) else options.get("size", arguments)
            self.left -= max(_LEAST_CHARGE, math.prod(map(int, shape)))
            if self.left < 0:
                raise InputError(self.message)
        return function(*arguments, **options)


_lock = ProcessLock()
_users = Counter[nn.Module]()
"""For each module that was taken out of training mode, the calls that still need it so."""


@contextmanager
def evaluating(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Take the modules out of training mode. Each goes back when the last thread that needs it is done.

    With `eval()` and `train()`, the first thread to finish would turn dropout on again under the others.
    """
    is_traced = torch.compiler.is_compiling()  # a graph holds the mode that it was traced in, and can hold no lock
    taken = [module for module in modules if module.training] if is_traced else _add_user(modules)
    try:
        for module in taken:
            module.training = False
        yield
    finally:
        if is_traced:
            for module in taken:
                module.training = True
        else:
            _remove_user(taken)


def _add_user(modules: Iterable[nn.Module]) -> list[nn.Module]:
    with _lock.held():
        taken = [module for module in modules if module.training or module in _users]
        _users.update(taken)
    return taken


def _remove_user(taken: list[nn.Module]) -> None:
    with _lock.held():
        for module in taken:
            _users[module] -= 1
            if not _users[module]:
                del _users[module]
                module.training = True


@contextmanager
def in_full_float32() -> Iterator[None]:
    """Keep a GPU's float32 products from being rounded to TF32, which a caller or a container may have allowed."""
    products = torch.backends.cuda.matmul
    before = products.fp32_precision
    products.fp32_precision = "ieee"
    try:
        yield
    finally:
        products.fp32_precision = before


_attention_users = 0
_had_cudnn_attention = False


@contextmanager
def without_cudnn_attention(device: torch.device) -> Iterator[None]:
    """Keep a GPU's attention from cuDNN, which an H100 prefers, and which builds a plan for each new shape.

    The setting is the whole process's, so it goes back when the last thread is done. `sdpa_kernel` would restore
    whatever another thread had just set.
    """
    global _attention_users, _had_cudnn_attention
    if device.type != "cuda" or torch.compiler.is_compiling():
        yield
        return
    with _lock.held():
        if not _attention_users:
            _had_cudnn_attention = torch.backends.cuda.cudnn_sdp_enabled()
            torch.backends.cuda.enable_cudnn_sdp(False)
        _attention_users += 1
    try:
        yield
    finally:
        with _lock.held():
            _attention_users -= 1
            if not _attention_users:
                torch.backends.cuda.enable_cudnn_sdp(_had_cudnn_attention)
