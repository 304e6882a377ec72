"""Intervals and significance tests. The unit that is resampled is a group of texts, or a text that has no group."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.stats import rankdata

from ..errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

RESAMPLES = 2000
_SIGN_FLIPS = 9999
_EXACT_UP_TO, _NORMAL_FROM = 13, 2000
_CELLS_AT_ONCE = 1 << 22
_ROUNDING = 1e-12


class Measure(NamedTuple):
    """One metric over T texts. Its mean is sum(totals) / sum(weights); a text with weight 0 is left out."""

    totals: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Any, weights: Any = 1.0) -> "Measure":
        """From per-text values, NaN where there is none."""
        values = np.asarray(values, np.float64)
        counted = np.where(np.isnan(values), 0.0, weights)
        return cls(np.nan_to_num(values) * counted, counted)

    def of_texts(self, texts: Any) -> "Measure":
        """Keep only the texts of a mask or a list of indices."""
        return Measure(self.totals[texts], self.weights[texts])

    def values(self) -> Floats:
        counted = self.weights > 0
        return self.totals[counted] / self.weights[counted]


def unit_numbers(groups: Sequence[object]) -> Ints:
    """`[T]`: the same number for texts of one group, and one of its own for a text whose group is None."""
    numbers: dict[str | int, int] = {}
    keys = (place if group is None else str(group) for place, group in enumerate(groups))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def by_unit(columns: Sequence[Floats], units: Ints) -> Floats:
    """M columns of `[T]` -> `[units, M]` sums."""
    return np.stack([np.bincount(units, column) for column in columns], 1).astype(np.float64)


def resampled(statistic: Callable[[Floats], Floats], units: int, seed: int, width: int | None = None) -> Floats:
    """Return a statistic of each bootstrap resample of the units, as `[resamples, M]`; NaN for fewer than two units.

    Args:
        statistic: from how often each unit was drawn, `[R, units]`, to `[R, M]`. Counts in place of copies let one
            matrix product serve every metric and system.
        width: how many numbers it holds for each resample, if that is more than `units`.
    """

    def of_draws(draws: Ints, axis: int) -> Floats:
        cells = draws + units * np.arange(len(draws))[:, None]
        return statistic(np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(np.float64)).T

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        if units < 2:
            return np.full_like(statistic(np.ones((1, units))), np.nan)
        result = stats.bootstrap(
            [np.arange(units)],
            of_draws,
            n_resamples=RESAMPLES,
            batch=max(1, _CELLS_AT_ONCE // (width or units)),
            method="percentile",
            rng=abs(seed),
        )
    return np.asarray(result.bootstrap_distribution).T


def intervals(resamples: Floats) -> Floats:
    """`[resamples, M]` -> `[2, M]`: 95% percentile intervals. SciPy's own are NaN if any one resample is."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanpercentile(resamples, [2.5, 97.5], axis=0))


def bootstrap(totals: Floats, weights: Floats, seed: int) -> Floats:
    """`[units, M]` twice -> `[2, M]`: 95% percentile intervals of the means. NaN with fewer than two units."""
    means = resampled(lambda times: times @ totals / (times @ weights), len(totals), seed)
    return np.where(np.count_nonzero(weights, axis=0) > 1, intervals(means), np.nan)


def bootstrap_p_values(differences: Floats, units: int) -> Floats:
    """`[resamples, M]` -> `[M]`: two-sided tests of a paired difference that is not a sum over units.

    Counting cannot give a p that survives Holm's correction of 50 pairs, so where no resample crosses zero, a normal
    tail continues it. A few units can agree by chance in every resample, so p is never less than flipping their signs
    could give.
    """
    defined = np.count_nonzero(~np.isnan(differences), axis=0)
    rarer = np.minimum((differences <= _ROUNDING).sum(0), (differences >= -_ROUNDING).sum(0))
    counted = 2 * (rarer + 1) / (defined + 1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        tail = 2 * stats.norm.sf(np.abs(np.nanmean(differences, 0)) / np.nanstd(differences, 0))
    p_values = np.where(rarer == 0, np.minimum(counted, tail), counted)
    return np.where(defined > 0, p_values.clip(2.0 ** (1 - units), 1), np.nan)


def paired_p_values(differences: Floats, seed: int) -> Floats:
    """`[units, M]` -> `[M]`: two-sided tests that flip the sign of each unit's difference at random."""
    # SciPy's permutation_test flips a sign by shuffling a pair, which takes 2 to 6 times as long. Its draws differ
    # too, so a seed would no longer give the p that it gave in a published report.
    units = len(differences)
    observed = np.abs(differences.sum(0))
    if units >= _NORMAL_FROM:
        spread = np.linalg.norm(differences, axis=0)
        return np.asarray(2 * stats.norm.sf(observed / np.where(spread > 0, spread, 1)))
    bar = observed - 1e-6 * np.abs(differences).sum(0)  # metrics are rounded to float32, which must not split ties
    if units <= _EXACT_UP_TO:
        signs = 1 - 2 * (np.arange(1 << units)[:, None] >> np.arange(units) & 1)
        return np.asarray((np.abs(signs @ differences) >= bar).mean(0))
    generator, extreme = np.random.default_rng(abs(seed)), np.ones(differences.shape[1])
    for rows in _portions(_SIGN_FLIPS, units):
        extreme += (np.abs(generator.choice([-1.0, 1.0], (rows, units)) @ differences) >= bar).sum(0)
    return extreme / (_SIGN_FLIPS + 1)


def sign_flip_bounds(differences: Floats) -> Floats:
    """`[units, M]` -> `[M]`: Hoeffding's upper bound on the exact p of `paired_p_values`.

    It goes below the least p that random flips can give, as Holm's correction of hundreds of pairs needs.
    """
    spread = np.linalg.norm(differences, axis=0)
    return np.asarray(2 * np.exp(-((differences.sum(0) / np.where(spread > 0, spread, 1)) ** 2) / 2))


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for testing several pairs at once. A NaN is no test, and stays NaN."""
    ascending = p_values.argsort()
    scaled = p_values[ascending] * (np.count_nonzero(~np.isnan(p_values)) - np.arange(len(p_values)))
    return np.minimum(1, np.maximum.accumulate(scaled))[ascending.argsort()]


def anova(samples: Sequence[Floats]) -> tuple[float, float]:
    """One-way F and p. NaN where they are undefined."""
    if len(samples) < 2 or min(map(len, samples)) < 2:
        return np.nan, np.nan
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        result = stats.f_oneway(*samples)
    return float(result.statistic), float(result.pvalue)


def _portions(rows: int, columns: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // columns)
    return (min(step, rows - begin) for begin in range(0, rows, step))


GRADES = ("perfect", "acceptable", "poor", "unacceptable")


def grade_distribution(
    grades: Mapping[str, Iterable[Hashable]], scale: Sequence[Hashable] = GRADES
) -> dict[str, dict[Hashable, float]]:
    """For each method, the share of its grades at each point of `scale`.

    >>> grade_distribution({"ours": ["perfect", "poor", "poor", "poor"]})
    {'ours': {'perfect': 0.25, 'acceptable': 0.0, 'poor': 0.75, 'unacceptable': 0.0}}
    """
    shares = {}
    for method, given in grades.items():
        counts = Counter(_place(grade, scale) for grade in given)
        if not counts:
            raise InputError(f"the method {method!r} has no grades")
        shares[method] = {grade: counts[place] / counts.total() for place, grade in enumerate(scale)}
    return shares


def kendalls_w(ratings: Iterable[Iterable[float | str]], scale: Sequence[Hashable] = GRADES) -> float:
    """Agreement between judges, from 0 to 1, corrected for ties. NaN if no judge tells any items apart.

    Args:
        ratings: a row for each judge, with a number, or a grade on `scale`, for each item.

    >>> kendalls_w([["perfect", "poor", "poor"], ["acceptable", "unacceptable", "unacceptable"]])
    1.0
    """
    judges = list(ratings)
    if any(isinstance(each, Mapping | str) for each in (ratings, *judges)):
        raise InputError("ratings must be a list with a list for each judge, its items in the same order")
    rows = [[_place(each, scale) if isinstance(each, str) else each for each in row] for row in judges]
    if len(rows) < 2 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        raise InputError(
            f"two or more judges must rate the same two or more items; the rows have {list(map(len, rows))}"
        )
    table = np.array(rows, np.float64)
    if np.isnan(table).any():
        raise InputError("a rating is missing; every judge must rate every item")
    # Dividing by the ranks' own spread is the usual tie correction.
    centred = rankdata(table, axis=1) - (table.shape[1] + 1) / 2
    spread = len(table) * np.square(centred).sum()
    return float(np.square(centred.sum(0)).sum() / spread) if spread else np.nan


def _place(grade: Hashable, scale: Sequence[Hashable]) -> int:
    if grade not in scale:
        raise InputError(f"the grade {grade!r} is not on the scale {list(scale)}")
    return scale.index(grade)
