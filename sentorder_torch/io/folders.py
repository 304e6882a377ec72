"""Folders that long work will write in: trying them first, and what a killed run leaves in them."""

import os
import tempfile
from pathlib import Path

from ..errors import InputError

_UNFINISHED = ".partial"


def check_writable(folder: Path) -> None:
    """Raise `InputError` unless the folder can be made and written in. It is not made."""
    folder_and_parents = (folder.absolute(), *folder.absolute().parents)
    holder = next(each for each in folder_and_parents if os.path.lexists(each))
    to_make = [name for name in folder.absolute().relative_to(holder).parts if name != os.pardir]
    try:
        with tempfile.TemporaryDirectory(_UNFINISHED, ".", holder) as trial:
            Path(trial, *to_make).mkdir(parents=True, exist_ok=True)
            Path(trial, *to_make, "trial").write_bytes(b"A full disk still takes empty files.")
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def is_unfinished(path: Path) -> bool:
    """Whether it is named as a file is while `replacing` writes it."""
    return path.name.startswith(".") and path.name.endswith(_UNFINISHED)


def remove_unfinished(path: Path) -> None:
    """Delete what killed runs had written of `path`."""
    for each in path.parent.iterdir():
        if is_unfinished(each) and each.name.lstrip(".").startswith(f"{path.name}."):
            each.unlink(missing_ok=True)
