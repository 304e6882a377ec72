"""The two forms that every expert's opinion takes: a fixed matrix, or a table and a rule."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import torch
from torch import Tensor

from ..errors import check_choice
from .padding import can_read, check_integers, columns, completed, live_mask, pair_mask, rearranged, rows

Carry = Literal["last", "max", "sum"]
Compare = Literal["sign", "difference"]

# Both are powers of two: multiplying by them is exact, so every backend rounds alike.
SCORE_TOLERANCE = 2.0**-19
"""`sign` counts s(u) as higher than s(v) only when it exceeds it by more than this share of |s(v)|."""
PI_TOLERANCE = 2.0**-23
"""Each pi is uncertain by this share of the summed sizes of its terms; overlapping ones tie."""
PI_STEPS = 2.0**20
"""Sampling ranks sentences by pi, rounded to this many steps a unit so that every backend sees the same ties."""


@dataclass(frozen=True, eq=False)
class Pairwise:
    """A preference that ignores what has been placed.

    Args:
        matrix: `[B, n, n]`; `matrix[b, u, v]` is how strongly u should come before v.
    """

    matrix: Tensor

    def __post_init__(self) -> None:
        _check_square("matrix", self.matrix)

    def matrix_given(self, placed: Tensor) -> Tensor:
        """PREF(u, v, Q) as `[B, n, n]`, for the sentences Q in `placed`, `[B, k]`."""
        _as_placed(placed, self.matrix)
        return self.matrix

    def _along(self, order: Tensor, lengths: Tensor, sign_temperature: float = 0.0) -> Tensor:
        """`[B, n, n]`: PREF between places i and j of `order`, given what is before i. Only i < j is meaningful."""
        matrix = rearranged(self.matrix.to(score_dtype(self)), completed(order, lengths))
        # As in decoding, only the difference counts: 0.9 both ways is no opinion.
        return (1 + (matrix - matrix.mT)) / 2

    def _select(self, extracts: Tensor | slice) -> "Pairwise":
        return Pairwise(self.matrix[extracts])

    def _cast(self, dtype: torch.dtype) -> "Pairwise":
        return Pairwise(self.matrix.to(dtype).contiguous())

    def _without_padding(self, lengths: Tensor) -> "Pairwise":
        """With zeros in all that is never read, so that NaN there reaches neither sums nor gradients."""
        return Pairwise(self.matrix.where(pair_mask(lengths, self.matrix.shape[1]), 0))

    def _rearranged(self, order: Tensor) -> "Pairwise":
        return Pairwise(rearranged(self.matrix, order))


@dataclass(frozen=True, eq=False)
class Contextual:
    """A preference that follows from a score s(u), which changes as sentences are placed.

    Args:
        table: `[B, n, n]`; `table[b, q, u]` is what placing q says about u.
        carry: s(u) is the entry of the `"last"` placed q, the `"max"` over placed q, or `start` plus
            their `"sum"`.
        compare: `"sign"` gives PREF 1, 0.5 or 0 from s(u) against s(v); `"difference"` gives
            (1 + s(u) - s(v)) / 2.
        start: `[B, n]`, s(u) while nothing is placed; 0 if not given.

    >>> table = torch.tensor([[[0.0, 0.2, 0.7], [0.2, 0.0, 0.1], [0.7, 0.1, 0.0]]])
    >>> Contextual(table, carry="max", compare="sign").matrix_given(torch.tensor([[0]]))[0, 2, 1]
    tensor(1.)
    """

    table: Tensor
    carry: Carry = "last"
    compare: Compare = "sign"
    start: Tensor | None = None

    def __post_init__(self) -> None:
        _check_square("table", self.table)
        check_choice("carry", self.carry, get_args(Carry))
        check_choice("compare", self.compare, get_args(Compare))
        if self.start is None:
            return
        if not isinstance(self.start, Tensor):
            raise TypeError(f"start must be a tensor, got {type(self.start).__name__}")
        if self.start.shape != self.table.shape[:2]:
            raise ValueError(f"start must have shape {list(self.table.shape[:2])}, got {list(self.start.shape)}")
        if self.start.device != self.table.device:
            raise ValueError(f"start is on {self.start.device}, but table is on {self.table.device}")

    def matrix_given(self, placed: Tensor) -> Tensor:
        """PREF(u, v, Q) as `[B, n, n]`, for the sentences Q in `placed`: `[B, k]`, in order, padded with -1."""
        placed = _as_placed(placed, self.table)
        count = (placed >= 0).sum(1)
        scores = self._scores_along(placed.clamp(min=0))
        current = rows(scores, count[:, None])
        return self._prefer(current.mT, current)

    def _along(self, order: Tensor, lengths: Tensor, sign_temperature: float = 0.0) -> Tensor:
        order = completed(order, lengths)
        scores = columns(self._scores_along(order)[:, :-1], order)
        return self._prefer(scores.diagonal(dim1=1, dim2=2)[:, :, None], scores, sign_temperature)

    def _scores_along(self, placed: Tensor) -> Tensor:
        """`[B, k]` -> `[B, k + 1, n]`: s before each placement, and after the last."""
        start = self._start()[:, None]
        said = rows(self.table, placed).to(start.dtype)
        scores = torch.cat([start, said.cummax(1).values if self.carry == "max" else said], 1)
        return scores.cumsum(1) if self.carry == "sum" else scores

    def _start(self) -> Tensor:
        dtype = score_dtype(self)
        if self.start is None:
            return self.table.new_zeros(self.table.shape[:2], dtype=dtype)
        return self.start.to(dtype)

    def _prefer(self, mine: Tensor, theirs: Tensor, sign_temperature: float = 0.0) -> Tensor:
        if self.compare == "difference":
            return (1 + (mine - theirs)) / 2
        if sign_temperature:
            return ((mine - theirs) / sign_temperature).sigmoid()
        wins, losses = mine > tie_ceiling(theirs), theirs > tie_ceiling(mine)
        return (1 + wins.to(mine.dtype) - losses.to(mine.dtype)) / 2

    def _pi(self, scores: Tensor, remaining: Tensor, sign_temperature: float = 0.0) -> Tensor:
        """pi for the `scores` of the `remaining` sentences, both `[..., n]`."""
        if self.compare == "difference":
            total = scores.where(remaining, 0).sum(-1, keepdim=True)
            return scores * remaining.sum(-1, keepdim=True) - total
        if sign_temperature:
            votes = ((scores[..., :, None] - scores[..., None, :]) / (2 * sign_temperature)).tanh()
            return votes.where(remaining[..., None, :], 0).sum(-1)
        scores = scores.detach().where(remaining, torch.inf).contiguous()
        ascending = scores.sort(-1).values
        wins = torch.searchsorted(tie_ceiling(ascending), scores)
        losses = remaining.sum(-1, keepdim=True) - torch.searchsorted(ascending, tie_ceiling(scores), right=True)
        return (wins - losses).to(scores.dtype)

    def _carried(self, scores: Tensor, row: Tensor, is_first: bool) -> Tensor:
        """The scores once a sentence with this row of the table is placed."""
        if self.carry == "sum":
            return scores + row
        return torch.maximum(scores, row) if self.carry == "max" and not is_first else row

    def _select(self, extracts: Tensor | slice) -> "Contextual":
        return replace(self, table=self.table[extracts], start=None if self.start is None else self.start[extracts])

    def _cast(self, dtype: torch.dtype) -> "Contextual":
        start = None if self.start is None else self.start.to(dtype).contiguous()
        return replace(self, table=self.table.to(dtype).contiguous(), start=start)

    def _without_padding(self, lengths: Tensor) -> "Contextual":
        width = self.table.shape[1]
        start = None if self.start is None else self.start.where(live_mask(lengths, width), 0)
        return replace(self, table=self.table.where(pair_mask(lengths, width), 0), start=start)

    def _rearranged(self, order: Tensor) -> "Contextual":
        start = None if self.start is None else self.start.gather(1, order)
        return replace(self, table=rearranged(self.table, order), start=start)


Preference = Pairwise | Contextual


def tie_ceiling(scores: Tensor) -> Tensor:
    """The highest value that still ties with each score."""
    return scores + SCORE_TOLERANCE * scores.abs()


def table_of(preference: Preference) -> Tensor:
    return preference.matrix if isinstance(preference, Pairwise) else preference.table


def start_of(preference: Preference) -> Tensor | None:
    return None if isinstance(preference, Pairwise) else preference.start


def score_dtype(*preferences: Preference) -> torch.dtype:
    """float64 if any of the tensors is, else float32."""
    tensors = [tensor for each in preferences for tensor in (table_of(each), start_of(each))]
    wide = any(tensor is not None and tensor.dtype == torch.float64 for tensor in tensors)
    return torch.float64 if wide else torch.float32


def _check_square(name: str, table: Tensor) -> None:
    if not isinstance(table, Tensor):
        raise TypeError(f"{name} must be a tensor, got {type(table).__name__}")
    if table.ndim != 3 or table.shape[1] != table.shape[2]:
        raise ValueError(f"{name} must have shape [B, n, n], got {list(table.shape)}")
    if table.is_complex() or table.layout != torch.strided:
        raise ValueError(f"{name} must be a dense real tensor, got {table.layout} {table.dtype}")


def _as_placed(placed: Tensor, table: Tensor) -> Tensor:
    placed = torch.as_tensor(placed, device=table.device)
    if placed.ndim != 2 or len(placed) != len(table):
        raise ValueError(f"placed must have shape [{len(table)}, k], got {list(placed.shape)}")
    if placed.numel():
        check_integers("placed", placed)
        after_padding = (placed < 0).cumsum(1) > 0
        if can_read(placed) and ((placed >= table.shape[1]) | (after_padding & (placed != -1))).any():
            raise ValueError(f"placed must hold sentence indices below {table.shape[1]}, then only -1 as padding")
    return placed.long()
