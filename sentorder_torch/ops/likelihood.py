"""The distribution over orders that places each sentence with probability softmax(pi / |V|)."""

import math

import torch
from torch import Tensor

from .padding import Lengths, columns, live_mask, rearranged
from .preferences import Pairwise, Preference
from .problem import Preferences, Problem, Weights


def log_prob(
    preferences: Preferences,
    order: Tensor,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    check_values: bool = True,
) -> Tensor:
    """The log-probability that `sample` draws `order`, with no loop over steps.

    Gradients reach the tables and the weights, and are 0 in padding.

    Args:
        order: `[B, n]`, padded with -1, which gives the lengths unless `lengths` does.
        temperature: divides pi / |V|.
        sign_temperature: above 0, a `sign` comparison becomes sigmoid((s(u) - s(v)) / this), so that gradients reach
            its table too. That takes memory for n^3 values. The other arguments are those of `greedy`.

    Returns:
        `[B]`; minus infinity for an order that breaks `must_precede`.

    >>> log_prob(torch.zeros(1, 3, 3), torch.tensor([[2, 0, 1]])).exp()
    tensor([0.1667])
    """
    check_temperature(temperature)
    problem, order = Problem.along(order, preferences, lengths, weights, must_precede, sign_temperature, check_values)
    return step_log_probs(problem, order, temperature).sum(1)


def check_temperature(temperature: float) -> None:
    if not 0 < temperature < math.inf:
        raise ValueError(f"temperature must be a finite number above 0, got {temperature}")


def step_log_probs(problem: Problem, order: Tensor, temperature: float = 1.0) -> Tensor:
    """`[B, n]`: the log-probability of each placement of the completed `order`, given those before it; 0 in padding."""
    live = live_mask(problem.lengths, problem.width)
    candidates = unplaced(problem.lengths, problem.width)
    if problem.must_precede is not None:
        edges = rearranged(problem.must_precede, order) & live[:, :, None]
        candidates = candidates & (edges.flip(1).cumsum(1).flip(1) == 0)
    logits = (step_logits(problem, order) * problem.weights.to(problem.dtype)).sum(3) / temperature
    # A step with no candidate keeps its finite logits, since a row of -inf would give NaN gradients.
    steps = logits.where(candidates | ~candidates.any(2, keepdim=True), -torch.inf).log_softmax(2)
    return steps.diagonal(dim1=1, dim2=2).where(candidates.diagonal(dim1=1, dim2=2), -torch.inf).where(live, 0)


def step_logits(problem: Problem, order: Tensor) -> Tensor:
    """`[B, n, n, E]`: at step t of the completed `order`, each pi / |V| of the sentence at place j >= t; else 0."""
    remaining = unplaced(problem.lengths, problem.width)
    shares = torch.stack([_pi_along(each, order, problem) for each in problem.preferences], 3)
    return shares.where(remaining[..., None], 0) / remaining.sum(2).clamp(min=1)[:, :, None, None]


def _pi_along(preference: Preference, order: Tensor, problem: Problem) -> Tensor:
    preference = preference._without_padding(problem.lengths)
    if isinstance(preference, Pairwise):
        matrix = rearranged(preference.matrix, order)
        return (matrix.mT - matrix).flip(1).cumsum(1).flip(1)
    scores = columns(preference._scores_along(order)[:, :-1], order)
    return preference._pi(scores, unplaced(problem.lengths, problem.width), problem.sign_temperature)


def unplaced(lengths: Tensor, width: int) -> Tensor:
    """`[B, n, n]` bool: is place j still to be filled at step t?"""
    return live_mask(lengths, width)[:, None, :].expand(-1, width, -1).triu()
