"""How far preferences agree with given orders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .orders import pair_mask
from .preferences import Preference


def agreement(preferences: Sequence[Preference], order: Tensor, lengths: Tensor) -> Tensor:
    """`[B, E]` float64: the mean of PREF(u, v, Q) over the pairs with u before v in `order`, `[B, n]`.

    Q is what comes before u. NaN for an extract of fewer than two sentences.
    """
    pairs = pair_mask(lengths, order.shape[1]).triu(1)
    totals = [each._along(order, lengths).where(pairs, 0).sum((1, 2), dtype=torch.float64) for each in preferences]
    return torch.stack(totals, 1) / pairs.sum((1, 2))[:, None]
