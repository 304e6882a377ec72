"""Latent semantic analysis, as in Bromberg 2006."""

from collections.abc import Iterable
from typing import Literal, Self, get_args

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..batches.sentences import Tokens
from ..errors import InputError, check_choice
from ..ops.hashes import index_in
from ..ops.svd import truncated_svd
from ..records.extract import ExtractLike, as_extracts
from .term_document import Weighting, apply_weighting, count_words
from .vectors import VectorEncoder

Pooling = Literal["sum", "mean"]

_MOST_DIMENSIONS = 16384


class LSA(VectorEncoder, name="lsa"):
    """A sentence is the sum or mean of its known words' vectors, repeats counted.

    Args:
        dimensions: the width of the vectors. Past the rank of the corpus, they are padded with zeros.
        weighting: of the term-document matrix. A word's vector carries its global weight too.
        scale: multiply the vectors by the singular values.
        pooling: changes only a sentence's pull on the centroid, never a cosine.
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
