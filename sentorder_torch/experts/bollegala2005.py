"""The experts of Bollegala et al. 2005, but for the probabilistic one, which has a module of its own."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..data.batch import Batch
from ..encoders import Similarities
from ..ops import Contextual, Pairwise
from ..ops.padding import doublings
from ..runtime.backends import Computation
from ..runtime.jit import kernel
from .base import Expert, SimilarityExpert


class Chronological(Expert, name="chronological"):
    """Compares positions when two sentences share a document, and dates otherwise."""

    needs = "dates that differ, or positions in one document"

    def reads_words(self, has_sources: bool) -> bool:
        return False

    def forward(self, batch: Batch) -> Pairwise:
        earlier = (batch.source_order() | batch.date_order()).float()
        return Pairwise((1 + earlier - earlier.mT) / 2)


class Topical(SimilarityExpert, name="topical"):
    """Prefers the sentence that is most like any placed so far."""

    needs = "three or more sentences, some of them alike"

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        return Contextual(similarities.within, carry="max", compare="sign")


class Precedent(SimilarityExpert, name="precedent"):
    """Prefers the sentence whose lead-up in its source document is most like something placed so far."""

    needs = "source documents whose earlier sentences are like extracted ones"
    needs_sources = True

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        table = highest_before(similarities.sources, batch.sources.document, batch.sources.row)
        return Contextual(table.mT, carry="max", compare="sign")


class Succedent(SimilarityExpert, name="succedent"):
    """Prefers the sentence that is most like what follows the last placed one in its source document."""

    needs = "source documents whose later sentences are like extracted ones"
    needs_sources = True

    def prefer(self, batch: Batch, similarities: Similarities) -> Contextual:
        table = highest_after(similarities.sources, batch.sources.document, batch.sources.row)
        return Contextual(table, carry="last", compare="sign")


def highest_before(values: Tensor, document: Tensor, row: Tensor) -> Tensor:
    """Take the highest of `values` over the rows before each extracted sentence in its document; 0 if there are none.

    Args:
        values: `[S, n]`, a row for each source sentence.
        document: `[S]`, equal for the rows of one document, which are adjacent.
        row: `[B, n]`, each extracted sentence's row, or -1.

    Returns:
        `[B, n, n]`; `[b, x]` is the maximum for sentence x.
    """
    return SOURCE_MAXIMA.run("auto", values.device, values, document, row, False)


def highest_after(values: Tensor, document: Tensor, row: Tensor) -> Tensor:
    """Do as `highest_before` does, for the rows after each extracted sentence."""
    return SOURCE_MAXIMA.run("auto", values.device, values, document, row, True)


def _source_maxima(values: Tensor, document: Tensor, row: Tensor, looks_ahead: bool) -> Tensor:
    size, width = row.shape
    if not len(values):
        return values.new_zeros(size, width, width)
    if looks_ahead:
        values = values.flip(0)
        document = document.flip(0)
        row = (len(values) - 1 - row).where(row >= 0, -1)
    anchors, by_row = row.flatten().sort()
    anchor_document = document[anchors].where(anchors >= 0, -1)

    # Each source row counts for the next extracted sentence of its document; a spare slot takes the rest.
    count = len(anchors)
    owner = torch.searchsorted(anchors, torch.arange(len(values), device=row.device), right=True)
    owner = owner.where(anchor_document[owner.clamp(max=count - 1)] == document, count)
    highest = values.new_full((count + 1, width), -torch.inf)
    highest = highest.scatter_reduce(0, owner[:, None].expand_as(values), values, "amax")[:count]

    # A running maximum then hands it on to the later ones, in doubling steps.
    for step in doublings(width):
        same = (anchor_document[step:] == anchor_document[:-step])[:, None]
        highest = torch.cat([highest[:step], torch.maximum(highest[step:], highest[:-step].where(same, -torch.inf))])

    highest = highest.where(highest != -torch.inf, 0)
    return torch.empty_like(highest).index_copy(0, by_row, highest).view(size, width, width)


def _example(like: Tensor, document: Tensor, *_: object) -> tuple[Tensor, Tensor, Tensor, bool]:
    values = like.new_tensor([[0.5, -1], [0.25, -2], [1, 3], [2, 0], [-1, 4]])
    return values, document.new_tensor([0, 0, 0, 1, 1]), document.new_tensor([[2, 0], [3, -1]]), True


def _suits_numba(values: Tensor, *_: object) -> bool:
    return len(values) > 0 and values.dtype == torch.float32 and not values.requires_grad


SOURCE_MAXIMA = Computation("the search of sources", _source_maxima, _example)
SOURCE_MAXIMA.register("numba", "sentorder_torch.experts.bollegala2005:source_maxima_numba", suits=_suits_numba)


def source_maxima_numba(values: Tensor, document: Tensor, row: Tensor, looks_ahead: bool) -> Tensor:
    """Compute `SOURCE_MAXIMA` on a CPU, in one pass over the source sentences."""
    arrays = (each.contiguous().numpy() for each in (values, document, row.flatten()))
    highest = _running_highest(*arrays, 1 if looks_ahead else -1)
    return torch.from_numpy(highest).view(*row.shape, row.shape[1])


@kernel
def _running_highest(values: Any, document: Any, rows: Any, step: int) -> Any:
    """Return `[B * n, n]`: the maxima over the rows before each of `rows` if `step` is -1, or after it if 1."""
    count, width = values.shape
    beyond, highest = np.empty_like(values), np.zeros((len(rows), width), values.dtype)
    for turn in range(count):
        at = turn if step < 0 else count - 1 - turn
        goes_on = turn > 0 and document[at + step] == document[at]
        for column in range(width):
            beyond[at, column] = (
                np.maximum(beyond[at + step, column], values[at + step, column]) if goes_on else -np.inf
            )
    for index, at in enumerate(rows):
        for column in range(width if 0 <= at < count else 0):
            highest[index, column] = 0 if beyond[at, column] == -np.inf else beyond[at, column]
    return highest
