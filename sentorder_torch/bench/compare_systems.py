"""Mean scores by a field: which system writes the more coherent texts?"""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from ..errors import InputError, in_python_terms, located
from ..io.record import Record
from ..models.settings import ScoreMethod
from ..tasks.score import reads_generations
from . import statistics
from .corpora import Corpus, Fields, LabelledTexts, digest, records_of
from .human_ratings import methods_of
from .report import Report, plain, signature
from .statistics import Floats, Ints, Measure
from .systems import Systems, judgements_of, named

_MOST_SYSTEMS = 100

Source = Corpus | Iterable[Record]


class _Design(NamedTuple):
    """How T texts by S systems lie among K inputs, such as the articles that they summarise."""

    systems: Ints
    """`[T]`"""
    inputs: Ints
    """`[T]`"""
    units: Ints
    """`[K]`"""


@in_python_terms()
def compare(
    corpus: Source | Mapping[str, Source],
    models: Systems | None = None,
    *,
    by: str | None = None,
    pair_by: str | None = None,
    columns: str | Sequence[str] = (),
    method: ScoreMethod | None = None,
    fields: Fields | None = None,
    seed: int = 0,
) -> Report:
    """The mean score of each system's texts, best first, and tests of their differences.

    Args:
        corpus: a path or records; or by the name of each system, its own.
        models: what scores the texts: models, or functions of a list of sentences. `"default"`, without `columns`.
        by: the field that names the system; `system`, unless each has a corpus of its own.
        pair_by: the field that texts for the same input share. By default `id`, or else `group`, where the systems
            share those; or else a text's place, in corpora of one size.
        columns: fields that already hold scores, to be compared in the same way.
        method: the score of each model. By default `"coherence"` where it has that, and otherwise its own.
        fields: as for `read_corpus`.
    """
    judges = named("default" if models is None else models) if models is not None or not columns else {}
    sources = corpus if isinstance(corpus, Mapping) else {"corpus": corpus}
    as_judged = reads_generations(method)
    parts = {str(name): list(records_of(each, str(name), fields, as_judged)) for name, each in sources.items()}
    if empty := [name for name, records in parts.items() if not records]:
        raise InputError(f"{empty[0]} has no texts")
    table = LabelledTexts(chain(*parts.values()))
    if by is None and isinstance(corpus, Mapping):
        writers = [name for name, records in parts.items() for _ in records]
    else:
        writers = _writers(table, by or "system")
    pairing, inputs = _inputs(table, writers, pair_by, list(map(len, parts.values())))

    scores = table.columns(columns)
    if twice := scores.keys() & judges.keys():
        raise InputError(f"{min(twice)!r} names both a column and a model; rename one")
    described = {}
    for name, judge in judges.items():
        with located(name):
            scores[name], described[name] = judgements_of(judge, table.texts, method)
            if np.isnan(scores[name]).all():
                raise InputError("no text got a score; are the texts split into sentences?")
    scores = {name: scores[name] for name in {**described, **scores}}

    names = _best_first(writers, next(iter(scores.values())))
    design = _Design(np.array(list(map(names.index, writers))), inputs, _units(table, inputs))
    details: dict[str, dict[str, Any]] = {name: {"texts": writers.count(name), "unscored": {}} for name in names}
    results: dict[str, dict[str, Any]] = {name: {} for name in names}
    comparisons = {}
    anova = {}
    for metric, column in scores.items():
        measures = [Measure.of(column, design.systems == number) for number in range(len(names))]
        for name, measure, figures in zip(names, measures, _means(measures, design.units[inputs], seed), strict=True):
            results[name][metric] = plain(("mean", "low", "high"), figures)
            details[name]["unscored"][metric] = details[name]["texts"] - int(measure.weights.sum())
        comparisons[metric] = _comparisons(names, measures, design, seed)
        anova[metric] = plain(("f", "p"), statistics.anova([each.values() for each in measures]))

    settings = {"method": methods_of(described.values()), "paired_by": pairing}
    hashes = map(digest, zip([text.sentences for text in table.texts], writers, inputs.tolist(), strict=True))
    signed = signature("compare", settings, described.values(), seed, len(table), hashes)
    unscored = int(np.isnan(next(iter(scores.values()))).sum())
    counts = {"texts": len(table), "left_out": unscored, "units": int(design.units.max()) + 1}
    return Report("compare", signed, counts, results, comparisons, anova, details)


def _writers(table: LabelledTexts, field: str) -> list[str]:
    labels = table.labels(field)
    if None in labels:
        raise table.records[labels.index(None)].error(f"the field {field!r} is missing or empty")
    if (count := len(set(labels))) > _MOST_SYSTEMS:
        raise InputError(f"the field {field!r} has {count} different values; at most {_MOST_SYSTEMS} can be compared")
    return list(map(str, labels))


def _inputs(table: LabelledTexts, writers: list[str], field: str | None, sizes: list[int]) -> tuple[str, Ints]:
    """Say what pairs the texts, and give those for one input the same number."""
    if field is not None:
        return "field", statistics.unit_numbers(table.labels(field))
    labels = {name: table.labels(name) for name in ("id", "group") if table.has(name)}
    for name, keys in labels.items():
        systems_by_key = Counter(key for key, _ in set(zip(keys, writers, strict=True)) if key is not None)
        if max(systems_by_key.values(), default=0) > 1:
            return name, statistics.unit_numbers(keys)
    if len(sizes) > 1 and len(set(sizes)) == 1 and not any(chain(*labels.values())):
        return "place", np.tile(np.arange(sizes[0]), len(sizes))
    return "none", np.arange(len(table))


def _units(table: LabelledTexts, inputs: Ints) -> Ints:
    """An input is resampled with the others of its group."""
    groups = table.labels("group") if table.has("group") else [None] * len(table)
    return statistics.unit_numbers([groups[first] for first in np.unique(inputs, return_index=True)[1]])


def _best_first(writers: list[str], scores: Floats) -> list[str]:
    numbers = statistics.unit_numbers(writers)
    totals, weights = statistics.by_unit(Measure.of(scores), numbers).T
    means = np.divide(totals, weights, out=np.full_like(totals, -np.inf), where=weights > 0)
    names = list(dict.fromkeys(writers))
    return [names[number] for number in np.argsort(-means, kind="stable")]


def _means(measures: Sequence[Measure], units: Ints, seed: int) -> Floats:
    """Return each measure's mean and interval, as `[measures, 3]`."""
    totals = statistics.by_unit([each.totals for each in measures], units)
    weights = statistics.by_unit([each.weights for each in measures], units)
    with np.errstate(invalid="ignore"):
        return np.vstack([totals.sum(0) / weights.sum(0), statistics.bootstrap(totals, weights, seed)]).T


def _comparisons(names: list[str], measures: list[Measure], design: _Design, seed: int) -> list[dict[str, Any]]:
    """Two systems are paired if they share at least half the inputs of the one with fewer, and then only on those."""
    pairs = list(combinations(range(len(names)), 2))
    if not pairs:
        return []
    with np.errstate(invalid="ignore"):
        by_input = [np.divide(*statistics.by_unit(each, design.inputs).T) for each in measures]
    differences = [Measure.of(by_input[one] - by_input[other]) for one, other in pairs]
    by_unit = statistics.by_unit([each.totals for each in differences], design.units)
    p_values = np.minimum(statistics.paired_p_values(by_unit, seed), statistics.sign_flip_bounds(by_unit))
    figures = np.column_stack([_means(differences, design.units, seed), p_values])

    inputs_scored = [int(np.count_nonzero(~np.isnan(each))) for each in by_input]
    shared = [int(each.weights.sum()) for each in differences]
    for row, (one, other) in enumerate(pairs):
        if 2 * shared[row] < max(1, min(inputs_scored[one], inputs_scored[other])):
            shared[row] = 0
            figures[row] = _unpaired(measures[one], measures[other], design.units[design.inputs])
    return [
        {"first": names[one], "second": names[other], "paired": count}
        | plain(("difference", "low", "high", "p", "p_holm"), (*row, adjusted))
        for (one, other), count, row, adjusted in zip(
            pairs, shared, figures, statistics.holm(figures[:, 3]), strict=True
        )
    ]


def _unpaired(one: Measure, other: Measure, units: Ints) -> tuple[float, float, float, float]:
    """Return the difference of the units' means, with its interval and p by Welch's test."""
    samples = [Measure(*statistics.by_unit(each, units).T).values() for each in (one, other)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        difference = samples[0].mean() - samples[1].mean()
        if min(map(len, samples)) < 2:
            return difference, np.nan, np.nan, np.nan
        test = stats.ttest_ind(*samples, equal_var=False)
        low, high = test.confidence_interval()
    return difference, low, high, test.pvalue
