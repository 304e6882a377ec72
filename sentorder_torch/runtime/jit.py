"""Compiling CPU kernels with Numba."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from .first_run import refuse_to_compile_if_needless
from .kernel_cache import cache_for

_PACKAGE = __name__.partition(".")[0]

# Python never calls a helper, and its wrappers would take as long to compile as it does.
_HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first call, releasing the GIL, and keep the machine code on disk if possible."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = cache_for(function)  # as `enable_caching` sets Numba's own
    return cast(Callable[..., Any], compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says, once, why a first run waits, unless it need not."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        refuse_to_compile_if_needless()
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith(f"{_PACKAGE}."):
            self.has_spoken = True
            logging.getLogger(_PACKAGE).warning("Compiling the CPU kernels, which takes up to a minute, once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` into the kernels that call it."""
    compiled: Callable[..., Any] = numba.njit(forceinline=True, **_HELPER)(function)
    return compiled


def called(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` once, for kernels to call. It allocates nothing, so it need not count references."""
    compiled: Callable[..., Any] = numba.njit(_nrt=False, **_HELPER)(function)
    return compiled
