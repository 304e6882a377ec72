"""Cutting a stream of extracts into batches that fit a memory budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import TypeVar

import numpy as np

from ..records.extract import Extract
from ..runtime.memory import Budget
from ..text.tokens import Ids

Item = TypeVar("Item")
Done = TypeVar("Done")

CHUNK_SIZE = 2048
"""Batches never cross these fixed cuts of the input, so a run is repeatable however it is fed."""

_FREE_PADDING = 1 / 16  # of the budget: below it, one more batch would cost more than the padding does
_SOURCE_CELL_BYTES = 32  # for each pair of a source sentence and an extracted one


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
    """Call `work` on each bucket of each chunk, lazily, with the results in input order."""
    for chunk in chunked(items):
        results: dict[int, Done] = {}
        for bucket in buckets(list(map(extract_of, chunk)), budget):
            results.update(zip(bucket, work([chunk[index] for index in bucket]), strict=True))
        yield from map(results.__getitem__, range(len(chunk)))


def buckets(extracts: Sequence[Extract], budget: Budget) -> Iterator[list[int]]:
    """Yield indices in groups of like length, so that one long extract does not pad many short ones.

    A group fits the budget, unless it is one extract.
    """
    lengths, source_lengths, characters = _sizes(extracts)
    cost = budget.cost
    waiting = lengths.argsort(kind="stable")
    while len(waiting):
        # Entry k of each array is for a bucket of the first k + 1 extracts, whose last one sets its width.
        widths = lengths[waiting]
        padded_bytes = np.arange(1, len(waiting) + 1) * widths**2 * cost.cell
        unpadded_bytes = (widths**2).cumsum() * cost.cell
        source_bytes = source_lengths[waiting].cumsum() * widths * _SOURCE_CELL_BYTES
        text_bytes = characters[waiting].cumsum() * cost.character
        is_too_large = padded_bytes + source_bytes + text_bytes > budget.total
        is_wasteful = padded_bytes > 2 * unpadded_bytes + _FREE_PADDING * budget.total
        count = max(1, int(np.append(is_too_large | is_wasteful, True).argmax()))
        yield waiting[:count].tolist()
        waiting = waiting[count:]


def work_in(extracts: Sequence[Extract]) -> int:
    """Measure a batch in characters, with a pair of its sentences as a quarter of one."""
    lengths, _, characters = _sizes(extracts)
    return int(characters.sum() + (lengths**2).sum() // 4)


def _sizes(extracts: Sequence[Extract]) -> tuple[Ids, Ids, Ids]:
    """Count each extract's sentences, the sentences of its sources, and the characters of both."""
    texts = list(map(attrgetter("sentences"), extracts))
    lengths = np.array(list(map(len, texts)), np.int64)
    characters = np.array([sum(map(len, text)) for text in texts], np.int64)
    source_lengths = np.zeros_like(lengths)
    for index, documents in enumerate(map(attrgetter("documents"), extracts)):
        if documents:
            source_lengths[index] = sum(map(len, documents))
            characters[index] += sum(sum(map(len, document)) for document in documents)
    return lengths, source_lengths, characters
