import math

import pytest

from sentorder_torch import Orderer
from sentorder_torch.errors import InputError, SentorderWarning
from tests.texts import ABSTRACT, FIRE, GREEK, MATCH


def found(checked):
    return [(each.kind, each.index, each.other) for each in checked.findings]


def test_sound_texts_have_no_findings(default):
    texts = [ABSTRACT, FIRE, MATCH, FIRE[:1], []]
    results = list(default.check_many(texts))
    assert [(each.findings, len(each.joins)) for each in results] == [([], count) for count in (4, 3, 2, 0, 0)]
    assert results[1].coherence == pytest.approx(default.score(FIRE, method="coherence"), abs=1e-5)
    assert math.isnan(results[-1].coherence)


def test_a_misplaced_sentence_is_told_where_to_go(default):
    checked = default.check([ABSTRACT[4], *ABSTRACT[:4]])
    assert (found(checked), checked.order) == ([("misplaced", 0, 4)], [1, 2, 3, 4, 0])
    assert checked.findings[0].message == "it is out of place, and should go after sentence 5"


def test_a_stranger_is_named_once_and_its_joins_are_weak(default):
    checked = default.check([*FIRE[:2], ABSTRACT[2], *FIRE[2:]])
    assert found(checked) == [("foreign", 2, None)]
    assert min(checked.joins[1:3]) < 0.5
    assert max(checked.joins[1:3]) < min(checked.joins[0], checked.joins[3])


@pytest.mark.parametrize("name", ["default", "accurate"])
def test_the_place_where_another_text_begins_is_named(request, device, name):
    assert found(request.getfixturevalue(name).check([*FIRE[:3], *MATCH])) == [("join", 3, 2)]


@pytest.mark.parametrize("name", ["default", "accurate"])
def test_a_text_may_not_open_with_a_nameless_person(request, device, name):
    text = ["She took the broken lamp back to the shop.", "The clerk gave her a refund."]
    assert found(request.getfixturevalue(name).check(text)) == [("opening", 0, None)]


def test_a_repeat_names_what_it_repeats(default):
    assert found(default.check([*FIRE, FIRE[1]])) == [("repeat", 4, 1)]


@pytest.mark.parametrize("name", ["default", "accurate"])
def test_a_repeat_in_other_words_is_found(request, device, name):
    text = ["The cache keeps results for ten days.", "You can change this in the settings."]
    checked = request.getfixturevalue(name).check([*text, "For ten days, results are kept by the cache."])
    assert found(checked) == [("repeat", 2, 0)]


def test_only_the_opening_of_a_document_must_stand_alone(default):
    text = ["However, he also said that they would not be replaced.", "He added that the decision was final."]
    assert found(default.check(text)) == [("opening", 0, None)]
    assert found(default.check(text, opens=False)) == []


def test_another_language_is_checked_for_repeats_alone(default):
    with pytest.warns(SentorderWarning, match="only its numbering and its repeats"):
        results = list(default.check_many([GREEK[::-1], [*GREEK, GREEK[0]]]))
    assert list(map(found, results)) == [[], [("repeat", 3, 0)]]


def test_other_models_cannot_check():
    with pytest.raises(InputError, match="check needs a built-in model"):
        Orderer.load("bollegala2005").check(FIRE)


def test_an_unknown_language_has_no_coherence(default):
    with pytest.warns(SentorderWarning, match="does not know"):
        assert math.isnan(default.check("Kukaan ei loukkaantunut tulipalossa.").coherence)
