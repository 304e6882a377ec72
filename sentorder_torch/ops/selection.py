"""Choosing sentences within a budget."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .padding import Lengths, as_mask, can_read, check_integers, rows
from .preferences import Contextual, Pairwise
from .problem import Problem


@torch.no_grad()
def select(
    preferences: Contextual | Sequence[Contextual], costs: Tensor, budget: int | Tensor, lengths: Lengths = None
) -> Tensor:
    """Pick, at every step, the sentence with the highest score among those that still fit the budget.

    A sentence's score is the sum of the preferences' s(u), given what has been picked. Picking ends when none that
    fits has a score above 0. So relevance is a `start`, redundancy a negative table that is carried by `"sum"`, and
    a sentence that needs another starts below 0 until that one's row lifts it. Ties go to the lowest index. The host
    waits for a GPU once, to learn how many steps the budget allows.

    Args:
        preferences: their `compare` plays no part. A NaN score counts as 0.
        costs: `[B, n]` integers, such as each sentence's words.
        budget: for every extract, or `[B]`.
        lengths: `[B]`, or a `[B, n]` mask that is true at the sentences that may be picked.

    Returns:
        `[B, k]` int64 indices in the order of picking, padded with -1, as `Batch.narrow` takes them.

    >>> alike = torch.tensor([[[0.0, 0.9, 0.0], [0.9, 0.0, 0.0], [0.0, 0.0, 0.0]]])
    >>> relevance = torch.tensor([[1.0, 0.8, 0.3]])
    >>> select(Contextual(-alike, "sum", start=relevance), costs=torch.tensor([[10, 10, 10]]), budget=20)
    tensor([[0, 2]])
    """
    problem = Problem.of(preferences)
    if any(isinstance(each, Pairwise) for each in problem.preferences):
        raise TypeError("select takes Contextual preferences; a Pairwise one gives no sentence a score of its own")
    if costs.shape != (problem.size, problem.width):
        raise ValueError(f"costs must have shape [{problem.size}, {problem.width}], got {list(costs.shape)}")
    check_integers("costs", costs)
    rules = [each for each in problem.preferences if isinstance(each, Contextual)]
    scores = [each._start() for each in rules]
    is_free = as_mask(lengths, problem.size, problem.width, problem.device)
    room = torch.as_tensor(budget, device=problem.device).expand(problem.size)[:, None]
    picks = [costs.new_empty(problem.size, 0, dtype=torch.int64)]
    for step in range(_most_picks(costs.long().where(is_free, room + 1), room)):
        total = sum(scores[1:], scores[0])
        best, pick = total.where(is_free & (costs <= room) & (total > 0), 0).max(1, keepdim=True)
        picks.append(pick.where(best > 0, -1))
        if pick.is_cpu and not best.any():  # asking would make a GPU's host wait
            break
        room = (room - costs.gather(1, pick)).where(best > 0, -1)
        is_free = is_free.scatter(1, pick, False)
        scores = [
            rule._carried(own, rows(rule.table, pick)[:, 0], step == 0) for rule, own in zip(rules, scores, strict=True)
        ]
    picked = torch.cat(picks, 1)
    return picked[:, (picked >= 0).any(0)] if picked.is_cpu else picked


def _most_picks(costs: Tensor, budget: Tensor) -> int:
    """Count how many of the cheapest sentences fit, in the extract where most do."""
    if not costs.numel() or not can_read(costs):
        return costs.shape[1]
    return int((costs.sort(1).values.cumsum(1) <= budget).sum(1).max())
