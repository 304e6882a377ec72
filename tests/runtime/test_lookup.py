import numpy as np
import pytest

from sentorder_torch.runtime.jit import kernel
from sentorder_torch.runtime.lookup import directory_of, find


@kernel
def find_each(keys, directory, wanted, rows):
    for at in range(len(wanted)):
        rows[at] = find(keys, directory, wanted[at])


@pytest.mark.parametrize("bits", [8, 38, 52, 63])  # with few, the keys crowd their buckets and share their tags
@pytest.mark.parametrize("count", [1, 17, 3000])
def test_each_key_is_found_and_no_other(bits, count):
    wanted = np.random.default_rng(0).integers(-(2**bits), 2**bits - 1, 2 * count)
    keys, rows = np.unique(wanted[:count]), np.empty_like(wanted)
    find_each(keys, directory_of(keys), wanted, rows)
    assert np.array_equal(rows, np.where(np.isin(wanted, keys), keys.searchsorted(wanted), len(keys)))
