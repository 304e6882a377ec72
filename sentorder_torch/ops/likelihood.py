"""The distribution over orders that places each sentence with probability softmax(pi / |V|).

V is the set of unplaced sentences, and pi is as in `greedy`. Here are log-probabilities, draws and soft ranks.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..errors import check_count
from ..runtime.backends import Backend, resolve_backend
from .kernels.consensus_torch import drawn_steps
from .operators import operator
from .padding import Lengths, columns, completed, live_mask, pair_mask, rearranged
from .preferences import Pairwise, Preference
from .problem import Preferences, Problem, Weights


class Sampled(NamedTuple):
    orders: Tensor
    """`[B, k, n]`, padded with -1."""
    log_probs: Tensor
    """`[B, k]`, with gradients."""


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


def sample(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw an order for each extract, `[B, n]`, from the distribution of `log_prob`.

    Args:
        generator: the global one if not given. The other arguments are those of `greedy` and `log_prob`.
    """
    problem = Problem.of(preferences, lengths, weights, must_precede, sign_temperature)
    resolve_backend(backend, problem.device)
    return problem.to_slots(_drawn(problem, 1, temperature, generator, check_values)[:, 0])


def sample_with_log_prob(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    samples: int = 1,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    check_values: bool = True,
    temperature: float = 1.0,
    sign_temperature: float = 0.0,
    generator: torch.Generator | None = None,
) -> Sampled:
    """`samples` independent draws of `sample` for each extract, with their `log_prob`."""
    check_count("samples", samples)
    problem = Problem.of(preferences, lengths, weights, must_precede, sign_temperature)
    orders = _drawn(problem, samples, temperature, generator, check_values)
    repeated = problem.select(torch.arange(problem.size * samples, device=problem.device) // samples)
    steps = step_log_probs(repeated, completed(orders.flatten(0, 1), repeated.lengths), temperature)
    return Sampled(problem.to_slots(orders), steps.sum(1).view(problem.size, samples))


def _drawn(problem: Problem, count: int, temperature: float, generator: torch.Generator | None, check: bool) -> Tensor:
    """Draw `count` orders of each extract, `[B, count, n]`."""
    check_temperature(temperature)
    shape = (problem.width, problem.size, count)
    if generator is None:  # even generator=None stops `torch.compile` from varying the shape
        draws = torch.rand(shape, device=problem.device, dtype=torch.float64)
    else:
        draws = torch.rand(shape, generator=generator, device=generator.device, dtype=torch.float64)
    return _follow(problem, draws.to(problem.device), temperature, check)


@operator(
    "sample",
    "Tensor draws, float temperature, bool check",
    lambda problem, draws, *_: problem.blank(draws.shape[2], problem.width),
)
def _follow(problem: Problem, draws: Tensor, temperature: float, check_values: bool) -> Tensor:
    if check_values:
        problem.check_values()
    orders = problem.blank(draws.shape[2], problem.width)
    for step, (_, _, chosen) in enumerate(drawn_steps(problem, draws, temperature)):
        orders[:, :, step] = chosen
    return orders.where(live_mask(problem.lengths, problem.width)[:, None], -1)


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
