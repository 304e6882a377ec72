from itertools import combinations, product

import torch

from sentorder_torch.ops import Contextual, Pairwise
from sentorder_torch.ops.moves import across, likelihoods, mended_constraints, moved, place_likelihoods
from sentorder_torch.ops.problem import Problem

ORDER = [3, 0, 4, 1, 2]


def plainly_moved(order, source, target):
    rest = order[:source] + order[source + 1 :]
    return [*rest[:target], order[source], *rest[target:]]


def test_a_move_takes_one_sentence_out_and_puts_it_back():
    sources, targets = torch.tensor(list(product(range(5), repeat=2))).T
    found = moved(torch.tensor(ORDER).expand(25, -1), sources, targets)
    assert found.tolist() == [plainly_moved(ORDER, *move) for move in product(range(5), repeat=2)]


def test_a_move_sums_the_pairs_that_it_reverses():
    values = torch.rand(1, 5, 5, generator=torch.Generator().manual_seed(0))
    for source, target in product(range(5), repeat=2):
        after = plainly_moved(list(range(5)), source, target)
        expected = sum(values[0, u, v] for u, v in combinations(range(5), 2) if after.index(u) > after.index(v))
        assert abs(across(values)[0, source, target] - expected) < 1e-6


def test_mended_constraints_are_counted_less_the_broken():
    pairs = [(0, 3), (1, 4), (3, 2)]
    edges = torch.zeros(1, 5, 5, dtype=torch.bool)
    edges[0, *zip(*pairs, strict=True)] = True

    def kept(order):
        return sum(order.index(u) < order.index(v) for u, v in pairs)

    expected = [
        [kept(plainly_moved(ORDER, source, target)) - kept(ORDER) for target in range(5)] for source in range(5)
    ]
    assert mended_constraints(edges, torch.tensor([ORDER]))[0].tolist() == expected


def test_the_likelihoods_of_all_places_are_those_of_the_orders():
    tables = torch.randn(5, 3, 6, 6, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    rules = [("last", "difference"), ("last", "sign"), ("max", "sign"), ("sum", "difference")]
    preferences = [Contextual(table, *rule, table[:, 0]) for table, rule in zip(tables, rules, strict=False)]
    problem = Problem.of([*preferences, Pairwise(tables[4])], torch.tensor([6, 4, 1]), [1, 0.5, 2, 1, 0.3])
    order = torch.tensor([[3, 0, 4, 5, 1, 2], [2, 0, 3, 1, 4, 5], [0, 1, 2, 3, 4, 5]])
    places = torch.arange(6).expand(3, -1)
    last = problem.lengths[:, None].expand(-1, 6) - 1
    expected = likelihoods(problem, moved(order[:, None].expand(-1, 6, -1), last, places.minimum(last)))
    torch.testing.assert_close(place_likelihoods(problem, order), expected.where(places <= last, -torch.inf))
