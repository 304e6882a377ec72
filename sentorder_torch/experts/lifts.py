"""Summing a sparse table of term pairs over every pair of sentences, for the probabilistic expert."""

import torch
from torch import Tensor

from ..runtime.backends import Computation

_TILE = 16
_PAIRS_AT_ONCE = 1 << 25


def _summed_lifts(pairs: Tensor, log_lift: Tensor, unknown: int, terms: Tensor, rows: Tensor, counts: Tensor) -> Tensor:
    """Sum `log_lift` over the term pairs of each sentence pair.

    Args:
        pairs, log_lift: `[P]` each, the buffers of `Probabilistic`.
        unknown: V, the index of a term that was never counted.
        terms, rows: `[T]` each: a term's index, and its sentence among the B n.
        counts: `[B, n]`, how many terms each sentence has.

    Returns:
        `[B, n + 1, n]` float64. Row n is for the start of the text.
    """
    size, width = counts.shape
    device = counts.device
    extracts = rows // width
    sentences = rows % width

    # The b terms lie in tiles of one extract each, so that a long extract pads no other. They ascend, as
    # the a terms do, so that consecutive searches take the same path.
    totals = counts.sum(1)
    tiles = (totals + _TILE - 1) // _TILE
    first_tile = tiles.cumsum(0) - tiles
    slots = torch.arange(len(terms), device=device) + (first_tile * _TILE - totals.cumsum(0) + totals)[extracts]
    ascending = (extracts * (unknown + 1) + terms).argsort()
    b_terms = terms.new_full((len(terms) // _TILE + size, _TILE), unknown)
    b_sentences = torch.zeros_like(b_terms)
    b_terms.view(-1)[slots] = terms[ascending]
    b_sentences.view(-1)[slots] = sentences[ascending]

    everyone = torch.arange(size, device=device)
    a_terms, ascending = torch.cat([terms, torch.full_like(everyone, unknown + 1)]).sort()
    extracts = torch.cat([extracts, everyone])[ascending]
    targets = extracts * (width + 1) + torch.cat([sentences, torch.full_like(everyone, width)])[ascending]

    # A job is one a term against one tile of its extract.
    ends = tiles[extracts].cumsum(0)
    job_to_tile = (first_tile + tiles)[extracts] - ends
    sums = torch.zeros(size * (width + 1) * width, dtype=torch.float64, device=device)
    count = int(ends[-1])
    step = _PAIRS_AT_ONCE // _TILE
    for begin in range(0, count, step):
        jobs = torch.arange(begin, min(begin + step, count), device=device)
        a = torch.searchsorted(ends, jobs, right=True)
        tile = jobs + job_to_tile[a]
        keys = b_terms.index_select(0, tile).add_(a_terms[a, None] * (unknown + 1))
        found = torch.searchsorted(pairs, keys)
        lifts = log_lift.take(found).mul_(pairs.take(found) == keys).double()
        sums.index_add_(0, b_sentences.index_select(0, tile).add_(targets[a, None] * width).view(-1), lifts.view(-1))
    return sums.view(size, width + 1, width)


def _example(pairs: Tensor, log_lift: Tensor, *_: object) -> tuple[Tensor, Tensor, int, Tensor, Tensor, Tensor]:
    return (
        pairs.new_tensor([1, 6, 8, 16, torch.iinfo(torch.int64).max]),
        log_lift.new_tensor([0.5, 0.25, 1, 2, 0]),
        3,
        pairs.new_tensor([0, 2, 1, 1, 3, 2]),
        pairs.new_tensor([0, 0, 1, 3, 4, 5]),
        pairs.new_tensor([[2, 1, 0], [1, 1, 1]]),
    )


SUMMED_LIFTS = Computation("the look-up of counts", _summed_lifts, _example)
SUMMED_LIFTS.register("numba", "sentorder_torch.experts.lifts_numba:summed_lifts")
