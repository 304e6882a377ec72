"""A network's layers on a few float32 rows that are already in the cache, for use inside a CPU kernel.

Widths are multiples of the SIMD width. Each row is summed in one fixed order, so its neighbours never change it.
"""

from typing import Any

import numpy as np

from ...runtime.jit import called, inlined
from ...runtime.simd import WIDTH, full, larger, load, multiply_add, store, total, where

ROWS = 4
"""`linear` reads and writes rows in whole groups of this many."""
_EPSILON = 1e-5


@called
def linear(layer: Any, inputs: int, outputs: int, source: Any, target: Any, stride: int, rows: int) -> None:
    """`[rows, inputs]` -> `[rows, outputs]`, in rows that are `stride` apart."""
    for row in range(0, rows, ROWS):
        if rows - row <= 2 and not outputs % (3 * WIDTH):
            _two_rows(layer, inputs, outputs, source, target, stride, row)
            break
        a, b, c, d = row * inputs, (row + 1) * inputs, (row + 2) * inputs, (row + 3) * inputs
        for column in range(0, outputs - WIDTH, 2 * WIDTH):
            a0 = b0 = c0 = d0 = load(layer, inputs * outputs + column)
            a1 = b1 = c1 = d1 = load(layer, inputs * outputs + column + WIDTH)
            for k in range(inputs):
                left, right = load(layer, k * outputs + column), load(layer, k * outputs + column + WIDTH)
                a0, a1 = multiply_add(left, source[a + k], a0), multiply_add(right, source[a + k], a1)
                b0, b1 = multiply_add(left, source[b + k], b0), multiply_add(right, source[b + k], b1)
                c0, c1 = multiply_add(left, source[c + k], c0), multiply_add(right, source[c + k], c1)
                d0, d1 = multiply_add(left, source[d + k], d0), multiply_add(right, source[d + k], d1)
            _store_rows(target, row * stride + column, stride, a0, b0, c0, d0)
            _store_rows(target, row * stride + column + WIDTH, stride, a1, b1, c1, d1)
        if outputs % (2 * WIDTH):
            column = outputs - WIDTH
            a0 = b0 = c0 = d0 = load(layer, inputs * outputs + column)
            for k in range(inputs):
                left = load(layer, k * outputs + column)
                a0, b0 = multiply_add(left, source[a + k], a0), multiply_add(left, source[b + k], b0)
                c0, d0 = multiply_add(left, source[c + k], c0), multiply_add(left, source[d + k], d0)
            _store_rows(target, row * stride + column, stride, a0, b0, c0, d0)


@inlined
def _two_rows(layer: Any, inputs: int, outputs: int, source: Any, target: Any, stride: int, row: int) -> None:
    for column in range(0, outputs, 3 * WIDTH):
        a0 = b0 = load(layer, inputs * outputs + column)
        a1 = b1 = load(layer, inputs * outputs + column + WIDTH)
        a2 = b2 = load(layer, inputs * outputs + column + 2 * WIDTH)
        for k in range(inputs):
            at, a, b = k * outputs + column, source[row * inputs + k], source[(row + 1) * inputs + k]
            left, middle, right = load(layer, at), load(layer, at + WIDTH), load(layer, at + 2 * WIDTH)
            a0, a1, a2 = multiply_add(left, a, a0), multiply_add(middle, a, a1), multiply_add(right, a, a2)
            b0, b1, b2 = multiply_add(left, b, b0), multiply_add(middle, b, b1), multiply_add(right, b, b2)
        for at, lanes in enumerate((a0, a1, a2)):
            store(target, row * stride + column + at * WIDTH, lanes)
        for at, lanes in enumerate((b0, b1, b2)):
            store(target, (row + 1) * stride + column + at * WIDTH, lanes)


@inlined
def _store_rows(target: Any, at: int, stride: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(target, at, a)
    store(target, at + stride, b)
    store(target, at + 2 * stride, c)
    store(target, at + 3 * stride, d)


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
