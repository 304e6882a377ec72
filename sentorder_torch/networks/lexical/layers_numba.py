"""A network's layers on a few float32 rows that are already in the cache, for use inside a CPU kernel.

Widths are multiples of the SIMD width. Each row is summed in one fixed order, so its neighbours never change it.
"""

from typing import Any

import numpy as np

from ...runtime.jit import called, inlined
from ...runtime.simd import WIDTH, full, larger, load, multiply_add, shifted, store, total, where
from .tiles_numba import ROWS, multiply_rows

_EPSILON = 1e-5


@called
def linear(layer: Any, inputs: int, outputs: int, source: Any, target: Any, stride: int, rows: int) -> None:
    """`[rows, inputs]` -> `[rows, outputs]`, in rows that are `stride` apart."""
    row = 0
    for tiles_left in range(-(-rows // ROWS), 0, -1):
        count = (rows - row) // tiles_left  # a tile of one or two rows would wait for its own sums
        multiply_rows(
            layer, inputs, outputs, shifted(source, row * inputs), shifted(target, row * stride), stride, count
        )
        row += count


@called
def layer_norm(layer: Any, width: int, values: Any, rows: int) -> None:
    """In place."""
    for begin in range(0, rows * width, width):
        sums = squares = zeros()
        for lane in range(begin, begin + width, WIDTH):
            sums = sums + load(values, lane)
        mean = total(sums) / width
        for lane in range(begin, begin + width, WIDTH):
            squares = multiply_add(load(values, lane) - mean, load(values, lane) - mean, squares)
        scale = 1 / np.sqrt(total(squares) / width + _EPSILON)
        for lane in range(0, width, WIDTH):
            unit = (load(values, begin + lane) - mean) * scale
            store(values, begin + lane, multiply_add(unit, load(layer, lane), load(layer, width + lane)))


@inlined
def dot(left: Any, left_at: int, right: Any, right_at: int, width: int) -> Any:
    sums = zeros()
    for lane in range(0, width, WIDTH):
        sums = multiply_add(load(left, left_at + lane), load(right, right_at + lane), sums)
    return total(sums)


@inlined
def zeros() -> Any:
    return full(np.float32(0))


@inlined
def relu(lanes: Any) -> Any:
    return larger(lanes, 0)


@inlined
def tanh(lanes: Any) -> Any:
    """A continued fraction for a quarter of the angle, doubled twice."""
    y = larger(where(lanes > 9, 9, lanes), -9) * 0.25
    square = y * y
    above, below = y * (945 + square * (105 + square)), 945 + square * (420 + square * 15)
    for _ in range(2):
        above, below = above * below * 2, above * above + below * below
    return above / below
