import pytest
import torch

from sentorder_torch import ops


def one_at_a_time(rules, costs, budget, length):
    """The definition, in plain Python, for the first extract."""
    picks = []
    while True:
        placed = torch.tensor([picks], dtype=torch.int64)
        scores = sum(rule._scores_along(placed)[0, -1] for rule in rules).tolist()
        room = budget - sum(costs[at] for at in picks)
        free = [at for at in range(length) if at not in picks and costs[at] <= room and scores[at] > 0]
        if not free:
            return picks
        picks.append(max(free, key=scores.__getitem__))


@pytest.mark.parametrize("seed", range(4))
def test_a_padded_batch_picks_as_the_definition_does_for_each_extract(seed, device):
    random = torch.Generator().manual_seed(seed)
    lengths, budgets = torch.tensor([9, 4, 0, 7, 9]), torch.tensor([20, 100, 5, 0, 9])
    costs = torch.randint(0, 8, (5, 9), generator=random)
    tables = [(-torch.rand(5, 9, 9, generator=random) / 4, torch.rand(5, 9, generator=random)) for _ in range(3)]
    carries = ["sum", "max", "last"]

    def rules(rows, device):
        return [
            ops.Contextual(table[rows].to(device), carry, start=start[rows].to(device))
            for (table, start), carry in zip(tables, carries, strict=True)
        ]

    picked = ops.select(rules(slice(None), device), costs.to(device), budgets.to(device), lengths).tolist()
    for row, own in enumerate(picked):
        wanted = one_at_a_time(rules(slice(row, row + 1), "cpu"), costs[row].tolist(), budgets[row], lengths[row])
        assert own == wanted + [-1] * (len(own) - len(wanted))
    assert sum(index >= 0 for own in picked for index in own) > 5


def test_masked_and_nan_sentences_are_never_picked_and_ties_go_to_the_first():
    rule = ops.Contextual(torch.zeros(1, 4, 4), "sum", start=torch.tensor([[9.0, torch.nan, 1.0, 1.0]]))
    mask = torch.tensor([[False, True, True, True]])
    assert ops.select(rule, torch.ones(1, 4, dtype=torch.int64), 9, mask).tolist() == [[2, 3]]


@pytest.mark.parametrize("shape", [(0, 3), (2, 0)])
def test_nothing_to_pick_from(shape):
    rule = ops.Contextual(torch.zeros(*shape, shape[1]))
    assert ops.select(rule, torch.ones(shape, dtype=torch.int64), 5).shape == (shape[0], 0)


def test_it_reads_no_value_on_a_device_that_has_none():
    rule = ops.Contextual(torch.zeros(2, 3, 3, device="meta"))
    assert ops.select(rule, torch.ones(2, 3, dtype=torch.int64, device="meta"), 5).shape == (2, 3)


def test_bad_arguments_are_named():
    table, costs = torch.zeros(1, 2, 2), torch.ones(1, 2, dtype=torch.int64)
    with pytest.raises(TypeError, match="Contextual"):
        ops.select(ops.Pairwise(table), costs, 1)
    with pytest.raises(ValueError, match=r"costs must have shape \[1, 2\]"):
        ops.select(ops.Contextual(table), costs[0], 1)
    with pytest.raises(ValueError, match="costs must hold integers"):
        ops.select(ops.Contextual(table), costs.float(), 1)
