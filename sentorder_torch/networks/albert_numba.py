"""ALBERT's layers on a CPU: integer matrix products, with compiled passes between them and no padding.

Rounding to 8 bits would magnify a difference in the last bit. So every row is computed in one fixed order, and a pair's
states are the same whatever it is batched with.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from ..runtime.jit import inlined, kernel
from ..runtime.simd import WIDTH, data, full, highest, larger, load, multiply_add, store, total
from .albert import EPSILON, OUTLIERS, Albert, PackedPairs, QuantisedLinear, pair_embeddings
from .layers_numba import dot, tanh, zeros

_LEVELS = 255


def embeddings(encoder: Albert, pairs: PackedPairs) -> Tensor:
    """Compute `albert.PAIR_EMBEDDINGS`."""
    attention_in = _IntegerLinear(encoder.attention_in)
    attention_out = _IntegerLinear(encoder.attention_out)
    widen = _IntegerLinear(encoder.widen)
    narrow = _IntegerLinear(encoder.narrow)
    attention_norm = encoder.attention_norm.weight.numpy(), encoder.attention_norm.bias.numpy()
    output_norm = encoder.output_norm.weight.numpy(), encoder.output_norm.bias.numpy()
    starts = pairs.starts.numpy()
    lengths = pairs.lengths.numpy()

    # In float64, so that how the library blocks this product is lost in the rounding to float32.
    projection = encoder.project.weight.double(), encoder.project.bias.double()
    states = middle = linear(encoder.embed(pairs).double(), *projection).float().numpy()
    for layer in range(1, encoder.layers + 1):
        mixed = _attend(attention_in(states), lengths, encoder.heads)
        if layer == encoder.layers:
            states, mixed = states[starts], mixed[starts]
        states = _add_and_norm(attention_out(mixed), states, *attention_norm)
        states = _add_and_norm(narrow(widen(states, activate=True)), states, *output_norm)
        if layer == encoder.middle_layer:
            middle = states
    return pair_embeddings(pairs, torch.from_numpy(states), torch.from_numpy(middle))


class _IntegerLinear:
    """A `QuantisedLinear` layer, packed for oneDNN."""

    def __init__(self, layer: QuantisedLinear) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(layer.weight, None)
        self.scale = layer.scale
        self.zero_points = torch.zeros(len(layer.scale), dtype=torch.int64)
        self.inputs = (layer.centre.numpy(), layer.gain.numpy(), layer.outliers.numpy())
        of_floor = layer.weight.sum(1) * layer.scale
        self.corrections = torch.cat([layer.outlier_weight, of_floor[None], layer.bias[None]]).numpy()

    def __call__(self, rows: Any, activate: bool = False) -> Any:
        """`[T, inputs]` -> `[T, outputs]`, through GELU if `activate`."""
        levels = np.empty(rows.shape, np.uint8)
        aside = np.empty((len(rows), OUTLIERS + 2), np.float32)
        _quantise(rows, *self.inputs, levels, aside)
        weights = (self.packed, self.scale, self.zero_points, None)
        as_floats: tuple[Any, ...] = (1.0, 0, torch.float32, "none", [], "")
        products = torch.ops.onednn.qlinear_pointwise(torch.from_numpy(levels), 1.0, 0, *weights, *as_floats).numpy()
        _dequantise(products, aside, self.corrections, activate)
        return products


@kernel
def _quantise(rows: Any, centre: Any, gain: Any, outliers: Any, levels: Any, aside: Any) -> None:
    """Round each row to 8-bit `levels`. Its row of `aside` gets its outliers, the value of level 0, and the step."""
    width = rows.shape[1]
    evened = np.empty(width, np.float32)
    for row in range(len(rows)):
        tops = bottoms = zeros()
        for lane in range(0, width, WIDTH):
            values = (load(data(rows), row * width + lane) - load(data(centre), lane)) * load(data(gain), lane)
            store(data(evened), lane, values)
            tops, bottoms = larger(tops, values), larger(bottoms, 0 - values)
        floor = -highest(bottoms)
        step = max((highest(tops) - floor) / np.float32(_LEVELS), np.float32(1e-20))
        steps_in_one, target = np.float32(1) / step, levels[row]
        for column in range(width):
            target[column] = np.int32((evened[column] - floor) * steps_in_one + np.float32(0.5))
        for at in range(OUTLIERS):
            aside[row, at] = rows[row, outliers[at]]
        aside[row, OUTLIERS], aside[row, OUTLIERS + 1] = floor, step


@kernel
def _dequantise(products: Any, aside: Any, corrections: Any, activate: bool) -> None:
    """Turn products of levels into the layer's outputs, in place."""
    width = products.shape[1]
    for row in range(len(products)):
        own = data(aside[row])
        for lane in range(0, width, WIDTH):
            bias = load(data(corrections), (OUTLIERS + 1) * width + lane)
            values = multiply_add(load(data(products), row * width + lane), own[OUTLIERS + 1], bias)
            for at in range(OUTLIERS + 1):
                values = multiply_add(load(data(corrections), at * width + lane), own[at], values)
            store(data(products), row * width + lane, values)
        if activate:
            for lane in range(row * width, (row + 1) * width, WIDTH):
                store(data(products), lane, _gelu(load(data(products), lane)))


@inlined
def _gelu(x: Any) -> Any:
    return x * (tanh(x * (x * x * 0.0356774081 + 0.7978845608)) + 1) * 0.5


@inlined
def _exp(x: Any) -> Any:
    """For x <= 0: a series for exp(x / 16), squared four times."""
    y = larger(x, -20) * (1 / 16)
    series = multiply_add(y, 1 / 720, 1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(series, y, coefficient)
    for _ in range(4):
        series = series * series
    return series


@kernel
def _attend(projected: Any, lengths: Any, heads: int) -> Any:
    """`[T, 3 h]` queries, keys and values -> `[T, h]`, within each run of tokens of the `[P]` lengths."""
    stride, width = projected.shape[1], projected.shape[1] // 3
    size, source, begin = width // heads, data(projected), 0
    mixed, scores = np.empty((len(projected), width), np.float32), np.empty(len(projected) + WIDTH, np.float32)
    scale = np.float32(size**-0.5)
    for count in lengths:
        end = begin + count
        for head in range(0, width, size):
            for query in range(begin, end):
                top = np.float32(-np.inf)
                for key in range(count):
                    at = (begin + key) * stride + width + head
                    scores[key] = dot(source, query * stride + head, source, at, size) * scale
                    top = max(top, scores[key])
                store(data(scores), count, full(top))
                for lane in range(0, count, WIDTH):
                    store(data(scores), lane, _exp(load(data(scores), lane) - top))
                share = np.float32(1) / scores[:count].sum()
                for lane in range(head, head + size, 2 * WIDTH):
                    left = right = zeros()
                    for key in range(count):
                        at = (begin + key) * stride + 2 * width + lane
                        left = multiply_add(load(source, at), scores[key], left)
                        right = multiply_add(load(source, at + WIDTH), scores[key], right)
                    store(data(mixed), query * width + lane, left * share)
                    store(data(mixed), query * width + lane + WIDTH, right * share)
        begin = end
    return mixed


@kernel
def _add_and_norm(update: Any, states: Any, weight: Any, bias: Any) -> Any:
    """Return the layer norm of `update + states`, `[T, h]`, in the place of `update`."""
    width, values = update.shape[1], data(update)
    for begin in range(0, update.size, width):
        sums = squares = zeros()
        for lane in range(begin, begin + width, WIDTH):
            store(values, lane, load(values, lane) + load(data(states), lane))
            sums = sums + load(values, lane)
        mean = total(sums) / width
        for lane in range(begin, begin + width, WIDTH):
            squares = multiply_add(load(values, lane) - mean, load(values, lane) - mean, squares)
        scale = 1 / np.sqrt(total(squares) / width + EPSILON)
        for lane in range(0, width, WIDTH):
            unit = (load(values, begin + lane) - mean) * scale
            store(values, begin + lane, multiply_add(unit, load(data(weight), lane), load(data(bias), lane)))
    return update
