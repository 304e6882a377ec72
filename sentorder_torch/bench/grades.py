"""Grades that people gave to orders."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from scipy.stats import rankdata

from ..errors import InputError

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
