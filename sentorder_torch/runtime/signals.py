"""SIGTERM, as a scheduler sends it, turned into an exception so that work can say how to go on."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class Terminated(SystemExit):
    """The process was told to end. Its status is the one that a shell gives for that."""

    def __init__(self, code: int = 128 + signal.SIGTERM) -> None:
        super().__init__(code)


@contextmanager
def ending_on_sigterm() -> Iterator[None]:
    """Raise `Terminated` at SIGTERM and log its notes, unless the program has its own way with that signal."""
    if signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    try:
        set_handler(signal.SIGTERM, _terminate)
        yield
    except Terminated as stop:
        # Python prints nothing for a `SystemExit`.
        logging.getLogger(__name__).error("; ".join(["stopped by SIGTERM", *getattr(stop, "__notes__", ())]))
        raise
    finally:
        set_handler(signal.SIGTERM, signal.SIG_DFL)


def set_handler(number: signal.Signals, handler: Any) -> None:
    """Only the main thread may, and a handler that was set outside Python reads as None."""
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)


def _terminate(*_: object) -> NoReturn:
    raise Terminated
