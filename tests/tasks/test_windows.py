import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch.generation import CoherenceReward
from sentorder_torch.tasks.windows import LONGEST_WHOLE, windows
from tests.stories import stories
from tests.texts import FIRE

LONG = list(dict.fromkeys(sentence for text in stories(2000) for sentence in text))[:200]


@given(st.integers(1, 3000))
def test_windows_hold_every_join_once(length):
    found = windows(length)
    assert [place for window in found for place in window[:-1]] == list(range(length - 1))
    assert found[-1].stop == length
    assert max(map(len, found)) <= LONGEST_WHOLE


def test_a_text_too_long_to_order_is_scored_and_checked_alike(default):
    text = (6 * LONG)[:1100]
    checked = default.check(text)
    assert 0 <= checked.coherence < 1
    assert default.score(text) == pytest.approx(checked.coherence, rel=1e-3)
    assert (sorted(checked.order), len(checked.joins)) == (list(range(1100)), 1099)


def test_a_finding_in_a_later_window_has_its_place_in_the_text(default):
    text = [*LONG[:150], FIRE[0], FIRE[1], FIRE[0], *LONG[150:]]
    assert (152, 150) in [(each.index, each.other) for each in default.check(text).findings if each.kind == "repeat"]


def test_a_constraint_at_the_edge_of_a_window_loses_no_sentence(default):
    assert sorted(default.check({"sentences": LONG[:130], "before": [[44, 43]]}).order) == list(range(130))


def test_a_short_text_beside_a_long_one_scores_as_it_does_alone(default):
    texts = [FIRE, LONG, {"sentences": LONG[::-1], "order": list(range(len(LONG)))[::-1]}]
    short, long, restated = default.score_many(texts)
    assert (short, long, restated) == pytest.approx((default.score(FIRE), default.score(LONG), long), rel=1e-3)


def test_the_reward_reads_a_long_text_as_score_does(default):
    assert CoherenceReward(default).explain(" ".join(LONG)).score == pytest.approx(default.score(LONG), rel=1e-3)
