"""Padded orders: `[B, n]` int64, sentence indices from first to last, then -1."""

from collections.abc import Sequence
from itertools import chain
from typing import TypeGuard

import numpy as np
import torch
from torch import Tensor

Lengths = Tensor | Sequence[int] | None
"""`[B]` counts of sentences that come before the padding; or a `[B, n]` bool mask, with padding anywhere."""


def padded(orders: Sequence[Sequence[int]]) -> Tensor:
    """Lists of indices as `[B, n]`, on the CPU."""
    lengths = np.fromiter(map(len, orders), np.int64, len(orders))
    table = np.full((len(orders), lengths.max(initial=0)), -1, np.int64)
    table[np.arange(table.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(orders), np.int64)
    return torch.from_numpy(table)


def live_mask(lengths: Tensor, width: int) -> Tensor:
    """`[B]` -> `[B, width]` bool, true at real sentences."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def pair_mask(lengths: Tensor, width: int) -> Tensor:
    """`[B]` -> `[B, width, width]` bool, true at pairs of two different real sentences."""
    live = live_mask(lengths, width)
    return live[:, :, None] & live[:, None, :] & ~torch.eye(width, dtype=torch.bool, device=lengths.device)


def completed(order: Tensor, lengths: Tensor) -> Tensor:
    """`[B, n]` -> `[B, n]` full permutations, in which padding stays in place and so is safe to index by."""
    places = torch.arange(order.shape[1], device=order.device)
    return torch.where(places < lengths[:, None], order, places)


def rearranged(table: Tensor, order: Tensor) -> Tensor:
    """`[B, n, n]` with its rows and columns in the completed `order`."""
    return columns(rows(table, order), order)


# `take_along_dim` would do for both, but it makes `torch.compile` specialise on every shape.
def rows(table: Tensor, chosen: Tensor) -> Tensor:
    """`[B, m, n]`, `[B, k]` -> `[B, k, n]`"""
    return table.gather(1, chosen[:, :, None].expand(-1, -1, table.shape[2]))


def columns(table: Tensor, chosen: Tensor) -> Tensor:
    """`[B, m, n]`, `[B, k]` -> `[B, m, k]`"""
    return table.gather(2, chosen[:, None].expand(-1, table.shape[1], -1))


def doublings(limit: int) -> list[int]:
    """List the powers of two below `limit`. It is only compared with, so one compiled graph serves many limits."""
    steps = [1]
    while steps[-1] < limit:
        steps.append(2 * steps[-1])
    return steps[:-1]


def check_order(name: str, order: Tensor, lengths: Tensor) -> None:
    places = torch.arange(order.shape[1], device=order.device)
    wrong = (completed(order, lengths).sort(1).values != places).any(1)
    if wrong.any():
        row = int(wrong.nonzero()[0])
        length = int(lengths[row])
        raise ValueError(f"{name}[{row}] is not a permutation of 0 to {length - 1}: {order[row, :length].tolist()}")


def check_integers(name: str, values: Tensor) -> None:
    if values.is_floating_point() or values.is_complex() or values.dtype == torch.bool:
        raise ValueError(f"{name} must hold integers, got {values.dtype}")


def is_mask(lengths: Lengths) -> TypeGuard[Tensor]:
    return isinstance(lengths, Tensor) and lengths.ndim == 2


def as_mask(lengths: Lengths, size: int, width: int, device: torch.device) -> Tensor:
    """`[size, width]` bool on `device`. A mask of 0s and 1s, as tokenizers make, will do."""
    if lengths is None:
        return torch.ones(size, width, dtype=torch.bool, device=device)
    if not is_mask(lengths):
        return live_mask(as_lengths(lengths, size, device), width)
    if lengths.shape != (size, width):
        raise ValueError(f"a mask must have shape [{size}, {width}], got {list(lengths.shape)}")
    if lengths.is_floating_point():
        raise ValueError(f"a mask must be bool or integer, and true at real sentences; got {lengths.dtype}")
    return lengths.to(device).bool()


def slots_of(mask: Tensor) -> Tensor:
    """`[B, n]`: the places that are true, ascending, and then the others."""
    return (~mask).to(torch.uint8).argsort(dim=1, stable=True)


def looked_up(numbers: Tensor, order: Tensor) -> Tensor:
    """`order`, `[B, ..., k]`, with each index replaced by its entry of `numbers`, `[B, n]`.

    Padding stays, and so does an index that is out of range, for a later check to find.
    """
    flat = order.long().flatten(1)
    inside = (flat >= 0) & (flat < numbers.shape[1])
    return numbers.gather(1, flat.where(inside, 0)).where(inside, flat).view(order.shape)


def can_read(values: Tensor) -> bool:
    """Say whether a tensor's values can be read. On the meta device and while compiling, they cannot."""
    return not values.is_meta and not torch.compiler.is_compiling()


def as_lengths(lengths: Tensor | Sequence[int], size: int, device: torch.device) -> Tensor:
    """The caller's lengths as `[size]` int64 on `device`. Values are not read."""
    tensor = torch.as_tensor(lengths, device=device)
    if tensor.shape != (size,):
        raise ValueError(f"lengths must have shape [{size}], one for each extract, got {list(tensor.shape)}")
    if size:
        check_integers("lengths", tensor)
    return tensor.long().contiguous()


def check_lengths(lengths: Tensor, width: int) -> None:
    wrong = (lengths < 0) | (lengths > width)
    if wrong.any():
        extract = int(wrong.nonzero()[0])
        raise ValueError(f"lengths[{extract}] is {int(lengths[extract])}; it must be from 0 to {width}")
