"""How strongly a model's tables say that a move restores a text.

A move's gain in likelihood alone overstates that. It assumes that the sentences make a whole text, so it wants every
paragraph to start as a text does. A logistic regression on right and damaged paragraphs weighs it with other features.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from ..models.settings import MoveEvidence
from ..networks import Tables
from ..ops.moves import across
from ..ops.padding import live_mask, rearranged
from ..text.dependence import Dependence

_LARGEST = 25.0
BY_GAIN = MoveEvidence(weights={"gain": 0.5, "log_length": 0.5, "bias": -0.35}, boldness=0.05)
"""For a model with no weights of its own. These are what `default` fits when it is given no other feature."""


def log_ratios(evidence: MoveEvidence, features: Mapping[str, Tensor]) -> Tensor:
    """Return the `[B, K]` log of how many times likelier a move's features are if it restores the text."""
    weighed = [weight * features[name] for name, weight in evidence["weights"].items() if name in features]
    return torch.stack(weighed).sum(0)


def general_features(gains: Tensor, lengths: Tensor, flags: Tensor) -> dict[str, Tensor]:
    """Return the `[B, K]` features that every model has, from the moves' gains, `[B]` lengths and `[B, n]` flags."""
    return {
        "bias": torch.ones_like(gains),
        "gain": gains.clamp(-_LARGEST, _LARGEST),
        "is_short": (lengths < 4).to(gains.dtype)[:, None].expand_as(gains),
        "is_foreign": (flags & Dependence.IN_ANOTHER_LANGUAGE > 0).any(1, True).to(gains.dtype).expand_as(gains),
        "log_length": lengths.to(gains.dtype).log()[:, None].expand_as(gains),
    }


def network_features(
    tables: Tables, cue_costs: Tensor, flags: Tensor, order: Tensor, places: Tensor, moves: Tensor, lengths: Tensor
) -> dict[str, Tensor]:
    """Return the `[B, K]` features of K moves that a network with a `CoherenceLogits` adds.

    Args:
        cue_costs: `[B, n, n]`, what the cues charge for putting v before u.
        flags: `[B, n]`, each sentence's `Dependence`.
        order: `[B, n]`, the completed order before the moves.
        places: `[B, K, n]`, that order's places as each move arranges them.
        moves: `[B, K]`, each move's source times n, plus its target.
    """
    assert tables.coherence_logits is not None
    features = {}
    for name, table in (("cues", cue_costs), ("before", tables.before)):
        by_place = rearranged(table, order)
        features[name] = across(by_place.mT - by_place).flatten(1).gather(1, moves)

    is_join = live_mask(lengths - 1, order.shape[1] - 1)[:, None]
    is_made = (places.diff(dim=2) != 1) & is_join
    is_broken = (places.argsort(2).diff(dim=2) != 1) & is_join
    extracts = torch.arange(len(order), device=order.device)[:, None, None]
    for name, table in (("joins", tables.coherence_logits.joins), ("follows", tables.follows)):
        by_place = rearranged(table, order)
        features[f"{name}_made"] = by_place[extracts, places[..., :-1], places[..., 1:]].where(is_made, 0).sum(2)
        features[f"{name}_broken"] = by_place.diagonal(1, 1, 2)[:, None].where(is_broken, 0).sum(2)

    old_first, new_first = order[:, :1], order.gather(1, places[..., 0])
    stands_alone = tables.coherence_logits.stands_alone
    old_flags = flags.gather(1, old_first)
    of_opening = {
        "new_opening": torch.ones_like(features["before"]),
        "opens": tables.opens.gather(1, new_first) - tables.opens.gather(1, old_first),
        "old_opening_stands_alone": stands_alone.gather(1, old_first),
        "new_opening_stands_alone": stands_alone.gather(1, new_first),
        "old_opening_has_pronoun": old_flags & Dependence.PRONOUN > 0,
        "old_opening_has_reference": old_flags & (Dependence.REFERENCE | Dependence.DEMONSTRATIVE) > 0,
        "old_opening_has_connective": old_flags & (Dependence.CONNECTIVE | Dependence.LATE_CONNECTIVE) > 0,
    }
    features |= {name: values * (new_first != old_first) for name, values in of_opening.items()}
    return {name: values.float().clamp(-_LARGEST, _LARGEST) for name, values in features.items()}
