"""What a fit says when it is stopped."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..runtime.signals import Terminated, ending_on_sigterm

LAST_CHECKPOINT = "last.ckpt"


@contextmanager
def saying_how_to_resume(has_epochs: bool, checkpoints: str | os.PathLike[str] | None) -> Iterator[None]:
    """Make SIGTERM a failure, and add a note to it or to Ctrl-C."""
    with ending_on_sigterm():
        try:
            yield
        except (Terminated, KeyboardInterrupt) as stop:
            if not hasattr(stop, "__notes__"):  # `fit` may have added it already, inside `fit_files`
                stop.add_note(_advice(has_epochs, checkpoints))
            raise


def _advice(has_epochs: bool, checkpoints: str | os.PathLike[str] | None) -> str:
    if checkpoints is None:
        return "no model was saved" + ("; with --checkpoints DIR, a stopped fit can resume" if has_epochs else "")
    if (last := Path(checkpoints, LAST_CHECKPOINT)).exists():
        return f"no model was saved; run the same command again to resume from {last}"
    return "no epoch was finished, so there is nothing to resume yet; run the same command again"
