"""A batch from the caller's own tensors. Every shape follows from theirs, so the host need not wait for a GPU."""

from typing import Any

import torch
from torch import Tensor

from ..ops.padding import Lengths, as_lengths, as_mask, can_read, check_integers, check_lengths, is_mask
from .dates import UNDATED
from .documents import UNKNOWN
from .sentences import Sources, Tokens

_NO_DOCUMENT = -2  # of a padded source row; an extracted sentence without a source has -1


def batch_fields(
    embeddings: Tensor,
    lengths: Lengths,
    dates: Tensor | None,
    documents: Tensor | None,
    positions: Tensor | None,
    source_embeddings: Tensor | None,
    source_lengths: Tensor | None,
    check_values: bool,
) -> dict[str, Any]:
    """Check the arguments of `Batch.from_embeddings`, and return the fields of its batch."""
    if not isinstance(embeddings, Tensor) or embeddings.ndim != 3 or not embeddings.is_floating_point():
        raise ValueError(f"embeddings must be a float tensor of shape [B, n, d], got {_describe(embeddings)}")
    size, width, _ = embeddings.shape
    mask = as_mask(lengths, size, width, embeddings.device)
    check_values = check_values and can_read(embeddings)
    if positions is not None and documents is None:
        raise ValueError("positions need documents to count in; give zeros if there is one document")
    document = _numbers("documents", documents, mask)
    position = _numbers("positions", positions, mask).where(document >= 0, UNKNOWN)
    embeddings = embeddings.where(mask[:, :, None], 0)
    if source_embeddings is not None and positions is None:
        raise ValueError("source_embeddings need documents and positions, to say where each sentence is in them")
    if source_embeddings is None and source_lengths is not None:
        raise ValueError("source_lengths need source_embeddings")
    if check_values:
        _check_finite("embeddings", embeddings)
        if lengths is not None and not is_mask(lengths):
            check_lengths(as_lengths(lengths, size, embeddings.device), width)
    sources = _sources(source_embeddings, source_lengths, embeddings, document, position, check_values)
    earliest, latest = _spans(dates, mask)
    return {
        "lengths": mask if is_mask(lengths) else mask.sum(1),
        "document": document,
        "position": position,
        "earliest": earliest,
        "latest": latest,
        "text": Tokens.of_vectors(embeddings.flatten(0, 1)),
        "sources": sources,
        "before": None,
    }


def _numbers(name: str, values: Tensor | None, mask: Tensor) -> Tensor:
    if values is None:
        return torch.full_like(mask, UNKNOWN, dtype=torch.int64)
    _check_like(name, values, mask)
    check_integers(name, values)
    return values.long().where(mask & (values >= 0), UNKNOWN)


def _spans(dates: Tensor | None, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Only their order matters, so each date becomes its rank in its extract."""
    ranks = torch.zeros_like(mask, dtype=torch.int64)
    dated = torch.zeros_like(mask)
    if dates is not None:
        _check_like("dates", dates, mask)
        ranks = (dates[:, :, None] > dates[:, None]).sum(2)
        dated = mask & ~dates.isnan()
    return ranks.where(dated, UNDATED[0]), ranks.where(dated, UNDATED[1])


def _sources(
    vectors: Tensor | None,
    lengths: Tensor | None,
    embeddings: Tensor,
    document: Tensor,
    position: Tensor,
    check_values: bool,
) -> Sources:
    size, _, dimensions = embeddings.shape
    if vectors is None:
        none = document.new_empty(0)
        return Sources(
            Tokens.of_vectors(embeddings.new_empty(0, dimensions)), none, none, torch.full_like(document, UNKNOWN)
        )
    if (
        vectors.ndim != 4
        or (len(vectors), vectors.shape[3]) != (size, dimensions)
        or vectors.device != embeddings.device
    ):
        wanted = f"[{size}, documents, sentences, {dimensions}] on {embeddings.device}"
        raise ValueError(f"source_embeddings must have shape {wanted}, got {_describe(vectors)}")
    count, longest = vectors.shape[1:3]
    if lengths is not None and lengths.shape not in (vectors.shape[:2], vectors.shape[:3]):
        raise ValueError(f"source_lengths must have shape [{size}, {count}] or be a mask, got {_describe(lengths)}")
    real = as_mask(
        None if lengths is None else lengths.flatten(0, 1), size * count, longest, embeddings.device
    ).flatten()
    rows = torch.arange(len(real), device=embeddings.device)
    vectors = vectors.to(embeddings.dtype).flatten(0, 2).where(real[:, None], 0)
    row = (torch.arange(size, device=embeddings.device)[:, None] * count + document) * longest + position
    row = row.where((position >= 0) & (position < longest) & (document < count), UNKNOWN)
    row = row.where(torch.nn.functional.pad(real, (0, 1))[row], UNKNOWN)
    if check_values:
        _check_finite("source_embeddings", vectors)
        if (lost := (position >= 0) & (row < 0)).any():
            where = lost.nonzero()[0].tolist()
            raise ValueError(f"documents{where} and positions{where} name no real sentence of source_embeddings")
    numbers = (rows // max(1, longest)).where(real, _NO_DOCUMENT)
    return Sources(Tokens.of_vectors(vectors), rows // max(1, count * longest), numbers, row)


def _check_like(name: str, values: Tensor, mask: Tensor) -> None:
    if not isinstance(values, Tensor) or values.shape != mask.shape or values.device != mask.device:
        raise ValueError(f"{name} must have shape {list(mask.shape)} on {mask.device}, got {_describe(values)}")


def _check_finite(name: str, values: Tensor) -> None:
    if not values.isfinite().all():
        raise ValueError(f"{name} must be finite outside the padding")


def _describe(value: object) -> str:
    return f"{value.dtype} {list(value.shape)} on {value.device}" if isinstance(value, Tensor) else type(value).__name__
