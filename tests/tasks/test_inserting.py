import pytest

from sentorder_torch.errors import InputError, SentorderWarning
from tests.texts import ABSTRACT, FIRE, GREEK


def test_each_sentence_taken_out_is_put_back(default):
    pairs = [(ABSTRACT[:at] + ABSTRACT[at + 1 :], [ABSTRACT[at]]) for at in range(5)]
    results = list(default.insert_many(pairs))
    assert [(each.sentences, each.places) for each in results] == [(ABSTRACT, [at]) for at in range(5)]
    assert all(0.5 < each.confidences[0] <= 1 for each in results)


def test_several_sentences_are_placed_together(default):
    result = default.insert([ABSTRACT[1], ABSTRACT[3]], [ABSTRACT[4], ABSTRACT[0], ABSTRACT[2]])
    assert (result.sentences, result.order, result.places) == (ABSTRACT, [3, 0, 4, 1, 2], [4, 0, 2])


def test_the_texts_own_order_is_kept_however_bad(default):
    result = default.insert(ABSTRACT[::-1], FIRE[:2])
    assert [index for index in result.order if index < 5] == [0, 1, 2, 3, 4]


def test_a_date_places_news(default):
    days = ["2024-03-01", "2024-03-05", "2024-03-09"]
    text = [{"text": "The river rose.", "date": day} for day in days]
    assert default.insert(text, [{"text": "The river rose.", "date": "2024-03-07"}]).places == [2]


def test_either_side_may_be_empty(default):
    assert default.insert(FIRE, []).sentences == FIRE
    assert default.insert([], FIRE[:1]).confidences == [1]
    assert default.insert([], []).sentences == []


def test_in_another_language_they_go_last(default):
    with pytest.warns(SentorderWarning, match="go at its end"):
        result = default.insert(GREEK[1:], GREEK[:1])
    assert (result.places, result.confidences) == ([2], [0.333])


def test_new_sentences_take_no_constraints(default):
    with pytest.raises(InputError, match="new_sentences: they may have dates"):
        default.insert(FIRE, {"sentences": ABSTRACT, "first": 0})


def test_first_and_last_hold_against_new_sentences(default):
    middle, ends = ABSTRACT[1:4], [ABSTRACT[0], ABSTRACT[4]]
    assert default.insert(middle, ends).places == [0, 4]
    kept = default.insert({"sentences": middle, "first": 0, "last": 2}, ends).sentences
    assert (kept[0], kept[-1]) == (middle[0], middle[-1])
    assert default.insert({"sentences": middle[:1], "first": 0}, ends[:1]).places == [1]
    with pytest.warns(SentorderWarning, match="go at its end"):
        assert default.insert({"sentences": GREEK[1:], "last": 1}, GREEK[:1]).places == [1]


def test_ends_that_the_text_does_not_have_are_refused(default):
    with pytest.raises(InputError, match="must be the sentences at its ends"):
        default.insert({"sentences": FIRE, "first": 2}, ABSTRACT[:1])
