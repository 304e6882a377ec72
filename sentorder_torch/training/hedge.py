"""Hedge (Freund and Schapire 1997): weights for experts, from how often they agree with reference orders."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from ..errors import InputError
from ..ops.orders import pair_mask
from ..ops.preferences import Preference

Beta = float | Literal["tuned"]


def agreement_losses(preferences: Sequence[Preference], reference: Tensor, lengths: Tensor) -> Tensor:
    """`[B, E]` float64: 1 - the mean of PREF(u, v, Q) over the pairs with u before v in `reference`, `[B, n]`.

    Q is what comes before u. NaN for an extract of fewer than two sentences.
    """
    pairs = pair_mask(lengths, reference.shape[1]).triu(1)
    agreement = [
        each._along(reference, lengths).where(pairs, 0).sum((1, 2), dtype=torch.float64) for each in preferences
    ]
    return 1 - torch.stack(agreement, 1) / pairs.sum((1, 2))[:, None]


def hedge_weights(total_losses: Tensor, beta: float) -> Tensor:
    """`[E]` -> `[E]`: what multiplying by beta ** loss and renormalising, example after example, ends on."""
    return (total_losses * math.log(beta)).softmax(0)


def tuned_beta(examples: int, experts: int) -> float:
    """The beta with the best regret bound when the best expert may lose on every example."""
    return 1 / (1 + math.sqrt(2 * math.log(experts) / examples))


def check_beta(beta: Beta) -> None:
    if beta != "tuned" and not (isinstance(beta, int | float) and 0 < beta <= 1):
        raise InputError(f'beta must be above 0 and at most 1, or "tuned"; got {beta!r}')
