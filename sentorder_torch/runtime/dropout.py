"""Turning dropout off for a while, in modules that several threads may be using."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import nn

from .forks import ProcessLock

_lock = ProcessLock()
_users = Counter[nn.Module]()
"""For each module that was taken out of training mode, the calls that still need it so."""


@contextmanager
def evaluating(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Take the modules out of training mode. Each goes back when the last thread that needs it is done."""
    is_traced = torch.compiler.is_compiling()  # a graph holds the mode that it was traced in, and can hold no lock
    taken = [module for module in modules if module.training] if is_traced else _take(modules)
    try:
        for module in taken:
            module.training = False
        yield
    finally:
        if is_traced:
            for module in taken:
                module.training = True
        else:
            _give_back(taken)


def _take(modules: Iterable[nn.Module]) -> list[nn.Module]:
    with _lock.held():
        taken = [module for module in modules if module.training or module in _users]
        _users.update(taken)
    return taken


def _give_back(taken: list[nn.Module]) -> None:
    with _lock.held():
        for module in taken:
            _users[module] -= 1
            if not _users[module]:
                del _users[module]
                module.training = True
