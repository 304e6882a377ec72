"""How well systems' scores agree with people's ratings.

A score of NaN ties with every other. So each measure is judged on the same texts, and gains nothing by passing over
the hard ones. A measure that ties all the texts which people told apart has a correlation of 0.

Functions that take `times`, `[R, units]`, give their figure for R resamples in which each unit is drawn that often.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..errors import InputError, SentorderWarning, in_python_terms, located
from ..io.record import Record
from ..models.settings import ScoreMethod
from . import statistics
from .corpora import Corpus, Fields, LabelledTexts, digest, records_of
from .report import Details, Estimate, Report, assembled, estimated_means, signature
from .statistics import Floats, Ints, Measure
from .systems import Systems, judgements_of, named

_NO_SPREAD = 1e-9


class PairCounts(NamedTuple):
    """The pairs of texts in each of G groups."""

    rated_apart: Floats
    """`[G, 1]`"""
    scored_apart: Floats
    """`[G, M]`"""
    wins: Floats
    """`[G, M]`: the better-rated text has the higher score."""
    losses: Floats
    """`[G, M]`"""

    def kendall_tau(self) -> Floats:
        """Return tau-b, as `[G, M]`."""
        return _correlation(self.wins - self.losses, self.rated_apart, self.scored_apart)


def pair_counts(ratings: Floats, scores: Floats, groups: Ints) -> PairCounts:
    """Count from `[T]` ratings, `[T, M]` scores and `[T]` group numbers."""
    counts = np.zeros((4, len(scores), scores.shape[1]))
    for one, other in _pairs(groups):
        rated = _sign(ratings[one, None], ratings[other, None])
        scored = _sign(scores[one], scores[other])
        counts[:, one] += np.broadcast_arrays(rated != 0, scored != 0, rated * scored > 0, rated * scored < 0)
    rated_apart, *others = (_members(groups) @ each for each in counts)
    return PairCounts(rated_apart[:, :1], *others)


def rank_products(columns: Floats, groups: Ints) -> Floats:
    """`[T, C]` -> `[G, C, C]`: in each group, the sums of products of the columns' ranks about their middle.

    The ranks are divided by the group's size, so that each text counts alike when groups are pooled.
    """
    ranks = np.zeros_like(columns)
    for one, other in _pairs(groups):
        signs = _sign(columns[one], columns[other])
        ranks[one] += signs
        ranks[other] -= signs
    ranks /= np.bincount(groups)[groups, None]
    return np.stack([_members(groups) @ (ranks * each[:, None]) for each in ranks.T], 1)


def spearman_of(products: Floats) -> Floats:
    """`[..., 1 + M, 1 + M]` -> `[..., M]`: how the first column, the ratings, correlates with each other one."""
    squares = np.diagonal(products, axis1=-2, axis2=-1)
    return _correlation(products[..., 0, 1:], squares[..., :1], squares[..., 1:])


def partial_spearman(products: Floats, held: int, times: Floats) -> Floats:
    """Pool `[G, C, C]` products, and take out what the last `held` columns explain. Return `[R, C - 1 - held]`."""
    pooled = np.tensordot(times, products, 1)
    shared = pooled[:, :-held, -held:]
    inverse = np.linalg.pinv(pooled[:, -held:, -held:], _NO_SPREAD, hermitian=True)
    return spearman_of(pooled[:, :-held, :-held] - shared @ inverse @ shared.transpose(0, 2, 1))


def spearman_across(ratings: Floats, scores: Floats, units: Ints, times: Floats) -> Floats:
    """Rank all the texts together, whatever their units. Return `[R, M]`."""
    copies = times[:, units]
    rated = _middle_ranks(ratings, copies)
    weighted = copies * rated
    products = []
    for column in scores.T:
        scored = _middle_ranks(column, copies)
        products.append([np.einsum("rt,rt->r", weighted, scored), np.einsum("rt,rt,rt->r", copies, scored, scored)])
    shared, spread = np.transpose(products, (1, 2, 0))
    return _correlation(shared, np.einsum("rt,rt->r", weighted, rated)[:, None], spread)


def between_systems(ratings: Floats, scores: Floats, systems: list[Ints], units: Ints, times: Floats) -> Floats:
    """Correlate the means of the systems, each given by its texts. Return Spearman's and Kendall's, `[R, 2, M]`."""
    columns = np.column_stack([ratings, scores])
    means = []
    for texts in systems:
        copies = times[:, units[texts]]
        means.append(copies @ np.nan_to_num(columns[texts]) / (copies @ ~np.isnan(columns[texts])))
    # Sums in another order must not part two systems whose means are the same.
    scale = np.abs(np.nan_to_num(columns)).max(0).clip(min=np.finfo(np.float64).tiny)
    rows = (np.stack(means, 1) / scale).round(12).reshape(-1, columns.shape[1])
    resamples = np.arange(len(times)).repeat(len(systems))
    kendall = pair_counts(rows[:, 0], rows[:, 1:], resamples).kendall_tau()
    return np.stack([spearman_of(rank_products(rows, resamples)), kendall], 1)


def _correlation(shared: Floats, rated: Floats, scored: Floats) -> Floats:
    """From sums of products and of squares. NaN where the ratings are all alike."""
    spread = np.sqrt(rated.clip(min=_NO_SPREAD) * scored.clip(min=_NO_SPREAD))
    return np.where(rated > _NO_SPREAD, np.where(scored > _NO_SPREAD, shared / spread, 0).clip(-1, 1), np.nan)


def _sign(one: Floats, other: Floats) -> Floats:
    return np.subtract(one > other, one < other, dtype=np.float64)


def _pairs(groups: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the pairs of texts of one group, in rounds. No text comes twice on one side of a round."""
    by_group = groups.argsort(kind="stable")
    ends = np.bincount(groups).cumsum()[groups[by_group]]
    places = np.arange(len(groups))
    distance = 1
    while len(places := places[places + distance < ends[places]]):
        yield by_group[places], by_group[places + distance]
        distance += 1


def _members(groups: Ints) -> csr_array:
    """Return `[G, T]`, whose product with a column gives its sum in each group."""
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _middle_ranks(values: Floats, copies: Floats) -> Floats:
    """Rank `[T]` values among `[R, T]` copies of each, about their middle. Tied values share their mean rank."""
    distinct, levels = np.unique(values, return_inverse=True)
    is_scored = ~np.isnan(distinct)
    at_level = (_members(levels) @ copies.T).T * is_scored
    up_to = at_level.cumsum(1)
    return np.where(is_scored, up_to - (at_level + up_to[:, -1:]) / 2, 0)[:, levels]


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
    pairs = pair_counts(sample.ratings, sample.scores, sample.units)
    usable = pairs.rated_apart[:, 0] > 0
    if not usable.any():
        return {}
    ties = pairs.rated_apart - pairs.wins - pairs.losses
    for each, *counts in zip(details, pairs.wins.sum(0), ties.sum(0), pairs.losses.sum(0), strict=True):
        each.update(zip(("wins", "ties", "losses"), map(int, counts), strict=True))

    lengths = sample.scores[:, -len(_BASELINES) :]
    products = rank_products(np.column_stack([sample.ratings, sample.scores, lengths]), sample.units)
    spearman = spearman_of(products)[:, : -len(_BASELINES)]
    measures = {
        "spearman_within_group": list(map(Measure.of, spearman.T)),
        "kendall_within_group": list(map(Measure.of, pairs.kendall_tau().T)),
        "pair_accuracy": [Measure(each, pairs.rated_apart[:, 0]) for each in (pairs.wins + ties / 2).T],
    }
    measures = {name: [each.of_texts(usable) for each in column] for name, column in measures.items()}
    groups = int(usable.sum())
    length_fixed = partial(partial_spearman, products[usable], len(_BASELINES))
    return estimated_means(measures, np.arange(groups), seed) | _estimated(
        ["spearman_length_fixed"], length_fixed, groups, max(groups, products[0].size), seed
    )


def _across_groups(sample: _Sample, seed: int) -> dict[str, Estimate]:
    ratings, scores, units, systems = sample
    varied = [texts for texts in systems if np.ptp(ratings[texts]) > 0]

    def within_system(times: Floats) -> Floats:
        each = [spearman_across(ratings[texts], scores[texts], units[texts], times) for texts in varied]
        return np.asarray(np.nanmean(each, 0))

    width = max(4 * len(ratings), 8 * len(systems) * scores.shape[1])
    estimate = partial(_estimated, units=int(units.max()) + 1, width=width, seed=seed)
    estimates = estimate(["spearman_overall"], partial(spearman_across, ratings, scores, units))
    if varied:
        estimates |= estimate(["spearman_within_system"], within_system)
    if len(systems) >= _FEWEST_SYSTEMS:
        between = partial(between_systems, ratings, scores, systems, units)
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
