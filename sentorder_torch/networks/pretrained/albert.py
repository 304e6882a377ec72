"""ALBERT (Lan et al. 2020), frozen: one shared layer, applied many times to a pair of sentences."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from ...component import Component
from ...runtime.backends import Computation
from .albert_parts import EPSILON, HIGHEST_WEIGHT, SUMMARY_PARTS, Packed, Rounded, summarised
from .subwords import groups_of

_HEAD_WIDTH = 64
_MASK_ALIGNMENT = 16
# The tokens of one pass, and the padding that costs less than another pass. The CPU's kernel pads nothing.
_TOKENS_ON_A_CPU = (1 << 10, 1 << 10)
_TOKENS_ELSEWHERE = (1 << 16, 1 << 11)


class Albert(Component, name="albert"):
    """Summarises each pair by the last state of its first token, and by its two sentences' means at a middle layer.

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
        self.attention_in = Rounded(width, 3 * width)
        self.attention_out = Rounded(width, width)
        self.attention_norm = nn.LayerNorm(width, EPSILON)
        self.widen = Rounded(width, 4 * width)
        self.narrow = Rounded(4 * width, width)
        self.output_norm = nn.LayerNorm(width, EPSILON)
        self.requires_grad_(False)

    @property
    def heads(self) -> int:
        return self.width // _HEAD_WIDTH

    def _precision(self, device_type: str) -> str:
        return "bfloat16" if device_type == "cuda" else "int8"

    @torch.no_grad()
    def forward(self, pairs: Packed) -> Tensor:
        """Return `[P, SUMMARY_PARTS, width]` in float32. Pairs of like length are read together."""
        device = pairs.ids.device
        summaries = torch.empty(len(pairs.lengths), SUMMARY_PARTS, self.width, device=device)
        lengths, by_length = pairs.lengths.sort(stable=True)
        pairs = pairs.select(by_length)
        sizes = lengths.cpu().numpy()
        ends = np.append(0, sizes.cumsum()).tolist()
        budget, slack = _TOKENS_ON_A_CPU if device.type == "cpu" else _TOKENS_ELSEWHERE
        with torch.autocast(device.type, enabled=False):
            for group in groups_of(sizes, lambda length: length, budget, slack):
                part = pairs.run(group, slice(ends[group.start], ends[group.stop]))
                summaries[by_length[group]] = SUMMARIES.run("auto", device, self, part)
        return summaries

    def embed(self, pairs: Packed) -> Tensor:
        """Return the `[T, word_width]` vectors of the tokens. Those past the last position share it."""
        words = self.word_vectors[pairs.ids] * self.word_scales[pairs.ids]
        places = self.place_vectors(pairs.places.clamp(max=self.places - 1))
        vectors: Tensor = self.word_norm(words + places + self.side_vectors(pairs.sides))
        return vectors

    def _summaries(self, pairs: Packed) -> Tensor:
        """Define the encoder in PyTorch. Only attention sees padding."""
        dtype = _type_on(pairs.ids.device)
        layers = (self.attention_in, self.attention_out, self.widen, self.narrow)
        attention_in, attention_out, widen, narrow = ([each.to(dtype) for each in layer.dense()] for layer in layers)
        attention_norm, output_norm = (
            partial(
                layer_norm,
                normalized_shape=[self.width],
                weight=norm.weight.to(dtype),
                bias=norm.bias.to(dtype),
                eps=EPSILON,
            )
            for norm in (self.attention_norm, self.output_norm)
        )
        longest = int(pairs.lengths.max())
        # Fused attention copies a mask whose rows are not aligned.
        is_token = (
            torch.arange(-(-longest // _MASK_ALIGNMENT) * _MASK_ALIGNMENT, device=pairs.ids.device)
            < pairs.lengths[:, None]
        )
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
        return summarised(pairs, states, middle)


def _type_on(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if device.type == "cuda" else torch.float32


def random_albert(words: int) -> Albert:
    """Make a small encoder with random weights."""
    encoder = Albert(words, places=24, word_width=16, width=2 * _HEAD_WIDTH, layers=3, middle_layer=2)
    encoder.word_vectors.random_(-127, 128)
    encoder.word_scales.fill_(1 / 64)
    for layer in encoder.modules():
        if isinstance(layer, Rounded):
            layer.weight.random_(-HIGHEST_WEIGHT, HIGHEST_WEIGHT + 1)
            layer.scale.fill_(len(layer.gain) ** -0.5 / HIGHEST_WEIGHT)
            for values in (layer.centre, layer.outlier_weight, layer.bias):
                values.normal_(std=0.1)
    return encoder


def _example(like: Albert, *_: object) -> tuple[Albert, Packed]:
    encoder = random_albert(40)
    device = like.word_vectors.device
    lengths = torch.tensor([5, 19], device=device)
    return encoder.to(device), Packed.of(torch.arange(24, device=device), lengths, lengths // 2)


def _suits_numba(encoder: Albert, *_: object) -> bool:
    return encoder.word_scales.dtype == torch.float32 and torch.backends.mkldnn.is_available()


# The kernel rounds every product's inputs to 8 bits.
SUMMARIES = Computation("the pretrained encoder", Albert._summaries, _example, tolerance=0.1)
SUMMARIES.register(
    "numba", "sentorder_torch.networks.pretrained.albert_numba:summaries", suits=_suits_numba, rounds=True
)
