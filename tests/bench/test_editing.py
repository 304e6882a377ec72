import json
import random
from collections import Counter
from itertools import count

import pytest

from sentorder_torch import Extract, Orderer, bench
from sentorder_torch.bench.editing import _with_one_moved
from sentorder_torch.errors import InputError
from sentorder_torch.models.ensemble import Ensemble
from tests.bench.test_protocols import CORPUS, alphabetical
from tests.commands import write
from tests.stories import stories


def means(report, system="system"):
    return {metric: each["mean"] for metric, each in report.results[system].items()}


def in_its_place(others, sentence):
    return sum(each < sentence for each in others)


def test_repair_by_a_perfect_a_timid_and_a_harmful_system():
    systems = {"perfect": alphabetical, "harmful": lambda sentences: alphabetical(sentences)[::-1]}
    report = bench.repair([*CORPUS[:30], ["Short."], ["Same.", "Same."]], systems)
    assert means(report, "perfect") == {"restored": 1, "worse": 0, "left_alone": 1}
    assert means(report, "input-order") == {"restored": 0, "worse": 0, "left_alone": 1}
    assert means(report, "harmful") == {"restored": 0, "worse": 1, "left_alone": 0}
    assert report.counts["left_out"] == 2


def test_each_wrong_order_one_move_away_is_as_likely():
    chance = random.Random(0)
    drawn = Counter(
        "".join("abcd"[index] for index in _with_one_moved(Extract(list("abcd")), chance)) for _ in range(900)
    )
    assert drawn.keys() == {"bacd", "bcad", "bcda", "acbd", "acdb", "cabd", "abdc", "dabc", "adbc"}
    assert max(drawn.values()) < 140


def test_a_function_cannot_tell_the_right_draft_by_its_turn():
    turns = count()
    report = bench.repair(CORPUS, lambda sentences: [[0, 1, 2, 3], [3, 2, 1, 0]][next(turns) % 2])
    assert means(report)["left_alone"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("protocol", [bench.ordering, bench.repair, bench.insertion])
def test_a_model_is_never_given_the_answer(protocol, monkeypatch):
    seen, batch = [], Ensemble.batch
    monkeypatch.setattr(
        Ensemble, "batch", lambda ensemble, texts, *more: seen.extend(texts) or batch(ensemble, texts, *more)
    )
    protocol(stories(4))
    assert {(text.references, text.permutations) for text in seen} == {((), ())}


def test_a_repairing_model_gets_shuffled_texts_to_order():
    model = Orderer.load()
    report = bench.ordering(stories(20), lambda text: model.order(text, repair=True, boldness=0))
    assert means(report) == means(report, "input-order")
    assert means(report)["perfect_match"] < 0.3


def test_a_model_repairs_as_it_does_for_a_user_at_each_boldness():
    model, texts = Orderer.load(), stories(40)
    report = bench.repair(
        texts,
        {"model": model, "function": lambda text: model.order(text, repair=True, boldness=0.9)},
        boldness=[0, 0.9],
    )
    assert list(report.results) == ["model at 0", "model at 0.9", "function", "input-order"]
    assert means(report, "model at 0") == means(report, "input-order")
    assert means(report, "model at 0.9") == means(report, "function") != means(report, "input-order")


def test_insertion_by_a_perfect_system_and_the_baselines():
    report = bench.insertion([list("abc"), list("aab"), list("abcde"), ["Short."]], in_its_place)
    assert means(report) == {"accuracy_per_sentence": 1, "accuracy_per_text": 1, "closeness": 1}
    assert means(report, "at-the-end") == pytest.approx(
        {
            "accuracy_per_sentence": 3 / 11,
            "accuracy_per_text": (1 / 3 + 1 / 3 + 1 / 5) / 3,
            "closeness": (1 + 1 + (0 + 0 + 0 + 2 / 3 + 1)) / 11,
        }
    )


def test_a_function_cannot_tell_a_sentences_place_by_its_turn():
    turns = count()
    report = bench.insertion(CORPUS, lambda others, sentence: next(turns) % 4)
    assert means(report)["accuracy_per_sentence"] == pytest.approx(0.25, abs=0.06)


def test_a_model_inserts_as_it_does_for_a_user():
    model = Orderer.load()
    systems = {"model": model, "function": lambda others, sentence: model.insert(others, [sentence]).places[0]}
    report = bench.insertion([["Short."], *stories(10)], systems)
    assert means(report, "model") == means(report, "function") != means(report, "at-the-end")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bench.repair(CORPUS, "chronological"), "chronological: repair needs a model"),
        (lambda: bench.repair(CORPUS, boldness=2), "from 0 to 1, got 2"),
        (lambda: bench.insertion(CORPUS, lambda others, sentence: -1), "is from 0 to 3, got int -1"),
        (lambda: bench.insertion([["A."]], in_its_place), "no text has two or more"),
        (lambda: bench.repair([["A."]], alphabetical), "no text has two or more"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_commands(sentorder):
    write("in.jsonl", *({"sentences": text} for text in stories(8)))
    table = sentorder("bench repair in.jsonl --boldness 0.1 --boldness 0.9 --layout paper").out
    assert [line.split("  ")[0] for line in table.splitlines()[3:5]] == ["default at 0.1", "default at 0.9"]
    report = json.loads(sentorder("bench insertion in.jsonl --json").out)
    assert list(report["results"]) == ["default", "random", "at-the-end"]
