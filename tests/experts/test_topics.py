import pytest

from sentorder_torch.ops.preferences import table_of
from tests.texts import ABSTRACT, FIRE, MATCH, shuffles


@pytest.mark.parametrize("decoder", ["greedy", "consensus", "exact"])
def test_two_stories_come_back_as_two_blocks(default, decoder):
    for result in default.order_many(shuffles(FIRE + MATCH), decoder=decoder):
        is_fire = [sentence in FIRE for sentence in result.sentences]
        assert is_fire in (sorted(is_fire), sorted(is_fire, reverse=True))


def test_it_abstains_on_one_topic(default):
    preferences = default.preferences(default.batch([ABSTRACT, FIRE + MATCH]).to(default.device))
    table = table_of(preferences[default.ensemble.names.index("topics")])
    assert table.flatten(1).any(1).tolist() == [False, True]
