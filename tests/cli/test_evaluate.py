import json
from pathlib import Path

import pytest

from tests.commands import parse, write

ABC = ["A.", "B.", "C."]


@pytest.fixture
def means(sentorder):
    def run(arguments, *more):
        (results,) = json.loads(sentorder(f"evaluate --json {arguments}", *more).out)["results"].values()
        return {name: value["mean"] for name, value in results.items()}

    return run


def test_shuffling_renumbers_everything_that_indexes_sentences(sentorder):
    record = {
        "sentences": list("abcdefg"),
        "permutations": [[6, 5, 4, 3, 2, 1, 0]],
        "first": 0,
        "before": [[2, 3]],
        "x": 1,
    }
    write("in.jsonl", record)
    sentorder("convert in.jsonl -o once.jsonl --shuffle 1")
    twice = sentorder("convert once.jsonl --shuffle 2").out
    assert twice == sentorder("convert once.jsonl --shuffle 2").out != sentorder("convert once.jsonl --shuffle 3").out
    (new,) = parse(twice)
    orders = [*new["references"], *new["permutations"], *new["before"], [new["first"]]]
    assert ["".join(new["sentences"][index] for index in order) for order in orders] == [
        "abcdefg",
        "gfedcba",
        "cd",
        "a",
    ]
    assert new["sentences"] != record["sentences"]
    assert new["x"] == 1


def test_a_model_with_no_opinion_scores_chance(sentorder, means):
    Path("corpus.txt").write_text("\n\n".join(["A.\nB.\nC.\nD.\nE."] * 400))
    sentorder("convert corpus.txt -o shuffled.jsonl --shuffle 0")
    sentorder("order shuffled.jsonl -o out.jsonl --model chronological")
    assert means("out.jsonl") == means("out.jsonl --reference corpus.txt")
    assert means("out.jsonl")["kendall_tau"] == pytest.approx(0, abs=0.06)


def test_the_stored_order_is_never_assumed_to_be_right(sentorder):
    write("out.jsonl", {"sentences": ABC, "order": [0, 1, 2]})
    assert "out.jsonl:1: the right order is not stated" in sentorder("evaluate out.jsonl", status=1).err
    assert "may be inflated" in sentorder("evaluate out.jsonl --reference out.jsonl").err


def test_means_leave_out_short_texts_and_are_labelled(sentorder, means):
    write(
        "out.jsonl",
        {"sentences": ["A."], "order": [0], "references": [[0]]},
        {"sentences": ["A.", "B."], "order": [0, 1], "references": [[1, 0]]},
        {"sentences": ABC, "order": [2, 0, 1], "references": [[0, 1, 2], [2, 0, 1]]},
    )
    found = means("out.jsonl")
    assert (found["kendall_tau"], found["ngram_precision_3"], found["ngram_precision_4"]) == (0, 1, None)
    assert (found["position_accuracy_per_text"], found["position_accuracy_per_sentence"]) == (1 / 2, 3 / 5)
    assert "texts: 3, left out: 1" in sentorder("evaluate out.jsonl").out


def test_references_are_joined_by_id_and_sentences_by_text(means):
    write(
        "corpus.jsonl",
        {"id": 1, "sentences": ["A.", "B.", "A."]},
        {"id": "b", "sentences": ABC, "references": [[2, 1, 0]]},
    )
    write(
        "out.jsonl", {"id": "b", "order": [2, 1, 0]}, {"id": "1", "sentences": ["B.", "A.", "A."], "order": [2, 0, 1]}
    )
    assert means("out.jsonl --reference corpus.jsonl")["perfect_match"] == 1


def test_ordered_text_is_a_prediction(means):
    write("corpus.jsonl", {"id": "a", "sentences": ABC})
    Path("out.txt").write_text("C.\nB.\nA.\n")
    assert means("out.txt --reference corpus.jsonl")["kendall_tau"] == -1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (None, "corpus.jsonl:2: there is no prediction for the record with id '2'"),
        ({"id": 3, "order": [0, 1, 2]}, "out.jsonl:2: the reference corpus has no record with id '3'"),
        ({"id": 1, "order": [0, 1, 2]}, "out.jsonl:2: this is the second record with id '1'"),
        ({"id": 2, "order": [0, 1, 1]}, "out.jsonl:2: order must hold each"),
        ({"id": 2}, 'out.jsonl:2: the record has no "order"'),
        ({"id": 2, "sentences": ["A.", "X.", "C."], "order": [0, 1, 2]}, "not those of its reference"),
    ],
)
def test_predictions_that_do_not_match_are_refused(sentorder, second, message):
    write("corpus.jsonl", {"id": 1, "sentences": ABC}, {"id": 2, "sentences": ABC})
    write("out.jsonl", {"id": 1, "order": [0, 1, 2]}, *[second] * bool(second))
    assert message in sentorder("evaluate out.jsonl --reference corpus.jsonl", status=1).err


def test_fit_reads_a_pipe_and_a_background(sentorder, bridge):
    Path("news.txt").write_text("A barge struck.\nThe bridge collapsed.\n")
    done = sentorder("fit - -o m --recipe bollegala2005 --background news.txt --beta tuned", stdin=json.dumps(bridge))
    assert "with beta 0.358" in done.err
    assert json.loads(Path("m/config.json").read_text())["notes"]["counted_on"] == "background"
    assert sorted(parse(sentorder("order - --model m", stdin=json.dumps(bridge)).out)[0]["order"]) == list(range(7))


def test_human_made_extracts(sentorder, means, benchmarks):
    corpus = benchmarks / "multiling-extracts.jsonl.gz"
    sentorder("fit -o fitted --recipe bollegala2005", corpus)
    sentorder("convert -o shuffled.jsonl --shuffle 0", corpus)
    for model, tau in {"chronological": 0.43, "bollegala2005": 0.35, "fitted": 0.42}.items():
        sentorder(f"order shuffled.jsonl -o out.jsonl --model {model}")
        assert means("out.jsonl --reference", corpus)["kendall_tau"] == pytest.approx(tau, abs=0.02)


def test_a_mostly_unshuffled_corpus_or_a_copied_text_warns(sentorder):
    right = {"sentences": ABC, "order": [0, 1, 2], "references": [[0, 1, 2]]}
    write("out.jsonl", *[right] * 30, right | {"references": [[2, 1, 0]]})
    assert "30 of 31 texts" in sentorder("evaluate out.jsonl").err
    write("out.jsonl", *[right] * 5, *[right | {"references": [[2, 1, 0]]}] * 25)
    assert sentorder("evaluate out.jsonl").err == ""
    Path("out.txt").write_text("A.\nB.\n")
    assert "may be inflated" in sentorder("evaluate out.txt --reference out.txt").err


def test_sentences_without_text_are_known_by_their_document(means):
    items = [{"doc": name, "index": 0} for name in "abc"]
    write("corpus.jsonl", {"sentences": items})
    write("out.jsonl", {"sentences": items[::-1], "order": [0, 1, 2]})
    assert means("out.jsonl --reference corpus.jsonl")["kendall_tau"] == -1


def test_shuffling_keeps_the_users_numbers(sentorder):
    numbers = "[NaN,1e999,0.12345678901234567890123,123456789012345678901234567890]"
    assert numbers in sentorder("convert - --shuffle 0", stdin=f'{{"sentences": [], "x": {numbers}}}').out


def test_bare_orders_need_their_ids_and_their_key(sentorder):
    write("corpus.jsonl", {"id": 1, "sentences": ABC})
    write("out.jsonl", {"ID": 1, "order": [2, 0, 1]})
    assert (
        'out.jsonl:1: the record has no "id"' in sentorder("evaluate out.jsonl --reference corpus.jsonl", status=1).err
    )
    write("out.jsonl", {"id": 1.0, "order": [2, 0, 1]})
    assert "give its key" in sentorder("evaluate out.jsonl --reference corpus.jsonl").err


def test_a_blind_file_holds_no_trace_of_the_order(sentorder):
    line = "--shuffle 5 --key key.jsonl"
    Path("wrapped.txt").write_text("The bridge fell in\nMarch. It was built\nagain in May.\n")
    (blind,) = parse(sentorder(f"convert wrapped.txt {line}").out)
    assert sorted(blind["sentences"]) == ["It was built again in May.", "The bridge fell in March."]
    documents = [{"id": "a", "summary": "A. B. C."}]
    write("in.jsonl", {"documents": documents, "sentences": ["A.", "B.", "C."], "first": 0})
    (blind,) = parse(sentorder(f"convert in.jsonl {line} --permutations 3").out)
    assert (blind["documents"], "first" in blind) == ([{"id": "a"}], False)
    write("in.jsonl", {"sentences": [{"text": text, "doc": "a", "index": at} for at, text in enumerate("ABC")]})
    assert "give the answer away" in sentorder(f"convert in.jsonl {line}").err


@pytest.mark.parametrize("scores", [{"score": 10**400, "scores": [0]}, {"score": 0, "scores": [-(10**400)]}])
def test_a_score_beyond_any_float_gets_one_line(sentorder, scores):
    write("in.jsonl", {"sentences": ABC, "references": [[0, 1, 2]], "permutations": [[2, 1, 0]], **scores})
    assert "in.jsonl:1: a score is too large" in sentorder("evaluate in.jsonl", status=1).err
