"""A model whose every order can be foreseen: sentences go by their number of words."""

from sentorder_torch import Expert, Orderer, ops


class ByLength(Expert, name="by-length"):
    def forward(self, batch):
        words = batch.word_counts.float()
        return ops.Pairwise((words[:, None, :] - words[:, :, None]).sign() / 2 + 0.5)


def short_first():
    return Orderer([ByLength()], [8.0], calibration=[[0, 0], [1, 1]])
