"""Bringing what earlier releases stored to the present formats. No other code knows an old format."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import torch
from torch import Tensor

from ..data.extract import Extract
from ..networks import Lexical, Network

MODEL_FORMAT = 2
CHECKPOINT_FORMAT = 2

_RENAMED_IN_FORMAT_2 = {
    "critic": "coherence_head",
    "alarms": "thresholds",
    "scout": "lexical",
    "judgement": "coherence_logits",
    "judges": "has_coherence_logits",
}
"""Arguments and attributes of our own networks. A user's components keep their names."""
_NETWORKS_OF_FORMAT_1 = ("lexical", "pair-reader")


def upgraded_model(config: dict[str, Any], tensors: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Take a model folder's config and tensors, in any format up to the present one."""
    if config["format_version"] > 1:
        return config, tensors
    components = list(map(_upgraded_component, config["components"]))
    # The boldness of format 1 took half of all texts to be damaged.
    notes = {name: value for name, value in config["notes"].items() if name not in ("boldness", "boldness_to_check")}
    return config | {"components": components, "notes": notes, "move_evidence": None}, _upgraded_tensors(tensors)


def _upgraded_component(entry: dict[str, Any]) -> dict[str, Any]:
    if entry["name"] == "critic":
        return entry | {"name": "coherence-head"}
    if entry["name"] in _NETWORKS_OF_FORMAT_1:
        return entry | {"config": {_RENAMED_IN_FORMAT_2.get(key, key): value for key, value in entry["config"].items()}}
    return entry


def _upgraded_tensors(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rename the parts of format 1's keys that come after an expert's `network`."""

    def renamed(key: str) -> str:
        owner, network, path = key.partition(".network.")
        return owner + network + ".".join(_RENAMED_IN_FORMAT_2.get(part, part) for part in path.split(".") if network)

    return {renamed(key): value for key, value in tensors.items()}


class CheckpointHeader(TypedDict):
    """Says which fit a checkpoint is of. It is stored as `checkpoint["sentorder"] = [format, header]`."""

    inputs: str
    """A hash of the options and the texts."""
    start: str
    """The name of the built-in model that the fit began from, or else a hash of its first weights."""
    keeps_cues: bool
    """Whether the fitted model gets the `cues` expert of the model that it began from, if that has one."""


class PlannedFit(NamedTuple):
    """The fit that is about to run. Format 1 has no header, so its checkpoints are compared with these facts."""

    header: CheckpointHeader
    options: object
    texts: Sequence[Extract]
    """Those to train on, and then the dev texts."""
    network: Network
    learning_rates: Sequence[float]
    epochs: int
    steps_per_epoch: int
    words: Callable[[], tuple[Tensor, Tensor]]
    """Gives the hashes of the training texts' frequent words, pairs and endings, and of all of them."""
    dev_tau: Callable[[dict[str, Tensor]], float]
    """Gives the tau of a model's state dict on the dev texts."""
    dev_noise: float


_EARLY_STOPPING = "_EarlyStopping"
_TABLE = "orderer.experts.0.network.vocabulary."
_LEAST_ENTRIES_OF_FIRST_DEFAULT = 120_000
_UNTRAINED_SQUARE = 1e-4
_WORDS_READ_OTHERWISE = 0.002  # the share that a later tokeniser may split in another way


def upgraded_checkpoint(checkpoint: dict[str, Any], fit: PlannedFit) -> dict[str, Any] | None:
    """Take a checkpoint in any format up to the present one. Return None for one of format 1 that is of another fit.

    Format 1 has one hash, of the options, the start and the texts together.
    """
    version, stored_hash = checkpoint["sentorder"]
    if version > 1:
        return checkpoint
    weights = [f"{list(each.shape)} {each.detach().double().abs().mean():.3g}" for each in fit.network.parameters()]
    if stored_hash in (_hash_of_format_1(fit, [fit.header["start"]]), _hash_of_format_1(fit, weights)):
        header = fit.header
    elif _is_from_first_default(checkpoint, fit) and _agrees_with(checkpoint, fit):
        header = fit.header | {"keeps_cues": False}  # that model had none
    else:
        return None
    best = checkpoint["callbacks"][_EARLY_STOPPING]
    return checkpoint | {
        "sentorder": [CHECKPOINT_FORMAT, header],
        "state_dict": _upgraded_tensors(checkpoint["state_dict"]),
        "callbacks": checkpoint["callbacks"] | {_EARLY_STOPPING: best | {"state": _upgraded_tensors(best["state"])}},
    }


def _hash_of_format_1(fit: PlannedFit, start: Sequence[str]) -> str:
    digest = hashlib.sha256("".join([ascii(fit.options), *start]).encode())
    for text in fit.texts:
        digest.update(ascii((text.sentences, text.references)).encode())
    return digest.hexdigest()


def _is_from_first_default(checkpoint: dict[str, Any], fit: PlannedFit) -> bool:
    """The first release hashed the weights of its own `default`, which is no longer shipped, and knew other words."""
    keys = checkpoint["state_dict"].get(_TABLE + "keys", ())
    if fit.header["start"] != "default" or len(keys) < _LEAST_ENTRIES_OF_FIRST_DEFAULT:
        return False
    assert isinstance(fit.network, Lexical)
    return _share_missing(fit.network.vocabulary.keys, keys) > _WORDS_READ_OTHERWISE


def _agrees_with(checkpoint: dict[str, Any], fit: PlannedFit) -> bool:
    """Compare all that a checkpoint shows of its options and texts: its schedule, its words and its dev score."""
    (schedule,) = checkpoint["lr_schedulers"]
    finished = checkpoint["epoch"] + 1
    step = finished * fit.steps_per_epoch
    steps = fit.epochs * fit.steps_per_epoch
    factor = min((step + 1) / min(0.05 * steps, 10_000), max(0.01, 1 - step / steps))
    has_schedule = (
        finished <= fit.epochs
        and checkpoint["global_step"] == step
        and schedule["base_lrs"] == list(fit.learning_rates)
        and math.isclose(schedule["_last_lr"][0], factor * fit.learning_rates[0])
    )

    keys = checkpoint["state_dict"][_TABLE + "keys"]
    (squares,) = (each["squares"] for each in checkpoint["optimizer_states"][0]["state"].values() if "squares" in each)
    trained = keys[squares[:-1] > _UNTRAINED_SQUARE]
    frequent, present = fit.words()
    has_words = max(_share_missing(frequent, keys), _share_missing(trained, present)) <= _WORDS_READ_OTHERWISE

    # The stored tau is the highest so far, and the stored weights are the last within the noise of it.
    best = checkpoint["callbacks"][_EARLY_STOPPING]
    return has_schedule and has_words and abs(fit.dev_tau(best["state"]) - best["tau"]) <= fit.dev_noise + 0.02


def _share_missing(hashes: Tensor, among: Tensor) -> float:
    return int(torch.isin(hashes, among, invert=True).sum()) / max(1, len(hashes))
