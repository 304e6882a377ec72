"""The built-in models in other languages. The texts are model-written, and no model was trained on them."""

import math
import random
from pathlib import Path

import pytest

from sentorder_torch import bench
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.generation import CoherenceReward
from sentorder_torch.text.languages import language_of
from sentorder_torch.text.tokeniser import STEM, pieces
from tests.texts import FIRE

LINES = (Path(__file__).parents[1] / "fixtures" / "languages.txt").read_text(encoding="utf-8").splitlines()
TEXTS = {line[:2]: line.split(" | ")[1:] for line in LINES}
FINNISH = [
    "Maanantai-iltana vanhassakaupungissa syttyi tulipalo kerrostalon ullakolla.",
    "Asukkaat ehtivät ajoissa ulos, eikä kukaan loukkaantunut.",
    "Palon syttymissyy on poliisin mukaan edelleen epäselvä.",
]


def scrambled(sentence):
    words, space = (sentence[:-1].split(), " ") if " " in sentence else (list(sentence[:-1]), "")
    return space.join(random.Random(0).sample(words, len(words))) + sentence[-1]


def test_each_language_is_named():
    assert [language_of(text) for text in TEXTS.values()] == list(TEXTS)


@pytest.mark.filterwarnings("error")
def test_one_batch_of_every_language_is_ordered_and_left_alone_by_repair(default):
    texts = [*TEXTS.values(), FIRE]
    results = list(default.order_many(text[::-1] for text in texts))
    assert sum(each.sentences == text for each, text in zip(results, texts, strict=True)) >= 8  # chance is 2
    assert not any(each.moves for each in default.order_many(texts, repair=True))
    assert not any(each.findings for each in default.check_many(texts))


@pytest.mark.parametrize("name", ["default", "accurate"])
def test_a_sound_text_beats_its_scrambled_words_and_every_caller_agrees(request, device, name):
    model, texts = request.getfixturevalue(name), list(TEXTS.values())
    sound = list(model.score_many(texts))
    junk = model.score_many([list(map(scrambled, text)) for text in texts])
    assert sum(one > other for one, other in zip(sound, junk, strict=True)) >= len(texts) - 1
    assert [each.coherence for each in model.check_many(texts)] == pytest.approx(sound, abs=1e-4)
    assert CoherenceReward(model)(completions=list(map(" ".join, texts))) == pytest.approx(sound, abs=1e-4)


def test_accurate_gives_the_orders_and_scores_of_default(default, accurate):
    texts = [[*text[1:], text[0]] for text in TEXTS.values()]
    assert [each.order for each in accurate.order_many(texts)] == [each.order for each in default.order_many(texts)]
    assert list(accurate.score_many(texts)) == pytest.approx(list(default.score_many(texts)), abs=1e-3)
    assert [each.joins for each in accurate.check_many(texts)] == [
        pytest.approx(each.joins, abs=0.005) for each in default.check_many(texts)
    ]


def test_a_language_that_it_knows_little_of_has_no_score_and_no_repair(default):
    with pytest.warns(SentorderWarning, match="does not know"):
        assert math.isnan(default.score(FINNISH))
    with pytest.warns(SentorderWarning):
        assert default.order(FINNISH[::-1], repair=True, boldness=1).moves == []


@pytest.mark.parametrize("forms", ["한국은 한국의 한국에서", "الحكومة والحكومة بالحكومة حكومة"])
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(pieces([forms])[0][:, STEM].tolist())) == 1


@pytest.mark.filterwarnings("ignore:at least one text is unlike")
def test_japanese_news_comes_back_in_order(benchmarks):
    report = bench.ordering(benchmarks.parent / "open" / "wikinews-ja.test.jsonl.gz")
    assert report.results["default"]["kendall_tau"]["mean"] >= 0.48
