"""Sentences as one array of characters, each replaced by what a tokeniser needs to know of it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import inlined, interpretable_kernel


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


@interpretable_kernel
def _look_up(known: Any, codes: Any, described: Any) -> int:
    """Returns how many are not known."""
    missing = 0
    for at in range(len(codes)):
        value = described[at] = known[codes[at]]
        missing += value == 0
    return missing


@inlined
def seeded(seed: int) -> Any:
    """The start of a 64-bit FNV-1a hash. Saved models hold these hashes, so they never change."""
    return np.uint64(0xCBF29CE484222325) + np.uint64(seed)


@inlined
def absorbed(value: Any, code: Any) -> Any:
    return (value ^ np.uint64(code)) * np.uint64(0x100000001B3)


@inlined
def mixed(value: Any) -> Any:
    """The finished hash, in which every bit is usable."""
    return np.int64((value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15))
