"""What the pretrained encoder shares with its kernel: its input, its output and its layers."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from ...batches.sentences import Pieces
from .rounded import Rounded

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
