"""Greedy ordering in plain PyTorch: the definition that the fused kernels must match."""

import torch
from torch import Tensor

from ..padding import live_mask, pair_mask
from ..preferences import PI_TOLERANCE, Contextual, Pairwise, tie_ceiling
from ..problem import Problem


class _PairwiseVoter:
    def __init__(self, preference: Pairwise, pairs: Tensor) -> None:
        matrix = preference.matrix.where(pairs, 0).double()
        self.net = matrix - matrix.mT
        self.gross = (matrix.abs() + matrix.abs().mT).where(self.net != 0, 0)

    def pi(self, remaining: Tensor) -> tuple[Tensor, Tensor]:
        rivals = remaining.double()[:, :, None]
        return (self.net @ rivals)[:, :, 0], (self.gross @ rivals)[:, :, 0]

    def place(self, chosen: Tensor, first: bool) -> None:
        pass


class _ContextualVoter:
    def __init__(self, preference: Contextual) -> None:
        self.preference = preference
        self.scores = preference._start()

    def pi(self, remaining: Tensor) -> tuple[Tensor, Tensor]:
        if self.preference.compare == "difference":
            # The full sum also subtracts the total of s, which is the same for every u.
            pi = self.scores.double() * remaining.sum(1, keepdim=True)
        else:
            scores = self.scores.where(remaining, torch.nan)
            beats = (scores[:, :, None] > tie_ceiling(scores)[:, None, :]).view(torch.uint8)
            pi = (beats.sum(2, dtype=torch.int32) - beats.sum(1, dtype=torch.int32)).double()
        return pi, pi.abs()

    def place(self, chosen: Tensor, first: bool) -> None:
        self.scores = self.preference._carried(self.scores, _row(self.preference.table, chosen), first)


class Walk:
    """A batch of orders being built, one sentence a step."""

    def __init__(self, problem: Problem) -> None:
        pairs = pair_mask(problem.lengths, problem.width)
        self.problem = problem
        self.steps_taken = 0
        self.indices = torch.arange(problem.width, device=problem.device)
        self.remaining = live_mask(problem.lengths, problem.width)
        self.voters = [
            _PairwiseVoter(each, pairs) if isinstance(each, Pairwise) else _ContextualVoter(each)
            for each in problem.preferences
        ]
        self.blockers = torch.zeros_like(self.remaining, dtype=torch.int32)
        if problem.must_precede is not None:
            self.blockers = (problem.must_precede & self.remaining[:, :, None]).sum(1, dtype=torch.int32)

    def candidates(self) -> Tensor:
        """`[B, n]` bool: the sentences that may come next."""
        return self.remaining & (self.blockers == 0)

    def votes(self) -> tuple[Tensor, Tensor]:
        """Each preference's weighted share of pi, `[E, B, n]`, and the uncertainty of their sum, `[B, n]`."""
        shares, sizes = zip(*(voter.pi(self.remaining) for voter in self.voters), strict=True)
        weights = self.problem.weights[:, None, None]
        return weights * torch.stack(shares), PI_TOLERANCE * (weights.abs() * torch.stack(sizes)).sum(0)

    def best(self, pi: Tensor, slack: Tensor, among: Tensor) -> Tensor:
        """`[B]`: the lowest index in `among` whose pi ties with the highest; n where there is none."""
        bar = (pi - slack).where(among, -torch.inf).amax(1, keepdim=True)
        return self.first(among & (pi + slack >= bar))

    def first(self, among: Tensor) -> Tensor:
        return self.indices.where(among, self.problem.width).amin(1)

    def place(self, chosen: Tensor) -> None:
        """Place `chosen`, `[B]`. Its value does not matter for extracts that are complete."""
        chosen = chosen.clamp(0, self.problem.width - 1)
        self.remaining = self.remaining & (self.indices != chosen[:, None])
        for voter in self.voters:
            voter.place(chosen, first=self.steps_taken == 0)
        if self.problem.must_precede is not None:
            self.blockers = self.blockers - _row(self.problem.must_precede, chosen).int()
        self.steps_taken += 1


def greedy(problem: Problem, check_values: bool) -> tuple[Tensor, Tensor]:
    """The orders, `[B, n]`, and a scalar that is true if the problem has a fault."""
    walk = Walk(problem)
    fault = problem.has_bad_values() if check_values else problem.lengths.new_zeros((), dtype=torch.bool)
    steps = []
    for _ in range(problem.width):
        shares, slack = walk.votes()
        candidates = walk.candidates()
        if check_values:
            overflows = (walk.remaining & ~slack.isfinite()).any(1) & (walk.remaining.sum(1) > 1)
            fault = fault | (overflows | (walk.remaining.any(1) & ~candidates.any(1))).any()
        chosen = walk.best(shares.sum(0), slack, candidates)
        # Unchecked NaN or a circle leaves no winner; the result is still a permutation.
        chosen = chosen.where(chosen < problem.width, walk.first(candidates))
        chosen = chosen.where(chosen < problem.width, walk.first(walk.remaining))
        steps.append(chosen.where(chosen < problem.width, -1))
        walk.place(chosen)
    return torch.stack(steps, 1), fault


def _row(table: Tensor, chosen: Tensor) -> Tensor:
    return table[torch.arange(len(table), device=table.device), chosen]
