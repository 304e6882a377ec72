"""Frozen layers whose weights are stored as small integers."""

import torch
from torch import Tensor, nn

OUTLIERS = 12
HIGHEST_WEIGHT = 63
"""AVX2 adds two products of a weight and a byte in 16 bits, which larger weights would overflow."""


class Rounded(nn.Module):
    """A linear layer with integer weights, but for the few inputs that dwarf the rest.

    It computes `((x - centre) * gain) @ (weight * scale).T + x[outliers] @ outlier_weight + bias`. The centre and the
    gain even out the inputs, so that a kernel can round those to 8 bits too.
    """

    weight: Tensor
    scale: Tensor
    centre: Tensor
    gain: Tensor
    outliers: Tensor
    outlier_weight: Tensor
    bias: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(outputs, inputs, dtype=torch.int8))
        self.register_buffer("scale", torch.zeros(outputs))
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("gain", torch.ones(inputs))
        self.register_buffer("outliers", torch.arange(OUTLIERS))
        self.register_buffer("outlier_weight", torch.zeros(OUTLIERS, outputs))
        self.register_buffer("bias", torch.zeros(outputs))

    def dense(self) -> tuple[Tensor, Tensor]:
        """Return the same layer as a plain weight, `[outputs, inputs]`, and a bias."""
        weight = self.weight * self.scale[:, None] * self.gain
        return weight.index_add(1, self.outliers, self.outlier_weight.T), self.bias - (weight * self.centre).sum(1)
