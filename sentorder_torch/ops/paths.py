"""Several partial orders of each extract, grown side by side: the state of beam search and of sampling."""

from typing import Literal

import torch
from torch import Tensor

from .padding import live_mask, rows
from .preferences import Contextual, Pairwise
from .problem import Problem

Objective = Literal["agreement", "likelihood"]


class Paths:
    """K paths for each of B extracts. Tensors are `[B, K, n]` unless said otherwise."""

    def __init__(self, problem: Problem, count: int = 1) -> None:
        shape = (problem.size, count, problem.width)
        self.net, self.contextual, self.edges = summed(problem)
        self.indices = torch.arange(problem.width, device=problem.device)
        self.remaining = live_mask(problem.lengths, problem.width)[:, None].expand(shape)
        self.scores = [preference._start()[:, None].expand(shape) for _, preference in self.contextual]
        self.pairwise = self.net.sum(2)[:, None].expand(shape)
        self.blockers = None if self.edges is None else self.edges.sum(1, dtype=torch.int32)[:, None].expand(shape)
        self.sign_temperature, self.is_first = problem.sign_temperature, True

    def candidates(self) -> Tensor:
        """Where an unchecked circle leaves none, every remaining sentence is one."""
        if self.blockers is None:
            return self.remaining
        free = self.remaining & (self.blockers == 0)
        return free.where(free.any(2, keepdim=True), self.remaining)

    def pi(self) -> Tensor:
        total = self.pairwise
        for (weight, preference), scores in zip(self.contextual, self.scores, strict=True):
            total = total + weight * preference._pi(scores, self.remaining, self.sign_temperature)
        return total

    def keep(self, parents: Tensor) -> None:
        """Go on with the paths that `parents`, `[B, K']`, names."""
        self.remaining, self.pairwise = rows(self.remaining, parents), rows(self.pairwise, parents)
        self.scores = [rows(scores, parents) for scores in self.scores]
        self.blockers = None if self.blockers is None else rows(self.blockers, parents)

    def place(self, chosen: Tensor) -> None:
        """Place `chosen`, `[B, K]`. Any index will do for a path that is complete."""
        self.remaining = self.remaining & (self.indices != chosen[:, :, None])
        self.pairwise = self.pairwise + rows(self.net, chosen)  # net(u, q) leaves the sum, and is -net(q, u)
        self.scores = [
            preference._carried(scores, rows(preference.table, chosen), self.is_first)
            for (_, preference), scores in zip(self.contextual, self.scores, strict=True)
        ]
        if self.blockers is not None and self.edges is not None:
            self.blockers = self.blockers - rows(self.edges, chosen).int()
        self.is_first = False


def summed(problem: Problem) -> tuple[Tensor, list[tuple[Tensor, Contextual]], Tensor | None]:
    """With padding zeroed: the weighted net of all pairwise preferences, the weighted others, and the constraints."""
    net = problem.weights.new_zeros(problem.size, problem.width, problem.width)
    contextual = []
    for weight, each in zip(problem.weights, problem.preferences, strict=True):
        preference = each._without_padding(problem.lengths)
        if isinstance(preference, Pairwise):
            net = net + weight * (preference.matrix.double() - preference.matrix.mT)
        else:
            contextual.append((weight[None], preference))  # with a dimension, so that products are float64
    live = live_mask(problem.lengths, problem.width)
    return net, contextual, None if problem.must_precede is None else problem.must_precede & live[:, :, None]


def gains(pi: Tensor, remaining: Tensor, candidates: Tensor, objective: Objective, temperature: float = 1.0) -> Tensor:
    """What placing each sentence adds to the objective, `[..., n]`; minus infinity unless it is a candidate."""
    if objective == "likelihood":
        logits = pi / (remaining.sum(-1, keepdim=True) * temperature)
        pi = logits.where(candidates, -torch.inf).log_softmax(-1)
    return pi.where(candidates, -torch.inf)
