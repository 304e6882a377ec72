import numba
import numpy as np
import pytest
import torch

from sentorder_torch.networks import layers_numba
from sentorder_torch.networks.lexical_parts import panels


@pytest.mark.parametrize("registers", [8, 32])
def test_a_row_is_the_same_to_the_bit_in_any_tile_and_nothing_else_is_written(monkeypatch, registers):
    monkeypatch.setattr(layers_numba, "_vector_registers", lambda _: registers)
    linear = numba.njit(layers_numba.linear.py_func)

    def apply(layer, source, target):
        cut = panels(torch.from_numpy(layer)).contiguous()
        sized = (cut.data_ptr(), source.shape[1], layer.shape[1])
        linear(sized, source.ctypes.data, target.ctypes.data, target.shape[1], len(source))

    chance = np.random.default_rng(0)
    source = chance.standard_normal((13, 7), np.float32)
    for outputs in (16, 32, 64, 80, 96):
        layer = chance.standard_normal((8, outputs), np.float32)
        targets = np.zeros((14, 14, outputs + 3), np.float32)
        for rows, target in enumerate(targets):
            apply(layer, source[:rows], target)
        np.testing.assert_allclose(targets[13, :13, :outputs], source @ layer[:-1] + layer[-1], atol=1e-5)
        assert not targets[..., outputs:].any()
        assert np.array_equal(targets, targets[13] * np.tri(14, k=-1)[..., None])
