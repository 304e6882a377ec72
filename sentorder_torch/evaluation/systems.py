"""Running whatever is being benchmarked: a model, a function, or a recipe under cross-validation."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError
from ..models.orderer import Orderer
from ..models.scoring import Candidates, ScoringRun
from ..models.settings import ScoreMethod
from ..records.extract import Extract
from ..records.orders import parse_order
from ..records.results import Result
from ..records.values import describe
from .folds import CrossValidation, Fold

Runnable = Orderer | Callable[[list[str]], Any]


System = Runnable | CrossValidation
Systems = System | Mapping[str, System]


def named(systems: Systems, baselines: Sequence[str] = ()) -> dict[str, System]:
    found = {str(name): each for name, each in systems.items()} if isinstance(systems, Mapping) else {"system": systems}
    if not found:
        raise InputError("no system was given")
    for name, system in found.items():
        if name in baselines:
            raise InputError(f"the name {name!r} is that of a baseline; choose another")
        if not callable(system) and not isinstance(system, CrossValidation):
            raise InputError(f"{name} must be an Orderer, a function or a CrossValidation, got {type(system).__name__}")
    return found


def orders_of(
    system: System, texts: Sequence[Extract], seed: int, first_only: bool = False
) -> tuple[list[Sequence[int]], dict[str, Any]]:
    """An order for each text, and what is known of the model. With `first_only`, a function may give one index."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[Sequence[int]]:
        if isinstance(runnable, Orderer):
            return (result.order for result in runnable.order_many(texts[index] for index in indices))
        return (_call_for_order(runnable, texts[index], index, first_only) for index in indices)

    return _run(system, texts, seed, run)


def scores_of(
    system: System, candidates: Sequence[Candidates], seed: int, method: ScoreMethod | None
) -> tuple[list[list[float]], dict[str, Any]]:
    """A score for each order of each text, and what is known of the model."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[list[float]]:
        if isinstance(runnable, Orderer):
            return ScoringRun(runnable.panel, method).scores_in_batches(candidates[index] for index in indices)
        return (_call_for_scores(runnable, *candidates[index], random.Random(f"{seed} {index}")) for index in indices)

    scores, details = _run(system, [text for text, _ in candidates], seed, run)
    for index, each in enumerate(scores):
        if any(map(math.isnan, each)):
            raise InputError(f"text {index} got a score of NaN")
    return scores, details


def _run(
    system: System, texts: Sequence[Extract], seed: int, run: Callable[[Runnable, Sequence[int]], Iterator[Any]]
) -> tuple[list[Any], dict[str, Any]]:
    parts = system._fitted(texts, seed) if isinstance(system, CrossValidation) else [Fold(system, range(len(texts)))]
    results: dict[int, Any] = {}
    weights, kept_out, details = [], [], dict[str, Any]()
    for runnable, indices, overlapping in parts:
        kept_out.append(overlapping)
        results.update(zip(indices, run(runnable, indices), strict=True))
        if isinstance(runnable, Orderer):
            weights.append(runnable.named_weights)
            details["model"] = _settings(runnable)
    if weights:
        details["weights"] = {name: float(np.mean([each.get(name, 0) for each in weights])) for name in weights[0]}
    if isinstance(system, CrossValidation):
        details |= {"folds": system.folds, "kept_out_by_fold": kept_out, "weights_by_fold": weights}
    return [results[index] for index in range(len(texts))], details


def _settings(orderer: Orderer) -> dict[str, Any]:
    return orderer.panel.settings.as_dict() | {"encoder": getattr(orderer.encoder, "name", None)}


class Sentences(list[str]):
    """What a function is given. `extract` has the same sentences with their dates, sources and constraints."""

    def __init__(self, text: Extract, order: Sequence[int]) -> None:
        super().__init__(text.sentences[index] for index in order)
        self.extract = replace(text.rearranged(order), references=(), permutations=())


def _call_for_order(function: Callable[[list[str]], Any], text: Extract, index: int, first_only: bool) -> Sequence[int]:
    if len(text) < 2:
        return range(len(text))
    answer = function(Sentences(text, range(len(text))))
    if first_only and isinstance(answer, Integral):
        answer = [answer, *(other for other in range(len(text)) if other != answer)]
    order = answer.order if isinstance(answer, Result) else list(answer) if isinstance(answer, range) else answer
    return parse_order(f"the order of text {index}", order, len(text))


def _call_for_scores(
    function: Callable[[list[str]], Any], text: Extract, orders: Sequence[Sequence[int]], chance: random.Random
) -> list[float]:
    """Called in a random order, so that a function with a memory cannot tell the original by its turn."""
    scores = [0.0] * len(orders)
    for turn in chance.sample(range(len(orders)), len(orders)):
        answer = function(Sentences(text, orders[turn]))
        try:
            scores[turn] = float(answer)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"a score must be one number, got {describe(answer)}") from None
    return scores
