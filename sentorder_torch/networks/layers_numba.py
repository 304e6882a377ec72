"""A network's layers on float32 rows that are already in the cache, for use inside a CPU kernel.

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
from ..runtime.simd import WIDTH, call, full, larger, load, multiply_add, pointer, repeated, store, total, where

ROWS = 6
"""The rows of a tile."""
_MOST_VECTORS = 3
_EPSILON = 1e-5
_INDEX = ir.IntType(64)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


@intrinsic
def _multiply(_: Any, layer: Any, inputs: Any, outputs: Any, source: Any, target: Any, stride: Any, rows: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("noinline")  # a copy for each layer would only take longer to compile
        columns, row_count = arguments[2], arguments[-1]
        builder.assume(builder.icmp_signed(">", arguments[1], _INDEX(0)))
        widest = min(
            (_vector_registers(context) - 1) // (ROWS + 1), _MOST_VECTORS
        )  # weights and an input need some too
        done = _INDEX(0)
        for vectors in range(widest, 0, -1):
            step = _INDEX(vectors * WIDTH)
            end = builder.sub(columns, builder.srem(builder.sub(columns, done), step))
            with (
                cgutils.for_range_slice(builder, done, end, step) as (column, _),
                cgutils.for_range_slice(builder, _INDEX(0), row_count, _INDEX(ROWS)) as (row, _),
            ):
                _emit_tile(builder, arguments, row, column, vectors)
            done = end
        return context.get_dummy_value()

    return types.none(layer, types.int64, types.int64, source, target, types.int64, types.int64), build


def _vector_registers(context: Any) -> int:
    """Count in vectors of `WIDTH` floats: AVX2 and NEON both have room for eight."""
    return 32 if "+avx512f" in context.codegen().magic_tuple()[2] else 8


def _emit_tile(builder: Any, operands: list[Any], first_row: Any, column: Any, vectors: int) -> None:
    """Emit the sums of `vectors` vectors from `column` on. Each starts at its bias, and adds the inputs in turn.

    A tile that runs past the last row repeats that row.
    """
    layer, inputs, _, source, target, stride, row_count = operands
    last = builder.sub(row_count, _INDEX(1))
    rows = [call(builder, "llvm.smin.i64", _INDEX, builder.add(first_row, _INDEX(row)), last) for row in range(ROWS)]
    columns = [builder.add(column, _INDEX(vector * WIDTH)) for vector in range(vectors)]

    def address(base: Any, row: Any, length: Any, offset: Any) -> Any:
        return builder.gep(builder.gep(base, [builder.mul(row, length)]), [offset])

    def lanes_at(*place: Any) -> Any:
        return builder.bitcast(address(*place), _VECTOR.as_pointer())

    def weights(column: Any, index: Any) -> Any:
        panel = lanes_at(layer, column, builder.add(inputs, _INDEX(1)), builder.mul(index, _INDEX(WIDTH)))
        return builder.load(panel, align=1, typ=_VECTOR)

    sums = [(*cell, cgutils.alloca_once_value(builder, weights(cell[1], inputs))) for cell in product(rows, columns)]
    with cgutils.for_range(builder, inputs) as loop:
        for row, column, running in sums:
            value = repeated(builder, builder.load(address(source, row, inputs, loop.index)))
            terms = weights(column, loop.index), value, builder.load(running)
            builder.store(call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, *terms), running)
    for row, column, running in sums:
        builder.store(builder.load(running), lanes_at(target, row, stride, column), align=1)


@called
def linear(layer: tuple[int, int, int], source: int, target: int, stride: int, rows: int) -> None:
    """Apply a layer to `[rows, inputs]` at `source`. Write `[rows, outputs]` to `target`, with rows `stride` apart.

    Args:
        layer: the address of its `panels`, and its numbers of inputs and outputs.
    """
    _multiply(floats(layer[0]), layer[1], layer[2], floats(source), floats(target), stride, rows)


@inlined
def floats(address: int) -> Any:
    return pointer(address, np.float32(0))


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
