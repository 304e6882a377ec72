"""Bringing what earlier releases stored to the present formats. No other code knows an old format."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import torch
from torch import Tensor

from ..data.extract import Extract
from ..networks import Lexical, Network
from ..networks.vocabulary import Vocabulary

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
_CERTAIN = 30.0  # a logit


def upgraded_model(config: dict[str, Any], tensors: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Take a model folder's config and tensors, in any format up to the present one."""
    if config["format_version"] > 1:
        return config, tensors
    components = list(map(_upgraded_component, config["components"]))
    # The boldness of format 1 took half of all texts to be damaged.
    notes = {name: value for name, value in config["notes"].items() if name not in ("boldness", "boldness_to_check")}
    settings = {"notes": notes, "move_evidence": None, "languages": None}
    return config | {"components": components} | settings, _with_later_coherence(_upgraded_tensors(tensors), components)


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


def _with_later_coherence(tensors: dict[str, Tensor], components: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
    """Add the logits and aspects that format 1 lacked, so that they count for nothing."""
    ours = {entry["name"] for entry in components}
    for key, value in list(tensors.items()) if "lexical" in ours else ():
        if key.endswith(".pairs.of_pair.weight") and len(value) == 5:
            of_sentence = key.replace("of_pair", "of_sentence")
            tensors[key], tensors[of_sentence] = _with_rows(value, 2), _with_rows(tensors[of_sentence], 1)
    for key in list(tensors) if "coherence-head" in ours else ():
        if key.endswith(".coherence_head.biases"):
            network = key.removesuffix("coherence_head.biases")
            tensors |= _later_head(tensors, f"{network}coherence_head.")
            for name, value in list(tensors.items()):
                if name.startswith(f"{network}heads."):
                    is_output = ".direct." in name or ".coherence_logits.2." in name
                    tensors[name.replace(".heads.", ".coherence_heads.")] = _with_rows(value, 4 * is_output)
    return tensors


def _later_head(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    readers = len(tensors[f"{prefix}weights.0"]) // 2
    # Rows are a network's surprisals, and columns the kinds foreign, opening, join and paraphrase.
    fault_weights = torch.zeros(9, 4).index_put_(
        (torch.tensor([4, 5, 1, 2]), torch.tensor([0, 1, 2, 2])), torch.ones(4)
    )
    head = {
        "weights.4": _with_rows(tensors[f"{prefix}weights.4"], 2 * readers, -_CERTAIN),
        "weights.7": torch.full((2 * readers,), -_CERTAIN),
        "weights.8": torch.full((readers,), -_CERTAIN),
        "biases": _with_rows(_with_rows(tensors[f"{prefix}biases"].T, 2, _CERTAIN).T, 1),
        "shifts": torch.zeros(33),
        "fault_weights": fault_weights.repeat(readers, 1) / readers,
        "thresholds": tensors[f"{prefix}thresholds"][[0, 1, 2, 2, 3]],
    }
    return {prefix + name: value for name, value in head.items()}


def _with_rows(values: Tensor, count: int, fill: float = 0) -> Tensor:
    return torch.cat([values, values.new_full((count, *values.shape[1:]), fill)])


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
        "state_dict": _upgraded_state(checkpoint["state_dict"], fit),
        "callbacks": checkpoint["callbacks"] | {_EARLY_STOPPING: best | {"state": _upgraded_state(best["state"], fit)}},
    }


def _upgraded_state(state: Mapping[str, Tensor], fit: PlannedFit) -> dict[str, Tensor]:
    """The built-in models of format 1 knew no other language, so none of their words is marked as foreign."""
    tensors = _upgraded_tensors(state)
    if any(isinstance(each, Vocabulary) and each.is_multilingual for each in fit.network.modules()):
        commons = {key: value for key, value in tensors.items() if key.endswith(".vocabulary.common")}
        tensors |= {key.removesuffix("common") + "foreign": torch.zeros_like(value) for key, value in commons.items()}
    return tensors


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
    return (
        has_schedule
        and has_words
        and abs(fit.dev_tau(_upgraded_state(best["state"], fit)) - best["tau"]) <= fit.dev_noise + 0.02
    )


def _share_missing(hashes: Tensor, among: Tensor) -> float:
    return int(torch.isin(hashes, among, invert=True).sum()) / max(1, len(hashes))
