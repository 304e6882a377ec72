"""What the lexical network shares with its kernels: its fixed sizes, and its weights as they read them."""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from ..pairs import PairNetwork
from .vocabulary import Vocabulary

POSITIONS = 8  # places from the start of a sentence that are told apart
PLACES_FROM_END = 3
SPREADS = 4  # numbers of sentences that mention a stem, likewise
MATCHES = 16  # a pair's features from the stems that it shares
TOPICS = 32  # the width of a sentence's topic vector
LIKENESSES = 16  # a pair's features from its two topic vectors
PAIR_FEATURES = MATCHES + LIKENESSES + 2  # with the later year, and the ratio of the lengths


class Layers(NamedTuple):
    """Contiguous tensors, laid out by `packed` unless a shape is given. Inside a CPU kernel, their addresses."""

    words: Any  # [V + 1, d]
    traits: Any  # [K, d]
    of_pair: Any  # [outputs, pair width]
    of_sentence: Any  # [outputs, width]
    update_text: Any  # the first layer of the update, for the mean of the sentences, which they share
    update_own: Any  # and for the rest
    mention: Any
    match: Any
    topic: Any
    likeness: Any
    sentence: Any
    sentence_norm: Any
    survey_sentences: Any
    survey_features: Any
    update_out: Any
    update_norm: Any
    judge_sentences: Any
    judge_features: Any


class PackedWeights(NamedTuple):
    """All that the CPU kernel needs of a network."""

    layers: Layers
    sizes: tuple[int, int, int]
    """The widths of a word's vector, a sentence's and a pair's."""
    vocabulary: Vocabulary


class Packable(Protocol):
    """The network, as its CPU kernel knows it."""

    def packed_weights(self) -> PackedWeights: ...


class Modules(Protocol):
    """The network, as its GPU kernels know it. Packing its weights would take more launches than they do."""

    vocabulary: Vocabulary
    traits: nn.ParameterList
    sentence: nn.Sequential
    mention: nn.Linear
    match: nn.Linear
    topic: nn.Linear
    likeness: nn.Linear
    pairs: PairNetwork


def packed(layer: nn.Module) -> Tensor:
    """Lay out a linear layer as `[inputs + 1, outputs]`, or a norm as `[2, width]`. The last row is the bias."""
    assert isinstance(layer, nn.Linear | nn.LayerNorm)
    weight = layer.weight.T if isinstance(layer, nn.Linear) else layer.weight[None]
    return torch.cat([weight, weight.new_zeros(1, weight.shape[1]) if layer.bias is None else layer.bias[None]])
