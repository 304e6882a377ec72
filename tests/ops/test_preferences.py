from itertools import permutations

import pytest
import torch

from sentorder_torch import ops
from tests import plain


@pytest.mark.parametrize("carry", ["last", "max", "sum"])
@pytest.mark.parametrize("compare", ["sign", "difference"])
def test_matrix_given_any_state(device, carry, compare):
    generator = torch.Generator().manual_seed(0)
    table, start = (
        torch.randint(-2, 3, (4, 5, 5), generator=generator),
        torch.randint(-2, 3, (4, 5), generator=generator),
    )
    states = [[], [3], [4, 0], [2, 0, 1]]
    placed = torch.tensor([state + [-1] * (3 - len(state)) for state in states])
    preference = ops.Contextual(table.to(device), carry, compare, start.to(device))
    matrices = preference.matrix_given(placed).tolist()
    for b, state in enumerate(states):
        prefer = plain.contextual_expert(table[b].tolist(), carry, compare, start[b].tolist())
        assert all(matrices[b][u][v] == prefer(u, v, state) for u, v in permutations(range(5), 2))
    assert preference.matrix_given(placed[:, :0])[0].tolist() == matrices[0]


def test_scores_a_few_roundings_apart_tie_and_others_do_not():
    start = torch.tensor([[0.5, 0.5 + 3e-7, 0.5 + 3e-6]])
    matrix = ops.Contextual(torch.zeros(1, 3, 3), start=start).matrix_given(torch.empty(1, 0))
    assert matrix[0, :, 0].tolist() == [0.5, 0.5, 1]
