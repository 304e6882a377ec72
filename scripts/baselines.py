"""Greedy ordering by the five experts, written the way one would without a kernel.

Both are hard-wired to the paper's rules, and skip the tolerances and checks that `ops.greedy` pays for.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from sentorder_torch import ops


class Tables(NamedTuple):
    """`[B, n, n]` each, but for `start`, `[B, n]`."""

    chronological: Tensor
    probabilistic: Tensor
    start: Tensor
    topical: Tensor
    precedent: Tensor
    succedent: Tensor

    @classmethod
    def random(cls, size: int, width: int, device: str) -> "Tables":
        generator = torch.Generator(device).manual_seed(0)
        days = torch.randint(8, (size, width), generator=generator, device=device)
        chances, topical, precedent, succedent = torch.rand(4, size, width, width, generator=generator, device=device)
        start = torch.rand(size, width, generator=generator, device=device)
        chronological = (1 + (days[:, None, :] - days[:, :, None]).sign()) / 2
        return cls(chronological, chances.softmax(2), start.softmax(1), topical, precedent, succedent)

    def head(self, size: int) -> "Tables":
        return Tables(*(table[:size] for table in self))

    def preferences(self) -> list[ops.Pairwise | ops.Contextual]:
        return [
            ops.Pairwise(self.chronological),
            ops.Contextual(self.probabilistic, "last", "difference", self.start),
            ops.Contextual(self.topical, "max", "sign"),
            ops.Contextual(self.precedent, "max", "sign"),
            ops.Contextual(self.succedent, "last", "sign"),
        ]


def eager_greedy(tables: Tables, weights: Sequence[float]) -> Tensor:
    size, width = tables.start.shape
    extracts = torch.arange(size, device=tables.start.device)
    fixed = weights[0] * (tables.chronological - tables.chronological.mT)
    chance, left = tables.start, torch.ones_like(tables.start)
    topic = precedence = succession = torch.zeros_like(chance)
    order = []
    for _ in range(width):
        net = fixed.add(chance[:, :, None] - chance[:, None, :], alpha=weights[1])
        for weight, score in zip(weights[2:], (topic, precedence, succession), strict=True):
            net.add_((score[:, :, None] - score[:, None, :]).sign_(), alpha=weight)
        chosen = (net * left[:, None, :]).sum(2).masked_fill(left == 0, -torch.inf).argmax(1)
        order.append(chosen)
        left = left.scatter(1, chosen[:, None], 0)
        chance, succession = tables.probabilistic[extracts, chosen], tables.succedent[extracts, chosen]
        topic = torch.maximum(topic, tables.topical[extracts, chosen])
        precedence = torch.maximum(precedence, tables.precedent[extracts, chosen])
    return torch.stack(order, 1)


def python_greedy(extract: Sequence[Any], weights: Sequence[float]) -> list[int]:
    """`extract` is one extract's `Tables`, as nested lists."""
    chronological, probabilistic, chance, topical, precedent, succedent = extract
    left, order = list(range(len(chance))), []
    topic = precedence = succession = [0.0] * len(chance)

    def compare(mine: float, theirs: float) -> float:
        return 1.0 if mine > theirs else 0.0 if mine < theirs else 0.5

    def prefer(u: int, v: int) -> float:
        total: float = weights[0] * chronological[u][v] + weights[1] * (1 + chance[u] - chance[v]) / 2
        total += weights[2] * compare(topic[u], topic[v]) + weights[3] * compare(precedence[u], precedence[v])
        return total + weights[4] * compare(succession[u], succession[v])

    while left:
        chosen = max(left, key=lambda u: sum(prefer(u, v) - prefer(v, u) for v in left if v != u))
        order.append(chosen)
        left.remove(chosen)
        chance, succession = probabilistic[chosen], succedent[chosen]
        topic, precedence = list(map(max, topic, topical[chosen])), list(map(max, precedence, precedent[chosen]))
    return order
