"""ALBERT (Lan et al. 2020), frozen and quantised: one shared layer, applied many times to a pair of sentences."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from ..component import Component
from ..data.sentences import Pieces
from ..ops.padding import live_mask
from ..runtime.backends import Computation
from ..runtime.devices import has_bfloat16
from ..runtime.modes import without_cudnn_attention
from .subwords import length_groups

OUTLIERS = 12
HIGHEST_WEIGHT = 63
"""AVX2 adds two products of a weight and a byte in 16 bits, which larger weights would overflow."""
EPSILON = 1e-12
EMBEDDING_PARTS = 3
_HEAD_WIDTH = 64
_MASK_ALIGNMENT = 16
# The tokens of one pass, and the padding that costs less than another pass. The CPU's kernel pads nothing.
_TOKENS_ON_A_CPU = (1 << 10, 1 << 10)
_TOKENS_ELSEWHERE = (1 << 16, 1 << 11)


class QuantisedLinear(nn.Module):
    """A linear layer with integer weights. The few input features that are far larger than the rest keep float ones.

    It computes `((x - centre) * gain) @ (weight * scale).T + x[outliers] @ outlier_weight + bias`. The centre and the
    gain even out the inputs, so that a kernel can round those to 8 bits too.
    """

    weight: Tensor
    scale: Tensor
    centre: Tensor
    gain: Tensor
    outliers: Tensor
    outlier_weight: Tensor
    bias: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(outputs, inputs, dtype=torch.int8))
        self.register_buffer("scale", torch.zeros(outputs))
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("gain", torch.ones(inputs))
        self.register_buffer("outliers", torch.arange(OUTLIERS))
        self.register_buffer("outlier_weight", torch.zeros(OUTLIERS, outputs))
        self.register_buffer("bias", torch.zeros(outputs))

    def dense(self) -> tuple[Tensor, Tensor]:
        """Return the same layer as a plain weight, `[outputs, inputs]`, and a bias."""
        weight = self.weight * self.scale[:, None] * self.gain
        return weight.index_add(1, self.outliers, self.outlier_weight.T), self.bias - (weight * self.centre).sum(1)


class PackedPairs(NamedTuple):
    """P pairs of sentences with T tokens in all, one after another and without padding."""

    ids: Tensor
    """`[T]`"""
    lengths: Tensor
    """`[P]`"""
    first_lengths: Tensor
    """`[P]`: how many of a pair's tokens are its first sentence's."""
    owners: Tensor
    """`[T]`: the pair that each token is in."""
    places: Tensor
    """`[T]`: its position there."""

    @classmethod
    def of(cls, ids: Tensor, lengths: Tensor, first_lengths: Tensor) -> "PackedPairs":
        return cls(ids, lengths, first_lengths, *Pieces(ids, lengths).places())

    @property
    def starts(self) -> Tensor:
        """`[P]`: each pair's first token."""
        return self.lengths.cumsum(0) - self.lengths

    @property
    def sides(self) -> Tensor:
        """`[T]`: 0 in a first sentence, and 1 in a second."""
        return (self.places >= self.first_lengths[self.owners]).long()

    def sliced(self, pairs: slice, tokens: slice) -> "PackedPairs":
        """Return a range of the pairs, given the range of their tokens. Unlike `select`, it does not wait for a GPU."""
        owners = self.owners[tokens] - pairs.start
        return PackedPairs(
            self.ids[tokens], self.lengths[pairs], self.first_lengths[pairs], owners, self.places[tokens]
        )

    def select(self, pairs: Tensor) -> "PackedPairs":
        kept = Pieces(self.ids, self.lengths).select(pairs, pairs >= 0)
        return PackedPairs.of(kept.values, kept.counts, self.first_lengths[pairs])


def pair_embeddings(pairs: PackedPairs, firsts: Tensor, middle: Tensor) -> Tensor:
    """Stack `[P, h]` first states with each side's mean of `[T, h]` states: `[P, EMBEDDING_PARTS, h]`."""
    offsets = torch.stack([pairs.starts, pairs.starts + pairs.first_lengths], 1).flatten()
    every = torch.arange(len(middle), device=middle.device)
    means = nn.functional.embedding_bag(every, middle.float(), offsets, mode="mean")
    return torch.cat([firsts.float()[:, None], means.unflatten(0, (-1, 2))], 1)


class Albert(Component, name="albert"):
    """Embeds each pair by the last state of its first token, and by its two sentences' means at a middle layer.

    Args:
        words, places: how many subwords and positions it has vectors for.
        word_width, width: of those vectors, and of the states.
        layers, middle_layer: how often the layer is applied in all, and before the means are taken.
    """

    word_vectors: Tensor
    word_scales: Tensor

    def __init__(self, words: int, places: int, word_width: int, width: int, layers: int, middle_layer: int) -> None:
        super().__init__()
        self.words = words
        self.places = places
        self.word_width = word_width
        self.width = width
        self.layers = layers
        self.middle_layer = middle_layer
        self.register_buffer("word_vectors", torch.zeros(words, word_width, dtype=torch.int8))
        self.register_buffer("word_scales", torch.zeros(words, 1))
        self.place_vectors = nn.Embedding(places, word_width)
        self.side_vectors = nn.Embedding(2, word_width)
        self.word_norm = nn.LayerNorm(word_width, EPSILON)
        self.project = nn.Linear(word_width, width)
        self.attention_in = QuantisedLinear(width, 3 * width)
        self.attention_out = QuantisedLinear(width, width)
        self.attention_norm = nn.LayerNorm(width, EPSILON)
        self.widen = QuantisedLinear(width, 4 * width)
        self.narrow = QuantisedLinear(4 * width, width)
        self.output_norm = nn.LayerNorm(width, EPSILON)
        self.requires_grad_(False)

    @property
    def heads(self) -> int:
        return self.width // _HEAD_WIDTH

    @torch.no_grad()
    def forward(self, pairs: PackedPairs) -> Tensor:
        """Return `[P, EMBEDDING_PARTS, width]` in float32. Pairs of like length are read together."""
        device = pairs.ids.device
        embeddings = torch.empty(len(pairs.lengths), EMBEDDING_PARTS, self.width, device=device)
        lengths, by_length = pairs.lengths.sort(stable=True)
        pairs = pairs.select(by_length)
        sizes = lengths.cpu().numpy()
        ends = np.append(0, sizes.cumsum()).tolist()
        budget, slack = _TOKENS_ON_A_CPU if device.type == "cpu" else _TOKENS_ELSEWHERE
        with torch.autocast(device.type, enabled=False), without_cudnn_attention(device):
            for group in length_groups(sizes, lambda length: length, budget, slack):
                part = pairs.sliced(group, slice(ends[group.start], ends[group.stop]))
                embeddings[by_length[group]] = PAIR_EMBEDDINGS.run("auto", device, self, part)
        return embeddings

    def reduced_precision(self, device: torch.device) -> str | None:
        """Name the type that it multiplies in on this device, unless that is float32."""
        if device.type == "cpu":
            return "int8" if _suits_numba(self) else None
        return "bfloat16" if has_bfloat16(device) else None

    def embed(self, pairs: PackedPairs) -> Tensor:
        """Return the `[T, word_width]` vectors of the tokens. Those past the last position share it."""
        words = self.word_vectors[pairs.ids] * self.word_scales[pairs.ids]
        places = self.place_vectors(pairs.places.clamp(max=self.places - 1))
        vectors: Tensor = self.word_norm(words + places + self.side_vectors(pairs.sides))
        return vectors

    def _embeddings(self, pairs: PackedPairs) -> Tensor:
        """Define the encoder in PyTorch. Only attention sees padding."""
        dtype = _type_on(pairs.ids.device)
        layers = (self.attention_in, self.attention_out, self.widen, self.narrow)
        attention_in, attention_out, widen, narrow = ([each.to(dtype) for each in layer.dense()] for layer in layers)
        attention_norm, output_norm = (_norm_in(dtype, norm) for norm in (self.attention_norm, self.output_norm))
        longest = int(pairs.lengths.max())
        # Fused attention copies a mask whose rows are not aligned.
        aligned = -(-longest // _MASK_ALIGNMENT) * _MASK_ALIGNMENT
        is_token = live_mask(pairs.lengths, aligned)
        bias = torch.zeros_like(is_token, dtype=dtype).masked_fill_(~is_token, -torch.inf)[:, None, None, :longest]
        starts = pairs.starts
        tokens = (starts[:, None] + is_token[:, :longest].cumsum(1) - 1).flatten()
        slots = pairs.owners * longest + pairs.places
        states = middle = self.project(self.embed(pairs)).to(dtype)
        for layer in range(1, self.layers + 1):
            padded = linear(states, *attention_in).index_select(0, tokens).view(-1, longest, 3, self.heads, _HEAD_WIDTH)
            queries, keys, values = padded.permute(2, 0, 3, 1, 4)
            mixed = scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).reshape(-1, self.width)
            if layer == self.layers:
                states, slots = states[starts], slots[starts]
            states = attention_norm(states + linear(mixed.index_select(0, slots), *attention_out))
            states = output_norm(states + linear(gelu(linear(states, *widen), approximate="tanh"), *narrow))
            if layer == self.middle_layer:
                middle = states
        return pair_embeddings(pairs, states, middle)


def _norm_in(dtype: torch.dtype, norm: nn.LayerNorm) -> Callable[[Tensor], Tensor]:
    weight, bias = norm.weight.to(dtype), norm.bias.to(dtype)
    return partial(layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=EPSILON)


def _type_on(device: torch.device) -> torch.dtype:
    """Older cards get float32, as the encoder's outliers have not been shown to fit float16."""
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def random_albert(words: int) -> Albert:
    """Make a small encoder with random weights."""
    encoder = Albert(words, places=24, word_width=16, width=2 * _HEAD_WIDTH, layers=3, middle_layer=2)
    encoder.word_vectors.random_(-127, 128)
    encoder.word_scales.fill_(1 / 64)
    for layer in encoder.modules():
        if isinstance(layer, QuantisedLinear):
            layer.weight.random_(-HIGHEST_WEIGHT, HIGHEST_WEIGHT + 1)
            layer.scale.fill_(len(layer.gain) ** -0.5 / HIGHEST_WEIGHT)
            for values in (layer.centre, layer.outlier_weight, layer.bias):
                values.normal_(std=0.1)
    return encoder


def _example(like: Albert, *_: object) -> tuple[Albert, PackedPairs]:
    encoder = random_albert(40)
    device = like.word_vectors.device
    lengths = torch.tensor([5, 19], device=device)
    return encoder.to(device), PackedPairs.of(torch.arange(24, device=device), lengths, lengths // 2)


def _suits_numba(encoder: Albert, *_: object) -> bool:
    """oneDNN's integer products beat float32 from AVX2 on, and lose on Arm. Timing them would not be repeatable."""
    is_faster = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_faster and encoder.word_scales.dtype == torch.float32


# The kernel rounds every product's inputs to 8 bits.
PAIR_EMBEDDINGS = Computation("the pretrained encoder", Albert._embeddings, _example, tolerance=0.1)
PAIR_EMBEDDINGS.register("numba", "sentorder_torch.networks.albert_numba:embeddings", suits=_suits_numba, rounds=True)
