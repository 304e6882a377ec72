"""A network's layers on a few float32 rows that are already in the cache, for use inside a CPU kernel.

Widths are multiples of the SIMD width. Each row is summed in one fixed order, so its neighbours never change it.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..runtime.jit import called, inlined
from ..runtime.simd import WIDTH, call, full, larger, load, multiply_add, repeated, shifted, store, total, where

ROWS = 6
"""The most rows in a tile."""
_MOST_VECTORS = 3
_EPSILON = 1e-5
_INDEX = ir.IntType(64)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


@intrinsic
def multiply_rows(
    _: Any, layer: Any, inputs: Any, outputs: Any, source: Any, target: Any, stride: Any, rows: Any
) -> Any:
    """Do as `linear` does, for 1 to `ROWS` rows."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        registers = _vector_registers(context)
        *operands, given_rows = arguments
        columns = operands[2]
        for count in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", given_rows, _INDEX(count))):
                done = _INDEX(0)
                widest = min((registers - 1) // (count + 1), _MOST_VECTORS)  # weights and an input need some too
                for vectors in range(widest, 0, -1):
                    step = _INDEX(vectors * WIDTH)
                    end = builder.sub(columns, builder.srem(builder.sub(columns, done), step))
                    with cgutils.for_range_slice(builder, done, end, step) as (column, _):
                        _emit_tile(builder, operands, column, count, vectors)
                    done = end
        return context.get_dummy_value()

    return types.none(layer, types.int64, types.int64, source, target, types.int64, types.int64), build


def _vector_registers(context: Any) -> int:
    """Count in vectors of `WIDTH` floats: AVX2 and NEON both have room for eight."""
    return 32 if "+avx512f" in context.codegen().magic_tuple()[2] else 8


def _emit_tile(builder: Any, operands: list[Any], column: Any, rows: int, vectors: int) -> None:
    """Emit the sums of `vectors` vectors from `column` on. Each starts at its bias, and adds the inputs in turn."""
    layer, inputs, outputs, source, target, stride = operands

    def address(base: Any, row: Any, length: Any, offset: Any) -> Any:
        return builder.gep(base, [builder.add(builder.mul(row, length), offset)])

    def lanes_at(base: Any, row: Any, length: Any, vector: int) -> Any:
        offset = builder.add(column, _INDEX(vector * WIDTH))
        return builder.bitcast(address(base, row, length, offset), _VECTOR.as_pointer())

    def weights(row: Any, vector: int) -> Any:
        return builder.load(lanes_at(layer, row, outputs, vector), align=1, typ=_VECTOR)

    cells = product(range(rows), range(vectors))
    sums = {(row, vector): cgutils.alloca_once_value(builder, weights(inputs, vector)) for row, vector in cells}
    with cgutils.for_range(builder, inputs) as loop:
        for (row, vector), running in sums.items():
            value = repeated(builder, builder.load(address(source, _INDEX(row), inputs, loop.index)))
            terms = weights(loop.index, vector), value, builder.load(running)
            builder.store(call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, *terms), running)
    for (row, vector), running in sums.items():
        builder.store(builder.load(running), lanes_at(target, _INDEX(row), stride, vector), align=1)


@called
def linear(layer: Any, inputs: int, outputs: int, source: Any, target: Any, stride: int, rows: int) -> None:
    """Apply a `packed` layer to `[rows, inputs]`. Write `[rows, outputs]` to `target`, with rows `stride` apart."""
    row = 0
    for tiles_left in range(-(-rows // ROWS), 0, -1):
        count = (rows - row) // tiles_left  # a tile of one or two rows would wait for its own sums
        multiply_rows(
            layer, inputs, outputs, shifted(source, row * inputs), shifted(target, row * stride), stride, count
        )
        row += count


@called
def layer_norm(layer: Any, width: int, values: Any, rows: int) -> None:
    """Apply a `packed` layer norm to `[rows, width]` values, in place."""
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
    """Approximate tanh(x / 4) by a continued fraction, and apply the double-angle formula twice."""
    y = larger(where(lanes > 9, 9, lanes), -9) * 0.25
    square = y * y
    above, below = y * (945 + square * (105 + square)), 945 + square * (420 + square * 15)
    for _ in range(2):
        above, below = above * below * 2, above * above + below * below
    return above / below
