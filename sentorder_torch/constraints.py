"""What binds decoding: a record's own constraints, and the order of sentences within a source document."""

from torch import Tensor

from .batch import Batch


def must_precede(batch: Batch, keep_source_order: bool) -> Tensor | None:
    """`[B, n, n]` bool, never circular: where the two conflict, source order gives way."""
    if not keep_source_order:
        return batch.before
    source = batch.source_order()
    if batch.before is None:
        return source
    # Plain contradictions go first, so that they do not take the rest of their document's order with them.
    source &= ~_reachable(batch.before).mT
    source &= ~_reachable(batch.before | source).mT
    return batch.before | source


def _reachable(edges: Tensor) -> Tensor:
    for _ in range(edges.shape[1].bit_length()):
        steps = edges.float()
        edges = edges | (steps @ steps > 0)
    return edges
