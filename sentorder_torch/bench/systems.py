"""Running whatever is being benchmarked: a model, a baseline, a function, or a recipe under cross-validation."""

import math
import os
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import torch

from ..data.extract import Extract
from ..data.results import Result
from ..data.values import describe, parse_order
from ..errors import InputError, in_python_terms, located
from ..models.settings import Decoder, ScoreMethod
from ..orderer import Orderer
from ..tasks.score import Candidates, ScoreTask, method_for_texts
from ..training import fit
from ..training.corpus import neighbour_hashes
from .baseline import Baseline
from .corpora import extracts_of
from .entity_graph import EntityGraph, Projection
from .language_model import LanguageModel
from .statistics import Floats, unit_numbers


class Fold(NamedTuple):
    system: Any
    held_out: Sequence[int]
    kept_out: int = 0  # other texts that were too like a held-out one to fit on


class CrossValidation:
    """A system that is fitted afresh for each of `folds` parts of the corpus, on the other parts.

    A group is never split. A text of the corpus or the background that shares two neighbouring sentences with a
    held-out one is kept out of that fit.

    Args:
        recipe: a recipe of `fit`, which gets `options`; or a function from a list of `Extract` to a system.
    """

    @in_python_terms()
    def __init__(self, recipe: str | Callable[..., Any], folds: int = 10, **options: Any) -> None:
        if folds < 2:
            raise InputError(f"folds must be 2 or more, got {folds}")
        self.recipe, self.folds, self.options = recipe, folds, options
        if options.get("background") is not None:
            options["background"] = list(extracts_of(options["background"], "background"))

    def _fitted(self, texts: Sequence[Extract], seed: int) -> Iterator[Fold]:
        folds, background = _deal(texts, self.folds, seed), self.options.get("background")
        own, in_background = (list(map(neighbour_hashes, each)) for each in (texts, background or ()))
        for fold in range(self.folds):
            held_out = [index for index, each in enumerate(folds) if each == fold]
            is_safe, options = {pair for index in held_out for pair in own[index]}.isdisjoint, dict(self.options)
            rest = [
                text for text, each, pairs in zip(texts, folds, own, strict=True) if each != fold and is_safe(pairs)
            ]
            if background is not None:
                options["background"] = list(compress(background, map(is_safe, in_background)))
            kept_out = len(texts) - len(held_out) - len(rest)
            with located(f"fold {fold + 1}, without {kept_out} texts that overlap it"):
                system = self._fit(rest, seed, options)
            yield Fold(system, held_out, kept_out)

    def _fit(self, texts: list[Extract], seed: int, options: dict[str, Any]) -> Any:
        if callable(self.recipe):
            return self.recipe(texts, **options)
        arguments: dict[str, Any] = {"recipe": self.recipe, "seed": seed, **options}
        if self.recipe == "lexical":  # the built-in model may have been trained on the held-out texts
            arguments.setdefault("init", None)
        return fit(texts, **arguments)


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


Answer = TypeVar("Answer")
Runnable = Orderer | Callable[..., Any]
System = Runnable | CrossValidation
ModelName = str | os.PathLike[str]
Systems = System | ModelName | Sequence[ModelName] | Mapping[str, System | ModelName]


def loaded(name: ModelName, device: torch.device | str = "cpu") -> Runnable:
    """Load one of our models, or a baseline: `entity-graph`, `entity-graph:PROJECTION` or `lm:NAME`."""
    kind, has_detail, detail = name.partition(":") if isinstance(name, str) else ("", "", "")
    if kind == "entity-graph":
        return EntityGraph(cast(Projection, detail)) if has_detail else EntityGraph()
    if kind == "lm" and has_detail:
        if not detail:
            raise InputError("lm: needs the name or folder of a language model, as in lm:openai-community/gpt2")
        return LanguageModel(detail, device=device)
    return Orderer.load(name, device=device)


def named(systems: Systems, baselines: Sequence[str] = ()) -> dict[str, System]:
    """Give each system a name, and load those that are given as a model's name or folder."""
    given: dict[str, Any]
    if isinstance(systems, Mapping):
        given = {str(name): each for name, each in systems.items()}
    elif isinstance(systems, str | os.PathLike):
        given = {os.fspath(systems): systems}
    elif isinstance(systems, list | tuple):
        if not all(isinstance(each, str | os.PathLike) for each in systems):
            raise InputError("a list of systems must hold the names of models; give others in a dict, by name")
        given = {os.fspath(each): each for each in systems}
    else:
        given = {"system": systems}
    if not given:
        raise InputError("no system was given")
    for name, system in given.items():
        if name in baselines:
            raise InputError(f"the name {name!r} is that of a baseline; choose another")
        if not callable(system) and not isinstance(system, CrossValidation | str | os.PathLike):
            kinds = "an Orderer, a model's name, a function or a CrossValidation"
            raise InputError(f"{name} must be {kinds}, got {type(system).__name__}")
    return {name: loaded(each) if isinstance(each, str | os.PathLike) else each for name, each in given.items()}


def orders_of(
    system: System, texts: Sequence[Extract], seed: int, decoder: Decoder | None = None, first_only: bool = False
) -> tuple[list[Sequence[int]], dict[str, Any]]:
    """An order for each text, and what is known of the model. With `first_only`, a function may give one index."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[Sequence[int]]:
        if isinstance(runnable, Orderer):
            results = runnable.order_many((blind(texts[index]) for index in indices), decoder=decoder)
            return (each.order for each in results)
        function = runnable.order if isinstance(runnable, Baseline) else runnable
        return (call_for_order(function, texts[index], index, first_only) for index in indices)

    orders, details = answers_of(system, texts, seed, run)
    if decoder is not None and "model" in details:
        details["model"]["decoder"] = decoder
    return orders, details


def scores_of(
    system: System, candidates: Sequence[Candidates], seed: int, method: ScoreMethod | None
) -> tuple[list[list[float]], dict[str, Any]]:
    """A score for each order of each text, and what is known of the model."""

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[list[float]]:
        if isinstance(runnable, Orderer):
            scores = ScoreTask(runnable.ensemble, method, compares_orders=True).run(
                candidates[index] for index in indices
            )
            # A text without words has no score in any order, which is a tie.
            return ([0.0] * len(each) if all(map(math.isnan, each)) else each for each in scores)
        if isinstance(runnable, Baseline):
            own = map(candidates.__getitem__, indices)
            return (runnable.score_orders(text.sentences, orders).tolist() for text, orders in own)
        return (_call_for_scores(runnable, *candidates[index], random.Random(f"{seed} {index}")) for index in indices)

    scores, details = answers_of(system, [text for text, _ in candidates], seed, run)
    for index, each in enumerate(scores):
        if any(map(math.isnan, each)):
            raise InputError(f"text {index} got a score of NaN")
    return scores, details


def judgements_of(
    system: System, texts: Sequence[Extract], method: ScoreMethod | None
) -> tuple[Floats, dict[str, Any]]:
    """Score each text as it stands, or give it NaN. Without a `method`, a model that can judge coherence does."""
    if isinstance(system, CrossValidation):
        raise InputError("a recipe learns from texts in their right order, so it cannot be cross-validated on these")
    if isinstance(system, Orderer):
        method = method_for_texts(system.ensemble, method)
        details = {"method": method, "model": _settings(system), "fingerprint": system.ensemble.fingerprint()}
        return np.fromiter(system.score_many(texts, method=method), np.float64), details
    if isinstance(system, Baseline):
        return system.score_texts([text.sentences for text in texts]), system.details()
    answers = (system(Sentences(text, range(len(text)))) for text in texts)
    scores = np.array([math.nan if answer is None else _as_score(answer) for answer in answers])
    if np.isinf(scores).any():
        raise InputError(f"text {np.isinf(scores).argmax()} got an infinite score")
    return scores, {}


def answers_of(
    system: System, texts: Sequence[Extract], seed: int, run: Callable[[Runnable, Sequence[int]], Iterator[Answer]]
) -> tuple[list[Answer], dict[str, Any]]:
    """Have `run` answer for the texts at some indices: all at once, or each fold's with the model fitted for it."""
    parts = system._fitted(texts, seed) if isinstance(system, CrossValidation) else [Fold(system, range(len(texts)))]
    results: dict[int, Answer] = {}
    weights, kept_out, details = [], [], dict[str, Any]()
    for runnable, indices, overlapping in parts:
        kept_out.append(overlapping)
        results.update(zip(indices, run(runnable, indices), strict=True))
        if isinstance(runnable, Orderer):
            weights.append(runnable.named_weights)
            details["model"] = _settings(runnable)
    if weights:
        details["weights"] = {name: float(np.mean([each.get(name, 0) for each in weights])) for name in weights[0]}
    if isinstance(system, Orderer):
        details["fingerprint"] = system.ensemble.fingerprint()
    if isinstance(system, Baseline):
        details |= system.details()
    if isinstance(system, CrossValidation):
        details |= {"folds": system.folds, "kept_out_by_fold": kept_out, "weights_by_fold": weights}
    return [results[index] for index in range(len(texts))], details


def _settings(orderer: Orderer) -> dict[str, Any]:
    return orderer.ensemble.settings.as_dict() | {"encoder": getattr(orderer.encoder, "name", None)}


def blind(text: Extract) -> Extract:
    """Return the text without its answer, as every system gets it."""
    return replace(text, references=(), permutations=())


class Sentences(list[str]):
    """What a function is given. `extract` has the same sentences with their dates, sources and constraints."""

    def __init__(self, text: Extract, order: Sequence[int]) -> None:
        super().__init__(text.sentences[index] for index in order)
        self.extract = blind(text.rearranged(order))


def call_for_order(function: Callable[..., Any], text: Extract, index: int, first_only: bool = False) -> Sequence[int]:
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
        scores[turn] = _as_score(function(Sentences(text, orders[turn])))
    return scores


def _as_score(answer: Any) -> float:
    try:
        return float(answer)
    except OverflowError:
        raise InputError("a score is too large for a 64-bit float") from None
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"a score must be one number, got {describe(answer)}") from None
