"""Searching among 64-bit hashes."""

import torch
from torch import Tensor


def index_in(known: Tensor, ids: Tensor) -> Tensor:
    """Find each of `ids` in `known`, which is `[V]`, ascending and not empty. Those that are missing get V."""
    found = torch.searchsorted(known, ids).clamp_(max=len(known) - 1)
    return found.where(known[found] == ids, len(known))


def keyed_by_extract(hashes: Tensor, extracts: Tensor, size: int) -> Tensor:
    """`[T]`: the extract in the high bits, so that neighbouring searches share cache lines; the hash below."""
    hash_bits = 63 - size.bit_length()
    return (hashes & ((1 << hash_bits) - 1)) | (extracts << hash_bits)
