"""Running whatever is being benchmarked: a model, a function, or a recipe under cross-validation."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import InputError, located
from ..extract import Extract, ExtractLike, as_extracts
from ..orderer import Orderer
from ..record import parse_order
from ..scoring import Candidates, ScoreMethod
from ..training import fit
from ..training.overlap import neighbour_hashes
from .identity import identities
from .statistics import unit_numbers

Runnable = Orderer | Callable[[list[str]], Any]


class CrossValidation:
    """A system that is fitted afresh for each of `folds` parts of the corpus, on the other parts.

    A group is never split. Copies of held-out texts are left out of the fit, and so are background texts that
    share two neighbouring sentences with one.

    Args:
        recipe: a recipe of `fit`, which gets `options`; or a function from a list of `Extract` to a system.
    """

    def __init__(self, recipe: str | Callable[..., Runnable], folds: int = 10, **options: Any) -> None:
        if folds < 2:
            raise InputError(f"folds must be 2 or more, got {folds}")
        self.recipe, self.folds, self.options = recipe, folds, options
        if options.get("background") is not None:
            options["background"] = list(as_extracts(options["background"]))

    def _fitted(self, texts: Sequence[Extract], seed: int) -> Iterator[tuple[Runnable, list[int]]]:
        folds = _deal(texts, self.folds, seed)
        contents = [tuple(sorted(identities(text))) for text in texts]
        for fold in range(self.folds):
            held_out = [index for index, each in enumerate(folds) if each == fold]
            hidden, options = {contents[index] for index in held_out}, dict(self.options)
            rest: list[ExtractLike] = [
                text for text, content in zip(texts, contents, strict=True) if content not in hidden
            ]
            if options.get("background") is not None:
                pairs = {pair for index in held_out for pair in neighbour_hashes(texts[index])}
                options["background"] = [
                    each for each in options["background"] if pairs.isdisjoint(neighbour_hashes(each))
                ]
            with located(f"fold {fold + 1}"):
                system = self._fit(rest, seed, options)
            yield system, held_out

    def _fit(self, texts: list[ExtractLike], seed: int, options: dict[str, Any]) -> Runnable:
        if callable(self.recipe):
            return self.recipe(texts, **options)
        arguments: dict[str, Any] = {"recipe": self.recipe, "seed": seed, **options}
        return fit(texts, **arguments)


System = Runnable | CrossValidation
Systems = System | Mapping[str, System]


def named(systems: Systems, baselines: Sequence[str] = ()) -> dict[str, System]:
    found = dict(systems) if isinstance(systems, Mapping) else {"system": systems}
    if not found:
        raise InputError("no system was given")
    for name, system in found.items():
        if name in baselines:
            raise InputError(f"the name {name!r} is that of a baseline; choose another")
        if not callable(system) and not isinstance(system, CrossValidation):
            raise InputError(f"{name} must be an Orderer, a function or a CrossValidation, got {type(system).__name__}")
    return found


def orders_of(system: System, texts: Sequence[Extract], seed: int) -> tuple[list[Sequence[int]], dict[str, Any]]:
    """An order for each text, and what is known of the model."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[Sequence[int]]:
        if isinstance(runnable, Orderer):
            return (result.order for result in runnable.order_many(texts[index] for index in indices))
        return (_call_for_order(runnable, texts[index], index) for index in indices)

    return _run(system, texts, seed, run)


def scores_of(
    system: System, candidates: Sequence[Candidates], seed: int, method: ScoreMethod | None
) -> tuple[list[list[float]], dict[str, Any]]:
    """A score for each order of each text, and what is known of the model."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[list[float]]:
        if isinstance(runnable, Orderer):
            return runnable._score_orders((candidates[index] for index in indices), method)
        return (_call_for_scores(runnable, *candidates[index], random.Random(f"{seed} {index}")) for index in indices)

    scores, details = _run(system, [text for text, _ in candidates], seed, run)
    for index, each in enumerate(scores):
        if any(map(math.isnan, each)):
            raise InputError(f"text {index} got a score of NaN")
    return scores, details


def _run(
    system: System, texts: Sequence[Extract], seed: int, run: Callable[[Runnable, Sequence[int]], Iterator[Any]]
) -> tuple[list[Any], dict[str, Any]]:
    parts = system._fitted(texts, seed) if isinstance(system, CrossValidation) else [(system, list(range(len(texts))))]
    results: dict[int, Any] = {}
    weights, details = [], dict[str, Any]()
    for runnable, indices in parts:
        results.update(zip(indices, run(runnable, indices), strict=True))
        if isinstance(runnable, Orderer):
            weights.append(runnable.named_weights)
            details["model"] = _settings(runnable)
    if weights:
        details["weights"] = {name: float(np.mean([each.get(name, 0) for each in weights])) for name in weights[0]}
    if isinstance(system, CrossValidation):
        details |= {"folds": system.folds, "weights_by_fold": weights}
    return [results[index] for index in range(len(texts))], details


def _settings(orderer: Orderer) -> dict[str, Any]:
    settings: dict[str, Any] = {"keep_source_order": orderer.keep_source_order, "score_method": orderer.score_method}
    return settings | {"encoder": getattr(orderer.encoder, "name", None), "notes": orderer.notes}


def _call_for_order(function: Callable[[list[str]], Any], text: Extract, index: int) -> Sequence[int]:
    if len(text) < 2:
        return range(len(text))
    answer = function(list(text.sentences))
    return parse_order(f"the order of text {index}", list(answer) if isinstance(answer, range) else answer, len(text))


def _call_for_scores(
    function: Callable[[list[str]], Any], text: Extract, orders: Sequence[Sequence[int]], chance: random.Random
) -> list[float]:
    """Called in a random order, so that a function with a memory cannot tell the original by its turn."""
    turns = chance.sample(range(len(orders)), len(orders))
    scores = {turn: float(function([text.sentences[index] for index in orders[turn]])) for turn in turns}
    return [scores[turn] for turn in range(len(orders))]


def _deal(texts: Sequence[Extract], folds: int, seed: int) -> list[int]:
    """Each text's fold. The largest groups are dealt first, each to the fold that is then smallest."""
    units = unit_numbers([text.group for text in texts]).tolist()
    sizes = Counter(units)
    if len(sizes) < folds:
        raise InputError(f"cannot make {folds} folds from {len(sizes)} groups or texts")
    filled, fold_of = [0] * folds, {}
    for unit in sorted(random.Random(f"{seed} folds").sample(list(sizes), len(sizes)), key=lambda unit: -sizes[unit]):
        fold_of[unit] = filled.index(min(filled))
        filled[fold_of[unit]] += sizes[unit]
    return [fold_of[unit] for unit in units]
