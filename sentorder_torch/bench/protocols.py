"""The benchmarks of order alone. Every text is shuffled before any system sees it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from ..data.extract import Extract
from ..data.permutations import DEFAULT_COUNT, drawn_rivals, own_rivals, right_texts, texts_of
from ..errors import InputError, check_choice, in_python_terms, located
from ..io.shuffle import random_order
from ..models.settings import Decoder, ScoreMethod
from ..tasks.score import Candidates
from .corpora import Corpus, Fields, extracts_of, task_of
from .outcomes import Ordered, Outcome, Scored, discrimination_outcome, lead_outcome, ordering_outcome
from .report import Report, make_report
from .statistics import Floats
from .systems import System, Systems, named, orders_of, scores_of

Title = Literal["none", "keep", "drop"]


@in_python_terms()
def ordering(
    corpus: Corpus,
    systems: Systems = "default",
    *,
    title: Title = "none",
    seed: int = 0,
    decoder: Decoder | None = None,
    fields: Fields | None = None,
) -> Report:
    """How well each system restores shuffled texts, beside a random order and the shuffled input itself.

    Args:
        corpus: texts in the right order, or with `references`, in any form that `Orderer.order_many` takes; a table
            of records; a path; or a published corpus, such as `"nips"`.
        systems: by name, an `Orderer`, a model's name or folder, an `EntityGraph`, a `LanguageModel`, a
            `CrossValidation`, or a function from a list of sentences to an order.
        title: `"drop"` removes each text's first sentence; `"keep"` says that it is a title, and leaves it in.
        decoder: that of each model, if not its own.
        fields: as for `read_corpus`.
    """
    texts, chance = shuffled_texts(corpus, title, seed, fields), random.Random(f"{seed} baseline")
    baselines: dict[str, System] = {
        "random": lambda sentences: chance.sample(range(len(sentences)), len(sentences)),
        "input-order": lambda sentences: range(len(sentences)),
    }
    references = list(map(right_texts, texts))

    def judge(system: System) -> tuple[Outcome, dict[str, Any]]:
        orders, details = orders_of(system, texts, seed, decoder)
        predicted = (texts_of(text, [order])[0] for text, order in zip(texts, orders, strict=True))
        return ordering_outcome(map(Ordered, predicted, references)), details

    outcomes = outcomes_of(named(systems, list(baselines)) | baselines, judge)
    return make_report("ordering", outcomes, map(task_of, texts), seed, _settings(title, decoder))


@in_python_terms()
def discrimination(
    corpus: Corpus,
    systems: Systems = "default",
    *,
    permutations: int | None = None,
    method: ScoreMethod | None = None,
    title: Title = "none",
    seed: int = 0,
    fields: Fields | None = None,
) -> Report:
    """How often each system scores a text above a permutation of it. A tie is not a win.

    Args:
        systems: as for `ordering`, but a function takes a list of sentences and gives a score.
        permutations: draw up to this many for each text. By default the corpus's own are used, or 20 if it has none.
        method: the score of each `Orderer`, if not its own.
    """
    texts, chance = shuffled_texts(corpus, title, seed, fields), random.Random(f"{seed} permutations")
    use_own = permutations is None and any(text.permutations for text in texts)
    count = DEFAULT_COUNT if permutations is None else permutations
    rivals: list[Sequence[Sequence[int]]] = [
        own_rivals(text) if use_own else drawn_rivals(text, count, chance) for text in texts
    ]
    candidates: list[Candidates] = [
        (text, [text.right_orders[0], *each] if each else []) for text, each in zip(texts, rivals, strict=True)
    ]

    def judge(system: System) -> tuple[Outcome, dict[str, Any]]:
        scores, details = scores_of(system, candidates, seed, method)
        return discrimination_outcome(Scored(each[0] if each else 0, each[1:]) for each in scores), details

    tasks = (task_of(text, texts_of(text, each)) for text, each in zip(texts, rivals, strict=True))
    settings: dict[str, object] = {
        "title": title,
        "permutations": "own" if use_own else count,
        "method": method or "own",
    }
    unusable = sum(len(text.permutations) for text in texts) - sum(map(len, rivals)) if use_own else 0
    outcomes = outcomes_of(named(systems), judge)
    return make_report("discrimination", outcomes, tasks, seed, settings, permutations_equal_to_original=unusable)


@in_python_terms()
def lead(
    corpus: Corpus,
    systems: Systems = "default",
    *,
    title: Title = "none",
    seed: int = 0,
    decoder: Decoder | None = None,
    fields: Fields | None = None,
) -> Report:
    """How often each system puts the lead sentence first, beside choosing the one with the most characters.

    The lead is a text's first sentence, or its second with `title="keep"`; to choose the title is then wrong.
    The arguments are those of `ordering`, and a function may give just the index of its choice.
    """
    texts = shuffled_texts(corpus, title, seed, fields)
    references, wanted = list(map(right_texts, texts)), int(title == "keep")

    def choices(orders: Sequence[Sequence[int]]) -> tuple[list[int], Floats]:
        places, right = [0] * len(texts), np.full(len(texts), np.nan)
        for index, (text, order, acceptable) in enumerate(zip(texts, orders, references, strict=True)):
            if len(text) > 1:
                ((chosen,),) = texts_of(text, [order[:1]])
                right[index] = any(chosen == each[wanted] for each in acceptable)
                places[index] = wanted if right[index] else acceptable[0].index(chosen)
        return places, right

    _, longest_right = choices(orders_of(_longest_first, texts, seed)[0])

    def judge(system: System) -> tuple[Outcome, dict[str, Any]]:
        orders, details = orders_of(system, texts, seed, decoder, first_only=True)
        return lead_outcome(*choices(orders), longest_right), details

    outcomes = outcomes_of(named(systems, ["longest"]) | {"longest": _longest_first}, judge)
    return make_report("lead", outcomes, map(task_of, texts), seed, _settings(title, decoder))


def _settings(title: Title, decoder: Decoder | None) -> dict[str, object]:
    return {"title": title} if decoder is None else {"title": title, "decoder": decoder}


def _longest_first(sentences: list[str]) -> list[int]:
    return sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))


def shuffled_texts(corpus: Corpus, title: Title, seed: int, fields: Fields | None) -> list[Extract]:
    check_choice("title", title, get_args(Title))
    texts, chance = [], random.Random(seed)
    for text in extracts_of(corpus, fields=fields):
        texts.append(text.rearranged(random_order(text, title == "drop", chance)))
    if not texts:
        raise InputError("the corpus has no texts")
    return texts


def outcomes_of(
    systems: dict[str, System], judge: Callable[[System], tuple[Outcome, dict[str, Any]]]
) -> dict[str, Outcome]:
    outcomes = {}
    for name, system in systems.items():
        with located(name):
            outcome, details = judge(system)
        outcomes[name] = replace(outcome, details=outcome.details | details)
    return outcomes
