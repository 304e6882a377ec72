"""Cross-validation."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

from ..data.extract import Extract
from ..errors import InputError, in_python_terms, located
from ..training import fit
from ..training.corpus import neighbour_hashes
from .corpora import extracts_of
from .statistics import unit_numbers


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
