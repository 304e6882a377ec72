import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sentorder_torch import bench
from sentorder_torch.bench import human_ratings
from sentorder_torch.errors import InputError
from tests.commands import write


def rated(groups=12, systems=5):
    """Ratings and scores with many ties. Longer texts are rated lower."""
    chance = np.random.default_rng(0)
    records = []
    for group in range(groups):
        for system in range(systems):
            length = int(chance.integers(2, 7))
            quality = chance.normal() + system / 2
            records.append(
                {
                    "group": group,
                    "system": f"s{system}",
                    "sentences": [f"Text {group} by {system}{' again' * chance.integers(3)}."] * length,
                    "coherence": round(quality - length / 2),
                    "rivals": {"good": round(quality + chance.normal(), 1), "short": -length + chance.normal() / 100},
                }
            )
    return records


RECORDS = rated()
FRAME = pd.json_normalize(RECORDS).rename(columns={"rivals.good": "score"})


@pytest.fixture(scope="module")
def report():
    return bench.ratings(RECORDS, {}, columns="rivals")


def means(report, system):
    return {metric: each["mean"] for metric, each in report.results[system].items()}


def spearman(part):
    return stats.spearmanr(part.coherence, part.score).statistic


def kendall(part):
    return stats.kendalltau(part.coherence, part.score).statistic


def test_the_correlations_are_scipys(report):
    by_system = FRAME.groupby("system")[["coherence", "score"]].mean()
    expected = {
        "spearman_within_group": FRAME.groupby("group").apply(spearman).mean(),
        "kendall_within_group": FRAME.groupby("group").apply(kendall).mean(),
        "spearman_overall": spearman(FRAME),
        "spearman_within_system": FRAME.groupby("system").apply(spearman).mean(),
        "spearman_between_systems": spearman(by_system),
        "kendall_between_systems": kendall(by_system),
    }
    assert {name: means(report, "rivals.good")[name] for name in expected} == pytest.approx(expected)
    assert all(each["low"] <= each["mean"] <= each["high"] for each in report.results["rivals.good"].values())


def test_length_is_held_fixed_by_regressing_it_out_of_the_ranks(report):
    frame = FRAME.assign(count=FRAME.sentences.map(len), words=FRAME.sentences.map(lambda s: len(" ".join(s).split())))
    ranks = frame.groupby("group")[["coherence", "score", "count", "words"]].rank().to_numpy() - 3
    left = ranks[:, :2] - ranks[:, 2:] @ np.linalg.lstsq(ranks[:, 2:], ranks[:, :2])[0]
    assert means(report, "rivals.good")["spearman_length_fixed"] == pytest.approx(np.corrcoef(left.T)[0, 1])
    short = report.results["rivals.short"]
    assert short["spearman_within_group"]["low"] > 0 > short["spearman_length_fixed"]["low"]
    assert means(report, "fewer-sentences")["spearman_length_fixed"] == 0


def test_a_resample_by_counts_is_one_by_copies():
    times = np.random.default_rng(1).integers(3, size=12)
    copied = FRAME.loc[FRAME.index.repeat(times[FRAME.group])]
    arguments = FRAME.coherence.to_numpy(float), FRAME[["score"]].to_numpy(), FRAME.group.to_numpy()
    assert human_ratings.spearman_across(*arguments, times[None].astype(float)).item() == pytest.approx(
        spearman(copied)
    )


def test_paired_tests_tell_a_better_measure_but_not_a_copy():
    records = [each | {"a": each["coherence"], "b": each["coherence"], "c": -each["coherence"]} for each in RECORDS]
    for copy, reverse, *_ in bench.ratings(records, {}, columns=["a", "b", "c"]).comparisons.values():
        assert copy["p"] == 1
        assert reverse["p"] < 0.01


def test_a_clear_winner_is_significant_among_many_measures():
    chance = np.random.default_rng(2)
    records = [each | {"a": each["coherence"], "noise": dict(enumerate(chance.normal(size=10)))} for each in rated(30)]
    report = bench.ratings(json.loads(json.dumps(records)), {}, columns=["a", "noise"])
    pairs = [each for each in report.comparisons["spearman_overall"] if each["second"].startswith("noise")]
    assert [each["first"] for each in pairs if each["p_holm"] < 0.01] == ["a"] * 10


def test_a_text_without_a_score_ties_and_one_without_a_rating_is_left_out():
    records = [
        {"group": group, "sentences": [text], "coherence": rating}
        for group, pair in enumerate([("ab", "a"), ("a", "ab"), ("abc", "a"), ("?", "a")])
        for text, rating in zip(pair, ([1, 1], "0"), strict=True)
    ]
    report = bench.ratings([*records, {"sentences": ["a"]}], lambda text: None if text == ["?"] else len(text[0]))
    assert report.details["system"] == {"unscored": 1, "wins": 2, "ties": 1, "losses": 1}
    assert (means(report, "system")["pair_accuracy"], report.counts["left_out"]) == (2.5 / 4, 1)
    assert "Texts without a score" in str(report)


def test_a_corpus_without_groups_or_systems_gets_one_correlation():
    report = bench.ratings(FRAME[["sentences", "coherence", "score"]], {}, columns="score")
    assert means(report, "score") == {"spearman_overall": pytest.approx(spearman(FRAME))}


def test_the_command_reads_a_spreadsheet_with_its_own_names(sentorder, report):
    table = FRAME.assign(summary=FRAME.sentences.map(json.dumps)).drop(columns="sentences")
    table.rename(columns={"group": "article", "system": "writer", "coherence": "grade"}).to_csv("in.csv", index=False)
    options = "--field summary --field group=article --by writer --rating grade --column score"
    done = sentorder(f"bench ratings in.csv {options} --json --report page.html --metric pair_accuracy")
    results = json.loads(done.out)["results"]
    assert list(results) == ["default", "score", "fewer-sentences", "fewer-words"]
    assert results["score"] == {"pair_accuracy": report.results["rivals.good"]["pair_accuracy"]}
    assert "pair_accuracy, with 95% intervals" in Path("page.html").read_text()


def test_a_spreadsheet_with_capitals_and_several_ratings_in_a_cell(sentorder, report):
    table = FRAME.assign(
        sentences=FRAME.sentences.map(json.dumps), coherence=[[each - 1, each + 1] for each in FRAME.coherence]
    )
    table.rename(columns=str.title).to_csv("in.csv", index=False)
    done = sentorder("bench ratings in.csv --field sentences --column score --json")
    assert json.loads(done.out)["results"]["score"] == report.results["rivals.good"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"coherence": "good"}, "", "in.jsonl:1: the field 'coherence' must be a finite number"),
        ({}, "--rating fluency", "no record has the field 'fluency'; the first has"),
        ({}, "--by writer", "no record has the field 'writer'"),
        ({"default": 1}, "--column default", "names both a column and a system"),
        ({}, "--model chronological --method coherence", "chronological: the score coherence needs"),
    ],
)
def test_mistakes_are_named(sentorder, change, options, message):
    write("in.jsonl", RECORDS[0] | change, *RECORDS[1:])
    assert message in sentorder(f"bench ratings in.jsonl {options}", status=1).err


def test_ratings_that_are_all_alike_are_refused():
    with pytest.raises(InputError, match="nothing to agree with"):
        bench.ratings([each | {"coherence": 3} for each in RECORDS], len)


def test_a_row_of_totals_is_spoken_of(sentorder):
    Path("in.csv").write_text("name,summary,coherence,score\na,It froze.,2,1\nb,It thawed.,4,2\nTotal,,6,3\n")
    done = sentorder("bench ratings in.csv --field summary --column score")
    assert "in.csv:4: a rating without a text is counted (1 in all)" in done.err
