"""How close orders are to reference orders.

Every metric takes `order` and `reference`, both `[B, n]` and padded with -1, and optionally `lengths`: `[B]`, or
the `[B, n]` mask of the sentences that they index (read from the padding of `order` if not given). It returns `[B]`
on the same device, NaN for a text of fewer than two sentences. `check_values=False` skips the check that both are
permutations, which makes the host wait for a GPU.

Plain lists serve too. Lists of orders need no padding, and one order gives a tensor of one number:

>>> float(perfect_match([1, 0, 2], [1, 0, 2]))
1.0
"""

from .correlation import (
    displacement_within,
    first_accuracy,
    kendall_tau,
    last_accuracy,
    perfect_match,
    position_accuracy,
    rouge_s,
    spearman_rho,
    weighted_kendall,
)
from .runs import average_continuity, continuity, lcs, ngram_precision

__all__ = [
    "average_continuity",
    "continuity",
    "displacement_within",
    "first_accuracy",
    "kendall_tau",
    "last_accuracy",
    "lcs",
    "ngram_precision",
    "perfect_match",
    "position_accuracy",
    "rouge_s",
    "spearman_rho",
    "weighted_kendall",
]
