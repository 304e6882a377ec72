"""Answering a small input at once, where its kernels would first have to be compiled.

Kernels that are in the cache are used as ever. In place of the others, PyTorch computes and Python reads the text,
until a process has been given enough work to be worth the wait. Numba itself can only turn compiling off for a whole
process, before it is imported.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_allowance = 1 << 17  # characters: those of 100 kB, and a share for their pairs of sentences
_is_small = ContextVar("is_small", default=False)
_may_compile = ContextVar("may_compile", default=True)


class NotCompiled(Exception):
    """Raised in place of compiling a kernel that can be done without."""


@contextmanager
def small_work(characters: int) -> Iterator[None]:
    """Take `characters` from the process's allowance. Inside, `is_small` says whether any of that is left."""
    global _allowance
    _allowance -= characters
    with _setting(_is_small, has_allowance()):
        yield


def has_allowance() -> bool:
    return _allowance > 0


def compile_from_now_on() -> None:
    global _allowance
    _allowance = 0


def is_small() -> bool:
    return _is_small.get()


def without_compiling() -> AbstractContextManager[None]:
    """Inside, a kernel that is not in the cache raises `NotCompiled`."""
    return _setting(_may_compile, False)


def check_may_compile() -> None:
    if not _may_compile.get():
        raise NotCompiled


@contextmanager
def _setting(variable: ContextVar[bool], value: bool) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
