import numpy as np
import pytest
import torch
from scipy import sparse

from sentorder_torch.ops import svd


def fading(rows, columns):
    """Sparse, with singular values that fall as those of word counts do."""
    matrix = sparse.random_array((rows, columns), density=0.1, random_state=np.random.default_rng(0))
    return sparse.diags_array(1 / np.arange(1, rows + 1)) @ matrix


@pytest.mark.parametrize("shape", [(300, 120), (120, 300)])
@pytest.mark.parametrize("cells", [1, 1 << 24])
def test_agrees_with_the_dense_svd(device, shape, cells, monkeypatch):
    monkeypatch.setattr(svd, "_CELLS_AT_ONCE", cells)
    matrix = fading(*shape)
    vectors, values = (each.cpu().numpy() for each in svd.truncated_svd(matrix, 8, 0, torch.device(device)))
    left, exact, _ = np.linalg.svd(matrix.toarray())
    left = left[:, :8] * np.sign(left[np.abs(left[:, :8]).argmax(0), range(8)])
    np.testing.assert_allclose(values, exact[:8], rtol=1e-4)
    np.testing.assert_allclose(vectors, left, atol=1e-2)


def test_two_fits_agree_and_leave_the_global_state_alone(device):
    before = torch.get_rng_state(), np.random.get_state()[1].tolist()
    first, second = (svd.truncated_svd(fading(200, 90), 20, 3, torch.device(device)) for _ in range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == np.random.get_state()[1].tolist()


@pytest.mark.parametrize(("shape", "rank"), [((40, 60), 3), ((60, 40), 1), ((5, 2), 2), ((1, 1), 1), ((4, 4), 0)])
def test_a_low_rank_is_padded_with_zeros(device, shape, rank):
    generator = np.random.default_rng(0)
    dense = generator.integers(1, 9, (shape[0], rank)) @ generator.integers(1, 9, (rank, shape[1]))
    vectors, values = svd.truncated_svd(sparse.csr_array(dense), 10, 0, torch.device(device))
    assert vectors.shape == (shape[0], 10)
    np.testing.assert_allclose(values[:rank].cpu(), np.linalg.svd(dense)[1][:rank], rtol=1e-4)
    assert not values[rank:].any()
    assert not vectors[:, rank:].any()


def test_the_matrix_is_never_made_dense():
    size = 300_000
    matrix = sparse.diags_array(1 / np.arange(1, size + 1))
    assert svd.truncated_svd(matrix, 2, 0, torch.device("cpu"))[1].tolist() == pytest.approx([1, 0.5], rel=1e-4)
