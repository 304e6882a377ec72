"""Cutting a stream of extracts into batches that fit a memory budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np

from ..records.extract import Extract

Item = TypeVar("Item")
Done = TypeVar("Done")

CHUNK_SIZE = 2048
"""Batches never cross these fixed cuts of the input, so a run is repeatable however it is fed."""

_FREE_PADDING = 1 / 16  # of the budget: below it, one more batch would cost more than the padding does


class Cost(NamedTuple):
    """The bytes that a model works with."""

    cell: int = 128
    """For each pair of sentences."""
    character: int = 32


class Budget(NamedTuple):
    total: int = 128 << 20
    cost: Cost = Cost()


def chunked(items: Iterable[Item], size: int = CHUNK_SIZE) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def in_batches(
    work: Callable[[list[Item]], Sequence[Done]],
    items: Iterable[Item],
    extract_of: Callable[[Item], Extract],
    budget: Budget,
) -> Iterator[Done]:
    """`work` on each bucket of each chunk, lazily, with the results in input order."""
    for chunk in chunked(items):
        results: dict[int, Done] = {}
        for bucket in buckets(list(map(extract_of, chunk)), budget):
            results.update(zip(bucket, work([chunk[index] for index in bucket]), strict=True))
        yield from map(results.__getitem__, range(len(chunk)))


def buckets(extracts: Sequence[Extract], budget: Budget) -> Iterator[list[int]]:
    """Indices in groups of like length, so that one long extract does not pad many short ones.

    A group fits the budget, unless it is one extract.
    """
    texts = list(map(attrgetter("sentences"), extracts))
    sizes = np.zeros((3, len(texts)), np.int64)
    sizes[0], sizes[2] = list(map(len, texts)), [sum(map(len, each)) for each in texts]
    for index, documents in enumerate(map(attrgetter("documents"), extracts)):
        if documents:
            sizes[1, index] = sum(map(len, documents))
            sizes[2, index] += sum(sum(map(len, each)) for each in documents)
    waiting, cost = sizes[0].argsort(kind="stable"), budget.cost
    while len(waiting):
        widths, sources, characters = sizes[:, waiting]
        padded = np.arange(1, len(waiting) + 1) * widths**2 * cost.cell
        needed = padded + sources.cumsum() * widths * (Cost().cell // 4) + characters.cumsum() * cost.character
        is_wasteful = padded > 2 * (widths**2).cumsum() * cost.cell + _FREE_PADDING * budget.total
        count = max(1, int(np.append((needed > budget.total) | is_wasteful, True).argmax()))
        yield waiting[:count].tolist()
        waiting = waiting[count:]
