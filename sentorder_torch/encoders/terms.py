"""Cosines between sentences as sets of noun and verb lemmas."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..data.batch import Batch
from ..data.sentences import Tokens, index_in, keyed_by_extract
from ..runtime.backends import Computation
from ..runtime.forks import run_in_parts
from ..runtime.jit import kernel
from ..runtime.lookup import bits_for
from .base import Encoder, Similarities, cosines

_ROWS_WORTH_A_THREAD = 1 << 11


class Terms(Encoder, name="terms"):
    """Shared nouns and verbs, over the geometric mean of the two sentences' counts of them.

    Overlaps are whole numbers, so the result does not depend on the batch.
    """

    def forward(self, batch: Batch) -> Similarities:
        if batch.text.vectors is not None:
            return cosines(batch, None)
        size, width = batch.document.shape
        text, sources = batch.text, batch.sources
        norms = text.term_counts.view(size, width).float().sqrt()
        if not len(text.terms):
            within, of_sources = norms.new_zeros(size, width, width), norms.new_zeros(len(sources.extract), width)
        else:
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
TERM_COSINES.register("numba", "sentorder_torch.encoders.terms:term_cosines_numba")


def term_cosines_numba(text: Tokens, sources: Tokens, source_extract: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Compute `TERM_COSINES` on a CPU, with a small hash table for each extract in place of one index for the batch."""
    own_extract = torch.arange(len(text.term_counts), device="cpu") // width
    return _cosines_of(text, own_extract, text, width), _cosines_of(sources, source_extract, text, width)


def _cosines_of(rows: Tokens, extract: Tensor, text: Tokens, width: int) -> Tensor:
    """Return `[S, n]`: the cosines between S sentences and those of the `[S]` extracts that they belong to."""
    cosines = np.zeros((len(extract), width), np.float32)
    theirs, own = ((each.terms.numpy(), np.append(0, each.term_counts.numpy().cumsum())) for each in (rows, text))
    run_in_parts(
        lambda *part: _fill(*theirs, extract.numpy(), *own, cosines, *part), len(extract), _ROWS_WORTH_A_THREAD
    )
    return torch.from_numpy(cosines)


@kernel
def _fill(
    terms: Any, starts: Any, extracts: Any, own: Any, own_starts: Any, cosines: Any, begin: int, end: int
) -> None:
    width, current, shift, first = cosines.shape[1], -1, 0, 0
    heads = links = holders = np.empty(0, np.int32)
    for row in range(begin, end):
        if extracts[row] != current:
            current = extracts[row]
            first, count = own_starts[current * width], own_starts[(current + 1) * width] - own_starts[current * width]
            bits = bits_for(8 * count)
            heads, shift = np.full(1 << bits, -1, np.int32), 64 - bits
            links, holders = np.empty(count, np.int32), np.empty(count, np.int32)
            for sentence in range(width):
                for at in range(own_starts[current * width + sentence], own_starts[current * width + sentence + 1]):
                    slot = own[at] >> shift  # a negative one counts from the end
                    links[at - first], holders[at - first], heads[slot] = heads[slot], sentence, at - first
        for at in range(starts[row], starts[row + 1]):
            entry = heads[terms[at] >> shift]
            while entry >= 0:
                cosines[row, holders[entry]] += own[first + entry] == terms[at]
                entry = links[entry]
        for sentence in range(width):
            size = own_starts[current * width + sentence + 1] - own_starts[current * width + sentence]
            cosines[row, sentence] /= np.sqrt(np.float32(max(1, size * (starts[row + 1] - starts[row]))))
