import math

import pytest

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError, SentorderWarning
from tests.texts import ABSTRACT, FIRE, GERMAN, MATCH, shuffles

DRAFT = [ABSTRACT[index] for index in (0, 4, 1, 2, 3)]


def replayed(sentences, moves):
    order = list(range(len(sentences)))
    for move in moves:
        assert order.pop(move.source) == move.index
        order.insert(move.target, move.index)
    return order


def test_right_texts_are_left_alone(default):
    texts = [ABSTRACT, FIRE, MATCH, ["Alone."], []]
    assert [(each.sentences, each.moves) for each in default.order_many(texts, repair=True)] == [
        (text, []) for text in texts
    ]


def test_a_misplaced_sentence_goes_back_and_its_gain_is_in_likelihood(default):
    result = default.order(DRAFT, repair=True)
    (move,) = result.moves
    assert (result.sentences, move.index, move.target, move.forced) == (ABSTRACT, 1, 4, False)
    right, wrong = default.score_many([ABSTRACT, DRAFT], method="likelihood")
    assert move.gain == pytest.approx((right - wrong) * math.log(120), abs=0.01)


def test_the_moves_lead_to_the_order_alone_or_in_a_batch(default):
    texts = shuffles(ABSTRACT, 6) + shuffles(FIRE + MATCH, 6)
    results = list(default.order_many(texts, repair=True, boldness=0.9))
    assert [replayed(text, each.moves) for text, each in zip(texts, results, strict=True)] == [
        each.order for each in results
    ]
    assert max(len(each.moves) for each in results) > 1
    assert [default.order(text, repair=True, boldness=0.9).order for text in texts] == [each.order for each in results]


def test_boldness_runs_from_no_move_to_many(default):
    texts = shuffles(FIRE, 12)
    counts = [
        sum(len(each.moves) for each in default.order_many(texts, repair=True, boldness=boldness))
        for boldness in (0, 0.05, 1)
    ]
    assert 0 == counts[0] < counts[1] < counts[2]


def test_constraints_force_moves_and_forbid_them(default):
    forced = default.order({"sentences": ABSTRACT, "first": 3}, repair=True, boldness=0)
    assert (forced.order, [move.forced for move in forced.moves]) == ([3, 0, 1, 2, 4], [True])
    held = default.order({"sentences": DRAFT, "before": [[1, 2]]}, repair=True, boldness=1).order
    assert held.index(1) < held.index(2)


def test_another_language_is_moved_only_by_its_numbering(default):
    numbered = [f"{number}. {text}" for number, text in zip((2, 1, 3), GERMAN, strict=True)]
    with pytest.warns(SentorderWarning, match="keeps its input order"):
        results = list(default.order_many([GERMAN[::-1], numbered], repair=True, boldness=1))
    assert [each.order for each in results] == [[0, 1, 2], [1, 0, 2]]


def test_plain_ordering_lists_no_moves(default):
    assert default.order(DRAFT).moves is None


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("default", {"repair": True, "boldness": 1.5}, "from 0 to 1"),
        ("default", {"repair": True, "boldness": math.nan}, "from 0 to 1"),
        ("default", {"boldness": 0.5}, "that of a repair"),
        ("default", {"repair": True, "min_confidence": 0.6}, "takes a boldness"),
        ("chronological", {"repair": True}, "knows how sure it is"),
    ],
)
def test_what_cannot_be_repaired_says_why(model, options, message):
    with pytest.raises(InputError, match=message):
        Orderer.load(model).order(DRAFT, **options)
