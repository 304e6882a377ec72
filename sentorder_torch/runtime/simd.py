"""Explicit SIMD for Numba: a value of `WIDTH` lanes with arithmetic, comparisons and masked loads.

Numba's loop vectoriser leaves loops as short as an extract mostly scalar. These are LLVM's portable vector
types, which it lowers to whatever the processor has (AVX-512, AVX2, NEON).
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .jit import inlined, stand_in

WIDTH = 16
_CACHE_LINE = 64

_BIT, _INT32, _INT64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


Mask = Lanes(types.boolean)


def _constant(element: Any, values: Any) -> Any:
    return ir.Constant(ir.VectorType(element, WIDTH), [element(value) for value in values])


def repeated(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, _constant(_INT32, [0] * WIDTH))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """`value` as `lanes`; a scalar is cast and repeated."""
    return value if kind == lanes else repeated(builder, context.cast(builder, value, kind, lanes.dtype))


def _common(*kinds: Any) -> Lanes | None:
    found = {kind for kind in kinds if isinstance(kind, Lanes)}
    return found.pop() if len(found) == 1 else None


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _suffix(dtype: Any) -> str:
    return f"v{WIDTH}{'f' if isinstance(dtype, types.Float) else 'i'}{dtype.bitwidth}"


def _define(function: Any, emit: Callable[[Any, bool, Any, Any], Any], gives_mask: bool = False) -> None:
    """An `overload` would be shorter, but would compile a function for each pair of types."""

    def result(left: Any, right: Any) -> Any:
        lanes = _common(left, right)
        return Mask if lanes and gives_mask else lanes

    @lower_builtin(function, Lanes, types.Any)
    @lower_builtin(function, types.Number, Lanes)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _common(*signature.args)
        assert lanes is not None
        both = [_spread(context, builder, *pair, lanes) for pair in zip(arguments, signature.args, strict=True)]
        return emit(builder, isinstance(lanes.dtype, types.Float), *both)

    type_callable(function)(lambda _: result)


def _arithmetic(name: str) -> Callable[[Any, bool, Any, Any], Any]:
    return lambda builder, real, left, right: getattr(builder, "f" * real + name)(left, right)


def _comparison(symbol: str) -> Callable[[Any, bool, Any, Any], Any]:
    return lambda builder, real, left, right: (builder.fcmp_ordered if real else builder.icmp_signed)(
        symbol, left, right
    )


for _name in ("add", "sub", "mul", "and_"):
    _define(getattr(operator, _name), _arithmetic(_name))
_define(operator.truediv, _arithmetic("div"))
for _name, _symbol in {"lt": "<", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), gives_mask=True)


@intrinsic
def full(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return Lanes(value)(value), lambda context, builder, signature, arguments: repeated(builder, arguments[0])


@intrinsic
def count_from(_: Any, start: Any) -> Any:
    """`start`, `start + 1`, ... as int32."""
    lanes = Lanes(types.int32)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(_spread(context, builder, arguments[0], start, lanes), _constant(_INT32, range(WIDTH)))

    return lanes(start), build


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes of `mask`, else `no`. One of the two may be a scalar."""
    lanes = _common(yes, no)
    assert lanes is not None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if_true = _spread(context, builder, arguments[1], yes, lanes)
        return builder.select(arguments[0], if_true, _spread(context, builder, arguments[2], no, lanes))

    return lanes(mask, yes, no), build


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    """The absolute value of float lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.fabs.{_suffix(lanes.dtype)}", arguments[0].type, arguments[0])

    return lanes(lanes), build


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.sqrt.{_suffix(lanes.dtype)}", arguments[0].type, arguments[0])

    return lanes(lanes), build


@intrinsic
def multiply_add(_: Any, lanes: Any, factor: Any, addend: Any) -> Any:
    """`lanes * factor + addend`, fused where the processor can. The last two may be scalars."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [_spread(context, builder, *pair, lanes) for pair in zip(arguments, signature.args, strict=True)]
        return call(builder, f"llvm.fmuladd.{_suffix(lanes.dtype)}", values[0].type, *values)

    return lanes(lanes, factor, addend), build


@intrinsic
def is_nan(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fcmp_unordered("uno", arguments[0], arguments[0])

    return Mask(lanes), build


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """Integer or float lanes as float64."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.fpext if isinstance(lanes.dtype, types.Float) else builder.sitofp
        return convert(arguments[0], ir.VectorType(ir.DoubleType(), WIDTH))

    return Lanes(types.float64)(lanes), build


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, shift = arguments[0], WIDTH // 2
        while shift:
            others = builder.shuffle_vector(values, values, _constant(_INT32, [i ^ shift for i in range(WIDTH)]))
            values = combine(builder, values, others)
            shift //= 2
        return builder.extract_element(values, _INT32(0))

    return build


@intrinsic
def highest(_: Any, lanes: Any) -> Any:
    """The largest of float lanes that hold no NaN."""
    return lanes.dtype(lanes), _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of float lanes."""
    return lanes.dtype(lanes), _reduction(lambda builder, a, b: builder.fadd(a, b))


@intrinsic
def first(_: Any, mask: Any) -> Any:
    """The lowest true lane, or `WIDTH` if there is none."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.cttz(builder.bitcast(arguments[0], ir.IntType(WIDTH)), _BIT(0)), _INT64)

    return types.int64(mask), build


@intrinsic
def as_bits(_: Any, mask: Any) -> Any:
    """An integer with a bit for each lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), _INT64)

    return types.int64(mask), build


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def pointer(_: Any, address: Any, like: Any) -> Any:
    """An integer address as a pointer to values of the type of `like`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(like)(address, like), build


def _lanes_at(context: Any, builder: Any, dtype: Any, base: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(base, [offset]), context.get_value_type(Lanes(dtype)).as_pointer())


@intrinsic
def load(_: Any, base: Any, offset: Any) -> Any:
    """`base[offset : offset + WIDTH]`."""
    lanes = Lanes(base.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _lanes_at(context, builder, base.dtype, *arguments)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(base, types.int64), build


@intrinsic
def store(_: Any, base: Any, offset: Any, lanes: Any) -> Any:
    """Write `lanes` to `base[offset : offset + WIDTH]`."""
    assert lanes == Lanes(base.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _lanes_at(context, builder, base.dtype, *arguments[:2]), align=1)
        return context.get_dummy_value()

    return types.none(base, types.int64, lanes), build


@intrinsic
def load_where(_: Any, base: Any, offset: Any, mask: Any) -> Any:
    """`load`, but memory is touched only in the lanes of `mask`; the others are 0."""
    lanes = Lanes(base.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(context.get_value_type(lanes), None)
        address = _lanes_at(context, builder, base.dtype, *arguments[:2])
        name = f"llvm.masked.load.{_suffix(base.dtype)}.p0"
        return call(builder, name, zeros.type, address, _INT32(1), arguments[2], zeros)

    return lanes(base, types.int64, mask), build


@intrinsic
def prefetch(_: Any, base: Any, offset: Any) -> Any:
    """Start loading the cache line of `base[offset]`. Any address is safe."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(2), _INT32(1))
        return context.get_dummy_value()

    return types.none(base, types.int64), build


@inlined
def data(array: Any) -> Any:
    """Numba frees an array as soon as only pointers to it are in use, so it must be the kernel's argument."""
    return pointer(array.ctypes.data, array.dtype.type(0))


stand_in(data, np.ravel)


@inlined
def any_lane(mask: Any) -> Any:
    return first(mask) < WIDTH


@inlined
def larger(lanes: Any, other: Any) -> Any:
    """NaN in `lanes` stays."""
    return where(lanes < other, other, lanes)


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def aligned(rows: int, columns: int, dtype: Any) -> Any:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(rows * columns + _CACHE_LINE, dtype)
    skip = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[skip : skip + rows * columns].reshape(rows, columns)
