"""A sparse matrix of word counts, from a stream of documents, and its weightings."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..batches.buckets import chunked
from ..text.lexicon import is_content_word
from ..text.tokens import Ids
from ..text.words import scan, word_ids

Weighting = Literal["counts", "tf-idf", "log-entropy"]

_DOCUMENTS_AT_ONCE = 4096


def count_words(documents: Iterable[Sequence[str]], word_list: Iterable[str] | None) -> tuple[Ids, Any]:
    """Word ids, `[V]` ascending, and their counts as a `[documents, V]` SciPy CSR array.

    The words are those of `word_list`, or else all but stop words and numbers.
    """
    from scipy import sparse

    listed = None if word_list is None else frozenset(scan(list(word_list)).types)
    is_wanted = lru_cache(1 << 17)(is_content_word) if listed is None else listed.__contains__
    numbers: dict[str, int] = {}
    columns, counts, sizes = array("i"), array("f"), array("i")
    for chunk in chunked(documents, _DOCUMENTS_AT_ONCE):
        found = scan([" ".join(document) for document in chunk])
        number = [numbers.setdefault(word, len(numbers)) if is_wanted(word) else -1 for word in found.types]
        column, row = np.array(number, np.int32)[found.tokens], np.arange(len(chunk)).repeat(found.counts)
        kept = column >= 0
        part = sparse.csr_array(
            (np.ones(kept.sum(), np.float32), (row[kept], column[kept])), (len(chunk), len(numbers))
        )
        part.sum_duplicates()  # the constructor of SciPy 1.13 leaves them
        columns.frombytes(part.indices.astype(np.intc).tobytes())
        counts.frombytes(part.data.tobytes())
        sizes.frombytes(np.diff(part.indptr).astype(np.intc).tobytes())
    ids = word_ids(list(numbers))
    ascending = ids.argsort()
    index_type = np.int32 if len(columns) < 2**31 else np.int64
    renumbered = ascending.argsort().astype(index_type)[np.frombuffer(columns, np.intc)]
    offsets = np.append(0, np.cumsum(sizes, dtype=np.int64)).astype(index_type)
    return ids[ascending], sparse.csr_array(
        (np.frombuffer(counts, np.float32), renumbered, offsets), (len(sizes), len(ids))
    )


def apply_weighting(matrix: Any, weighting: Weighting) -> NDArray[np.float32]:
    """Reweigh the counts in place, and return each word's global weight, `[V]`."""
    documents, words = int(np.count_nonzero(np.diff(matrix.indptr))), matrix.shape[1]
    if weighting == "counts":
        return np.ones(words, np.float32)
    if weighting == "tf-idf":
        weights = np.log((1 + documents) / np.bincount(matrix.indices, minlength=words))
    else:
        totals = np.bincount(matrix.indices, matrix.data, words)
        entropy = np.log(totals) - np.bincount(matrix.indices, matrix.data * np.log(matrix.data), words) / totals
        weights = 1 - entropy / np.log(1 + documents)
        np.log1p(matrix.data, out=matrix.data)
    narrow: NDArray[np.float32] = weights.astype(np.float32)
    matrix.data *= narrow[matrix.indices]
    return narrow
