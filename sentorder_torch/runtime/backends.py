"""The one place that chooses between PyTorch code and the kernels that stand beside it."""

import pkgutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, Literal, NamedTuple, TypeVar, TypeVarTuple, get_args

import torch

from ..errors import InputError, SentorderWarning, check_choice
from .devices import is_out_of_memory
from .first_run import NotCompiled, is_small, without_compiling
from .forks import ProcessLock
from .modes import PrivateGenerator

Backend = Literal["auto", "torch", "numba", "triton"]
Arguments = TypeVarTuple("Arguments")
Returned = TypeVar("Returned")

_AUTOMATIC: dict[str, Backend] = {"cpu": "numba", "cuda": "triton"}
_warned_of: set[tuple[Backend, torch.device]] = set()
_first_use = ProcessLock()


def resolve_backend(backend: Backend, device: torch.device) -> Backend:
    """Check a backend's name, and turn `"auto"` into the backend for `device`."""
    check_choice("backend", backend, get_args(Backend))
    if backend == "auto":
        return _AUTOMATIC.get(device.type, "torch")
    if backend == "numba" and device.type != "cpu":
        raise InputError(f"the numba backend runs on the CPU, but the tensors are on {device}")
    return backend


class _Kernel(NamedTuple):
    path: str
    suits: Callable[..., bool] | None
    rounds: bool


class Computation(Generic[*Arguments, Returned]):
    """A function that PyTorch code defines, and that kernels may compute faster.

    At its first use on a device, a kernel is imported and compared with the definition on a small example. If it is
    missing, fails or disagrees, the definition takes over. That warns once for each backend and device.

    Args:
        definition: the PyTorch code. It returns a tensor or a tuple of tensors, and every kernel has its signature.
        example: takes the arguments of the first call, and returns small ones on the same device. They should have the
            same types too, so that the check compiles nothing that the call does not need. What it draws at random on
            the CPU is the same each time, and does not come from the global generator.
        tolerance: how far a kernel's floats may be from the definition's.
    """

    def __init__(
        self,
        name: str,
        definition: Callable[[*Arguments], Returned],
        example: Callable[..., tuple[*Arguments]],
        tolerance: float = 0.0,
    ) -> None:
        self.name = name
        self.definition = definition
        self.example = example
        self.tolerance = tolerance
        self._kernels: dict[Backend, _Kernel] = {}
        self._not_compiled: set[Backend] = set()
        self._checked: dict[tuple[Backend, torch.device], Callable[[*Arguments], Returned] | None] = {}

    def register(
        self, backend: Backend, path: str, suits: Callable[..., bool] | None = None, rounds: bool = False
    ) -> None:
        """Add the kernel at `path`, as `"package.module:function"`. Calls that it `suits` use it; by default, all.

        Args:
            rounds: it differs from the definition by more than the last bits, so even a small run waits for it.
        """
        self._kernels[backend] = _Kernel(path, suits, rounds)

    def run(self, backend: Backend, device: torch.device, *arguments: *Arguments) -> Returned:
        """Compute with the backend's kernel if there is a sound one for these arguments, or else by the definition."""
        if torch.compiler.is_compiling():
            return self.definition(*arguments)
        backend = resolve_backend(backend, device)
        if not is_small() or backend not in self._kernels or self._kernels[backend].rounds:
            return self._run(backend, device, arguments)
        if backend not in self._not_compiled:
            with suppress(NotCompiled), without_compiling():
                return self._run(backend, device, arguments)
            self._not_compiled.add(backend)
        return self.definition(*arguments)

    def _run(self, backend: Backend, device: torch.device, arguments: tuple[*Arguments]) -> Returned:
        kernel = self._kernel_for(backend, device, arguments)
        if kernel is None:
            return self.definition(*arguments)
        try:
            return kernel(*arguments)
        except Exception as error:
            # Triton builds again for each new shape, so it can still fail. Any other error is the caller's to see.
            if backend != "triton" or is_out_of_memory(error):
                raise
            self._give_up(backend, device, error)
        return self.definition(*arguments)

    def _kernel_for(
        self, backend: Backend, device: torch.device, arguments: tuple[*Arguments]
    ) -> Callable[[*Arguments], Returned] | None:
        kernel = self._kernels.get(backend)
        if kernel is None or (kernel.suits is not None and not kernel.suits(*arguments)):
            return None
        if (backend, device) not in self._checked:
            with _first_use.held():
                if (backend, device) not in self._checked:  # unless another thread was first
                    self._try(kernel, backend, device, arguments)
        return self._checked[backend, device]

    def _try(self, kernel: _Kernel, backend: Backend, device: torch.device, arguments: tuple[*Arguments]) -> None:
        try:
            function = pkgutil.resolve_name(kernel.path)
            self._check(function, device, arguments)
            self._checked[backend, device] = function
        except Exception as error:  # importers, compilers and launchers share no exception type
            if is_out_of_memory(error) or isinstance(error, NotCompiled):
                raise
            self._give_up(backend, device, error)

    def _check(self, kernel: Callable[..., Returned], device: torch.device, arguments: tuple[*Arguments]) -> None:
        # The verdict holds for the whole process, so the modes that the first caller is in must not sway it.
        with torch.no_grad(), torch.device("cpu"), torch.autocast(device.type, enabled=False):
            with PrivateGenerator():
                example = self.example(*arguments)
            if not _agree(kernel(*example), self.definition(*example), self.tolerance):
                raise RuntimeError(f"{self.name} disagrees with PyTorch on a small check")

    def _give_up(self, backend: Backend, device: torch.device, error: Exception) -> None:
        self._checked[backend, device] = None
        with _first_use.held():
            if (backend, device) in _warned_of:
                return
            _warned_of.add((backend, device))
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1]
        message = f"the {backend.title()} kernel is unusable on {device} ({cause}); using the slower torch backend"
        warnings.warn(message, SentorderWarning, stacklevel=3)


def _agree(found: Any, expected: Any, tolerance: float) -> bool:
    if expected is None:
        return found is None
    if isinstance(expected, tuple):
        return all(_agree(*pair, tolerance) for pair in zip(found, expected, strict=True))
    return found.shape == expected.shape and bool(((found.double() - expected.double()).abs() <= tolerance).all())
