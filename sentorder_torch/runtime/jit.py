"""Compiling CPU kernels with Numba, or for a small first input running them as the Python that they are written in."""

import logging
import mmap
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.dispatcher import Dispatcher

from .compiler import Helper, KernelCompiler
from .first_run import NotCompiled, check_may_compile, is_small, without_compiling
from .kernel_cache import cache_for

_Function = Callable[..., Any]

_PACKAGE = __name__.partition(".")[0]

_stand_ins: dict[_Function, _Function] = {}


def kernel(function: _Function) -> _Function:
    """Compile `function` on first call, releasing the GIL, and keep the machine code on disk if possible."""
    compiled = numba.njit(nogil=True, error_model="numpy", pipeline_class=KernelCompiler)(function)
    compiled._cache = cache_for(function)  # as `enable_caching` sets Numba's own
    return cast(_Function, compiled)


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Stops a compilation that a small first run can do without. Otherwise says, once, why there is a wait."""

    has_logged = mmap.mmap(-1, 1)  # a flag that forked workers share, since each may meet a kernel of its own

    def on_start(self, started: Any) -> None:
        check_may_compile()
        if not self.has_logged[0] and started.data["dispatcher"].py_func.__module__.startswith(f"{_PACKAGE}."):
            self.has_logged[0] = 1
            logging.getLogger(_PACKAGE).warning("Compiling the CPU kernels, which takes up to a minute, once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())


def inlined(function: _Function) -> _Function:
    """Compile `function` into the kernels that call it."""
    return Helper(function, error_model="numpy", forceinline=True)


def called(function: _Function) -> _Function:
    """Compile `function` once, for kernels to call. It allocates nothing, so it need not count references."""
    return Helper(function, error_model="numpy")


def interpretable_kernel(function: _Function) -> _Function:
    """Do as `kernel` does, but interpret the function for a small first run. Its helpers may use no SIMD."""
    compiled = kernel(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not is_small():
            return compiled(*arguments)
        try:
            with without_compiling():
                return compiled(*arguments)
        except NotCompiled:
            with np.errstate(over="ignore"):  # hashes wrap around
                return _interpreted(function, {})(*arguments)

    return run


def stand_in(helper: Any, plain: _Function) -> None:
    """Name the Python for a helper that cannot be interpreted."""
    _stand_ins[helper.py_func] = plain


def _interpreted(function: _Function, scopes: dict[str, dict[str, Any]]) -> _Function:
    """Return a copy that calls copies of the compiled helpers. `scopes` holds their globals, by module."""
    if function in _stand_ins:
        return _stand_ins[function]
    if function.__module__ not in scopes:
        scope = scopes[function.__module__] = dict(function.__globals__)
        scope |= {
            name: _interpreted(each.py_func, scopes) for name, each in scope.items() if isinstance(each, Dispatcher)
        }
    return FunctionType(function.__code__, scopes[function.__module__], argdefs=function.__defaults__)
