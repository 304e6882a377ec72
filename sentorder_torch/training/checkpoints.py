"""A fit's checkpoint: written whole or not at all, and checked before it is resumed."""

import hashlib
import os
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import torch

from ..data.extract import Extract
from ..errors import InputError, SentorderWarning
from ..io.output import remove_unfinished, replacing
from ..models.migrations import CHECKPOINT_FORMAT, CheckpointHeader, PlannedFit, upgraded_checkpoint
from ..networks import Network
from ..runtime.signals import Terminated, ending_on_sigterm

LAST_CHECKPOINT = "last.ckpt"


class CheckpointMismatch(InputError):
    """The checkpoint is sound, but of a fit with other texts, options or first weights."""


def header_of(options: object, texts: Iterable[Extract], network: Network, built_in: str | None) -> CheckpointHeader:
    """Describe a fit. A built-in model counts by its name, because its weights change between releases."""
    inputs = hashlib.sha256(ascii(options).encode())
    for text in texts:
        inputs.update(ascii((text.sentences, text.references)).encode())
    # Rounded, because machines may differ in the last bits of a random start.
    weights = [f"{list(each.shape)} {each.detach().double().abs().mean():.3g}" for each in network.parameters()]
    start = built_in or hashlib.sha256(" ".join(weights).encode()).hexdigest()
    return {"inputs": inputs.hexdigest(), "start": start, "keeps_cues": True}


def write_checkpoint(checkpoint: dict[str, Any], path: Path) -> None:
    """A failure only warns, since to stop would lose this epoch for certain."""
    content = BytesIO()  # `torch.save` does not pass on the cause of a failed write
    torch.save(checkpoint, content)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_unfinished(path)
        with replacing(path) as file:
            file.write(content.getbuffer())
    except OSError as error:
        message = f"cannot save {path} ({error.strerror}); the fit goes on, but could not resume from this epoch"
        warnings.warn(message, SentorderWarning, stacklevel=1)  # what seems to come from Lightning is hidden


def read_checkpoint(path: Path, fit: PlannedFit) -> dict[str, Any]:
    """Return the checkpoint in the present format, or raise `InputError` unless it is a sound one of this fit."""
    with path.open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip() is not None:  # `torch.load` skips the checksums
                raise zipfile.BadZipFile
            file.seek(0)
            stored = torch.load(file, "cpu", weights_only=True)
            is_newer = stored["sentorder"][0] > CHECKPOINT_FORMAT
        except Exception:  # a damaged archive or pickle can raise anything
            message = f"{path} is damaged, or is not a checkpoint of sentorder fit; delete it to start again"
            raise InputError(message) from None
    if is_newer:
        raise InputError(f"{path} is from a newer release; upgrade sentorder-torch")
    checkpoint = upgraded_checkpoint(stored, fit)
    if checkpoint is None or any(checkpoint["sentorder"][1][key] != fit.header[key] for key in ("inputs", "start")):
        raise CheckpointMismatch(f"{path} is of a fit with other texts or options; name another folder, or delete it")
    return checkpoint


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
