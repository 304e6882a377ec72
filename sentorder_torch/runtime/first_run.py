"""Answering a small input at once, where its kernels would first have to be compiled.

Kernels that are in the cache are used as ever. In place of the others, PyTorch computes and Python reads the text,
until a process has been given enough work to be worth the wait.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_allowance = 1 << 17  # characters: those of 100 kB, and a share for their pairs of sentences
_is_small = ContextVar("is_small", default=False)
_has_stand_in = ContextVar("has_stand_in", default=False)


class NotCompiled(Exception):
    """Raised in place of compiling a kernel that can be done without."""


@contextmanager
def small_work(characters: int) -> Iterator[None]:
    """Count some work. Inside, nothing that has a stand-in is compiled, unless the allowance is spent."""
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


@contextmanager
def with_stand_in() -> Iterator[None]:
    """The caller will catch `NotCompiled`."""
    with _setting(_has_stand_in, True):
        yield


def refuse_to_compile_if_needless() -> None:
    if _is_small.get() and _has_stand_in.get():
        raise NotCompiled


@contextmanager
def _setting(variable: ContextVar[bool], value: bool) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
