"""The one view of an order and its reference that every metric starts from."""

from collections.abc import Collection, Sequence
from numbers import Integral
from operator import index
from typing import Any, NamedTuple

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
    padded,
    slots_of,
)

Orders = Tensor | Sequence[int] | Sequence[Sequence[int]]


class Alignment(NamedTuple):
    ranks: Tensor
    """`[B, n]`: where the order puts the reference's i-th sentence. Padding holds i, so it is never out of place."""
    live: Tensor  # [B, n] bool
    lengths: Tensor  # [B]
    is_single: bool
    """Whether one plain order was given, and no batch."""

    @property
    def displacements(self) -> Tensor:
        """`[B, n]`: how far each sentence is from its right place; 0 in padding."""
        return self.ranks - torch.arange(self.ranks.shape[1], device=self.ranks.device)

    def result(self, values: Tensor) -> Tensor:
        values = values.to(torch.get_default_dtype()).where(self.lengths >= 2, torch.nan)
        return values[0] if self.is_single else values


def align(order: Orders, reference: Orders, lengths: Lengths, check_values: bool) -> Alignment:
    is_single = _is_single(order) and _is_single(reference)
    order, reference = as_batch("order", order, reference), as_batch("reference", reference, order)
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
    return Alignment(ranks.gather(1, reference), live, lengths, is_single)


def as_batch(name: str, orders: Any, other: Orders) -> Tensor:
    """Pad plain orders to `[B, n]`, on the device of `other` if that is a tensor. A tensor is left as it is."""
    if isinstance(orders, Tensor):
        return orders
    try:
        rows = [[index(each) for each in row] for row in ([orders] if _is_single(orders) else orders)]
    except TypeError:
        raise TypeError(f"{name} must be a tensor, a list of sentence indices, or a list of such lists") from None
    if not isinstance(other, Tensor):
        return padded(rows)
    batch = padded(rows).to(other.device)
    return torch.nn.functional.pad(batch, (0, max(0, other.shape[-1] - batch.shape[1])), value=-1)


def _is_single(orders: Any) -> bool:
    return (
        not isinstance(orders, Tensor)
        and isinstance(orders, Collection)
        and all(isinstance(each, Integral) for each in orders)
    )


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
