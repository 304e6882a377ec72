"""Moving one sentence of an order, and what that gains in likelihood."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from .likelihood import step_log_probs, step_logits, unplaced
from .padding import live_mask, pair_mask, rearranged, rows
from .preferences import Contextual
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


def place_likelihoods(problem: Problem, order: Tensor) -> Tensor:
    """Return the `[B, n]` log-probabilities of each completed order with its last sentence moved to each place.

    It costs as much as three orders. Before that sentence is placed, the steps are those of `order`. Afterwards they
    are those of the order that it opens, but for the one step at which it is the last placed. Constraints play no part.
    """
    last = problem.lengths - 1
    live = live_mask(problem.lengths, problem.width)
    opened = moved(order, last, torch.zeros_like(last))
    sentence = opened[:, :1]
    as_if_last = tuple(
        replace(each, table=rows(each.table, sentence).expand_as(each.table))
        if isinstance(each, Contextual) and each.carry == "last"
        else each
        for each in problem.preferences
    )

    def steps(of: Problem, along: Tensor) -> Tensor:
        logits = step_logits(of, along) @ of.weights.to(of.dtype)
        return logits.masked_fill(~unplaced(of.lengths, of.width), -torch.inf).log_softmax(2).where(live[..., None], 0)

    while_waiting = steps(problem, order)
    passed_over = while_waiting.diagonal(dim1=1, dim2=2)
    chosen = while_waiting.gather(2, last[:, None, None].expand(-1, problem.width, 1))[..., 0]
    straight_after = steps(replace(problem, preferences=as_if_last), opened).diagonal(dim1=1, dim2=2)
    later = steps(problem, opened).diagonal(dim1=1, dim2=2).flip(1).cumsum(1).flip(1)
    total = passed_over.cumsum(1) - passed_over + chosen + pad(straight_after, (-1, 1)) + pad(later, (-2, 2))
    return total.where(live, -torch.inf)
