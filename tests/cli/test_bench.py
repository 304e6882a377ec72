import json
from pathlib import Path

import pytest

from tests.commands import parse, write


@pytest.fixture
def corpus(sentorder, bridge):
    """Writes corpus.jsonl, and the model lsa."""
    texts = [each["sentences"] for each in bridge["documents"]]
    write("corpus.jsonl", *({"sentences": text, "paragraph": " ".join(text)} for text in texts))
    assert "at rank 3" in sentorder("fit corpus.jsonl -o lsa --recipe bromberg2006 --dimensions 3 --ordering 2c").err
    return texts


def results(done):
    report = json.loads(done.out)
    return next(iter(report["results"].values())), report["signature"].split("|")[-2]


@pytest.mark.parametrize(
    ("protocol", "converting", "running"),
    [("ordering", "", "order"), ("discrimination", "--permutations 20", "score --each-permutation")],
)
@pytest.mark.parametrize("title", ["none", "drop"])
def test_blind_files_give_what_the_benchmark_does(sentorder, corpus, protocol, converting, running, title):
    sentorder(f"convert corpus.jsonl -o blind.jsonl --shuffle 3 --key key.jsonl {converting} --title {title}")
    blind = parse(Path("blind.jsonl").read_text())
    assert all(record.keys() - {"permutations"} == {"id", "sentences"} for record in blind)
    done = parse(sentorder(f"{running} blind.jsonl --model lsa").out)
    write("whole.jsonl", *done)
    write(
        "brief.jsonl", *({key: each[key] for key in each.keys() & {"id", "order", "scores"}} for each in reversed(done))
    )
    ours = results(sentorder(f"bench {protocol} corpus.jsonl --model lsa --seed 3 --json --title {title}"))
    theirs = sentorder("evaluate whole.jsonl brief.jsonl --reference key.jsonl --seed 3 --json")
    assert results(theirs) == ours
    assert all(pair["p"] == 1 for pairs in json.loads(theirs.out)["comparisons"].values() for pair in pairs)


def test_the_original_hides_among_the_permutations(sentorder):
    write(
        "corpus.jsonl",
        *[{"sentences": [{"text": text, "rank": text} for text in "abc"], "permutations": [[2, 1, 0]]}] * 60,
    )
    blind = parse(sentorder("convert corpus.jsonl --shuffle 0 --key key.jsonl --permutations own").out)
    firsts = ["".join(each["sentences"][index]["text"] for index in each["permutations"][0]) for each in blind]
    assert 20 < firsts.count("abc") == 60 - firsts.count("cba") < 40
    assert blind[0]["sentences"][0].keys() == {"text"}
    write("corpus.jsonl", {"sentences": ["A.", "B."]}, {"sentences": ["A.", "B."], "permutations": [[1, 0]]})
    assert (
        parse(sentorder("convert corpus.jsonl --shuffle 0 --key key.jsonl --permutations own").out)[0]["permutations"]
        == []
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"score": 2, "scores": [1, 2]}, None),
        ({"scores": [1, 2]}, "the original has no score"),
        ({"score": 2, "scores": [1]}, "it has 1 scores for 2 permutations"),
        ({"score": 2, "scores": [1, "2"]}, "a score must be a number"),
        (
            {"score": 2, "scores": [1], "sentences": list("abc"), "permutations": [[1, 0, 2]]},
            "not those of its reference",
        ),
    ],
)
def test_scores_for_a_corpus_own_permutations(sentorder, fields, message):
    write("corpus.jsonl", {"sentences": list("abc"), "permutations": [[1, 0, 2], [2, 1, 0]]})
    write("out.jsonl", fields)
    done = sentorder("evaluate out.jsonl --reference corpus.jsonl --json", status=int(bool(message)))
    if message:
        assert done.err.startswith("error: out.jsonl:1: ")
        assert message in done.err
    else:
        assert [each["mean"] for each in results(done)[0].values()] == [0.5, 0.5, 0.75]


def test_systems_must_have_done_the_same_texts(sentorder):
    for name, text in {"one": "ab", "other": "ac"}.items():
        write(name, {"sentences": list(text), "references": [[1, 0]], "order": [0, 1]})
    assert (
        "other has no record with the id and texts of record 1 of one" in sentorder("evaluate one other", status=1).err
    )


def test_score(sentorder, corpus):
    write(
        "in.jsonl",
        {"sentences": corpus[0], "order": [4, 3, 2, 1, 0]},
        {"sentences": corpus[0][::-1]},
        {"sentences": ["A."]},
    )
    reordered, stored, short = (each["score"] for each in parse(sentorder("score in.jsonl --model lsa").out))
    assert (reordered, short) == (pytest.approx(stored), None)
    assert float(sentorder("score - --model lsa", stdin="\n".join(corpus[0][::-1])).out) == pytest.approx(stored)
    assert parse(sentorder("score in.jsonl --model lsa --method 1a").out)[0]["score"] < stored
    write("in.jsonl", {"sentences": ["A."], "score": 1, "order": 17})
    assert 'already has a field "score"' in sentorder("score in.jsonl", status=1).err
    assert parse(sentorder("score in.jsonl --prefix my_ --method likelihood").out) == [
        {"sentences": ["A."], "score": 1, "order": 17, "my_score": None}
    ]


def test_cross_validation_beside_a_model_with_a_page(sentorder, corpus):
    done = sentorder(
        "bench lead corpus.jsonl --model lsa --recipe bromberg2006 --folds 2 --report page.html --output-format csv"
    )
    assert [line.split(",")[0] for line in done.out.splitlines()] == [
        "system",
        "lsa",
        "bromberg2006 (cross-validated)",
        "longest",
    ]
    assert "Which sentence is chosen" in Path("page.html").read_text()


def test_the_papers_settings_and_a_shared_encoder(sentorder, corpus):
    Path("words.txt").write_text("bridge\nriver pier\n")
    done = sentorder(
        "fit corpus.jsonl -o paper --recipe bromberg2006 --weighting counts --words words.txt --score-method 1A"
    )
    assert "Fitted 3 words" in done.err
    sentorder("fit corpus.jsonl -o five --recipe bollegala2005 --encoder paper")
    assert '"weighting": "counts"' in Path("five/config.json").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bench lead in.jsonl --permutations 3", "for discrimination only"),
        ("bench ordering in.jsonl --boldness 0.5", "--boldness is for repair only"),
        ("bench ratings in.jsonl --title drop", "--title is for ordering, "),
        ("bench ordering in.jsonl --metric f1", "ordering has no metric 'f1'; it has kendall_tau, "),
        ("bench ordering in.jsonl --layout paper --json", "not for json"),
        ("bench ordering in.jsonl --model a=default --model a=chronological", "is given to both"),
        ("bench lead in.jsonl --folds 3", "needs a --recipe"),
        ("bench lead in.jsonl --report in.jsonl", "is the input"),
        ("convert in.jsonl --shuffle 0 --key=", "needs a file name"),
        ("convert in.jsonl --shuffle 0 --permutations own", "no text has a permutation"),
        ("convert in.jsonl --key k.jsonl", "need --shuffle"),
        ("convert in.jsonl --shuffle 0 --key k.jsonl -o k.jsonl", "two files"),
        ("fit in.jsonl -o m --recipe bromberg2006 --beta 0.3", "has no option 'beta'"),
        ("fit - -o m --recipe bollegala2005 --background -", "read only once"),
    ],
)
def test_options_that_do_not_go_together(sentorder, line, message):
    write("in.jsonl", {"sentences": ["A.", "B."]})
    assert message in sentorder(line, status=1).err


def test_the_recipes_defaults_on_earthquakes(sentorder, benchmarks):
    sentorder("fit -o lsa --recipe bromberg2006", benchmarks / "reuters21578.jsonl.gz")
    done = sentorder("bench discrimination --model lsa --title drop --json", benchmarks / "earthquakes.test.jsonl.gz")
    assert results(done)[0]["accuracy"]["mean"] > 0.68
