"""Cosines between sentences as sets of noun and verb lemmas."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..data.batch import Batch
from ..data.sentences import Tokens
from ..ops.hashes import index_in, keyed_by_extract
from ..runtime.backends import Computation
from .base import Encoder, Similarities, cosines


class Terms(Encoder, name="terms"):
    """Shared nouns and verbs, over the geometric mean of the two sentences' counts of them.

    Overlaps are whole numbers, so the result does not depend on the batch.
    """

    def forward(self, batch: Batch) -> Similarities:
        if batch.text.vectors is not None:
            return cosines(batch, None)
        size, width = batch.document.shape
        text = batch.text
        sources = batch.sources
        counts = text.term_counts.view(size, width)
        norms = counts.float().sqrt()
        if not len(text.terms):
            return Similarities(
                norms.new_zeros(size, width, width), norms.new_zeros(len(sources.extract), width), norms
            )

        within, of_sources = TERM_COSINES.run("auto", batch.device, text, sources.text, sources.extract, width)
        return Similarities(within.view(size, width, width), of_sources, norms)


def _term_cosines(text: Tokens, sources: Tokens, source_extract: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Compare the B n extracted sentences, and the S source sentences, with the n sentences of their own extracts.

    Args:
        source_extract: `[S]`, the extract that each source sentence belongs to.

    Returns:
        `[B n, n]` and `[S, n]`.
    """
    counts = text.term_counts.view(-1, width)
    size = counts.shape[0]

    # An inverted index of every extract at once: (extract, term) -> which of its sentences hold the term.
    rows = text.term_rows()
    own = keyed_by_extract(text.terms, rows // width, size)
    index = own.sort().values
    own_slots = torch.searchsorted(index, own)
    holders = torch.zeros(len(index) + 1, width, dtype=torch.float32, device=counts.device)
    holders[own_slots, rows % width] = 1

    wanted = keyed_by_extract(sources.terms, source_extract[sources.term_rows()], size)
    within = _cosines(text, own_slots, holders, counts.repeat_interleave(width, 0))
    return within, _cosines(sources, index_in(index, wanted), holders, counts[source_extract])


def _cosines(text: Tokens, slots: Tensor, holders: Tensor, their_counts: Tensor) -> Tensor:
    counts = text.term_counts
    shared = embedding_bag(slots, holders, counts.cumsum(0) - counts, mode="sum")
    return shared / (counts[:, None] * their_counts).clamp_(min=1).float().sqrt_()


def _example(like: Tokens, *_: object) -> tuple[Tokens, Tokens, Tensor, int]:
    terms = like.terms.new_tensor([7, -9, 7, 3, 7, -9, 3])
    counts = like.terms.new_tensor([2, 1, 0, 1, 2, 1])
    text = Tokens(terms, counts, terms, counts)
    return text, text, like.terms.new_tensor([0, 0, 0, 0, 0, 1]), 3


TERM_COSINES = Computation("term overlap", _term_cosines, _example, tolerance=1e-6)
TERM_COSINES.register("numba", "sentorder_torch.encoders.terms_numba:term_cosines")
