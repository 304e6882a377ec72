"""What binds decoding: a record's own constraints, the order within a source document, and the order of dates."""

from torch import Tensor

from ..ops.padding import can_read, doublings
from ..records.dates import UNDATED
from .batch import Batch


def must_precede(batch: Batch, keep_source_order: bool, keep_date_order: bool) -> Tensor | None:
    """Return where u must come before v, as `[B, n, n]` bool; or None if nothing binds.

    It is never circular: source order gives way to the record's constraints, and dates give way to both.
    """
    binding = batch.before
    if keep_source_order:
        binding = _joined(binding, batch.source_order())
    if keep_date_order:
        dates = batch.date_order()
        if not (dates.is_cpu and can_read(dates)) or dates.any():  # asking would make the host wait for a GPU
            binding = _joined(binding, dates)
    return binding


def may_have_origins(batch: Batch) -> bool:
    """Say whether any sentence has a position or a date. On a GPU, finding out would make the host wait: say yes."""
    if not (batch.lengths.is_cpu and can_read(batch.lengths)):
        return True
    return bool(((batch.position >= 0) | (batch.latest != UNDATED.latest)).any())


def _joined(binding: Tensor | None, wanted: Tensor) -> Tensor:
    """Add to `binding` the pairs of `wanted` that close no circle. All are `[B, n, n]` bool."""
    if binding is None:
        return wanted
    # Plain contradictions go first, so that they do not take the rest of what is wanted with them.
    wanted = wanted & ~_reachable(binding).mT
    return binding | (wanted & ~_reachable(binding | wanted).mT)


def _reachable(edges: Tensor) -> Tensor:
    for _ in doublings(edges.shape[1]):
        steps = edges.float()
        edges = edges | (steps @ steps > 0)
    return edges
