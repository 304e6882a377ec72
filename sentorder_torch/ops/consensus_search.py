"""The consensus decoder: the order that many drawn orders agree on."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..errors import check_count
from ..runtime.backends import Backend, Computation, resolve_backend
from .greedy_search import fits_triton, greedy_of
from .kernels import consensus_torch, small_problem
from .likelihood import check_temperature
from .operators import operator
from .padding import Lengths
from .preferences import Pairwise
from .problem import Preferences, Problem, Weights

SAMPLES = 32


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
    precedence = net_precedence(problem, backend, check_values, samples, temperature, seed)
    return problem.to_slots(order_by(precedence, problem, backend))


def order_by(precedence: Tensor, problem: Problem, backend: Backend) -> Tensor:
    """Return the greedy orders, `[B, n]`, for a `[B, n, n]` net precedence, under the problem's constraints."""
    chances = Pairwise((1 + precedence) / 2)  # as chances, so that rounding about 0 is within the ties' tolerance
    return greedy_of(Problem.of(chances, problem.lengths, None, problem.must_precede), backend, False)


def net_precedence(
    problem: Problem,
    backend: Backend = "auto",
    check_values: bool = True,
    samples: int = SAMPLES,
    temperature: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """Estimate P(u before v) - P(v before u) without bias, as `[B, n, n]`; 0 in padding.

    It sums p(u) - p(v) over the steps at which both are unplaced. That varies less than counting the draws, and
    is exactly 0 for a pair that nothing tells apart.
    """
    check_count("samples", samples)
    check_temperature(temperature)
    return _net_precedence(problem, resolve_backend(backend, problem.device), check_values, samples, temperature, seed)


@operator(
    "net_precedence",
    "str backend, bool check, int samples, float temperature, int seed",
    lambda problem, *_: problem.blank(problem.width, problem.width, dtype=torch.float64),
)
def _net_precedence(
    problem: Problem, backend: Backend, check_values: bool, samples: int, temperature: float, seed: int
) -> Tensor:
    if not problem.size or not problem.width:
        if check_values:
            problem.check_values()
        return problem.weights.new_zeros(problem.size, problem.width, problem.width)
    draws = _stratified(seed, samples, problem.width, problem.device)
    precedence, fault = NET_PRECEDENCE.run(backend, problem.device, problem, draws, temperature, check_values)
    if check_values and not precedence.is_meta and fault:
        problem.raise_fault()
    return precedence


@lru_cache(maxsize=256)
def _stratified(seed: int, samples: int, width: int, device: torch.device) -> Tensor:
    """`[n, 1, K]`: for each step, a draw from each K-th of the unit interval. Rows do not depend on n."""
    noise = np.random.default_rng(seed % 2**64).random((width, 2, samples))
    return torch.from_numpy((noise[:, :1].argsort(2) + noise[:, 1:]) / samples).to(device)


def _example(like: Problem, *_: object) -> tuple[Problem, Tensor, float, bool]:
    problem = small_problem(like)
    return problem, _stratified(0, 4, problem.width, problem.device), 1.0, True


NET_PRECEDENCE = Computation("consensus", consensus_torch.net_precedence, _example, tolerance=1e-4)
NET_PRECEDENCE.register("numba", "sentorder_torch.ops.kernels.consensus_numba:net_precedence")
NET_PRECEDENCE.register("triton", "sentorder_torch.ops.kernels.consensus_triton:net_precedence", suits=fits_triton)
