"""Counting which terms follow which, sentence to sentence, in a stream of texts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..batches.buckets import chunked
from ..text.japanese import Analyser
from ..text.tokens import Ids, tokenise

_TEXTS_AT_ONCE = 4096


class Adjacency(NamedTuple):
    terms: Ids
    """`[V]` term ids, ascending."""
    sentences: Ids
    """`[V]`: the number of sentences that hold each."""
    pairs: Any
    """`[V + 1, V]` SciPy CSR: how often a sentence with term a is followed by one with b. Row V is the start."""


def count_adjacent(texts: Iterable[Sequence[str]], analyser: Analyser | None) -> Adjacency:
    from scipy import sparse

    numbers: dict[int, int] = {}
    sentences = np.zeros(0, np.int64)
    follows = sparse.csr_array((0, 0), dtype=np.int64)
    opens = sentences.copy()
    for chunk in chunked(filter(len, texts), _TEXTS_AT_ONCE):
        tokens = tokenise([sentence for text in chunk for sentence in text], analyser)
        distinct, local = np.unique(tokens.terms, return_inverse=True)
        columns = np.array([numbers.setdefault(term, len(numbers)) for term in distinct.tolist()], np.int64)[local]
        size = len(numbers)
        rows = len(tokens.term_counts)
        holds = sparse.csr_array(
            (np.ones_like(columns), columns, np.append(0, tokens.term_counts.cumsum())), (rows, size)
        )
        firsts = np.cumsum([0, *map(len, chunk[:-1])])
        later = np.setdiff1d(np.arange(rows), firsts)
        follows.resize((size, size))
        follows = follows + holds[later - 1].T @ holds[later]
        sentences = np.pad(sentences, (0, size - len(sentences))) + holds.sum(0)
        opens = np.pad(opens, (0, size - len(opens))) + holds[firsts].sum(0)
    terms = np.fromiter(numbers, np.int64, len(numbers))
    ascending = terms.argsort()
    pairs = sparse.vstack([follows.tocsr()[ascending], sparse.csr_array(opens[None])], "csr")[:, ascending]
    pairs.sort_indices()
    return Adjacency(terms[ascending], sentences[ascending], pairs)
