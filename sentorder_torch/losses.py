"""Losses that train preferences towards an order, or towards a reward.

They take the arguments of `ops.log_prob`. An extract of fewer than two sentences has loss 0 and stays out of the
mean; `reduction="none"` gives `[B]`. With `check_values=False`, none makes the host wait for a GPU.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn.functional import softplus

from . import ops
from .errors import check_choice
from .ops.likelihood import check_temperature, step_log_probs
from .ops.padding import Lengths, can_read, pair_mask
from .ops.problem import Preferences, Problem, Weights

__all__ = ["agreement", "listwise", "pairwise", "self_critical"]

Reduction = Literal["mean", "sum", "none"]


def listwise(
    preferences: Preferences,
    order: Tensor,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    reduction: Reduction = "mean",
    check_values: bool = True,
) -> Tensor:
    """Minus `ops.log_prob` of `order`, `[B, n]`, over its number of choices, so that long texts weigh no more.

    Pairs of `must_precede` that `order` breaks are ignored, since writers often depart from source order.

    >>> listwise(torch.zeros(1, 2, 2), torch.tensor([[1, 0]]))
    tensor(0.6931)
    """
    check_temperature(temperature)
    problem, order = Problem.along(order, preferences, lengths, weights, must_precede, sign_temperature, check_values)
    if problem.must_precede is not None:
        ranks = order.argsort(1)
        problem = replace(problem, must_precede=problem.must_precede & (ranks[:, :, None] < ranks[:, None]))
    losses = -step_log_probs(problem, order, temperature).sum(1) / (problem.lengths - 1).clamp(min=1)
    return _reduced(losses, problem.lengths, reduction)


def pairwise(
    preferences: Preferences,
    order: Tensor,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    reduction: Reduction = "mean",
    check_values: bool = True,
) -> Tensor:
    """The mean logistic loss of the pairs with u before v in `order`, `[B, n]`.

    A pair's logit is the weighted PREF(u, v, Q) - PREF(v, u, Q), where Q is what comes before u.
    """
    check_temperature(temperature)
    problem, order = Problem.along(order, preferences, lengths, weights, None, sign_temperature, check_values)
    return _mean_of_pairs(
        softplus(-_weighted(problem, order, lambda pref: 2 * pref - 1) / temperature), problem, reduction
    )


def agreement(
    preferences: Preferences,
    order: Tensor,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    sign_temperature: float = 0.0,
    reduction: Reduction = "mean",
    check_values: bool = True,
) -> Tensor:
    """The loss of Bollegala et al. 2005: the weighted sum of 1 - PREF(u, v, Q), as a mean over the same pairs.

    It is linear, so it suits preferences from 0 to 1; logits would be driven without bound.
    """
    problem, order = Problem.along(order, preferences, lengths, weights, None, sign_temperature, check_values)
    return _mean_of_pairs(_weighted(problem, order, lambda pref: 1 - pref), problem, reduction)


def self_critical(
    preferences: Preferences,
    reward: Callable[[Tensor], Tensor],
    lengths: Lengths = None,
    *,
    samples: int = 4,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    generator: torch.Generator | None = None,
    reduction: Reduction = "mean",
    check_values: bool = True,
) -> Tensor:
    """A policy gradient that raises the expected reward, with the greedy order's as its baseline (Rennie et al. 2017).

    Only its gradient means anything: to follow training, log the reward.

    Args:
        reward: `[B, n]` orders -> `[B]`, such as a metric with its reference bound, or `Orderer.scorer(batch)`.
            It gets no gradient, and NaN counts as no better and no worse than the baseline.
    """
    drawn = ops.sample_with_log_prob(
        preferences,
        lengths,
        samples=samples,
        weights=weights,
        must_precede=must_precede,
        temperature=temperature,
        sign_temperature=sign_temperature,
        generator=generator,
        check_values=check_values,
    )
    greedy = ops.greedy(preferences, lengths, weights=weights, must_precede=must_precede, check_values=False)
    with torch.no_grad():
        rewards = [reward(order) for order in (greedy, *drawn.orders.unbind(1))]
    if not isinstance(rewards[0], Tensor) or rewards[0].shape != greedy.shape[:1]:
        raise ValueError(f"reward must return a tensor of shape [{len(greedy)}], got {rewards[0]!r}")
    table = torch.stack(rewards, 1).detach().to(drawn.log_probs)
    if check_values and can_read(table) and table.isinf().any():
        raise ValueError("reward returned an infinite value")
    advantages = (table[:, 1:] - table[:, :1]).nan_to_num(0, 0, 0)
    return _reduced(-(advantages * drawn.log_probs).mean(1), (greedy >= 0).sum(1), reduction)


def _weighted(problem: Problem, order: Tensor, term: Callable[[Tensor], Tensor]) -> Tensor:
    """`[B, n, n]`: the weighted sum of `term(PREF)` between the places of `order`."""
    lengths = problem.lengths
    terms = [
        term(each._without_padding(lengths)._along(order, lengths, problem.sign_temperature))
        for each in problem.preferences
    ]
    return (torch.stack(terms, 3) * problem.weights.to(problem.dtype)).sum(3)


def _mean_of_pairs(losses: Tensor, problem: Problem, reduction: Reduction) -> Tensor:
    pairs = pair_mask(problem.lengths, problem.width).triu(1)
    return _reduced(losses.where(pairs, 0).sum((1, 2)) / pairs.sum((1, 2)).clamp(min=1), problem.lengths, reduction)


def _reduced(losses: Tensor, lengths: Tensor, reduction: Reduction) -> Tensor:
    check_choice("reduction", reduction, get_args(Reduction))
    if reduction == "none":
        return losses
    return losses.sum() / (lengths > 1).sum().clamp(min=1) if reduction == "mean" else losses.sum()
