"""Combining 64-bit hashes, and searching among them."""

import torch
from torch import Tensor

MIXER = 0x2545F4914F6CDD1D


def bigrams(words: Tensor, position: Tensor) -> Tensor:
    """`[T]`: a hash of each word with the one before it, or with the start of its sentence."""
    return (words.roll(1).where(position > 0, 1) * MIXER + words) * MIXER


def index_in(known: Tensor, ids: Tensor) -> Tensor:
    """Find each of `ids` in `known`, which is `[V]`, ascending and not empty. Those that are missing get V."""
    found = torch.searchsorted(known, ids).clamp_(max=len(known) - 1)
    return found.where(known[found] == ids, len(known))


def keyed_by_extract(hashes: Tensor, extracts: Tensor, size: int) -> Tensor:
    """`[T]`: the extract in the high bits, so that neighbouring searches share cache lines; the hash below."""
    hash_bits = 63 - size.bit_length()
    return (hashes & ((1 << hash_bits) - 1)) | (extracts << hash_bits)
