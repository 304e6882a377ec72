"""How well M measures' scores agree with the ratings of T texts.

A score of NaN ties with every other. So each measure is judged on the same texts, and gains nothing by passing over
the hard ones. A measure that ties all the texts which people told apart has a correlation of 0.

Functions that take `times`, `[R, units]`, give their figure for R resamples in which each unit is drawn that often.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..statistics import Floats, Ints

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
