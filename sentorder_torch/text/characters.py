"""Sentences as one array of characters, each replaced by what a tokeniser needs to know of it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel


class Alphabet:
    """Asks `describe`, which never gives 0, once for each character: all of Unicode would add a second to a start."""

    def __init__(self, describe: Callable[[str], int]) -> None:
        self.describe, self.known = describe, np.zeros(sys.maxunicode + 1, np.uint32)

    def read(self, sentences: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """`[C]` descriptions, and `[S]`: where each sentence ends."""
        ends = np.fromiter(map(len, sentences), np.int64, len(sentences)).cumsum()
        codes = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), "<u4")
        described = np.empty_like(codes)
        while _look_up(self.known, codes, described):
            for code in set(codes[described == 0].tolist()):
                self.known[code] = self.describe(chr(code))
        return described, ends


@kernel
def _look_up(known: Any, codes: Any, described: Any) -> int:
    """Returns how many are not known."""
    missing = 0
    for at in range(len(codes)):
        value = described[at] = known[codes[at]]
        missing += value == 0
    return missing
