"""A fit's checkpoint: written whole or not at all, and checked before it is resumed."""

import warnings
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.io import TorchCheckpointIO

from ...errors import InputError, SentorderWarning
from ...io.output import remove_unfinished, replacing

CHECKPOINT_VERSION = 1


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own writer copies over the last checkpoint from the temporary folder, and hides some failures."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        path = Path(path)
        content = BytesIO()  # `torch.save` does not pass on the cause of a failed write
        torch.save(checkpoint, content)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            remove_unfinished(path)
            with replacing(path) as file:
                file.write(content.getbuffer())
        except OSError as error:
            # To stop would lose this epoch for certain.
            message = f"cannot save {path} ({error.strerror}); the fit goes on, but could not resume from this epoch"
            warnings.warn(message, SentorderWarning, stacklevel=1)  # what seems to come from Lightning is hidden


def resumable(path: Path, task: str) -> Path | None:
    """Return the path if it holds a sound checkpoint of this task, or None if there is none."""
    if (checkpoint := read_checkpoint(path)) is None:
        return None
    if checkpoint["sentorder"][1] != task:
        raise InputError(f"{path} is of a fit with other texts or options; name another folder, or delete it")
    return path


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """Return what was saved, or None if nothing was. Its `"sentorder"` is the format and the task."""
    if not path.exists():
        return None
    with path.open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip() is not None:  # `torch.load` skips the checksums
                raise zipfile.BadZipFile
            file.seek(0)
            checkpoint: dict[str, Any] = torch.load(file, "cpu", weights_only=True)
            version, _ = checkpoint["sentorder"]
            is_newer = version > CHECKPOINT_VERSION
        except Exception:  # a damaged archive or pickle can raise anything
            message = f"{path} is damaged, or is not a checkpoint of sentorder fit; delete it to start again"
            raise InputError(message) from None
    if is_newer:
        raise InputError(f"{path} is from a newer release; upgrade sentorder-torch")
    return checkpoint
