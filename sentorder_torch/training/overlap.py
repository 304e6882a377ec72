"""Finding the texts whose counts would give another text's order away."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..batches.buckets import chunked
from ..ops.hashes import index_in
from ..records.extract import Extract
from ..text.spelling import squeezed


def neighbour_hashes(text: Extract) -> list[int]:
    """One for each pair of neighbouring sentences in a right order; valid in this process only."""
    spellings = list(map(squeezed, text.sentences))
    pairs = ((spellings[u], spellings[v]) for order in text.right_orders for u, v in pairwise(order))
    return [hash(pair) for pair in pairs if all(pair)]


def overlaps(texts: Iterable[Extract], folds: list[Tensor]) -> NDArray[np.bool_]:
    """`[folds, texts]`: does the text have any of the fold's sorted `neighbour_hashes`?"""
    parts = []
    for chunk in chunked(map(neighbour_hashes, texts)):
        hashes = torch.from_numpy(np.fromiter(chain.from_iterable(chunk), np.int64))
        owners = np.arange(len(chunk)).repeat(list(map(len, chunk)))
        parts.append(np.zeros((len(folds), len(chunk)), bool))
        for row, known in zip(parts[-1], folds, strict=True):
            if len(known):
                row[owners[(index_in(known, hashes) < len(known)).numpy()]] = True
    return np.concatenate(parts, 1)
