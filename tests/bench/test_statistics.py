import math

import numpy as np
import pytest
from scipy import stats

from sentorder_torch import bench
from sentorder_torch.bench import statistics
from sentorder_torch.errors import InputError


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(0).exponential(size=60)
    ours = statistics.bootstrap(values[:, None], np.ones((60, 1)), 0)[:, 0]
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    assert ours.tolist() == pytest.approx(list(theirs), abs=0.03)


@pytest.mark.parametrize(("units", "tolerance"), [(9, 1e-12), (50, 0.02), (2500, 0.03)])
def test_paired_tests_agree_with_scipy(units, tolerance):
    differences = np.random.default_rng(1).normal(1 / math.sqrt(units), size=units)
    theirs = stats.permutation_test(
        [differences], np.sum, permutation_type="samples", n_resamples=20_000 if units < 100 else 4000, random_state=0
    )
    ours, none = statistics.paired_p_values(np.stack([differences, np.zeros(units)], 1), 0)
    assert (ours, none) == (pytest.approx(theirs.pvalue, abs=tolerance), 1)


def test_the_bound_is_never_below_the_exact_p():
    differences = np.random.default_rng(2).normal(np.linspace(0, 3, 200), size=(12, 200))
    assert (statistics.sign_flip_bounds(differences) >= statistics.paired_p_values(differences, 0)).all()


def test_holm():
    assert statistics.holm(np.array([0.04, 0.01, 0.03, 0.9])).tolist() == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_kendalls_w_is_friedmans_statistic_rescaled():
    ratings = np.random.default_rng(0).integers(4, size=(3, 12))
    assert bench.kendalls_w(ratings) == pytest.approx(stats.friedmanchisquare(*ratings.T).statistic / (3 * 11))
    assert bench.kendalls_w([[1, 2, 3], [3, 2, 1]]) == 0
    assert math.isnan(bench.kendalls_w([["poor", "poor"]] * 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bench.kendalls_w([[1, 2], [1]]), "the same two or more items"),
        (lambda: bench.kendalls_w([{0: 1, 1: 2}] * 2), "a list for each judge"),
        (lambda: bench.kendalls_w([[1, None], [1, 2]]), "a rating is missing"),
        (lambda: bench.grade_distribution({"ours": ["good"]}), "'good' is not on the scale"),
        (lambda: bench.grade_distribution({"ours": []}), "has no grades"),
    ],
)
def test_bad_grades_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
