"""Drawing orders, and the order that the draws agree on."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..errors import check_count
from .decode import Backend, greedy_of, resolve_backend
from .likelihood import check_temperature
from .orders import Lengths, live_mask, rearranged
from .paths import Paths, gains
from .preferences import Pairwise
from .problem import Preferences, Problem, Weights

SAMPLES = 32
_CELLS_AT_ONCE = {"cpu": 1 << 20}
_CELLS_AT_ONCE_ELSEWHERE = 1 << 26


@torch.no_grad()
def sample(
    preferences: Preferences,
    lengths: Lengths = None,
    *,
    weights: Weights = None,
    must_precede: Tensor | None = None,
    backend: Backend = "auto",
    check_values: bool = True,
    temperature: float = 1.0,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw an order for each extract, `[B, n]`, from the distribution of `log_prob`.

    Args:
        temperature: divides pi / |V|.
        generator: on any device; the global one if not given. The other arguments are those of `greedy`.
    """
    check_temperature(temperature)
    problem = Problem.of(preferences, lengths, weights, must_precede)
    resolve_backend(backend, problem.device)
    if check_values:
        problem.check_values()
    where = problem.device if generator is None else generator.device
    draws = torch.rand(problem.width, problem.size, 1, generator=generator, device=where, dtype=torch.float64)
    order = problem.lengths.new_empty(problem.size, problem.width)
    for step, (_, _, chosen) in enumerate(_walk(problem, draws.to(problem.device), temperature)):
        order[:, step] = chosen[:, 0]
    return order.where(live_mask(problem.lengths, problem.width), -1)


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
    return order_by(leads(problem, backend, check_values, samples, temperature, seed), problem, backend)


def order_by(lead: Tensor, problem: Problem, backend: Backend) -> Tensor:
    chances = Pairwise((1 + lead) / 2)  # as chances, so that rounding about a lead of 0 is within the ties' tolerance
    return greedy_of(Problem.of(chances, problem.lengths, None, problem.must_precede), backend, False)


@torch.no_grad()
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
    backend = resolve_backend(backend, problem.device)
    if check_values:
        problem.check_values()
    if not problem.size or not problem.width:
        return problem.weights.new_zeros(problem.size, problem.width, problem.width)
    # Draws pick sentences by their first pi and not by index, so that input order does not steer them.
    start = Paths(problem)
    canonical = start.pi()[:, 0].nan_to_num().where(start.remaining[:, 0], torch.inf).argsort(dim=1, stable=True)
    problem, draws = problem.rearranged(canonical), _stratified(seed, samples, problem.width).to(problem.device)
    if backend == "numba":
        from .kernels import leads_numba

        ahead = leads_numba.ahead(problem, draws, temperature)
    else:
        cells = _CELLS_AT_ONCE.get(problem.device.type, _CELLS_AT_ONCE_ELSEWHERE)
        parts = problem.split(max(1, cells // (samples * problem.width)))
        ahead = torch.cat([_ahead(part, draws, temperature) for part in parts])
    lead = rearranged((ahead - ahead.mT) / samples, canonical.argsort(1))
    if check_values and not lead.is_meta and not lead.isfinite().all():
        problem.raise_fault()
    return lead


@lru_cache(maxsize=64)
def _stratified(seed: int, samples: int, width: int) -> Tensor:
    """`[n, 1, K]`: for each step, a draw from each K-th of the unit interval. Rows do not depend on n."""
    noise = np.random.default_rng(seed % 2**64).random((width, 2, samples))
    return torch.from_numpy((noise[:, :1].argsort(2) + noise[:, 1:]) / samples)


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
