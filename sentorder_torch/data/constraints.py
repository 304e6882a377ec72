"""Hard constraints on decoding: a record's own, the order within a source document, and the order of dates."""

from torch import Tensor

from ..ops.padding import can_read, doublings
from .batch import Batch
from .dates import UNDATED


def must_precede(batch: Batch, keep_source_order: bool, keep_date_order: bool, if_exact: bool = False) -> Tensor | None:
    """Return where u must come before v, as `[B, n, n]` bool; or None if nothing binds.

    It is never circular: source order gives way to the record's constraints, and dates give way to both.

    Args:
        if_exact: source order binds only the sentences that were found word for word.
    """
    binding = batch.before
    if keep_source_order:
        in_source = batch.source_order()
        if if_exact and batch.similarity is not None:
            in_source = in_source & (batch.similarity[:, :, None] * batch.similarity[:, None] == 1)
        binding = joined(binding, in_source)
    if keep_date_order:
        dates = batch.date_order()
        if not (dates.is_cpu and can_read(dates)) or dates.any():  # asking would make the host wait for a GPU
            binding = joined(binding, dates)
    return binding


def may_have_origins(batch: Batch) -> bool:
    """Say whether any sentence has a position or a date. Where finding out would make the host wait, say yes."""
    if batch.host_features is not None:
        return batch.host_features.has_origins
    if not (batch.lengths.is_cpu and can_read(batch.lengths)):
        return True
    return bool(((batch.position >= 0) | (batch.latest != UNDATED.latest)).any())


def joined(binding: Tensor | None, wanted: Tensor) -> Tensor:
    """Add to `binding` the pairs of `wanted` that close no circle. All are `[B, n, n]` bool."""
    if binding is None:
        return wanted
    # Plain contradictions go first, so that they do not take the rest of what is wanted with them.
    wanted = wanted & ~reachable(binding).mT
    return binding | (wanted & ~reachable(binding | wanted).mT)


def without_circles(wanted: Tensor) -> Tensor:
    """Keep those of the `[B, n, n]` pairs that are part of no circle."""
    return wanted & ~reachable(wanted).mT


def reachable(edges: Tensor) -> Tensor:
    """Add to `[B, n, n]` bool constraints all that they imply."""
    steps = edges.float()
    for _ in doublings(edges.shape[1]):
        steps = steps.baddbmm(steps, steps).clamp_(max=1)
    return steps > 0
