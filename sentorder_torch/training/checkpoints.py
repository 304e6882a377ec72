"""A fit's checkpoint: written whole or not at all, and checked before it is resumed."""

import hashlib
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.extract import Extract
from ..errors import InputError
from ..networks import Network
from ..runtime.signals import Terminated, ending_on_sigterm

CHECKPOINT_VERSION = 1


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


_NETWORK_IN_CHECKPOINT = "orderer.experts.0.network."
_TABLE = "vocabulary.table"

# The first release hashed the weights of its own `default`, which is no longer shipped. These stand in for them: the
# sum of the sizes in its table of words, which new rows leave as it is, and the mean size in each other parameter.
_FIRST_DEFAULT_TABLE_SUM = 513768.95778149366
_FIRST_DEFAULT_MEANS = (
    "0.0488 0.0466 0.0431 0.0601 0.0476 0.0388 0.436 0.0501 0.0849 0.0665 0.17 0.109 0.0852 0.0953 0.122 0.061 0.0649 "
    "0.128 0.0601 0.0553 0.105 0.0406 0.0333 0.046 0.056 0.509 0.0466 0.131 0.0614"
)


class Stopped(NamedTuple):
    """An unfinished fit from a built-in model."""

    task: str
    network_state: dict[str, Tensor]
    is_from_first_default: bool


@dataclass(frozen=True)
class Tasks:
    """The tasks that a fit with these options and texts would have, by what it starts from."""

    options: object
    texts: Sequence[Extract]

    def from_weights(self, network: Network) -> str:
        """They count roughly, since machines may differ in the last bits of a random start."""
        means = (f"{list(each.shape)} {each.detach().double().abs().mean():.3g}" for each in network.parameters())
        return self._hashed(means)

    def from_built_in(self, name: str) -> str:
        """The name counts in place of the weights, which change between releases."""
        return self._hashed([name])

    def stopped_in(self, path: Path, built_in: str) -> Stopped | None:
        """Return what the checkpoint at `path` holds, if it is of this fit from any release's model of that name."""
        if (checkpoint := read_checkpoint(path)) is None:
            return None
        task = checkpoint["sentorder"][1]
        state = {
            key.removeprefix(_NETWORK_IN_CHECKPOINT): value
            for key, value in checkpoint["state_dict"].items()
            if key.startswith(_NETWORK_IN_CHECKPOINT)
        }
        if task == self.from_built_in(built_in):
            return Stopped(task, state, is_from_first_default=False)
        if built_in == "default" and _TABLE in state and task == self._hashed(_first_default(state)):
            return Stopped(task, state, is_from_first_default=True)
        return None

    def _hashed(self, start: Iterable[str]) -> str:
        digest = hashlib.sha256("".join([ascii(self.options), *start]).encode())
        for text in self.texts:
            digest.update(ascii((text.sentences, text.references)).encode())
        return digest.hexdigest()


def _first_default(state: dict[str, Tensor]) -> list[str]:
    """Describe the first `default` as `from_weights` did, once its table of words had grown to the size of this one."""
    shapes = [list(value.shape) for value in state.values() if value.is_floating_point()]
    means = [f"{_FIRST_DEFAULT_TABLE_SUM / state[_TABLE].numel():.3g}", *_FIRST_DEFAULT_MEANS.split()]
    return [f"{shape} {mean}" for shape, mean in zip(shapes, means, strict=False)]
