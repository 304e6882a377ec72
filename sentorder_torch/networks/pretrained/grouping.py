"""Cutting sequences into groups of like length, so that an encoder sees little padding."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

_MOST_PADDING = 1.1


def groups_of(
    lengths: NDArray[np.int64], cost: Callable[[NDArray[np.int64]], NDArray[np.int64]], budget: int, slack: int
) -> Iterator[slice]:
    """Cut ascending `[P]` lengths into runs. Each is padded to its last, by a tenth at most or by `slack` tokens.

    Args:
        cost: what one sequence of each padded length takes of the `budget`. One that takes more is a run by itself.
        slack: the padding that costs less than another pass would.
    """
    begin = 0
    while begin < len(lengths):
        rest = lengths[begin:]
        counts = np.arange(1, len(rest) + 1)
        real = rest.cumsum()
        fits = (counts * cost(rest) <= budget) & (counts * rest <= np.maximum(_MOST_PADDING * real, real + slack))
        count = max(1, int(np.append(fits, False).argmin()))
        yield slice(begin, begin + count)
        begin += count
