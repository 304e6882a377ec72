"""A decoder's arguments, checked and put in the one form that every backend reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import torch
from torch import Tensor

from .padding import (
    Lengths,
    as_lengths,
    as_mask,
    can_read,
    check_integers,
    check_lengths,
    check_order,
    completed,
    is_mask,
    live_mask,
    looked_up,
    pair_mask,
    rearranged,
    slots_of,
)
from .preferences import Contextual, Pairwise, Preference, score_dtype, start_of, table_of

Preferences = Tensor | Preference | Sequence[Preference]
Weights = Tensor | Sequence[float] | None


@dataclass(frozen=True, eq=False)
class Problem:
    """Contiguous tensors on one device; the tables are all float32 or all float64."""

    preferences: tuple[Preference, ...]
    weights: Tensor  # [E] float64
    lengths: Tensor  # [B] int64
    must_precede: Tensor | None  # [B, n, n] bool
    sign_temperature: float = 0.0
    slots: Tensor | None = None  # [B, n]: where the caller has each sentence, if a mask was given

    @property
    def size(self) -> int:
        return self.lengths.shape[0]

    @property
    def width(self) -> int:
        return table_of(self.preferences[0]).shape[1]

    @property
    def dtype(self) -> torch.dtype:
        return table_of(self.preferences[0]).dtype

    @property
    def device(self) -> torch.device:
        return self.lengths.device

    @property
    def depends_on_last(self) -> bool:
        return any(isinstance(each, Contextual) and each.carry == "last" for each in self.preferences)

    @classmethod
    def of(
        cls,
        preferences: Preferences,
        lengths: Lengths = None,
        weights: Weights = None,
        must_precede: Tensor | None = None,
        sign_temperature: float = 0.0,
    ) -> "Problem":
        """Check types, shapes and devices. Values are left to the decoder, which reads them anyway."""
        listed = _as_preferences(preferences)
        first = table_of(listed[0])
        size, width, _ = first.shape
        for index, preference in enumerate(listed):
            _check_like(f"preferences[{index}]", table_of(preference), first)
        if must_precede is not None:
            if not isinstance(must_precede, Tensor) or must_precede.dtype != torch.bool:
                got = getattr(must_precede, "dtype", type(must_precede).__name__)
                raise ValueError(f"must_precede must be a bool tensor, got {got}")
            _check_like("must_precede", must_precede, first)
            must_precede = must_precede.contiguous()
        dtype = score_dtype(*listed)
        if not 0 <= sign_temperature < math.inf:
            raise ValueError(f"sign_temperature must be a finite number, 0 or more; got {sign_temperature}")
        cast, factors = tuple(each._cast(dtype) for each in listed), _as_weights(weights, len(listed), first.device)
        if lengths is None:
            lengths = torch.full((size,), width, device=first.device)
        if not is_mask(lengths):
            return cls(cast, factors, as_lengths(lengths, size, first.device), must_precede, sign_temperature)
        mask = as_mask(lengths, size, width, first.device)
        problem = cls(cast, factors, mask.sum(1), must_precede, sign_temperature)
        slots = slots_of(mask)
        return replace(problem.rearranged(slots), slots=slots)

    def to_slots(self, order: Tensor) -> Tensor:
        """Orders, `[B, ..., n]`, in the caller's numbering."""
        return order if self.slots is None else looked_up(self.slots, order)

    @classmethod
    def along(
        cls,
        order: Tensor,
        preferences: Preferences,
        lengths: Lengths,
        weights: Weights,
        must_precede: Tensor | None,
        sign_temperature: float,
        check_values: bool,
    ) -> tuple["Problem", Tensor]:
        """Make a problem as `of` does, and return it with `order`, checked and `completed`.

        Without `lengths`, they are read from the padding of `order`.
        """
        problem = cls.of(preferences, lengths, weights, must_precede, sign_temperature)
        if not isinstance(order, Tensor):
            raise TypeError(f"order must be a tensor, got {type(order).__name__}")
        if order.shape != (problem.size, problem.width):
            raise ValueError(f"order must have shape [{problem.size}, {problem.width}], got {list(order.shape)}")
        if order.device != problem.device:
            raise ValueError(f"order is on {order.device}, but the preferences are on {problem.device}")
        if order.numel():
            check_integers("order", order)
        if lengths is None:
            problem = replace(problem, lengths=(order >= 0).sum(1))
        if problem.slots is not None:
            order = looked_up(problem.slots.argsort(1), order)
        if check_values and can_read(order):
            problem.check_values()
            check_order("order", order, problem.lengths)
        return problem, completed(order.long(), problem.lengths)

    def blank(self, *shape: int, dtype: torch.dtype = torch.int64) -> Tensor:
        """Return an uninitialised `[B, *shape]` tensor."""
        return self.lengths.new_empty(self.size, *shape, dtype=dtype)

    def split(self, size: int) -> list["Problem"]:
        return [self.select(slice(begin, begin + size)) for begin in range(0, max(1, self.size), size)]

    def select(self, extracts: Tensor | slice) -> "Problem":
        must_precede = None if self.must_precede is None else self.must_precede[extracts]
        preferences = tuple(each._select(extracts) for each in self.preferences)
        return Problem(preferences, self.weights, self.lengths[extracts], must_precede, self.sign_temperature)

    def rearranged(self, order: Tensor) -> "Problem":
        """Only the sentences in `order`, `[B, m]`, renumbered by their places in it."""
        must_precede = None if self.must_precede is None else rearranged(self.must_precede, order)
        preferences = tuple(each._rearranged(order) for each in self.preferences)
        return Problem(preferences, self.weights, self.lengths, must_precede, self.sign_temperature)

    def without_zero_tables(self) -> "Problem":
        """Leave out the preferences that hold only zeros, for a search that reads them often. The host waits."""
        speaks = [any(part is not None and part.any() for part in (table_of(p), start_of(p))) for p in self.preferences]
        kept = [index for index, has_opinion in enumerate(speaks) if has_opinion] or [0]
        return replace(self, preferences=tuple(self.preferences[at] for at in kept), weights=self.weights[kept])

    def check_values(self) -> None:
        if not can_read(self.lengths):
            return
        if self.has_bad_values():
            self.raise_fault()
        if self.must_precede is not None:
            _check_no_circle(self.must_precede, live_mask(self.lengths, self.width))

    def has_bad_values(self) -> Tensor:
        """A bool scalar: is any length out of range, or any weight or live score not finite?"""
        faults = [((self.lengths < 0) | (self.lengths > self.width)).any(), ~self.weights.isfinite().all()]
        return torch.stack(faults + [bad.any() for _, _, bad in self._bad_scores()]).any()

    def raise_fault(self) -> NoReturn:
        """Name the fault that a decoder reported. With a mask, its indices count the real sentences only."""
        check_lengths(self.lengths, self.width)
        if not self.weights.isfinite().all():
            raise ValueError(f"weights must be finite, got {self.weights.tolist()}")
        for name, values, bad in self._bad_scores():
            if bad.any():
                where = bad.nonzero()[0].tolist()
                raise ValueError(
                    f"{name}{where} is {float(values[tuple(where)])}; scores of real sentences must be finite "
                    "(give padding in lengths, and forced orders in must_precede)"
                )
        if self.must_precede is not None:
            _check_no_circle(self.must_precede, live_mask(self.lengths, self.width))
        raise ValueError(f"the scores are so large that their sums overflow {self.dtype}; scale them down")

    def _bad_scores(self) -> list[tuple[str, Tensor, Tensor]]:
        live, pairs = live_mask(self.lengths, self.width), pair_mask(self.lengths, self.width)
        found = []
        for index, preference in enumerate(self.preferences):
            table, start = table_of(preference), start_of(preference)
            field = "matrix" if isinstance(preference, Pairwise) else "table"
            found.append((f"preferences[{index}].{field}", table, pairs & ~table.isfinite()))
            if start is not None:
                found.append((f"preferences[{index}].start", start, live & ~start.isfinite()))
        return found


def _check_no_circle(must_precede: Tensor, stuck: Tensor) -> None:
    while stuck.any():
        edges = must_precede & stuck[:, :, None] & stuck[:, None, :]
        inner = edges.any(1) & edges.any(2)
        if torch.equal(inner, stuck):
            extract = int(stuck.any(1).nonzero()[0])
            among = stuck[extract].nonzero().flatten().tolist()
            raise ValueError(f"must_precede is circular in extract {extract}, among sentences {among}")
        stuck = inner


def _as_preferences(preferences: Preferences) -> list[Preference]:
    if isinstance(preferences, Tensor):
        return [Pairwise(preferences)]
    if isinstance(preferences, Pairwise | Contextual):
        return [preferences]
    if not isinstance(preferences, Sequence):
        raise TypeError(f"preferences must be a tensor or a sequence, got {type(preferences).__name__}")
    if not preferences:
        raise ValueError("preferences is empty")
    for index, preference in enumerate(preferences):
        if not isinstance(preference, Pairwise | Contextual):
            raise TypeError(f"preferences[{index}] must be Pairwise or Contextual, got {type(preference).__name__}")
    return list(preferences)


def _as_weights(weights: Weights, count: int, device: torch.device) -> Tensor:
    if weights is None:
        return torch.ones(count, dtype=torch.float64, device=device)
    tensor = torch.as_tensor(weights, dtype=torch.float64, device=device)
    if tensor.shape != (count,):
        raise ValueError(f"weights must have shape [{count}], one for each preference, got {list(tensor.shape)}")
    return tensor.contiguous()


def _check_like(name: str, table: Tensor, first: Tensor) -> None:
    if table.shape != first.shape:
        raise ValueError(f"{name} has shape {list(table.shape)}, but preferences[0] has {list(first.shape)}")
    if table.device != first.device:
        raise ValueError(f"{name} is on {table.device}, but preferences[0] is on {first.device}")
