"""Ranks that have gradients."""

from torch import Tensor

from .likelihood import check_temperature
from .padding import Lengths, pair_mask
from .preferences import Pairwise
from .problem import Preferences, Problem, Weights


def soft_ranks(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    check_values: bool = True,
) -> Tensor:
    """Each sentence's expected place from 0, `[B, n]`, if v precedes u with chance sigmoid(net / temperature).

    The net is the weighted PREF(v, u) - PREF(u, v) while nothing is placed, so a `Contextual` counts through its
    `start` only. Padding gets 0. The arguments are those of `log_prob`.

    >>> import torch
    >>> soft_ranks(torch.tensor([[[0.0, 0, 9], [9, 0, 9], [0, 0, 0]]])).round(decimals=2)
    tensor([[1., 0., 2.]])
    """
    check_temperature(temperature)
    problem = Problem.of(preferences, lengths, weights, None, sign_temperature)
    if check_values:
        problem.check_values()
    net: Tensor | float = 0.0
    for weight, each in zip(problem.weights.to(problem.dtype), problem.preferences, strict=True):
        preference = each._without_padding(problem.lengths)
        if isinstance(preference, Pairwise):
            matrix = preference.matrix
        else:
            start = preference._start()
            matrix = preference._prefer(start[:, :, None], start[:, None], sign_temperature)
        net = net + weight * (matrix - matrix.mT)
    assert isinstance(net, Tensor)
    ranks = (net / temperature).sigmoid().where(pair_mask(problem.lengths, problem.width), 0).sum(1)
    return ranks if problem.slots is None else ranks.gather(1, problem.slots.argsort(1))
