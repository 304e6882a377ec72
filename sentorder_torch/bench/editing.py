"""The benchmarks of texts that are nearly right: mending one moved sentence, and putting one back."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..data.extract import Extract
from ..data.permutations import Text, right_texts, texts_of
from ..data.values import describe
from ..errors import InputError, in_python_terms, located
from ..orderer import Orderer
from ..tasks.insert import InsertTask
from ..tasks.repair import RepairTask
from .baseline import Baseline
from .corpora import Corpus, Fields, task_of
from .outcomes import Ordered, Outcome, ordering_outcome
from .protocols import Title, outcomes_of, shuffled_texts
from .report import Report, make_report
from .statistics import Floats, Measure
from .systems import CrossValidation, Runnable, Sentences, System, Systems, answers_of, blind, call_for_order, named

_TAU_ROUNDING = 1e-6


class _Drafts(NamedTuple):
    """A text in its right order and with one sentence moved, or the orders that a system made of the two."""

    right: Sequence[int]
    damaged: Sequence[int]


@in_python_terms()
def repair(
    corpus: Corpus,
    systems: Systems = "default",
    *,
    boldness: float | Sequence[float] | None = None,
    title: Title = "none",
    seed: int = 0,
    fields: Fields | None = None,
) -> Report:
    """How often each system mends a text with one sentence moved, and leaves a right text alone.

    Args:
        systems: as for `ordering`. A function gets the sentences as the draft has them.
        boldness: measure each model at this boldness, or at each of several, in place of its own.
    """
    texts = shuffled_texts(corpus, title, seed, fields)
    chance = random.Random(f"{seed} moves")
    drafts = [_Drafts(text.right_orders[0], _with_one_moved(text, chance)) for text in texts]
    references = list(map(right_texts, texts))
    is_usable = np.array([each.right != each.damaged for each in drafts])

    def taus(orders: Iterable[Sequence[int]]) -> Floats:
        made = (texts_of(text, [order])[0] for text, order in zip(texts, orders, strict=True))
        return ordering_outcome(map(Ordered, made, references)).measures["kendall_tau"].totals

    taus_before = taus(each.damaged for each in drafts)

    def measures(repairs: Sequence[_Drafts]) -> dict[str, Measure]:
        made = list(map(texts_of, texts, repairs))
        values: dict[str, Any] = {
            "restored": [damaged in right for (_, damaged), right in zip(made, references, strict=True)],
            "worse": taus(each.damaged for each in repairs) < taus_before - _TAU_ROUNDING,
            "left_alone": [kept == right[0] for (kept, _), right in zip(made, references, strict=True)],
        }
        return {name: Measure.of(np.where(is_usable, each, np.nan)) for name, each in values.items()}

    asked: list[float | None] = list(dict.fromkeys(np.ravel(np.array(boldness, object)).tolist())) or [None]
    outcomes = {}
    by_name = named(systems, ["input-order"])
    if scorers := [name for name, system in by_name.items() if isinstance(system, Baseline)]:
        raise InputError(
            f"{scorers[0]} only scores texts, and has no rule for leaving one alone; measure its insertion"
        )
    for name, system in by_name.items():
        levels = asked if isinstance(system, Orderer | CrossValidation) else [None]
        with located(name):
            repairs, details = _repairs_of(system, texts, drafts, levels, seed)
            for level, each in zip(levels, zip(*repairs, strict=True), strict=True):
                used = RepairTask(system.ensemble, level).boldness if isinstance(system, Orderer) else level
                label = name if level is None else f"{name} at {level}"
                outcomes[label] = Outcome(measures(each), details | {"boldness": used})
    outcomes["input-order"] = Outcome(measures(drafts))
    settings = {"title": title, "boldness": ",".join("own" if level is None else str(level) for level in asked)}
    return make_report("repair", outcomes, map(task_of, texts), seed, settings)


def _with_one_moved(text: Extract, chance: random.Random) -> tuple[int, ...]:
    """Draw evenly among the orders one move away that are wrong. Return the right order if none is."""
    right, references = text.right_orders[0], right_texts(text)
    # To move a sentence one place back is to move its neighbour one place on.
    moves = [
        (source, target) for source in range(len(text)) for target in range(len(text)) if source - target not in (0, 1)
    ]
    while moves:
        source, target = moves.pop(chance.randrange(len(moves)))
        rest = right[:source] + right[source + 1 :]
        order = (*rest[:target], right[source], *rest[target:])
        if texts_of(text, [order])[0] not in references:
            return order
    return right


def _repairs_of(
    system: System, texts: Sequence[Extract], drafts: Sequence[_Drafts], levels: Sequence[float | None], seed: int
) -> tuple[list[Sequence[_Drafts]], dict[str, Any]]:
    """Return what each text's drafts became at each boldness, and what is known of the model."""

    def by_model(model: Orderer, indices: Sequence[int], level: float | None) -> Iterator[_Drafts]:
        given = (blind(texts[index].rearranged(draft)) for index in indices for draft in drafts[index])
        results = model.order_many(given, repair=True, boldness=level)
        for index in indices:
            yield _Drafts(*([draft[place] for place in next(results).order] for draft in drafts[index]))

    def by_function(function: Runnable, index: int) -> _Drafts:
        """The two come in a random order, so that a function cannot tell the right one by its turn."""
        made = {}
        for draft in random.Random(f"{seed} {index}").sample(drafts[index], 2):
            made[draft] = [draft[place] for place in call_for_order(function, texts[index].rearranged(draft), index)]
        return _Drafts(*map(made.__getitem__, drafts[index]))

    def run(runnable: Runnable, indices: Sequence[int]) -> Iterator[Sequence[_Drafts]]:
        if isinstance(runnable, Orderer):
            return zip(*(by_model(runnable, indices, level) for level in levels), strict=True)
        return ([by_function(runnable, index)] * len(levels) for index in indices)

    return answers_of(system, texts, seed, run)


@in_python_terms()
def insertion(
    corpus: Corpus, systems: Systems = "default", *, title: Title = "none", seed: int = 0, fields: Fields | None = None
) -> Report:
    """Take each sentence out of its text in turn: how often does each system put it back in its place?

    Args:
        systems: as for `ordering`, but a function takes the other sentences and the one, and gives the index at
            which `list.insert` should put it.
    """
    texts = shuffled_texts(corpus, title, seed, fields)
    chance = random.Random(f"{seed} baseline")
    baselines: dict[str, System] = {
        "random": lambda others, _: chance.randint(0, len(others)),
        "at-the-end": lambda others, _: len(others),
    }
    sizes = np.array(list(map(len, texts)))
    right_places = list(map(_right_places, texts))

    def judge(system: System) -> tuple[Outcome, dict[str, Any]]:
        places, details = answers_of(system, texts, seed, lambda runnable, indices: _places(runnable, texts, indices))
        accuracy, closeness = np.array(list(map(_accuracy_and_closeness, places, right_places))).T
        measures = {
            "accuracy_per_sentence": Measure.of(accuracy, sizes),
            "accuracy_per_text": Measure.of(accuracy),
            "closeness": Measure.of(closeness, sizes),
        }
        return Outcome(measures), details

    outcomes = outcomes_of(named(systems, list(baselines)) | baselines, judge)
    return make_report("insertion", outcomes, map(task_of, texts), seed, {"title": title})


def _trials(text: Extract) -> Iterator[list[int]]:
    """Yield the right order with one sentence moved to the end. They come as the text is stored, which is shuffled."""
    for taken in range(len(text)) if len(text) > 1 else ():
        yield [*(index for index in text.right_orders[0] if index != taken), taken]


def _right_places(text: Extract) -> list[list[int]]:
    """For each trial, the places at which the text reads as one of its references."""

    def places(trial: Text) -> list[int]:
        others, taken = trial[:-1], trial[-1]
        return [
            place
            for reference in references
            for place, sentence in enumerate(reference)
            if sentence == taken and reference[:place] + reference[place + 1 :] == others
        ]

    references = right_texts(text)
    return list(map(places, texts_of(text, _trials(text))))


def _places(runnable: Runnable, texts: Sequence[Extract], indices: Sequence[int]) -> Iterator[list[int]]:
    """Yield, for each text, the place that the system chose in each trial."""
    trials = ((texts[index], trial) for index in indices for trial in _trials(texts[index]))
    if isinstance(runnable, Orderer):
        task = InsertTask(runnable.ensemble)
        prepared = (task.prepare(blind(text.rearranged(trial)), {"kept": len(text) - 1}) for text, trial in trials)
        places = (result.places[0] for result in task.run(prepared))
    else:
        function = runnable.place if isinstance(runnable, Baseline) else runnable
        places = (_call_for_place(function, text, trial) for text, trial in trials)
    return (list(islice(places, len(texts[index]))) if len(texts[index]) > 1 else [] for index in indices)


def _call_for_place(function: Runnable, text: Extract, trial: Sequence[int]) -> int:
    place = function(Sentences(text, trial[:-1]), text.sentences[trial[-1]])
    if not isinstance(place, Integral) or not 0 <= int(place) < len(text):
        raise InputError(f"a place among {len(text) - 1} sentences is from 0 to {len(text) - 1}, got {describe(place)}")
    return int(place)


def _accuracy_and_closeness(chosen: Sequence[int], right_places: Sequence[Sequence[int]]) -> tuple[float, float]:
    """Average over a text's trials. Closeness falls evenly from 1 at a right place to 0 at the farthest from one."""
    if not chosen:
        return np.nan, np.nan
    places = np.arange(len(chosen))
    distances = np.array([np.abs(places[:, None] - right).min(1) for right in right_places])
    missed_by = distances[places, chosen]
    return float(np.mean(missed_by == 0)), float(np.mean(1 - missed_by / distances.max(1).clip(min=1)))
