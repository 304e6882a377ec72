"""The one view of an order and its reference that every metric starts from."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops.padding import (
    Lengths,
    as_lengths,
    as_mask,
    can_read,
    check_integers,
    check_lengths,
    check_order,
    is_mask,
    looked_up,
    slots_of,
)


class Alignment(NamedTuple):
    ranks: Tensor
    """`[B, n]`: where the order puts the reference's i-th sentence. Padding holds i, so it is never out of place."""
    live: Tensor  # [B, n] bool
    lengths: Tensor  # [B]

    @property
    def displacements(self) -> Tensor:
        """`[B, n]`: how far each sentence is from its right place; 0 in padding."""
        return self.ranks - torch.arange(self.ranks.shape[1], device=self.ranks.device)

    def result(self, values: Tensor) -> Tensor:
        return values.to(torch.get_default_dtype()).where(self.lengths >= 2, torch.nan)


def align(order: Tensor, reference: Tensor, lengths: Lengths, check_values: bool) -> Alignment:
    _check_shapes(order, reference)
    size, width = order.shape
    check_values = check_values and can_read(order)
    if is_mask(lengths):
        mask = as_mask(lengths, size, width, order.device)
        numbers = slots_of(mask).argsort(1)
        order, reference, lengths = looked_up(numbers, order), looked_up(numbers, reference), mask.sum(1)
    elif lengths is None:
        lengths = (order >= 0).sum(1)
        if check_values:
            _check_same_lengths(lengths, (reference >= 0).sum(1))
    else:
        lengths = as_lengths(lengths, size, order.device)
        if check_values:
            check_lengths(lengths, width)
    if width < 2:  # gives every metric a first pair to index
        order, reference, width = *(torch.nn.functional.pad(x, (0, 2 - width)) for x in (order, reference)), 2
    places = torch.arange(width, device=order.device).expand(size, width)
    live = places < lengths[:, None]
    order, reference = order.long().where(live, places), reference.long().where(live, places)
    if check_values:
        _checked_ranks("reference", reference, places, lengths)
        ranks = _checked_ranks("order", order, places, lengths)
    else:
        ranks = _ranks(order, places)
    return Alignment(ranks.gather(1, reference), live, lengths)


def _ranks(order: Tensor, places: Tensor) -> Tensor:
    return torch.full_like(order, -1).scatter_(1, order, places)


def _checked_ranks(name: str, order: Tensor, places: Tensor, lengths: Tensor) -> Tensor:
    """`check_order` sorts, so it runs only once these quicker checks have found a fault."""
    if not len(order):
        return order
    lowest, highest = order.aminmax()
    if lowest < 0 or highest >= order.shape[1]:
        check_order(name, order, lengths)
    ranks = _ranks(order, places)
    if ranks.amin() < 0:
        check_order(name, order, lengths)
    return ranks


def _check_shapes(order: Tensor, reference: Tensor) -> None:
    for name, tensor in (("order", order), ("reference", reference)):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, got {type(tensor).__name__}")
        if tensor.ndim != 2:
            raise ValueError(f"{name} must have shape [B, n], got {list(tensor.shape)}")
        if tensor.numel():
            check_integers(name, tensor)
    if order.shape != reference.shape:
        raise ValueError(f"order has shape {list(order.shape)}, but reference has {list(reference.shape)}")
    if order.device != reference.device:
        raise ValueError(f"order is on {order.device}, but reference is on {reference.device}")


def _check_same_lengths(ours: Tensor, theirs: Tensor) -> None:
    if not torch.equal(ours, theirs):
        row = int((ours != theirs).nonzero()[0])
        raise ValueError(f"order[{row}] has {int(ours[row])} sentences, but reference[{row}] has {int(theirs[row])}")
