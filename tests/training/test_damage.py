import random
from typing import get_args

import pytest
import torch

from sentorder_torch.training.coherence_fitting import HARMS, rarely_exceeded
from sentorder_torch.training.damage import Damage, Fault
from sentorder_torch.training.labelled import Sentence, Text, with_most_similar
from sentorder_torch.training.objectives import Labels
from tests.texts import ABSTRACT, FIRE, MATCH

FAULTS = [fault for kinds in get_args(Fault) for fault in get_args(kinds)]
RETOLD = ["A furniture warehouse in Leeds burned down.", "She said that the firefighters came quickly.", *FIRE[2:]]
TEXTS = [Text(each, group=each[0], opens=True) for each in (FIRE, RETOLD, MATCH, ABSTRACT)]


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_changes_a_text_that_can_have_it(fault):
    assert fault in HARMS or fault == "planted"
    text = Text([*RETOLD[:2], *FIRE, *ABSTRACT], opens=True, elsewhere=MATCH, planted=[(1, Sentence(MATCH[0]))])
    damage, sound = Damage(TEXTS, random.Random(0)), text.labelled()[:4]
    assert any(damage.damaged(text, sound, fault) != sound for _ in range(20))
    assert sound == text.labelled()[:4]


@pytest.mark.parametrize("sentences", [[""], ["."], ["One."], ["橋が落ちた。", "…"], ["a b", "a b"]])
def test_no_fault_fails_on_a_text_that_cannot_have_it(sentences):
    text = Text(sentences, opens=True)
    damage = Damage([text], random.Random(0))
    assert all(damage.damaged(text, text.labelled(), fault) for fault in 5 * FAULTS)


def test_the_most_similar_text_is_of_another_group():
    assert [each.most_similar for each in with_most_similar(TEXTS)[:2]] == [RETOLD, FIRE]
    assert with_most_similar([text._replace(group="") for text in TEXTS])[0].most_similar == ()


def test_targets_say_only_what_the_labels_show():
    text = [
        *Text(["a", "b"]).labelled(),
        Sentence("a again", repeats=0),
        Sentence("x", 1, 0),
        Sentence("?", fluent=False),
    ]
    labels = Labels.of([text])
    targets = {name: each[0].nan_to_num(-1).tolist() for name, each in labels.targets()._asdict().items()}
    assert labels.own_lengths.tolist() == [2]
    assert targets["joins"][0] == [-1, 1, 0, 0, -1]
    assert targets["together"][0] == [-1, 1, 1, 0, -1]
    assert targets["differs"][2] == [0, 1, -1, 1, -1]
    assert targets["fluent"] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("count", [1000, 100_000])
def test_a_rare_value_is_estimated_from_few_or_many(count):
    values = torch.empty(count).exponential_(generator=torch.Generator().manual_seed(0))
    assert rarely_exceeded(values, 0.001) == pytest.approx(6.9, abs=1)
