"""Cosines between sentences as sets of noun and verb lemmas."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..batches.batch import Batch, Tokens, index_in, keyed_by_extract
from ..ops.padding import can_read
from .base import Encoder, Similarities
from .vectors import cosines


class Terms(Encoder, name="terms"):
    """Shared nouns and verbs, over the geometric mean of the two sentences' counts of them.

    Overlaps are whole numbers, so the result does not depend on the batch.
    """

    def forward(self, batch: Batch) -> Similarities:
        if batch.text.vectors is not None:
            return cosines(batch, None)
        size, width = batch.document.shape
        text, sources = batch.text, batch.sources
        counts = text.term_counts.view(size, width)
        norms = counts.float().sqrt()
        if not len(text.terms):
            return Similarities(
                norms.new_zeros(size, width, width), norms.new_zeros(len(sources.extract), width), norms
            )

        if text.terms.is_cpu and can_read(text.terms):
            from .terms_numba import cosines_of

            within = cosines_of(text, torch.arange(size, device="cpu").repeat_interleave(width), text, width)
            return Similarities(
                within.view(size, width, width), cosines_of(sources.text, sources.extract, text, width), norms
            )

        # An inverted index of every extract at once: (extract, term) -> which of its sentences hold the term.
        rows = text.term_rows()
        own = keyed_by_extract(text.terms, rows // width, size)
        index = own.sort().values
        own_slots = torch.searchsorted(index, own)
        holders = torch.zeros(len(index) + 1, width, dtype=torch.float32, device=batch.device)
        holders[own_slots, rows % width] = 1

        wanted = keyed_by_extract(sources.text.terms, sources.extract[sources.text.term_rows()], size)
        within = _cosines(text, own_slots, holders, counts.repeat_interleave(width, 0))
        of_sources = _cosines(sources.text, index_in(index, wanted), holders, counts[sources.extract])
        return Similarities(within.view(size, width, width), of_sources, norms)


def _cosines(text: Tokens, slots: Tensor, holders: Tensor, their_counts: Tensor) -> Tensor:
    counts = text.term_counts
    shared = embedding_bag(slots, holders, counts.cumsum(0) - counts, mode="sum")
    return shared / (counts[:, None] * their_counts).clamp_(min=1).float().sqrt_()
