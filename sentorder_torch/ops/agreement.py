"""How far preferences agree with an order, and by what margin each placement won."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .kernels.greedy_torch import Walk
from .padding import pair_mask
from .preferences import Preference
from .problem import Problem


def agreement(preferences: Sequence[Preference], order: Tensor, lengths: Tensor) -> Tensor:
    """`[B, E]` float64: the mean of PREF(u, v, Q) over the pairs with u before v in `order`, `[B, n]`.

    Q is what comes before u. NaN for an extract of fewer than two sentences.
    """
    pairs = pair_mask(lengths, order.shape[1]).triu(1)
    totals = [each._along(order, lengths).where(pairs, 0).sum((1, 2), dtype=torch.float64) for each in preferences]
    return torch.stack(totals, 1) / pairs.sum((1, 2))[:, None]


def abstain(preferences: Sequence[Preference], weights: Tensor, order: Tensor, lengths: Tensor) -> Tensor:
    """Return `[B]` bool: true if a text has several sentences, and no weighted preference has an opinion on `order`."""
    pairs, silent = pair_mask(lengths, order.shape[1]).triu(1), lengths > 1
    for preference, weight in zip(preferences, weights.tolist(), strict=True):
        if weight and silent.any():
            silent &= ~((preference._along(order, lengths) != 0.5) & pairs).flatten(1).any(1)
    return silent


class Margins(NamedTuple):
    """For each step of each order. A sentence index is -1 where there is none."""

    runner_up: Tensor
    """`[B, n]`: the best of the other candidates."""
    shares: Tensor
    """`[B, n, E]`: how much more pi each preference gave the placed sentence than the runner-up."""
    standing: Tensor
    """`[B, n]`: 1, 0 or -1, as the placed sentence was ahead of the runner-up, tied with it, or behind."""
    held_back: Tensor
    """`[B, n]`: a sentence that would have won but for `must_precede`."""


def margins(problem: Problem, order: Tensor) -> Margins:
    """Retrace `order`, `[B, n]` with n > 0, through `problem`."""
    walk, width = Walk(problem), problem.width
    steps = []
    for chosen in order.clamp(min=0).unbind(1):
        shares, slack = walk.votes()
        pi, candidates = shares.sum(0), walk.candidates()
        runner_up = walk.best(pi, slack, candidates & (walk.indices != chosen[:, None]))
        blocked = walk.best(pi, slack, walk.remaining & ~candidates)
        contested = runner_up < width
        lower, upper = pi - slack, pi + slack
        margin = (_at(shares, chosen) - _at(shares, runner_up)).where(contested, 0).T
        ahead, behind = _at(lower, chosen) > _at(upper, runner_up), _at(upper, chosen) < _at(lower, runner_up)
        outranked = (blocked < width) & (_at(lower, blocked) > _at(upper, chosen))
        steps.append((runner_up.where(contested, -1), margin, ahead.int() - behind.int(), blocked.where(outranked, -1)))
        walk.place(chosen)
    return Margins(*(torch.stack(field, 1) for field in zip(*steps, strict=True)))


def _at(values: Tensor, sentence: Tensor) -> Tensor:
    """`[..., B, n]` -> `[..., B]`"""
    return values[..., torch.arange(len(sentence), device=sentence.device), sentence.clamp(max=values.shape[-1] - 1)]
