import math
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sentorder_torch import metrics
from sentorder_torch.data.values import inverse
from sentorder_torch.ops.padding import padded
from tests import plain

SCIPY = {"kendall_tau": stats.kendalltau, "spearman_rho": stats.spearmanr}
CASES = [(name, {}) for name in metrics.__all__ if name not in ("ngram_precision", "displacement_within")]
CASES += [("ngram_precision", {"k": k}) for k in (1, 2, 3, 6, 12)]
CASES += [("displacement_within", {"window": window}) for window in (1, 2, 3)]


def expected(name, options, order, reference):
    if len(order) < 2:
        return math.nan
    if name in SCIPY:
        return SCIPY[name](inverse(order), inverse(reference)).statistic
    return getattr(plain, name)(order, reference, **options)


@st.composite
def pairs(draw):
    reference = draw(st.permutations(range(draw(st.integers(0, 9)))))
    cut = draw(st.integers(0, len(reference)))
    return draw(st.permutations(reference) | st.just(reference[cut:] + reference[:cut])), reference


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
@settings(max_examples=40)
@given(batch=st.lists(pairs(), max_size=5))
def test_agrees_with_scipy_or_the_plain_reading(device, name, options, batch):
    metric = partial(getattr(metrics, name), **options)
    order, reference = (padded([pair[side] for pair in batch]).to(device) for side in (0, 1))
    wanted = torch.tensor([expected(name, options, *pair) for pair in batch], dtype=torch.float32, device=device)
    torch.testing.assert_close(metric(order, reference), wanted, equal_nan=True)
    lengths = [len(pair[0]) for pair in batch]
    junk = metric(order.where(order >= 0, 99).int(), reference.clamp(min=0), lengths, check_values=False)
    torch.testing.assert_close(junk, wanted, equal_nan=True)


@pytest.mark.parametrize("width", [255, 256, 1500])
def test_long_texts(device, width):
    generator = torch.Generator().manual_seed(0)
    reference = torch.randperm(width, generator=generator).expand(3, -1)
    order = torch.stack([torch.randperm(width, generator=generator), reference[0].flip(0), reference[0]])
    for name in SCIPY:
        wanted = [expected(name, {}, each, reference[0].tolist()) for each in order.tolist()]
        assert getattr(metrics, name)(order.to(device), reference.to(device)).tolist() == pytest.approx(
            wanted, abs=1e-6
        )


def test_published_values():
    order, reference = (
        torch.tensor([ranks]).argsort() for ranks in ([5, 6, 8, 9, 1, 2, 3, 4, 7], [7, 5, 8, 9, 1, 2, 3, 6, 4])
    )
    assert metrics.continuity(order, reference).item() == pytest.approx(5 / 9)
    assert metrics.spearman_rho(order, reference).item() == pytest.approx(0.85, abs=0.005)
    assert metrics.kendall_tau(order, reference).item() == pytest.approx(0.72, abs=0.005)
    rotated = metrics.average_continuity(torch.tensor([[4, 0, 1, 2, 3]]), torch.arange(5)[None])
    assert rotated.item() == pytest.approx(0.63, abs=0.005)


@pytest.mark.parametrize(
    ("order", "reference", "lengths", "message"),
    [
        ([[0, 0, 1]], [[0, 1, 2]], None, r"order\[0\] is not a permutation"),
        ([[0, 1, 2]], [[1, 2, 3]], None, r"reference\[0\] is not a permutation"),
        ([[0, 2, -1]], [[0, 1, -1]], None, r"order\[0\] is not a permutation of 0 to 1"),
        ([[-1, 0, 1]], [[0, 1, -1]], None, r"order\[0\] is not a permutation"),
        ([[0, 1, -1]], [[0, 1, 2]], None, r"has 2 sentences, but reference\[0\] has 3"),
        ([[0, 1]], [[0, 1]], [3], r"lengths\[0\] is 3"),
        ([[0, 1]], [[0, 1, 2]], None, "order has shape"),
        ([0, 1], [0, 1], None, r"shape \[B, n\]"),
        ([[0.0, 1.0]], [[0, 1]], None, "must hold integers"),
    ],
)
def test_bad_orders_are_named(order, reference, lengths, message):
    with pytest.raises(ValueError, match=message):
        metrics.kendall_tau(torch.tensor(order), torch.tensor(reference), lengths)


@pytest.mark.parametrize("name", metrics.__all__)
def test_plain_lists_count_as_tensors_do(name):
    metric = getattr(metrics, name)
    orders, references = [[1, 0, 2, 3], [2, 1, 0]], [range(4), [0, 2, 1]]
    tensor = torch.tensor([[1, 0, 2, 3, -1], [2, 1, 0, -1, -1]])
    expected = metric(tensor[:, :4], torch.tensor([[0, 1, 2, 3], [0, 2, 1, -1]])).tolist()
    assert metric(orders, references).tolist() == metric(tensor, references).tolist() == expected
    assert metric(tensor[0, :4].numpy(), range(4)).tolist() == expected[0]


@pytest.mark.parametrize(
    ("order", "message"),
    [([0, 0], "order"), ([0, 1, 2], "shape"), ([0.0, 1.0], "list of sentence indices"), ("ab", "list of")],
)
def test_a_plain_list_must_be_an_order(order, message):
    with pytest.raises((TypeError, ValueError), match=message):
        metrics.kendall_tau(order, [0, 1])
