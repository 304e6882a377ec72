"""Rank correlations, and the accuracy of places."""

import torch
from torch import Tensor

from ..ops.padding import Lengths
from .alignment import Alignment, Orders, align

_CELLS_AT_ONCE = {"cpu": 1 << 21}
_CELLS_AT_ONCE_ELSEWHERE = 1 << 27


def kendall_tau(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """1 - 2 * the share of pairs that are the wrong way round: `[B, n]`, `[B, n]` -> `[B]`.

    >>> kendall_tau(torch.tensor([[1, 0, 2, 3], [2, 1, 0, -1]]), torch.tensor([[0, 1, 2, 3], [0, 1, 2, -1]]))
    tensor([ 0.6667, -1.0000])
    """
    aligned = align(order, reference, lengths, check_values)
    return aligned.result(1 - 2 * _discordant_share(aligned))


def rouge_s(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """The share of pairs, at any distance, that are the right way round: `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    return aligned.result(1 - _discordant_share(aligned))


def spearman_rho(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """The correlation of the sentences' ranks: `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    count = aligned.lengths.double()
    return aligned.result(1 - 6 * aligned.displacements.square().sum(1) / (count**3 - count))


def weighted_kendall(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """Kendall's tau, in which a pair d apart in the reference weighs exp(1 - d): `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    distances = torch.arange(1, aligned.ranks.shape[1], device=aligned.ranks.device, dtype=torch.float64)
    weights = (1 - distances).exp()
    pairs = (aligned.lengths - distances[:, None]).clamp(min=0)
    return aligned.result(1 - 2 * (weights @ _discordant_by_distance(aligned.ranks).double()) / (weights @ pairs))


def _discordant_share(aligned: Alignment) -> Tensor:
    count = aligned.lengths.double()
    return _discordant_by_distance(aligned.ranks).sum(0) / (count * (count - 1) / 2)


def _discordant_by_distance(ranks: Tensor) -> Tensor:
    """`[B, n]` -> `[n - 1, B]`: the pairs 1, 2, ... apart in the reference that the order reverses."""
    size, width = ranks.shape
    # Texts lie along the last axis, in the narrowest type, which is what makes the comparison fast.
    dtype = torch.uint8 if width < 256 else torch.int32
    columns = ranks.new_full((2 * width, size), width, dtype=dtype)
    columns[:width] = ranks.to(dtype).T
    budget = _CELLS_AT_ONCE.get(ranks.device.type, _CELLS_AT_ONCE_ELSEWHERE)
    step = max(1, budget // max(1, width * size))
    counts = []
    for nearest in range(1, width, step):
        span = width - nearest
        later = columns[nearest:].unfold(0, span, 1)[: min(step, span)].mT
        counts.append((later < columns[:span]).view(torch.uint8).sum(1, dtype=dtype))
    return torch.cat(counts)


def perfect_match(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """1 if the whole order is right, else 0: `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    return aligned.result((aligned.displacements == 0).all(1))


def position_accuracy(
    order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True
) -> Tensor:
    """The share of sentences in their right place: `[B, n]`, `[B, n]` -> `[B]`.

    Its plain mean is the average per text; weighted by `lengths`, it is the average per sentence.
    """
    return displacement_within(order, reference, lengths, window=0, check_values=check_values)


def displacement_within(
    order: Orders, reference: Orders, lengths: Lengths = None, *, window: int = 1, check_values: bool = True
) -> Tensor:
    """The share of sentences at most `window` places from their right one: `[B, n]`, `[B, n]` -> `[B]`."""
    if window < 0:
        raise ValueError(f"window must be 0 or more, got {window}")
    aligned = align(order, reference, lengths, check_values)
    near = (aligned.displacements.abs() <= window) & aligned.live
    return aligned.result(near.sum(1) / aligned.lengths.double())


def first_accuracy(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """1 if the first sentence is right, else 0: `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    return aligned.result(aligned.ranks[:, 0] == 0)


def last_accuracy(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """1 if the last sentence is right, else 0: `[B, n]`, `[B, n]` -> `[B]`."""
    aligned = align(order, reference, lengths, check_values)
    last = (aligned.lengths - 1).clamp(min=0)
    return aligned.result(aligned.ranks.gather(1, last[:, None])[:, 0] == last)
