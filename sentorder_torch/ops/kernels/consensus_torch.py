"""The sampling behind `consensus` in plain PyTorch: the definition that its kernels must match."""

from collections.abc import Iterator

import torch
from torch import Tensor

from ..padding import rearranged
from ..paths import Paths, gains
from ..preferences import PI_STEPS
from ..problem import Problem
from .greedy_torch import Walk

_CELLS_AT_ONCE = {"cpu": 1 << 20}
_CELLS_AT_ONCE_ELSEWHERE = 1 << 26


def net_precedence(problem: Problem, draws: Tensor, temperature: float, check_values: bool) -> tuple[Tensor, Tensor]:
    """Return the `[B, n, n]` estimate for `[n, 1, K]` draws, and a scalar that is true if the problem has a fault."""
    if check_values:
        problem.check_values()
    samples = draws.shape[2]
    # Draws pick sentences by their first pi and not by index, so that input order does not steer them.
    start = Walk(problem)
    first_pi = (start.votes()[0].sum(0) * (PI_STEPS / temperature)).nan_to_num().round()
    canonical = first_pi.where(start.remaining, torch.inf).argsort(dim=1, stable=True)
    cells = _CELLS_AT_ONCE.get(problem.device.type, _CELLS_AT_ONCE_ELSEWHERE)
    parts = problem.rearranged(canonical).split(max(1, cells // (samples * problem.width)))
    ahead = torch.cat([_ahead(part, draws, temperature) for part in parts])
    precedence = rearranged((ahead - ahead.mT) / samples, canonical.argsort(1))
    return precedence, ~precedence.isfinite().all()


def _ahead(problem: Problem, draws: Tensor, temperature: float) -> Tensor:
    """`[B, n, n]`: p(u), summed over the samples and the steps at which v is unplaced."""
    total = problem.weights.new_zeros(problem.size, problem.width, problem.width)
    for chances, remaining, _ in drawn_steps(problem, draws, temperature):
        total.baddbmm_(chances.mT, remaining.double())
    return total


def drawn_steps(problem: Problem, draws: Tensor, temperature: float) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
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
