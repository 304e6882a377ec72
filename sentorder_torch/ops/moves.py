"""Moving one sentence of an order, and what that gains in likelihood."""

from dataclasses import replace

import torch
from torch import Tensor

from .likelihood import step_log_probs
from .padding import pair_mask, rearranged
from .problem import Problem

_CELLS_AT_ONCE = 1 << 20


def moved(order: Tensor, source: Tensor, target: Tensor) -> Tensor:
    """Take `[..., n]` orders, and move the sentence at each one's place `source`, `[...]`, to the place `target`."""
    places = torch.arange(order.shape[-1], device=order.device)
    source = source[..., None]
    target = target[..., None]
    closes_the_gap = (places >= source) & (places < target)
    makes_room = (places <= source) & (places > target)
    return order.gather(-1, (places + closes_the_gap.long() - makes_room.long()).where(places != target, source))


def across(of_pairs: Tensor) -> Tensor:
    """Sum a value over the pairs that each move reverses.

    Args:
        of_pairs: `[B, n, n]`, by place; only the entries above the diagonal are read.

    Returns:
        `[B, n, n]`, for the move from each place to each other.
    """
    upper = of_pairs.triu(1)
    return upper.cumsum(2) + upper.mT.flip(2).cumsum(2).flip(2)


def rough_gains(problem: Problem, order: Tensor) -> Tensor:
    """Rank every move of the completed `order` at little cost, as `[B, n, n]`: by the pairs that it reverses.

    It is minus infinity for what is no move. Of two moves that swap the same neighbours, only the later one counts.
    """
    agreement = sum(
        weight * (2 * preference._without_padding(problem.lengths)._along(order, problem.lengths) - 1)
        for weight, preference in zip(problem.weights.to(problem.dtype), problem.preferences, strict=True)
    )
    assert isinstance(agreement, Tensor)
    is_move = pair_mask(problem.lengths, problem.width)
    return across(-agreement).where(is_move.tril(-1) | is_move.triu(2), -torch.inf)


def mended_constraints(must_precede: Tensor, order: Tensor) -> Tensor:
    """Count, for every move of the completed `order`, the constraints that it mends less those that it breaks."""
    edges = rearranged(must_precede, order).long()
    return across(edges.mT - edges)


def harms(sources: Tensor, targets: Tensor) -> Tensor:
    """Take `[B, K]` moves. Return `[B, K, K]` bool: were the second one right, the first would leave more pairs wrong.

    Moves in separate parts of a text can both be right, so they do not count.
    """
    low, high = sources.minimum(targets), sources.maximum(targets)
    overlap = high[:, :, None].minimum(high[:, None]) - low[:, :, None].maximum(low[:, None])
    passes = (low[:, :, None] <= sources[:, None]) & (sources[:, None] <= high[:, :, None])
    reversed_by_both = overlap.where(sources[:, :, None] == sources[:, None], passes & passes.mT)
    return (overlap >= 0) & ((high - low)[:, :, None] > 2 * reversed_by_both)


def likelihoods(problem: Problem, orders: Tensor) -> Tensor:
    """Return the `[B, K]` log-probabilities of `[B, K, n]` completed orders, with no regard to constraints."""
    free = replace(problem, must_precede=None)
    size, count, width = orders.shape
    extracts = torch.arange(size * count, device=orders.device) // count
    step = max(1, _CELLS_AT_ONCE // width**2)
    parts = [
        step_log_probs(free.select(own), part).sum(1)
        for own, part in zip(extracts.split(step), orders.flatten(0, 1).split(step), strict=True)
    ]
    return torch.cat(parts).view(size, count)
