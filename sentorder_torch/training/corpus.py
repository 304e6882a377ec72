"""A corpus that can be read many times in flat memory, and finding texts that would give another's order away."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import IO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..data.batching import chunked
from ..data.extract import Extract, ExtractLike, as_extracts
from ..data.sentences import index_in
from ..io.output import temporary_file
from ..text.spelling import squeezed


class Corpus:
    """Iterate it as often as needed, one pass at a time."""

    def __init__(self, file: IO[bytes], chunks: int) -> None:
        self._file, self._chunks = file, chunks

    def __iter__(self) -> Iterator[Extract]:
        self._file.seek(0)
        for _ in range(self._chunks):
            yield from pickle.load(self._file)


@contextmanager
def spooled(extracts: Iterable[ExtractLike]) -> Iterator[Corpus]:
    with temporary_file() as (output, file):
        chunks = 0
        for chunk in chunked(as_extracts(extracts)):
            pickle.dump(chunk, output, pickle.HIGHEST_PROTOCOL)
            chunks += 1
        yield Corpus(file, chunks)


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
