"""Latent semantic analysis, as in Bromberg 2006: a weighted matrix of word counts, and its SVD."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, Self, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..data.batching import chunked
from ..data.extract import ExtractLike, as_extracts
from ..data.sentences import Tokens, index_in
from ..errors import InputError, check_choice
from ..ops.svd import truncated_svd
from ..text.terms import is_content_word
from ..text.tokeniser import Ids, split_words, word_ids
from .base import VectorEncoder

Weighting = Literal["counts", "tf-idf", "log-entropy"]
Pooling = Literal["sum", "mean"]

_DOCUMENTS_AT_ONCE = 4096
_MOST_DIMENSIONS = 16384


def count_words(documents: Iterable[Sequence[str]], word_list: Iterable[str] | None) -> tuple[Ids, Any]:
    """Return word ids, `[V]` ascending, and their counts as a `[documents, V]` SciPy CSR array.

    The words are those of `word_list`, or else all but stop words and numbers.
    """
    from scipy import sparse

    listed = None if word_list is None else frozenset(chain.from_iterable(split_words(list(word_list))))
    is_wanted = lru_cache(1 << 17)(is_content_word) if listed is None else listed.__contains__
    numbers: dict[str, int] = {}
    columns, counts, sizes = array("i"), array("f"), array("i")
    for chunk in chunked(documents, _DOCUMENTS_AT_ONCE):
        found = split_words([" ".join(document) for document in chunk])
        words = list(chain.from_iterable(found))
        number = {w: numbers.setdefault(w, len(numbers)) if is_wanted(w) else -1 for w in dict.fromkeys(words)}
        column = np.fromiter(map(number.__getitem__, words), np.int32, len(words))
        row = np.arange(len(chunk)).repeat(list(map(len, found)))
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


class LSA(VectorEncoder, name="lsa"):
    """A sentence is the sum or mean of its known words' vectors, repeats counted.

    Args:
        dimensions: the width of the vectors. Past the rank of the corpus, they are padded with zeros.
        weighting: of the term-document matrix. A word's vector carries its global weight too.
        scale: multiply the vectors by the singular values.
        pooling: changes only a sentence's weight in the centroid, never a cosine.
    """

    words: Tensor  # [V] ids, ascending
    vectors: Tensor  # [V + 1, dimensions]; the last, for any other word, is zero
    singular_values: Tensor  # [dimensions]

    def __init__(
        self, dimensions: int = 200, weighting: Weighting = "log-entropy", scale: bool = False, pooling: Pooling = "sum"
    ) -> None:
        super().__init__()
        if not isinstance(dimensions, int) or not 1 <= dimensions <= _MOST_DIMENSIONS:
            raise InputError(f"dimensions must be a positive integer up to {_MOST_DIMENSIONS}, got {dimensions!r}")
        check_choice("weighting", weighting, get_args(Weighting))
        check_choice("pooling", pooling, get_args(Pooling))
        self.dimensions, self.weighting, self.scale, self.pooling = dimensions, weighting, scale, pooling
        self.register_buffer("words", torch.empty(0, dtype=torch.int64))
        self.register_buffer("vectors", torch.zeros(1, dimensions, dtype=torch.float32))
        self.register_buffer("singular_values", torch.zeros(dimensions, dtype=torch.float32))

    def fit(self, documents: Iterable[ExtractLike], *, words: Iterable[str] | None = None, seed: int = 0) -> Self:
        """Learn from a stream of documents, each a list of sentences or a record, on the device that the encoder is on.

        Args:
            words: use only these, in place of all but stop words and numbers.
        """
        if isinstance(words, str):
            raise InputError("words must be a list of words, got one string")
        ids, counts = count_words((each.sentences for each in as_extracts(documents)), words)
        if not len(ids):
            raise InputError(
                f"the corpus has no word {'that is not a stop word or number' if words is None else 'of the list'}"
            )
        weights = torch.from_numpy(apply_weighting(counts, self.weighting)).to(self.words.device)
        vectors, self.singular_values = truncated_svd(counts.T, self.dimensions, seed, self.words.device)
        vectors *= weights[:, None]
        if self.scale:
            vectors *= self.singular_values
        self.words = torch.from_numpy(ids).to(self.words.device)
        self.vectors = torch.cat([vectors, vectors.new_zeros(1, self.dimensions)])
        return self

    def embed(self, text: Tokens) -> Tensor:
        """`[S, dimensions]`; zero for a sentence with no known word."""
        if not len(self.words):
            raise InputError("the LSA encoder has not been fitted")
        starts = text.word_counts.cumsum(0) - text.word_counts
        words = index_in(self.words, text.words)
        return embedding_bag(words, self.vectors, starts, mode=self.pooling, padding_idx=len(self.words))
