from itertools import combinations, permutations, product

import torch

from sentorder_torch.ops.moves import across, harms, mended_constraints, moved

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


def test_a_move_harms_if_it_leads_away_from_a_rival_in_the_same_part_of_the_text():
    moves = list(permutations(range(6), 2))

    def distance(first, second):
        return sum(second.index(u) > second.index(v) for u, v in combinations(first, 2))

    def is_harmful(move, rival):
        start = list(range(6))
        made, right = plainly_moved(start, *move), plainly_moved(start, *rival)
        return min(move) <= max(rival) and min(rival) <= max(move) and distance(made, right) > distance(start, right)

    found = harms(*torch.tensor([moves]).unbind(2))
    assert found[0].tolist() == [[is_harmful(move, rival) for rival in moves] for move in moves]
