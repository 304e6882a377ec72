"""What ordering made of a batch, in a form that is cheap to pass to another process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..records.results import Move, Step

Decision = tuple[list[int], float | None, list[Step] | None, list[Move] | None]
"""An extract's order, confidence, explanation and moves."""


@dataclass(frozen=True)
class Decisions:
    """The decisions on B extracts. They become plain values only as they are read."""

    orders: NDArray[np.int32]
    """`[B, n]`, padded with -1."""
    confidences: NDArray[np.float64] | None
    """`[B]`"""
    explanations: Sequence[list[Step] | None] | None
    moves: Sequence[list[Move] | None] | None

    def __iter__(self) -> Iterator[Decision]:
        is_placed = self.orders >= 0
        placed = self.orders[is_placed].tolist()
        ends = is_placed.sum(1).cumsum().tolist()
        orders = [placed[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]
        nothing = [None] * len(orders)
        confidences = nothing if self.confidences is None else self.confidences.tolist()
        return zip(orders, confidences, self.explanations or nothing, self.moves or nothing, strict=True)
