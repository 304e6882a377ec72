"""Finding 64-bit hashes in a sorted array, on a CPU. They are spread evenly, so their top bits say where to look."""

from typing import Any

import numpy as np

from .jit import inlined, interpretable_kernel, stand_in
from .simd import WIDTH, data, first, load, pointer, prefetch

_BITS = 15
END_KEYS = np.full(3, np.iinfo(np.int64).max)
_TAG_SHIFT = 64 - _BITS - 16
_TAGS = (1 << _BITS) + 1  # where they begin in a directory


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


def directory_of(keys: Any) -> Any:
    """Where each bucket of the ascending `keys` begins, and then their tags: the next 16 bits of each, two an entry."""
    directory = np.zeros(_TAGS + len(keys) // 2 + WIDTH, np.int32)
    _find_buckets(keys, directory)
    np.right_shift(keys, _TAG_SHIFT, out=directory[_TAGS:].view(np.int16)[: len(keys)], casting="unsafe")
    return directory


@interpretable_kernel
def _find_buckets(keys: Any, directory: Any) -> None:
    ends, end = data(directory), 0
    for index in range(len(keys)):
        ends[_bucket(keys[index]) + 1] = index + 1
    for bucket in range(_TAGS):
        ends[bucket] = end = max(end, ends[bucket])


@inlined
def _tags(directory: Any) -> Any:
    return pointer(directory.ctypes.data + 4 * _TAGS, np.int16(0))


@inlined
def prefetch_bucket(keys: Any, directory: Any, key: int) -> None:
    """Start loading what `find` will read for this key."""
    at, end = data(directory)[_bucket(key)], data(directory)[_bucket(key) + 1]
    prefetch(_tags(directory), at + WIDTH // 2)
    prefetch(data(keys), at)
    prefetch(data(keys), end - 1)


@inlined
def find(keys: Any, directory: Any, key: int) -> Any:
    """Where `key` is in `keys`, `[V]` and not empty; V if it is not. Every branch nearly always goes one way."""
    listed, at, end = data(keys), np.int64(data(directory)[_bucket(key)]), data(directory)[_bucket(key) + 1]
    while at + WIDTH < end and listed[at + WIDTH] <= key:
        at += WIDTH
    end = min(end, at + WIDTH)
    at += first(load(_tags(directory), at) == np.int16(key >> _TAG_SHIFT))
    # Until the key is found or the bucket ends. As two tests, the second would be hard to predict.
    while min(np.uint64(listed[at * (at < end)] ^ key), np.uint64(max(end - at, 0))):
        at += 1
    return at if at < end else len(keys)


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
