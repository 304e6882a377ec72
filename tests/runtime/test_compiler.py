import numba
import numpy as np
import pytest

from sentorder_torch.runtime.jit import called, inlined, kernel


@inlined
def scaled(value, factor=2):
    return value * factor


@called
def total(values, factor):
    result = 0
    for value in values:
        result += scaled(value, factor) + scaled(value) + scaled(value, factor=5)
    return result


@inlined
def same(values):
    return values


def totals(values):
    return total(values, 3), total(values, 4), scaled(values[0], 7)


def passed_on(values):
    return same(values)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def test_a_helper_is_translated_once_whatever_constants_it_is_given_and_is_cached_with_its_kernel():
    first, second = kernel(totals), kernel(totals)
    assert first(np.arange(1, 4)) == second(np.arange(1, 4)) == (60, 66, 7)
    assert second.stats.cache_hits
    assert len(total.signatures) == 1
    assert len(scaled.signatures) == 2  # with a factor, and without


def test_a_helper_cannot_return_an_array():
    with pytest.raises(numba.TypingError, match="same returns an array"):
        kernel(passed_on)(np.arange(3))
