import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from sentorder_torch import Orderer, bench
from tests.commands import write
from tests.stories import stories

CHANCE = np.random.default_rng(0)
OLD = CHANCE.normal(size=12)
NEW = OLD + 0.1 + CHANCE.normal(size=12) / 50


def records(system, scores, **fields):
    return [
        {"sentences": ["A."], "system": system, "score": score, **{name: each[row] for name, each in fields.items()}}
        for row, score in enumerate(scores.tolist())
    ]


@pytest.mark.parametrize("field", ["id", "group"])
def test_texts_for_one_input_are_paired_in_any_order(field):
    corpus = records("old", OLD, **{field: range(12)}) + records("new", NEW, **{field: range(12)})[::-1]
    report = bench.compare(corpus, columns="score")
    assert [(name, each["score"]["mean"]) for name, each in report.results.items()] == [
        ("new", pytest.approx(NEW.mean())),
        ("old", pytest.approx(OLD.mean())),
    ]
    (pair,) = report.comparisons["score"]
    assert (pair["paired"], pair["p"]) == (12, 2 / 2**12)
    assert 0.08 < pair["low"] < pair["difference"] < pair["high"] < 0.12


def test_texts_that_share_nothing_get_welchs_test():
    corpus = records("old", OLD, id=range(12)) + records("new", NEW, id=range(12, 24))
    (pair,) = bench.compare(corpus, columns="score").comparisons["score"]
    assert (pair["paired"], pair["p"]) == (0, pytest.approx(stats.ttest_ind(NEW, OLD, equal_var=False).pvalue))


def test_only_the_inputs_that_both_have_are_paired():
    corpus = records("old", OLD, id=range(12)) + records("new", NEW[:9], id=range(9))
    (pair,) = bench.compare(corpus, columns="score").comparisons["score"]
    assert (pair["paired"], abs(pair["difference"])) == (9, pytest.approx((NEW - OLD)[:9].mean()))


def test_a_clear_winner_is_significant_among_many_systems():
    scores = np.random.default_rng(1).normal(size=(40, 40))
    scores[0] += 5
    corpus = [record for system, row in enumerate(scores) for record in records(system, row, id=range(40))]
    pairs = bench.compare(corpus, columns="score").comparisons["score"]
    assert [each["first"] for each in pairs if each["p_holm"] < 0.05] == ["0"] * 39


def test_a_file_for_each_summariser(sentorder):
    texts = stories(20)
    for name, step in (("forwards", 1), ("backwards", -1)):
        write(f"{name}.jsonl", *({"summary": " ".join(text[::step])} for text in texts))
    line = "compare Old=backwards.jsonl New=forwards.jsonl --field summary --method likelihood"
    report = json.loads(sentorder(line, "--json", "--report", "page.html").out)
    scores = list(Orderer.load().score_many(texts, method="likelihood"))
    assert report["results"]["New"]["default"]["mean"] == pytest.approx(np.mean(scores), abs=1e-5)
    assert (list(report["results"]), report["comparisons"]["default"][0]["paired"]) == (["New", "Old"], 20)
    assert "Mean scores" in Path("page.html").read_text()
    assert "yes" in sentorder(line).out.split()


@pytest.mark.parametrize("format", ["table", "csv", "markdown", "latex", "html"])
def test_a_system_with_no_score_is_shown_as_such(format):
    corpus = [*records("old", OLD), {"sentences": ["A."], "system": "mute"}]
    assert "mute" in bench.compare(corpus, columns="score").render(format)


def test_one_file_must_name_its_systems(sentorder):
    write("in.jsonl", {"sentences": ["A."], "model": "old"}, {"sentences": ["B."]})
    assert "no record has the field 'system'" in sentorder("compare in.jsonl", status=1).err
    assert "in.jsonl:2: the field 'model' is missing" in sentorder("compare in.jsonl --by model", status=1).err
