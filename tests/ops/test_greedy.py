from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import ops
from sentorder_torch.ops.padding import live_mask, pair_mask
from tests import plain
from tests.no_card import INTERPRETED

RULES = [None, *product(("last", "max", "sum"), ("sign", "difference"))]
BACKENDS = [
    pytest.param(("torch", "cpu"), id="torch"),
    pytest.param(("numba", "cpu"), id="numba"),
    pytest.param(("torch", "cuda"), id="torch-cuda", marks=pytest.mark.gpu),
    pytest.param(("triton", "cuda"), id="triton-cuda", marks=pytest.mark.gpu),
]


@pytest.fixture(params=[pytest.param(("triton", "cpu"), id="interpreter")] if INTERPRETED else BACKENDS, scope="module")
def decode(request):
    """`ops.greedy` on one backend, from CPU tensors to lists."""
    backend, device = request.param

    def move(value):
        if isinstance(value, ops.Pairwise):
            return ops.Pairwise(move(value.matrix))
        if isinstance(value, ops.Contextual):
            return ops.Contextual(move(value.table), value.carry, value.compare, move(value.start))
        if isinstance(value, list):
            return list(map(move, value))
        return value.to(device) if isinstance(value, torch.Tensor) else value

    def run(*arguments, **options):
        order = ops.greedy(*map(move, arguments), backend=backend, **{k: move(v) for k, v in options.items()})
        assert (order.dtype, order.device.type) == (torch.int64, device)
        return order.tolist()

    return run


def build(rules, tables, starts):
    return [
        ops.Pairwise(table) if rule is None else ops.Contextual(table, *rule, start)
        for rule, table, start in zip(rules, tables, starts, strict=True)
    ]


def acyclic(size, width, share, generator):
    ranks = torch.rand(size, width, generator=generator).argsort(1)
    return (ranks[:, :, None] < ranks[:, None, :]) & (torch.rand(size, width, width, generator=generator) < share)


def check_against_exact_arithmetic(decode, rules, lengths, seed, numerators, denominator):
    generator = torch.Generator().manual_seed(seed)
    size, width = len(lengths), 7
    draw = partial(torch.randint, *numerators, generator=generator)
    tables, starts, weights = (
        draw((len(rules), size, width, width)),
        draw((len(rules), size, width)),
        draw((len(rules),)),
    )
    before = acyclic(size, width, seed % 3 / 10, generator)
    given_starts = [start / denominator if index % 2 else None for index, start in enumerate(starts)]
    preferences = build(rules, tables / denominator, given_starts)
    orders = decode(preferences, lengths, weights=weights / denominator, must_precede=before)

    def exact(tensor):
        return (np.array(tensor.tolist(), object) * Fraction(1, denominator)).tolist()

    for b, length in enumerate(lengths):
        experts = [
            plain.pairwise_expert(exact(tables[e, b]))
            if rule is None
            else plain.contextual_expert(exact(tables[e, b]), *rule, exact(starts[e, b]) if e % 2 else None)
            for e, rule in enumerate(rules)
        ]
        expected = plain.greedy(experts, exact(weights), length, set(map(tuple, before[b].nonzero().tolist())))
        assert orders[b] == expected + [-1] * (width - length)


examples = settings(max_examples=8 if INTERPRETED else 60)
some_lengths = st.lists(st.integers(0, 7), min_size=1, max_size=5)
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize(
    "rules", [*([rule, rule] for rule in RULES), RULES], ids=lambda rules: str(rules[0]) if len(rules) == 2 else "mixed"
)
@examples
@given(lengths=some_lengths, seed=seeds)
def test_agrees_with_the_plain_reading(decode, rules, lengths, seed):
    check_against_exact_arithmetic(decode, rules, lengths, seed, (-2, 3), 4)


@examples
@given(lengths=some_lengths, seed=seeds)
def test_ties_that_rounding_hides_are_still_ties(decode, lengths, seed):
    rules = [None, ("last", "difference"), ("sum", "sign"), None]
    check_against_exact_arithmetic(decode, rules, lengths, seed, (0, 4), 10)


@pytest.mark.parametrize(
    "width", [3, 16, 17, 40, pytest.param(150, marks=pytest.mark.skipif(INTERPRETED, reason="slow"))]
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_same_order_alone_in_any_batch_and_under_any_padding(decode, width, dtype):
    generator = torch.Generator().manual_seed(width)
    lengths = torch.tensor([width, width // 2, 1, 0, width - 1])
    tables = torch.randn(len(RULES), 5, width, width, generator=generator, dtype=dtype)
    starts = torch.randn(len(RULES), 5, width, generator=generator, dtype=dtype)
    before, weights = acyclic(5, width, 0.02, generator), torch.rand(len(RULES), generator=generator)
    live = live_mask(lengths, width)
    dirty = build(RULES, tables.where(pair_mask(lengths, width), torch.nan), starts.where(live, torch.inf))
    orders = decode(dirty, lengths, weights=weights, must_precede=before | ~(live[:, :, None] & live[:, None, :]))
    for b, n in enumerate(lengths.tolist()):
        alone = build(RULES, tables[:, [b], :n, :n], starts[:, [b], :n])
        expected = ops.greedy(alone, weights=weights, must_precede=before[[b], :n, :n], backend="torch")
        assert orders[b] == expected[0].tolist() + [-1] * (width - n)
        assert sorted(orders[b][:n]) == list(range(n))


@pytest.mark.skipif(INTERPRETED, reason="slow")
@pytest.mark.parametrize(("size", "width"), [(20_001, 7), (2, 300), (1, 600)])
def test_large_problems_match_torch(decode, size, width):
    generator = torch.Generator().manual_seed(0)
    tables = torch.randint(10, (3, size, width, width), generator=generator) / 10
    preferences = build([None, ("max", "sign"), ("sum", "difference")], tables, [None] * 3)
    assert decode(preferences) == ops.greedy(preferences, backend="torch").tolist()


def test_extracts_longer_than_any_kernel_limit_work(decode):
    if INTERPRETED:
        pytest.skip("slow")
    ranks = torch.randperm(1030, generator=torch.Generator().manual_seed(0))
    assert decode((ranks[:, None] < ranks).float()[None]) == [ranks.argsort().tolist()]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (2, 0), (2, 1)])
def test_nothing_or_one_sentence(decode, shape):
    size, width = shape
    assert decode(torch.zeros(size, width, width)) == [list(range(width))] * size


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.int64, torch.bool], ids=str)
def test_narrow_types_are_summed_in_wide_ones(decode, dtype):
    matrix = torch.rand(2, 9, 9, generator=torch.Generator().manual_seed(0)).mul(60000).sub(30000).relu().to(dtype)
    assert decode(matrix) == decode(matrix.float())


def test_views_and_tensors_that_need_gradients(decode):
    matrix = torch.randn(3, 12, 12, generator=torch.Generator().manual_seed(0), requires_grad=True)
    view = matrix.mT[:, ::2, ::2]
    assert decode(view, weights=torch.ones(1, requires_grad=True)) == decode(view.detach().clone())


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_scale_does_not_matter(decode, scale):
    tables = torch.randn(2, 4, 6, 6, generator=torch.Generator().manual_seed(0))
    assert decode(tables[0] * scale) == decode(tables[0])
    assert decode([ops.Contextual(tables[1] * scale)], weights=[scale]) == decode([ops.Contextual(tables[1])])


def test_a_small_weight_settles_what_a_large_one_leaves_open(decode):
    last_is_late = torch.tensor([[[0.5, 0.5, 1], [0.5, 0.5, 1], [0, 0, 0.5]]])
    leaning = ops.Contextual(torch.zeros(1, 3, 3), compare="difference", start=torch.tensor([[0.33, 0.34, 0.33]]))
    assert decode([ops.Pairwise(last_is_late), leaning], weights=[1, 0.000039]) == [[1, 0, 2]]


def test_a_huge_entry_does_not_swamp_later_steps(decode):
    matrix = torch.randn(3, 6, 6, generator=torch.Generator().manual_seed(0))
    rest = decode(matrix[:, :5, :5])
    matrix[:, :5, 5] = torch.finfo(torch.float32).min
    assert decode(matrix) == [[5, *order] for order in rest]


def test_a_pair_masked_both_ways_changes_nothing(decode):
    matrix = torch.tensor([[[0, -1e9, 0], [-1e9, 0, 0], [5, 5, 0]]])
    assert decode(matrix) == [[2, 0, 1]]
    with pytest.raises(ValueError, match="is -inf"):
        decode(matrix * 1e30)


@pytest.mark.parametrize("rule", [None, ("last", "difference")], ids=str)
def test_overflow_is_named(decode, rule):
    table = torch.zeros(1, 3, 3, dtype=torch.float64)
    table[0, :2, 2] = torch.finfo(torch.float64).min
    with pytest.raises(ValueError, match="overflow"):
        decode(build([rule], [table], [None]))


@pytest.mark.parametrize("bad", [torch.nan, torch.inf, -torch.inf])
@pytest.mark.parametrize("rule", [None, ("max", "sign")], ids=str)
def test_every_live_score_is_checked(decode, rule, bad):
    for u, v in [(0, 1), (1, 0), (2, 0), (1, 2)]:
        table = torch.zeros(2, 4, 4)
        table[1, u, v] = bad
        with pytest.raises(ValueError, match=rf"preferences\[0\]\.\w+\[1, {u}, {v}\] is {bad}"):
            decode(build([rule], [table], [None]), [4, 3])
        assert sorted(decode(build([rule], [table], [None]), [4, 3], check_values=False)[1]) == [-1, 0, 1, 2]


def test_bad_starts_weights_and_lengths_are_named(decode):
    zeros = torch.zeros(2, 3, 3)
    with pytest.raises(ValueError, match=r"start\[1, 0\] is nan"):
        decode([ops.Contextual(zeros, start=torch.tensor([[0, 0, 0], [torch.nan, 0, 0]]))], [3, 1])
    with pytest.raises(ValueError, match="weights must be finite"):
        decode(zeros, weights=[torch.nan])
    for length in (4, -1, 2**40):
        with pytest.raises(ValueError, match=rf"lengths\[1\] is {length}"):
            decode(zeros, [3, length])
    assert decode(zeros, [-5, 2**40], check_values=False) == [[-1, -1, -1], [0, 1, 2]]


@pytest.mark.parametrize(("edges", "among"), [([(1, 2), (2, 3), (3, 1), (3, 0)], "1, 2, 3"), ([(3, 3)], "3")])
def test_circular_constraints_are_named(decode, edges, among):
    before = torch.zeros(2, 4, 4, dtype=torch.bool)
    before[1, *zip(*edges, strict=True)] = True
    with pytest.raises(ValueError, match=rf"circular in extract 1, among sentences \[{among}\]"):
        decode(torch.zeros(2, 4, 4), must_precede=before)
    assert sorted(decode(torch.zeros(2, 4, 4), must_precede=before, check_values=False)[1]) == [0, 1, 2, 3]
