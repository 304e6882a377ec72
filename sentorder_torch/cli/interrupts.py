"""Ctrl-C, which Typer would end the command on without a word."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def saying_if_interrupted() -> Iterator[None]:
    """The work's notes say how to go on."""
    try:
        yield
    except KeyboardInterrupt as error:
        print("; ".join(["interrupted", *getattr(error, "__notes__", ())]), file=sys.stderr)
        raise
