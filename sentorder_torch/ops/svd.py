"""Truncated SVD of a sparse matrix by randomised subspace iteration."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

_OVERSAMPLING = 10
_PASSES = 5
_NEGLIGIBLE = 1e-5
_CELLS_AT_ONCE = 1 << 24


class _Rows(NamedTuple):
    """A CSR matrix. `embedding_bag` multiplies by it quickly and, unlike cuSPARSE, repeatably."""

    columns: Tensor
    offsets: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: Any, device: torch.device) -> "_Rows":
        csr = matrix.tocsr()
        arrays = csr.indices, csr.indptr.astype(csr.indices.dtype), csr.data.astype(np.float32, copy=False)
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self.columns, dense, self.offsets, mode="sum", per_sample_weights=self.values, include_last_offset=True
        )


def truncated_svd(matrix: Any, rank: int, seed: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The left singular vectors, `[rows, rank]`, and singular values, `[rank]`, of a SciPy sparse matrix.

    Each vector's largest entry is positive. Past the matrix's own rank, both are zero.
    """
    vectors = torch.zeros(matrix.shape[0], rank, dtype=torch.float32, device=device)
    values = vectors.new_zeros(rank)
    if not matrix.count_nonzero():
        return vectors, values
    # The basis lives on the shorter side. The longer is visited in blocks, so its length costs no dense memory.
    is_tall = matrix.shape[0] > matrix.shape[1]
    tall = (matrix if is_tall else matrix.T).tocsr()
    width = min(rank + _OVERSAMPLING, tall.shape[1])
    step = max(tall.shape[1], _CELLS_AT_ONCE // width)
    parts = (tall[begin : begin + step] for begin in range(0, tall.shape[0], step))
    blocks = [(_Rows.of(part, device), _Rows.of(part.T, device)) for part in parts]

    generator = torch.Generator().manual_seed(seed % 2**64)
    basis = torch.randn(tall.shape[1], width, generator=generator, dtype=torch.float32, device="cpu").to(device)
    shift = 0.0
    for done in range(_PASSES):
        product = basis * -shift
        for block, transposed in blocks:
            product += transposed @ (block @ basis)
        if done:
            # Centring the unwanted eigenvalues on zero speeds convergence.
            shift = max(0.0, (float(torch.linalg.eigvalsh((basis.T @ product).double())[0]) + shift) / 2)
        basis = _orthonormal(product)

    squares, rotation = torch.linalg.eigh(sum(_gram(block @ basis) for block, _ in blocks))
    found = squares.flip(0)[:rank].clamp(min=0).sqrt().float()
    kept = int((found > _NEGLIGIBLE * found[0]).sum())
    short = basis @ rotation.flip(1)[:, :kept].float()
    left = torch.cat([block @ short for block, _ in blocks]) / found[:kept] if is_tall else short
    vectors[:, :kept] = left * left.gather(0, left.abs().argmax(0, keepdim=True)).sign()
    values[:kept] = found[:kept]
    return vectors, values


def _gram(columns: Tensor) -> Tensor:
    wide = columns.double()
    return wide.T @ wide


def _orthonormal(columns: Tensor) -> Tensor:
    """Cholesky QR is several times faster than Householder's, but needs columns that are clearly independent."""
    gram = _gram(columns)
    factor, failed = torch.linalg.cholesky_ex(gram, upper=True)
    if failed or (factor.diagonal() < 1e-4 * gram.diagonal().sqrt()).any():
        basis: Tensor = torch.linalg.qr(columns).Q
    else:
        basis = torch.linalg.solve_triangular(factor, columns.double(), upper=True, left=False).float()
    return basis.contiguous()
