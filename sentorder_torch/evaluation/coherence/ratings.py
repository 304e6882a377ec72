"""The benchmark of scores against people's ratings."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, SentorderWarning, in_python_terms, located
from ...io.record import Record
from ...models.settings import ScoreMethod
from .. import statistics
from ..corpora import Corpus, Fields, records_of
from ..identity import digest
from ..reports.report import Report
from ..statistics import Floats, Ints, Measure
from ..summarising import Details, Estimate, assembled, estimated_means, signature
from ..systems import Systems, judgements_of, named
from . import correlations
from .labelled import LabelledTexts

_BASELINES = ("fewer-sentences", "fewer-words")
_FEWEST_SYSTEMS = 3


class _Sample(NamedTuple):
    """The T texts that have a rating."""

    ratings: Floats
    scores: Floats
    """`[T, M]`, with the baselines last."""
    units: Ints
    systems: list[Ints]
    """The texts that each system wrote."""


@in_python_terms()
def ratings(
    corpus: Corpus | Iterable[Record],
    systems: Systems = "default",
    *,
    columns: str | Sequence[str] = (),
    rating: str = "coherence",
    by: str | None = None,
    method: ScoreMethod | None = None,
    fields: Fields | None = None,
    seed: int = 0,
) -> Report:
    """How well each measure agrees with people's ratings, beside preferring the shorter text.

    Args:
        corpus: a path, or records. Texts of one `group`, such as the summaries of an article, are ranked together.
        systems: models, or functions from a list of sentences to a score; `{}` for none.
        columns: fields that hold other measures' scores, or an object of them. Higher must mean better.
        rating: the field that holds the rating, or a list of them. A text without one is left out.
        by: the field that names what wrote a text; `system`, if the corpus has that.
        method: the score of each model. By default `"coherence"` where it has that, and otherwise its own.
        fields: as for `read_corpus`.
    """
    models = named(systems, _BASELINES) if systems or not columns else {}
    table = LabelledTexts(records_of(corpus, fields=fields))
    rated = table.numbers(rating)
    kept = np.flatnonzero(~np.isnan(rated))
    if np.ptp(rated[kept]) == 0:
        raise InputError(f"every text has the same {rating!r}, so there is nothing to agree with")
    if empty := [table.records[index].place for index in kept if not any(table.texts[index].sentences)]:
        message = f"{empty[0]}: a rating without a text is counted ({len(empty)} in all); take out any row of totals"
        warnings.warn(message, SentorderWarning, stacklevel=2)
    given = table.columns(columns)
    if twice := given.keys() & {*models, *_BASELINES}:
        raise InputError(f"{min(twice)!r} names both a column and a system; rename one")
    writers = table.labels(by or "system") if by or table.has("system") else [None] * len(table)
    groups = table.labels("group") if table.has("group") else [None] * len(table)

    texts = [table.texts[index] for index in kept]
    scores: dict[str, Floats] = {}
    details: Details = {}
    for name, model in models.items():
        with located(name):
            scores[name], details[name] = judgements_of(model, texts, method)
    scores |= {name: column[kept] for name, column in given.items()}
    lengths = np.array([(len(text), sum(len(each.split()) for each in text.sentences)) for text in texts], np.float64)
    scores |= dict(zip(_BASELINES, -lengths.T, strict=True))
    details = {name: details.get(name, {}) | {"unscored": int(np.isnan(each).sum())} for name, each in scores.items()}

    units = statistics.unit_numbers([groups[index] for index in kept])
    sample = _Sample(rated[kept], np.column_stack(list(scores.values())), units, _texts_by_system(writers, kept))
    estimates = _within_groups(sample, details.values(), seed) | _across_groups(sample, seed)
    hashes = (digest([table.texts[each].sentences, rated[each], groups[each], writers[each]]) for each in kept)
    signed = signature("ratings", {"method": methods_of(details.values())}, details.values(), seed, len(table), hashes)
    counts = {"texts": len(table), "left_out": len(table) - len(kept), "units": int(units.max()) + 1}
    return assembled("ratings", signed, counts | {"systems": len(sample.systems)}, estimates, details)


def methods_of(models: Iterable[dict[str, Any]]) -> str:
    return ",".join(dict.fromkeys(each["method"] for each in models if "method" in each)) or "none"


def _texts_by_system(writers: Sequence[str | None], kept: Ints) -> list[Ints]:
    texts: dict[str, list[int]] = {}
    for place, index in enumerate(kept):
        if (writer := writers[index]) is not None:
            texts.setdefault(writer, []).append(place)
    return list(map(np.array, texts.values()))


def _within_groups(sample: _Sample, details: Iterable[dict[str, Any]], seed: int) -> dict[str, Estimate]:
    """Estimate the metrics that compare only texts of one group, and add the counts of such pairs to `details`."""
    pairs = correlations.pair_counts(sample.ratings, sample.scores, sample.units)
    usable = pairs.rated_apart[:, 0] > 0
    if not usable.any():
        return {}
    ties = pairs.rated_apart - pairs.wins - pairs.losses
    for each, *counts in zip(details, pairs.wins.sum(0), ties.sum(0), pairs.losses.sum(0), strict=True):
        each.update(zip(("wins", "ties", "losses"), map(int, counts), strict=True))

    lengths = sample.scores[:, -len(_BASELINES) :]
    products = correlations.rank_products(np.column_stack([sample.ratings, sample.scores, lengths]), sample.units)
    spearman = correlations.spearman_of(products)[:, : -len(_BASELINES)]
    measures = {
        "spearman_within_group": list(map(Measure.of, spearman.T)),
        "kendall_within_group": list(map(Measure.of, pairs.kendall_tau().T)),
        "pair_accuracy": [Measure(each, pairs.rated_apart[:, 0]) for each in (pairs.wins + ties / 2).T],
    }
    measures = {name: [each.of_texts(usable) for each in column] for name, column in measures.items()}
    groups = int(usable.sum())
    length_fixed = partial(correlations.partial_spearman, products[usable], len(_BASELINES))
    return estimated_means(measures, np.arange(groups), seed) | _estimated(
        ["spearman_length_fixed"], length_fixed, groups, max(groups, products[0].size), seed
    )


def _across_groups(sample: _Sample, seed: int) -> dict[str, Estimate]:
    ratings, scores, units, systems = sample
    varied = [texts for texts in systems if np.ptp(ratings[texts]) > 0]

    def within_system(times: Floats) -> Floats:
        each = [correlations.spearman_across(ratings[texts], scores[texts], units[texts], times) for texts in varied]
        return np.asarray(np.nanmean(each, 0))

    width = max(4 * len(ratings), 8 * len(systems) * scores.shape[1])
    estimate = partial(_estimated, units=int(units.max()) + 1, width=width, seed=seed)
    estimates = estimate(["spearman_overall"], partial(correlations.spearman_across, ratings, scores, units))
    if varied:
        estimates |= estimate(["spearman_within_system"], within_system)
    if len(systems) >= _FEWEST_SYSTEMS:
        between = partial(correlations.between_systems, ratings, scores, systems, units)
        estimates |= estimate(["spearman_between_systems", "kendall_between_systems"], between)
    return estimates


def _estimated(
    metrics: Sequence[str], statistic: Callable[[Floats], Floats], units: int, width: int, seed: int
) -> dict[str, Estimate]:
    """Estimate metrics that are no means over units, from a statistic that gives `[R, metrics, M]`.

    One that the corpus leaves undefined is dropped.
    """
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        values = statistic(np.ones((1, units))).reshape(len(metrics), -1)
    resamples = statistics.resampled(lambda times: statistic(times).reshape(len(times), -1), units, seed, width)
    one, other = np.triu_indices(values.shape[1], 1)
    return {
        metric: Estimate(
            np.vstack([value, statistics.intervals(each)]).T,
            statistics.bootstrap_p_values(each[:, one] - each[:, other], units),
        )
        for metric, value, each in zip(metrics, values, np.split(resamples, len(metrics), 1), strict=True)
        if not np.isnan(value).all()
    }
