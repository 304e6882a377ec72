"""The likelihood and the decoders past greedy, against every permutation scored one pair at a time."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import pytest
import torch

from sentorder_torch import metrics, ops
from sentorder_torch.errors import InputError
from sentorder_torch.ops.consensus_search import net_precedence
from sentorder_torch.ops.padding import live_mask, padded, pair_mask
from sentorder_torch.ops.problem import Problem
from tests import plain
from tests.ops.test_greedy import RULES, acyclic, build

LENGTHS, WIDTH = [5, 0, 4, 1, 5, 2, 3], 6
MIXES = [[rule] for rule in RULES] + [RULES, [None, None, ("sum", "sign"), ("max", "difference")]]
DECODERS = [ops.beam, ops.exact, ops.consensus, ops.sample]
OBJECTIVES = ["agreement", "likelihood"]


class Case(NamedTuple):
    preferences: list
    options: dict
    truth: list  # for each extract: {order: objectives}, for the allowed orders


@cache
def make_case(number, device):
    """Quarters, so that real ties are common; NaN wherever nothing may be read."""
    rules, generator, lengths = MIXES[number], torch.Generator().manual_seed(number), torch.tensor(LENGTHS)
    tables = torch.randint(-4, 5, (len(rules), len(LENGTHS), WIDTH, WIDTH), generator=generator) / 4
    starts = torch.randint(-4, 5, (len(rules), len(LENGTHS), WIDTH), generator=generator) / 4
    weights = [0.5 + index / 4 * (-1) ** index for index in range(len(rules))]
    before = acyclic(len(LENGTHS), WIDTH, number % 2 * 0.3, generator)
    truth = []
    for row, length in enumerate(LENGTHS):
        experts = [
            plain.contextual_expert(table, *rule, start) if rule else plain.pairwise_expert(table)
            for rule, table, start in zip(rules, tables[:, row].tolist(), starts[:, row].tolist(), strict=True)
        ]
        pairs = set(map(tuple, before[row].nonzero().tolist()))
        scored = {order: plain.objectives(experts, weights, order, pairs) for order in permutations(range(length))}
        truth.append({order: scores for order, scores in scored.items() if scores})
    tables, starts = (
        tables.where(pair_mask(lengths, WIDTH), math.nan),
        starts.where(live_mask(lengths, WIDTH), math.nan),
    )
    options = {"weights": weights, "must_precede": before.to(device) if number % 2 else None}
    return Case(build(rules, tables.to(device), starts.to(device)), options, truth)


@pytest.fixture(params=range(len(MIXES)))
def case(request, device):
    return make_case(request.param, device)


def tuples(orders):
    return [tuple(index for index in order if index >= 0) for order in orders.tolist()]


def repeated(case, row, count):
    rows = torch.full((count,), row)
    before = case.options["must_precede"]
    options = case.options | {"must_precede": None if before is None else before[rows]}
    return [each._select(rows) for each in case.preferences], options


def test_log_prob_of_every_order(case, device):
    for row, (length, truth) in enumerate(zip(LENGTHS, case.truth, strict=True)):
        orders = list(permutations(range(length)))
        preferences, options = repeated(case, row, len(orders))
        order = torch.nn.functional.pad(padded(orders), (0, WIDTH - length), value=-1).to(device)
        expected = [truth[each]["likelihood"] if each in truth else -math.inf for each in orders]
        assert ops.log_prob(preferences, order, **options).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("max_bytes", [10_000, 1 << 30])
def test_exact_is_the_first_of_the_best_orders(case, objective, max_bytes):
    found = ops.exact(case.preferences, LENGTHS, objective=objective, max_bytes=max_bytes, **case.options)
    for order, truth in zip(tuples(found), case.truth, strict=True):
        best = max(scores[objective] for scores in truth.values())
        assert order == min(each for each, scores in truth.items() if scores[objective] > best - 1e-11)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_beam_is_never_below_greedy_and_exact_once_it_holds_every_state(case, objective):
    def scores(orders):
        return [truth[order][objective] for order, truth in zip(tuples(orders), case.truth, strict=True)]

    greedy = scores(ops.greedy(case.preferences, LENGTHS, **case.options))
    for width in (1, 2, 30):  # five sentences have at most 30 states a step, but 120 paths
        found = scores(ops.beam(case.preferences, LENGTHS, width=width, objective=objective, **case.options))
        assert all(ours >= theirs - 1e-9 for ours, theirs in zip(found, greedy, strict=True))
    assert found == pytest.approx([max(each[objective] for each in truth.values()) for truth in case.truth])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_top_k_gives_the_best_different_orders(case, objective):
    ranked = ops.top_k(case.preferences, LENGTHS, k=3, width=90, objective=objective, **case.options)
    for orders, scores, truth in zip(ranked.orders, ranked.scores.tolist(), case.truth, strict=True):
        best = sorted((each[objective] for each in truth.values()), reverse=True)[:3]
        assert scores == pytest.approx(best + [-math.inf] * (3 - len(best)))
        listed = tuples(orders[: len(best)])
        assert len(set(listed)) == len(best)
        assert [truth[order][objective] for order in listed] == pytest.approx(best)
        assert (orders[len(best) :] == -1).all()


def test_samples_follow_log_prob(case):
    preferences, options = repeated(case, 2, 20_000)
    generator = torch.Generator().manual_seed(0)
    drawn = Counter(tuples(ops.sample(preferences, [4] * 20_000, generator=generator, **options)))
    assert set(drawn) <= set(case.truth[2])
    for order, scores in case.truth[2].items():
        assert drawn[order] / 20_000 == pytest.approx(math.exp(scores["likelihood"]), abs=0.015)


def test_temperature_means_the_same_in_sample_and_log_prob():
    logits = torch.tensor([[0.0, 2.0], [0.0, 0.0]]).expand(20_000, 2, 2)
    order = ops.sample(logits, temperature=4.0, generator=torch.Generator().manual_seed(0))
    chance = ops.log_prob(logits[:1], torch.tensor([[0, 1]]), temperature=4.0).exp().item()
    assert chance == pytest.approx(1 / (1 + math.exp(-0.5)))
    assert (order[:, 0] == 0).float().mean().item() == pytest.approx(chance, abs=0.015)


def test_leads_estimate_the_chance_of_each_pair_alike_on_every_backend(case):
    problem = Problem.of(case.preferences, LENGTHS, **case.options)
    found = net_precedence(problem, samples=4096)
    torch.testing.assert_close(found, net_precedence(problem, "torch", samples=4096), atol=1e-6, rtol=0)
    expected = torch.zeros(found.shape, dtype=torch.float64)
    for row, truth in enumerate(case.truth):
        for order, scores in truth.items():
            for u, v in combinations(order, 2):
                expected[row, u, v] += math.exp(scores["likelihood"])
    torch.testing.assert_close(found.cpu(), expected - expected.mT, atol=0.04, rtol=0)


def test_consensus_has_a_higher_expected_tau_than_the_likeliest_order(device):
    generator = torch.Generator().manual_seed(0)
    tables = torch.randn(2, 2000, 8, 8, generator=generator).to(device)
    preferences = [ops.Pairwise(tables[0]), ops.Contextual(tables[1], "last", "difference")]
    truth = ops.sample(preferences, generator=generator)
    likeliest = ops.exact(preferences, objective="likelihood")
    taus = [metrics.kendall_tau(order, truth).mean() for order in (ops.consensus(preferences), likeliest)]
    assert taus[0] > taus[1] + 0.03


@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_consensus_ignores_batch_padding_and_input_order(device, backend):
    generator = torch.Generator().manual_seed(0)
    tables = torch.randn(2, 50, 12, 12, generator=generator).to(device)
    problem = Problem.of([ops.Pairwise(tables[0]), ops.Contextual(tables[1], "last", "difference")], [9] * 50)
    order = ops.consensus(problem.preferences, problem.lengths, backend=backend)
    shuffle = torch.rand(10, 9, generator=generator).argsort(1).to(device)
    again = ops.consensus(problem.select(slice(20, 30)).rearranged(shuffle).preferences, backend=backend)
    assert torch.equal(shuffle.gather(1, again), order[20:30, :9])
    assert not torch.equal(order, ops.consensus(problem.preferences, problem.lengths, backend=backend, seed=1))


@pytest.mark.parametrize("decode", DECODERS)
def test_orders_honour_constraints_and_padding(case, decode):
    orders = decode(case.preferences, LENGTHS, **case.options)
    assert torch.equal(orders >= 0, live_mask(torch.tensor(LENGTHS), WIDTH).to(orders.device))
    assert all(order in truth for order, truth in zip(tuples(orders), case.truth, strict=True))


@pytest.mark.parametrize("decode", DECODERS[:3])
@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_without_an_opinion_the_input_order_stands(decode, backend, device):
    flat = torch.full((2, 7, 7), 0.3, device=device)
    preferences = [ops.Pairwise(flat), ops.Contextual(flat, "last", "difference"), ops.Contextual(flat, "max")]
    assert tuples(decode(preferences, [7, 3], backend=backend)) == [tuple(range(7)), (0, 1, 2)]


@pytest.mark.parametrize("decode", DECODERS)
@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (2, 1, 1)])
def test_empty_and_tiny_batches(decode, shape):
    assert decode(torch.zeros(shape)).tolist() == [list(range(shape[1]))] * shape[0]


@pytest.mark.parametrize("decode", DECODERS)
@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_faults_are_named_and_unchecked_ones_still_give_permutations(decode, backend):
    circle = torch.tensor([[[0, 1, 0], [1, 0, 0], [0, 0, 0]]], dtype=torch.bool)
    for message, matrix, before in (("must be finite", math.nan, None), ("circular", 0.0, circle)):
        with pytest.raises(ValueError, match=message):
            decode(torch.full((1, 3, 3), matrix), must_precede=before, backend=backend)
        order = decode(torch.full((1, 3, 3), matrix), must_precede=before, backend=backend, check_values=False)
        assert order.sort().values.tolist() == [[0, 1, 2]]


def test_exact_refuses_what_is_too_long_or_too_large():
    with pytest.raises(InputError, match="up to 20 sentences, got 21; use beam"):
        ops.exact(torch.zeros(1, 21, 21))
    with pytest.raises(InputError, match="max_bytes is 1,000; raise it"):
        ops.exact(torch.zeros(1, 8, 8), max_bytes=1000)
    assert ops.exact(torch.zeros(1, 30, 30), [2])[0, :3].tolist() == [0, 1, -1]


def test_log_prob_has_true_gradients_and_none_in_padding():
    generator = torch.Generator().manual_seed(0)
    lengths, order = torch.tensor([4, 2, 0]), torch.tensor([[2, 0, 3, 1], [1, 0, -1, -1], [-1] * 4])
    tables = torch.randn(len(RULES), 3, 4, 4, generator=generator, dtype=torch.float64)
    inputs = [tables, tables[:, :, 0].clone(), torch.rand(len(RULES), generator=generator, dtype=torch.float64)]
    before = torch.zeros(3, 4, 4, dtype=torch.bool)
    before[0, 0, 1] = True

    def likelihood(tables, starts, weights):
        return ops.log_prob(build(RULES, tables, starts), order, weights=weights, must_precede=before)

    assert torch.autograd.gradcheck(likelihood, [each.clone().requires_grad_() for each in inputs])
    unread = ~pair_mask(lengths, 4).expand_as(tables)
    poisoned = tables.masked_fill(unread, math.nan).requires_grad_()
    likelihood(poisoned, *inputs[1:]).sum().backward()
    assert poisoned.grad.isfinite().all()
    assert not poisoned.grad[unread].any()


@pytest.mark.parametrize(
    ("order", "options", "message"),
    [
        ([[0, 0, 1]], {}, r"order\[0\] is not a permutation"),
        ([[0, -1, 1]], {}, r"order\[0\] is not a permutation"),
        ([[0, 1]], {}, r"order must have shape \[1, 3\]"),
        ([[0.0, 1, 2]], {}, "order must hold integers"),
        ([[0, 1, 2]], {"temperature": 0}, "temperature must be"),
    ],
)
def test_log_prob_names_bad_arguments(order, options, message):
    with pytest.raises(ValueError, match=message):
        ops.log_prob(torch.zeros(1, 3, 3), torch.tensor(order), **options)
