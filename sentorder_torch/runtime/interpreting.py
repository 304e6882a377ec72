"""Running a kernel of integers as the Python that it is written in, which gives the same result with no compiler."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from .first_run import NotCompiled, is_small, with_stand_in
from .jit import kernel

_Function = Callable[..., Any]

_stand_ins: dict[_Function, _Function] = {}


def interpretable_kernel(function: _Function) -> _Function:
    """Do as `kernel` does, but interpret the function for a small first run. Its helpers may use no SIMD."""
    compiled = kernel(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not is_small():
            return compiled(*arguments)
        try:
            with with_stand_in():
                return compiled(*arguments)
        except NotCompiled:
            with np.errstate(over="ignore"):  # hashes wrap around
                return _interpreted(function, {})(*arguments)

    return run


def stand_in(helper: _Function, plain: _Function) -> None:
    """Name the Python for a helper that cannot be interpreted."""
    _stand_ins[_source_of(helper)] = plain


def _interpreted(function: _Function, scopes: dict[str, dict[str, Any]]) -> _Function:
    """Return a copy that calls copies of the compiled helpers. `scopes` holds their globals, by module."""
    if function in _stand_ins:
        return _stand_ins[function]
    if function.__module__ not in scopes:
        scope = scopes[function.__module__] = dict(function.__globals__)
        scope |= {
            name: _interpreted(_source_of(each), scopes) for name, each in scope.items() if isinstance(each, Dispatcher)
        }
    return FunctionType(function.__code__, scopes[function.__module__], argdefs=function.__defaults__)


def _source_of(compiled: Any) -> _Function:
    source: _Function = compiled.py_func
    return source
