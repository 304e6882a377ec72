"""Bringing what earlier releases stored to the present formats. No other code knows an old format."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

MODEL_FORMAT = 2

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
