from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.tasks.repair import MoveSearch
from sentorder_torch.tasks.sorting import UNRANKED, sorting_moves
from tests.tasks.test_repairing import replayed


@given(st.lists(st.integers(UNRANKED, 4), max_size=8))
def test_the_fewest_moves_sort_the_ranked_and_leave_the_rest(ranks):
    order, moves = sorting_moves(ranks)
    ranked = [rank for rank in ranks if rank != UNRANKED]
    assert [ranks[place] for place in order if ranks[place] != UNRANKED] == sorted(ranked)
    subsequences = (each for size in range(len(ranked) + 1) for each in combinations(ranked, size))
    assert len(moves) == len(ranked) - max(len(each) for each in subsequences if list(each) == sorted(each))
    made = list(range(len(ranks)))
    for place, source, target in moves:
        assert made.pop(source) == place
        assert ranks[place] != UNRANKED
        made.insert(target, place)
    assert made == order


@pytest.fixture
def rounds(monkeypatch):
    """Counts the rounds of the search, each of which takes quadratic time."""
    counted, candidates = [], MoveSearch.candidates
    monkeypatch.setattr(MoveSearch, "candidates", lambda *arguments: counted.append(1) or candidates(*arguments))
    return counted


def steps(count):
    return [f"Step {number}: turn the valve and wait." for number in range(1, count + 1)]


def test_a_long_reversed_list_is_sorted_in_one_round(default, rounds):
    right = ["Here is how to drain the tank.", *steps(60), "Keep this list near the tank."]
    draft = [right[0], *right[-2:0:-1], right[-1]]
    short, result = default.order_many([steps(3), {"sentences": draft, "first": 0, "last": 61}], repair=True)
    assert (short.moves, result.sentences) == ([], right)
    assert replayed(draft, result.moves) == result.order
    assert len(result.moves) == 59
    assert all(move.gain > 0 and not move.forced for move in result.moves)
    assert len(rounds) <= 2


def test_constraints_sort_a_list_at_once_too(default, rounds):
    text = {"sentences": ["The tank is full."] * 30, "before": [[at + 1, at] for at in range(29)]}
    result = default.order(text, repair=True, boldness=0)
    assert result.order == list(range(30))[::-1]
    assert all(move.forced for move in result.moves)
    assert len(rounds) == 1


def test_a_sort_keeps_to_the_rules_of_single_moves(default):
    draft = steps(15)[::-1]
    assert default.order(draft, repair=True, boldness=0).moves == []
    assert default.order({"sentences": draft, "first": 0}, repair=True).sentences == [draft[0], *draft[:0:-1]]
    assert default.order([*draft[:-1], "Step 1: gather these:"], repair=True).order[-1] == 14
    countdown = [f"{number}. This is one of the best films." for number in range(15, 0, -1)]
    assert default.order(countdown, repair=True).moves == []
