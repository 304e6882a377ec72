"""Drawing orders at random."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..errors import check_count
from ..runtime.backends import Backend, resolve_backend
from .kernels.consensus_torch import drawn_steps
from .likelihood import check_temperature, step_log_probs
from .operators import operator
from .padding import Lengths, completed, live_mask
from .problem import Preferences, Problem, Weights


class Sampled(NamedTuple):
    orders: Tensor
    """`[B, k, n]`, padded with -1."""
    log_probs: Tensor
    """`[B, k]`, with gradients."""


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
    """`[B, count, n]`"""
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
