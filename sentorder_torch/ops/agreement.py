"""How far preferences agree with given orders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .padding import pair_mask
from .preferences import Preference


def agreement(preferences: Sequence[Preference], order: Tensor, lengths: Tensor) -> Tensor:
    """`[B, E]` float64: the mean of PREF(u, v, Q) over the pairs with u before v in `order`, `[B, n]`.

    Q is what comes before u. NaN for an extract of fewer than two sentences.
    """
    pairs = pair_mask(lengths, order.shape[1]).triu(1)
    totals = [each._along(order, lengths).where(pairs, 0).sum((1, 2), dtype=torch.float64) for each in preferences]
    return torch.stack(totals, 1) / pairs.sum((1, 2))[:, None]


def abstain(preferences: Sequence[Preference], weights: Tensor, order: Tensor, lengths: Tensor) -> Tensor:
    """`[B]` bool: is there a pair to decide, and every preference with a weight is at 0.5 all along `order`?"""
    pairs, silent = pair_mask(lengths, order.shape[1]).triu(1), lengths > 1
    for preference, weight in zip(preferences, weights.tolist(), strict=True):
        if weight and silent.any():
            silent &= ~((preference._along(order, lengths) != 0.5) & pairs).flatten(1).any(1)
    return silent
