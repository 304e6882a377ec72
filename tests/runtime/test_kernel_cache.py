import errno
import os
import warnings
from itertools import product

import numba
import pytest
from numba.core import caching

from sentorder_torch.errors import SentorderWarning, WarnOnce
from sentorder_torch.runtime import kernel_cache
from sentorder_torch.runtime.jit import kernel


def successor(number):
    return number + 1


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel_cache, "_warning", WarnOnce())


def warnings_of_two_runs():
    with warnings.catch_warnings(record=True, action="always", category=SentorderWarning) as caught:
        assert [kernel(successor)(1) for _ in range(2)] == [2, 2]
    return [str(each.message) for each in caught]


def emptied(_):
    return b""


def halved(content):
    return content[: len(content) // 2]


def zeroed_inside(content):
    middle = len(content) // 3
    return content[:middle] + bytes(64) + content[middle + 64 :]


@pytest.mark.parametrize(
    ("pattern", "damage"), [*product(["*.nbi", "*.nbc"], [emptied, halved]), ("*.nbc", zeroed_inside)]
)
def test_a_damaged_cache_warns_once_and_is_mended(tmp_path, pattern, damage):
    kernel(successor)(1)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    (message,) = warnings_of_two_runs()
    assert "damaged" in message
    mended = kernel(successor)
    assert (mended(1), mended.stats.cache_hits.total()) == (2, 1)


def test_a_full_cache_warns_once(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    (message,) = warnings_of_two_runs()
    assert "No space left" in message


def test_kernels_run_uncached_where_nothing_is_writable(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    (message,) = warnings_of_two_runs()
    assert "set NUMBA_CACHE_DIR" in message
