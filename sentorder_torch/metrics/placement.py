"""Metrics of where single sentences land."""

from torch import Tensor

from ..ops.padding import Lengths
from .alignment import Orders, align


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
