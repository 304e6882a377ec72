"""What a command does around its work: a quick start, a progress bar, and a message at Ctrl-C."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..io.blocks import STANDARD_STREAM, OnBytes, check_read_once


@contextmanager
def saying_if_interrupted() -> Iterator[None]:
    """The work's notes say how to go on."""
    try:
        yield
    except KeyboardInterrupt as error:
        print("; ".join(["interrupted", *getattr(error, "__notes__", ())]), file=sys.stderr)
        raise


@contextmanager
def reading(label: str, paths: Sequence[str], output: str | None = None) -> Iterator[OnBytes | None]:
    """Yields a callback for the bytes read from `paths`. Results that go to the same terminal need no bar."""
    check_read_once(paths)
    if not sys.stderr.isatty() or (output == STANDARD_STREAM and sys.stdout.isatty()):
        yield None
        return
    from rich import progress
    from rich.console import Console

    sized = all(path != STANDARD_STREAM and Path(path).is_file() for path in paths)
    with progress.Progress(
        progress.SpinnerColumn(),
        label,
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        # One byte more than there is to read, so that the clock runs on until the work is done too.
        task = bar.add_task(label, total=1 + sum(Path(path).stat().st_size for path in paths) if sized else None)
        yield lambda size: bar.advance(task, size)


@contextmanager
def importing_quickly() -> Iterator[None]:
    """torch and Numba make half a million objects that live for ever; the collector need never look at them."""
    if "torch" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
