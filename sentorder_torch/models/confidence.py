"""Confidence: the share of an order's sentence pairs that can be expected to be the right way round."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from ..errors import InputError
from ..ops.padding import completed, rearranged

Calibration = Sequence[Sequence[float]]
"""Points (the model's own estimate, the share that was right on held-out texts), joined by lines."""

_TEXTS_IN_A_BIN = 100
_MOST_BINS = 10
_TEXTS_AT_CHANCE = 3  # counted in with the real ones, so that a few lucky texts cannot make a model sure


def expected_share(precedence: Tensor, order: Tensor, lengths: Tensor) -> Tensor:
    """Return the model's own estimate, `[B]`, from the `[B, n, n]` net precedence. It is 1 under two sentences."""
    total = rearranged(precedence, completed(order, lengths)).triu(1).sum((1, 2))
    return (0.5 + total / (lengths * (lengths - 1))).where(lengths > 1, 1).clamp(0, 1)


def calibrated(calibration: Calibration, estimates: ArrayLike) -> NDArray[np.float64]:
    """Turn the model's `[B]` estimates into confidences."""
    said, found = np.array(calibration).T
    return np.asarray(np.interp(np.asarray(estimates, np.float64), said, found))


def calibrate(estimates: Tensor, shares: Tensor) -> list[list[float]]:
    """Fit a calibration to `[N]` estimates and the shares that were right, by isotonic regression on equal bins.

    Chance maps to itself, and the top is extended in proportion.
    """
    from scipy.optimize import isotonic_regression

    bins = estimates.argsort().tensor_split(min(max(1, len(estimates) // _TEXTS_IN_A_BIN), _MOST_BINS))
    own, right = (np.array([float(values[each].mean()) for each in bins]) for values in (estimates, shares))
    own, firsts = np.unique(own.clip(0.501, 0.999).round(4), return_index=True)
    right = isotonic_regression(right).x.clip(0.5, 1)[firsts]
    right = 0.5 + (right - 0.5) * len(estimates) / (len(estimates) + _TEXTS_AT_CHANCE)
    ceiling = 1 - 0.5 * _TEXTS_AT_CHANCE / (len(estimates) + _TEXTS_AT_CHANCE)
    top = min(ceiling, 0.5 + 0.5 * (right[-1] - 0.5) / (own[-1] - 0.5))
    points: list[list[float]] = np.column_stack([[0.5, *own, 1], [0.5, *right, top]]).round(4).tolist()
    return points


def check_calibration(calibration: Calibration) -> None:
    try:
        points = np.array(calibration, float).reshape(len(calibration), 2)
        is_valid = len(points) > 1 and bool(((points >= 0) & (points <= 1)).all())
        is_valid = is_valid and all(left < right for left, right in pairwise(points[:, 0]))
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(f"calibration must be two or more ascending points from 0 to 1, got {calibration!r}")
