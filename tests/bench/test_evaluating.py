import pytest

from sentorder_torch import Orderer, bench
from sentorder_torch.errors import InputError
from tests.commands import write
from tests.stories import shuffled, stories


def test_every_form_of_a_prediction_counts_alike(tmp_path):
    right = stories(12)
    given = [
        {"id": number, "sentences": each.sentences, "references": each.references}
        for number, each in enumerate(shuffled(right))
    ]
    results = list(Orderer.load().order_many(given))
    results[0] = type(results[0])([*range(len(right[0]))], list(given[0]["sentences"]))
    records = [record | {"order": result.order} for record, result in zip(given, results, strict=True)]
    write(tmp_path / "out.jsonl", *records[::-1])
    forms = {"results": results, "orders": [each.order for each in results], "path": tmp_path / "out.jsonl"}
    expected = bench.evaluate(records).results["system"]
    found = bench.evaluate(forms, iter(given)).results | {"by text": bench.evaluate(results, right).results["system"]}
    for results in found.values():
        assert {name: each["mean"] for name, each in results.items()} == pytest.approx(
            {name: each["mean"] for name, each in expected.items()}
        )
    assert 0 < expected["perfect_match"]["mean"] < 1


def test_sentences_in_their_predicted_order():
    report = bench.evaluate([list("bac"), "It fell. It rose."], [list("abc"), ["It rose.", "It fell."]])
    assert report.results["system"]["kendall_tau"]["mean"] == pytest.approx((1 / 3 - 1) / 2)


@pytest.mark.parametrize(
    ("predictions", "reference", "message"),
    [
        ([[1, 0]], None, r"system\[0\]: the right order is not stated"),
        ({"mine": [[1, 1]]}, [["a", "b"]], r"mine\[0\]: order must hold each"),
        ([1, 0], [["a", "b"]], r"system\[0\]: a prediction must be a list"),
        ([[1, 0]], [["a", "b"]] * 2, r"reference\[1\]: there is no prediction"),
        ({}, None, "no predictions"),
    ],
)
def test_mistakes_are_named(predictions, reference, message):
    with pytest.raises(InputError, match=message):
        bench.evaluate(predictions, reference)


def test_a_missing_reference_is_named_as_the_argument():
    with pytest.raises(InputError, match="give the corpus as reference=,"):
        bench.evaluate([[1, 0]])
