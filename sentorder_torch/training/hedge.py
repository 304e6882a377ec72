"""Hedge (Freund and Schapire 1997): weights for experts, from how often they agree with reference orders."""

import math
from typing import Literal

from torch import Tensor

from ..errors import InputError

Beta = float | Literal["tuned"]


def hedge_weights(total_losses: Tensor, beta: float) -> Tensor:
    """`[E]` -> `[E]`: what multiplying by beta ** loss and renormalising, example after example, ends on."""
    return (total_losses * math.log(beta)).softmax(0)


def tuned_beta(examples: int, experts: int) -> float:
    """The beta with the best regret bound when the best expert may lose on every example."""
    return 1 / (1 + math.sqrt(2 * math.log(experts) / examples))


def check_beta(beta: Beta) -> None:
    if beta != "tuned" and not (isinstance(beta, int | float) and 0 < beta <= 1):
        raise InputError(f'beta must be above 0 and at most 1, or "tuned"; got {beta!r}')
