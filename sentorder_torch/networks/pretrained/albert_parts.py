"""What ALBERT shares with its kernel: its input, its output, and its layers, whose weights are small integers."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from ...data.sentences import Pieces

OUTLIERS = 12
HIGHEST_WEIGHT = 63
"""AVX2 adds two products of a weight and a byte in 16 bits, which larger weights would overflow."""


class Rounded(nn.Module):
    """A linear layer with integer weights, but for the few inputs that dwarf the rest.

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


EPSILON = 1e-12
SUMMARY_PARTS = 3


class Packed(NamedTuple):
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
    def of(cls, ids: Tensor, lengths: Tensor, first_lengths: Tensor) -> "Packed":
        return cls(ids, lengths, first_lengths, *Pieces(ids, lengths).places())

    @property
    def starts(self) -> Tensor:
        """`[P]`: each pair's first token."""
        return self.lengths.cumsum(0) - self.lengths

    @property
    def sides(self) -> Tensor:
        """`[T]`: 0 in a first sentence, and 1 in a second."""
        return (self.places >= self.first_lengths[self.owners]).long()

    def run(self, pairs: slice, tokens: slice) -> "Packed":
        """Return neighbouring pairs, given where their tokens are."""
        owners = self.owners[tokens] - pairs.start
        return Packed(self.ids[tokens], self.lengths[pairs], self.first_lengths[pairs], owners, self.places[tokens])

    def select(self, pairs: Tensor) -> "Packed":
        kept = Pieces(self.ids, self.lengths).select(pairs, pairs >= 0)
        return Packed.of(kept.values, kept.counts, self.first_lengths[pairs])


class Layers(Protocol):
    """The encoder, as its kernel knows it."""

    layers: int
    middle_layer: int
    project: nn.Linear
    attention_in: Rounded
    attention_out: Rounded
    attention_norm: nn.LayerNorm
    widen: Rounded
    narrow: Rounded
    output_norm: nn.LayerNorm

    @property
    def heads(self) -> int: ...

    def embed(self, pairs: Packed) -> Tensor: ...


def summarised(pairs: Packed, firsts: Tensor, middle: Tensor) -> Tensor:
    """Stack `[P, h]` first states with each side's mean of `[T, h]` states: `[P, SUMMARY_PARTS, h]`."""
    offsets = torch.stack([pairs.starts, pairs.starts + pairs.first_lengths], 1).flatten()
    every = torch.arange(len(middle), device=middle.device)
    means = nn.functional.embedding_bag(every, middle.float(), offsets, mode="mean")
    return torch.cat([firsts.float()[:, None], means.unflatten(0, (-1, 2))], 1)
