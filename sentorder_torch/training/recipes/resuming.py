"""A fit's task: a hash of all that it must share with the checkpoint that it goes on from."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from torch import Tensor

from ...networks import Network
from ...records.extract import Extract
from ..loop.checkpoints import read_checkpoint
from ..stops import LAST_CHECKPOINT

_NETWORK_IN_CHECKPOINT = "orderer.experts.0.network."
_TABLE = "vocabulary.table"

# The first release hashed the weights of its own `default`, which is no longer shipped. These stand in for them: the
# sum of the sizes in its table of words, which new rows leave as it is, and the mean size in each other parameter.
_FIRST_DEFAULT_TABLE_SUM = 513768.95778149366
_FIRST_DEFAULT_MEANS = (
    "0.0488 0.0466 0.0431 0.0601 0.0476 0.0388 0.436 0.0501 0.0849 0.0665 0.17 0.109 0.0852 0.0953 0.122 0.061 0.0649 "
    "0.128 0.0601 0.0553 0.105 0.0406 0.0333 0.046 0.056 0.509 0.0466 0.131 0.0614"
)


def task_of(network: Network, built_in: str | None, options: object, texts: Sequence[Extract], folder: Path) -> str:
    """Return the task of a fit whose checkpoints are in `folder`.

    Args:
        built_in: the name of the built-in model that `network` is from, if it is. That changes between releases, so
            the name is hashed in place of its weights, and `network` takes on those of a checkpoint of this task.
    """

    def hashed(start: Iterable[str]) -> str:
        digest = hashlib.sha256("".join([ascii(options), *start]).encode())
        for text in texts:
            digest.update(ascii((text.sentences, text.references)).encode())
        return digest.hexdigest()

    if built_in is None:
        # Roughly, since machines may differ in the last bits of a random start.
        return hashed(f"{list(each.shape)} {each.detach().double().abs().mean():.3g}" for each in network.parameters())
    task = hashed([built_in])
    if (checkpoint := read_checkpoint(folder / LAST_CHECKPOINT)) is None:
        return task
    saved_task: str = checkpoint["sentorder"][1]
    state = {
        key.removeprefix(_NETWORK_IN_CHECKPOINT): value
        for key, value in checkpoint["state_dict"].items()
        if key.startswith(_NETWORK_IN_CHECKPOINT)
    }
    may_be_of_first_default = built_in == "default" and _TABLE in state
    if saved_task != task and not (
        may_be_of_first_default and saved_task == hashed(_first_default(network, state[_TABLE]))
    ):
        return task
    network.load_state_dict(state)
    return saved_task


def _first_default(network: Network, table: Tensor) -> list[str]:
    """Describe the start of a fit from the first `default`, whose table of words had grown to the size of this one."""
    shapes = [table.shape, *(parameter.shape for name, parameter in network.named_parameters() if name != _TABLE)]
    means = [f"{_FIRST_DEFAULT_TABLE_SUM / table.numel():.3g}", *_FIRST_DEFAULT_MEANS.split()]
    return [f"{list(shape)} {mean}" for shape, mean in zip(shapes, means, strict=True)]
