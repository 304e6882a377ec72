"""Drawing orders, and the order that the draws agree on."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import check_count
from .greedy_search import Backend, greedy_of, resolve_backend
from .kernels.greedy_torch import Walk
from .likelihood import check_temperature, step_log_probs
from .operators import operator
from .padding import Lengths, completed, live_mask, rearranged
from .paths import Paths, gains
from .preferences import PI_STEPS, Pairwise
from .problem import Preferences, Problem, Weights

SAMPLES = 32
_CELLS_AT_ONCE = {"cpu": 1 << 20}
_CELLS_AT_ONCE_ELSEWHERE = 1 << 26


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
    for step, (_, _, chosen) in enumerate(_walk(problem, draws, temperature)):
        orders[:, :, step] = chosen
    return orders.where(live_mask(problem.lengths, problem.width)[:, None], -1)


def consensus(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    samples: int = SAMPLES,
    temperature: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """The order, `[B, n]`, that aims at the highest expected Kendall's tau under the distribution of `log_prob`.

    Samples give the chance of each u before v, and `greedy` orders by those chances. Every extract uses the same
    random numbers, so its result depends on its tables and `seed`, and not on its batch.

    Args:
        samples: how many orders to draw. The other arguments are those of `sample`.
    """
    problem = Problem.of(preferences, lengths, weights, must_precede)
    lead = leads(problem, backend, check_values, samples, temperature, seed)
    return problem.to_slots(order_by(lead, problem, backend))


def order_by(lead: Tensor, problem: Problem, backend: Backend) -> Tensor:
    chances = Pairwise((1 + lead) / 2)  # as chances, so that rounding about a lead of 0 is within the ties' tolerance
    return greedy_of(Problem.of(chances, problem.lengths, None, problem.must_precede), backend, False)


def leads(
    problem: Problem,
    backend: Backend = "auto",
    check_values: bool = True,
    samples: int = SAMPLES,
    temperature: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """`[B, n, n]`: an unbiased estimate of P(u before v) - P(v before u); 0 in padding.

    It sums p(u) - p(v) over the steps at which both are unplaced. That varies less than counting the draws, and
    is exactly 0 for a pair that nothing tells apart.
    """
    check_count("samples", samples)
    check_temperature(temperature)
    return _leads(problem, resolve_backend(backend, problem.device), check_values, samples, temperature, seed)


@operator(
    "leads",
    "str backend, bool check, int samples, float temperature, int seed",
    lambda problem, *_: problem.blank(problem.width, problem.width, dtype=torch.float64),
)
def _leads(
    problem: Problem, backend: Backend, check_values: bool, samples: int, temperature: float, seed: int
) -> Tensor:
    draws = _stratified(seed, samples, problem.width, problem.device)
    if backend == "numba" and problem.size and problem.width:
        from .kernels import consensus_numba

        lead, fault = consensus_numba.leads(problem, draws, temperature)
        if check_values and fault:
            problem.raise_fault()
        return lead
    if check_values:
        problem.check_values()
    if not problem.size or not problem.width:
        return problem.weights.new_zeros(problem.size, problem.width, problem.width)
    # Draws pick sentences by their first pi and not by index, so that input order does not steer them.
    start = Walk(problem)
    first_pi = (start.votes()[0].sum(0) * (PI_STEPS / temperature)).nan_to_num().round()
    canonical = first_pi.where(start.remaining, torch.inf).argsort(dim=1, stable=True)
    cells = _CELLS_AT_ONCE.get(problem.device.type, _CELLS_AT_ONCE_ELSEWHERE)
    parts = problem.rearranged(canonical).split(max(1, cells // (samples * problem.width)))
    ahead = torch.cat([_ahead(part, draws, temperature) for part in parts])
    lead = rearranged((ahead - ahead.mT) / samples, canonical.argsort(1))
    if check_values and not lead.is_meta and not lead.isfinite().all():
        problem.raise_fault()
    return lead


@lru_cache(maxsize=64)
def _stratified(seed: int, samples: int, width: int, device: torch.device) -> Tensor:
    """`[n, 1, K]`: for each step, a draw from each K-th of the unit interval. Rows do not depend on n."""
    noise = np.random.default_rng(seed % 2**64).random((width, 2, samples))
    return torch.from_numpy((noise[:, :1].argsort(2) + noise[:, 1:]) / samples).to(device)


def _ahead(problem: Problem, draws: Tensor, temperature: float) -> Tensor:
    """`[B, n, n]`: p(u), summed over the samples and the steps at which v is unplaced."""
    total = problem.weights.new_zeros(problem.size, problem.width, problem.width)
    for chances, remaining, _ in _walk(problem, draws, temperature):
        total.baddbmm_(chances.mT, remaining.double())
    return total


def _walk(problem: Problem, draws: Tensor, temperature: float) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For each step of `draws`, `[n, B or 1, K]`: the chances and the unplaced, `[B, K, n]`, and the choice."""
    paths = Paths(problem, draws.shape[2])
    for draw in draws:
        candidates = paths.candidates()
        chances = gains(paths.pi(), paths.remaining, candidates, "likelihood", temperature).exp()
        reached = candidates & (chances.cumsum(2) > draw[:, :, None])
        # Rounding can leave the total just short of the draw, and unchecked NaN reaches nothing.
        chosen = paths.indices.where(reached, problem.width).amin(2).minimum(paths.indices.where(candidates, 0).amax(2))
        yield chances, paths.remaining, chosen
        paths.place(chosen)
