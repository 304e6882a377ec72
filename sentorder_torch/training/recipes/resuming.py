"""A fit's task: a hash of all that it must share with the checkpoint that it goes on from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from ...data.extract import Extract
from ...networks import Network
from ..loop.checkpoints import read_checkpoint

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
