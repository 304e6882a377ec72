"""How many bytes the rows of an Arrow batch take once decoded, and runs of rows of a bounded size."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrow import pyarrow
from .record import MAX_RECORD


def sizes_of_rows(batch: Any) -> Any:
    """Return the `[rows]` bytes that each row takes once decoded."""
    return sum(map(_value_sizes, batch.columns), np.zeros(len(batch), np.int64))


def runs(sizes: Any, size: int) -> Iterator[tuple[int, int]]:
    """Yield the bounds of runs of rows with about `size` bytes. A row that is too large stands alone."""
    room = min(2 * size, MAX_RECORD)
    if sizes.max(initial=0) <= MAX_RECORD and sizes.sum() <= 2 * size:
        yield 0, len(sizes)
        return
    totals = np.append(0, sizes.cumsum())
    begin = 0
    while begin < len(sizes):
        end = max(begin + 1, int(totals.searchsorted(totals[begin] + room, "right")) - 1)
        yield begin, end
        begin = end


def _value_sizes(column: Any) -> Any:
    """Return the `[rows]` bytes that each value takes once decoded."""
    arrow = pyarrow()
    kinds = arrow.types
    type = column.type
    if isinstance(type, arrow.BaseExtensionType):
        return _value_sizes(column.storage)
    if kinds.is_dictionary(type):
        entries = np.append(_value_sizes(column.dictionary), 0)
        return entries[column.indices.cast("int64").fill_null(-1).to_numpy()]
    if kinds.is_struct(type):
        return sum(map(_value_sizes, column.flatten()), np.zeros(len(column), np.int64))
    if kinds.is_list(type) or kinds.is_large_list(type) or kinds.is_map(type):
        return np.diff(np.append(0, _value_sizes(column.values).cumsum())[column.offsets.to_numpy()])
    if type in (arrow.string(), arrow.large_string(), arrow.binary(), arrow.large_binary()):
        return arrow.compute.binary_length(column).fill_null(0).to_numpy().astype(np.int64)
    return np.full(len(column), column.nbytes // max(1, len(column)))
