"""Cutting a stream of extracts into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from .extract import Extract

Item = TypeVar("Item")
Done = TypeVar("Done")

CHUNK_SIZE = 2048
"""Batches never cross these fixed cuts of the input, so a run is repeatable however it is fed."""

CELLS_IN_A_BATCH = 1 << 22
_FREE_PADDING = 1 << 14
_CHARACTERS_FOR_A_CELL = 32


def chunked(items: Iterable[Item], size: int = CHUNK_SIZE) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def in_batches(
    work: Callable[[list[Item]], Sequence[Done]],
    items: Iterable[Item],
    extract_of: Callable[[Item], Extract],
    cells: int = CELLS_IN_A_BATCH,
) -> Iterator[Done]:
    """`work` on each bucket of each chunk, lazily, with the results in input order."""
    for chunk in chunked(items):
        results: dict[int, Done] = {}
        for bucket in buckets(list(map(extract_of, chunk)), cells):
            results.update(zip(bucket, work([chunk[index] for index in bucket]), strict=True))
        yield from map(results.__getitem__, range(len(chunk)))


def buckets(extracts: Sequence[Extract], cells: int = CELLS_IN_A_BATCH) -> Iterator[list[int]]:
    """Indices in groups of like length, so that one long extract does not pad many short ones.

    A group's tables have at most `cells` cells, and its text is bounded in proportion, unless it is one extract.
    """
    bucket: list[int] = []
    rows = useful = characters = 0
    for index in sorted(range(len(extracts)), key=lambda index: len(extracts[index])):
        extract = extracts[index]
        width, sources = len(extract), sum(map(len, extract.documents))
        padded = (len(bucket) + 1) * width * width
        size = sum(map(len, extract.sentences))
        is_full = padded > cells or characters + size > _CHARACTERS_FOR_A_CELL * cells
        is_full = is_full or padded + (rows + sources) * width > CELLS_IN_A_BATCH
        if bucket and (is_full or padded > 2 * useful + min(_FREE_PADDING, cells // 16)):
            yield bucket
            bucket, rows, useful, characters = [], 0, 0, 0
        bucket.append(index)
        rows, useful, characters = rows + sources, useful + width * width, characters + size
    if bucket:
        yield bucket
