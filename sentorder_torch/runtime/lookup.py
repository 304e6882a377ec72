"""Finding 64-bit hashes in a sorted array, on a CPU. They are spread evenly, so their top bits say where to look."""

from typing import Any

import numpy as np

from .jit import inlined, interpretable_kernel, stand_in
from .simd import WIDTH, count_from, data, first, load_where

_BITS = 15
END_KEYS = np.full(3, np.iinfo(np.int64).max)


@inlined
def bits_for(slots: int, least: int = 4) -> int:
    """How many of a hash's top bits index a table of at least `slots`."""
    bits = least
    while 1 << bits < slots:
        bits += 1
    return bits


@inlined
def _bucket(key: int) -> int:
    return (key >> (64 - _BITS)) + (1 << (_BITS - 1))


@interpretable_kernel
def directory_of(keys: Any) -> Any:
    """Where each bucket of the ascending `keys` begins."""
    directory = np.zeros((1 << _BITS) + 1, np.int32)
    for index, key in enumerate(keys):
        directory[_bucket(key) + 1] = index + 1
    for bucket in range(1 << _BITS):
        directory[bucket + 1] = max(directory[bucket + 1], directory[bucket])
    return directory


@inlined
def find(keys: Any, directory: Any, key: int) -> Any:
    """Where `key` is in `keys`, `[V]`; V if it is not."""
    at, end = np.int64(directory[_bucket(key)]), directory[_bucket(key) + 1]
    while at + WIDTH < end and keys[at + WIDTH] <= key:
        at += WIDTH
    inside = count_from(at) < end
    found = first(inside & (load_where(data(keys), at, inside) == key))
    return at + found if found < WIDTH else len(keys)


@inlined
def first_not_below(keys: Any, directory: Any, key: int) -> Any:
    """Where `key` is or would be in `keys`, which `END_KEYS` follow. With about a key a bucket, this beats `find`."""
    known, at = data(keys), np.int64(directory[np.uint64(_bucket(key))])
    at += np.int64(known[at] < key) + np.int64(known[at + 1] < key) + np.int64(known[at + 2] < key)
    while known[at] < key:
        at += 1
    return at


def _find_in_python(keys: Any, directory: Any, key: int) -> int:
    at = int(keys.searchsorted(key))
    return at if at < len(keys) and keys[at] == key else len(keys)


stand_in(find, _find_in_python)
