import random
from itertools import permutations

import pytest
import torch
from scipy import stats

from sentorder_torch import Expert, Extract, Orderer, bench, fit, ops
from sentorder_torch.bench.tables import lead_histograms
from sentorder_torch.data.permutations import drawn_rivals
from sentorder_torch.errors import InputError
from tests.commands import write
from tests.training.test_hedge import nonsense

CORPUS = [nonsense(number) for number in range(300)]
quiet = pytest.mark.filterwarnings("ignore:no expert had an opinion")


class Copier(Expert):
    def forward(self, batch):
        return ops.Pairwise(torch.ones(len(batch), batch.width, batch.width).triu())


def alphabetical(sentences):
    return sorted(range(len(sentences)), key=sentences.__getitem__)


def is_alphabetical(sentences):
    return sentences == sorted(sentences)


def mean(report, metric, system="system"):
    return report.results[system][metric]["mean"]


@quiet
@pytest.mark.parametrize(
    ("protocol", "metric", "chance"),
    [("ordering", "kendall_tau", 0), ("discrimination", "accuracy_ties_halved", 0.5), ("lead", "accuracy", 0.25)],
)
def test_nothing_leaks_from_a_corpus_stored_in_the_right_order(protocol, metric, chance):
    turns = iter(range(10**6))
    function = (lambda _: -next(turns)) if protocol == "discrimination" else (lambda sentences: range(len(sentences)))
    systems = {"abstains": Orderer.load("chronological"), "copies": Orderer([Copier()]), "function": function}
    report = getattr(bench, protocol)(CORPUS, systems)
    for system in report.results:
        assert mean(report, metric, system) == pytest.approx(chance, abs=0.06), system


@pytest.mark.filterwarnings("ignore::sentorder_torch.errors.SentorderWarning")
@pytest.mark.parametrize(
    ("protocol", "metric", "chance"),
    [
        ("ordering", "kendall_tau", 0),
        ("discrimination", "accuracy_ties_halved", 0.5),
        ("lead", "accuracy", 0.25),
        ("insertion", "accuracy_per_sentence", 0.25),
        ("repair", "restored", 0),
    ],
)
def test_nothing_leaks_through_a_model_that_keeps_the_order_of_an_unknown_language(protocol, metric, chance):
    letters = random.Random(0)

    def sentence():
        return " ".join("".join(letters.choices("αβγδεζηθικλμνξοπρστυφχψω", k=6)) for _ in range(6)) + "."

    corpus = [[sentence() for _ in range(4)] for _ in range(300)]
    assert mean(getattr(bench, protocol)(corpus, "default"), metric, "default") == pytest.approx(chance, abs=0.07)


def test_a_path_a_models_name_and_a_decoder_are_taken(tmp_path, bridge):
    write(tmp_path / "corpus.jsonl", bridge)
    model = Orderer.load("bollegala2005")
    model.decoder = "exact"
    report = bench.ordering(tmp_path / "corpus.jsonl", {"named": "bollegala2005"}, decoder="exact")
    assert report.results["named"] == bench.ordering([bridge], model).results["system"]
    assert report.details["named"]["model"]["decoder"] == "exact"
    assert "|decoder:exact|" in report.signature


def test_the_signature_names_the_weights(bridge):
    model = Orderer.load("bollegala2005")
    before = bench.ordering([bridge], model).signature
    assert f"|weights:{model.ensemble.fingerprint()}|" in before
    model.weights[0] += 0.01
    assert bench.ordering([bridge], model).signature != before


@quiet
def test_a_text_without_words_ties_with_its_permutations():
    assert mean(bench.discrimination([[".", "!"]], "chronological"), "ties", "chronological") == 1


def test_a_perfect_system_scores_one_and_the_statistics_say_so():
    report = bench.ordering([*CORPUS[:40], ["Short."], ["A.", "A.", "B."]], alphabetical)
    assert all(each == {"mean": 1, "low": 1, "high": 1} for each in report.results["system"].values())
    assert report.counts == {"texts": 42, "left_out": 1, "units": 41}
    assert report.details["system"]["tau_by_length"] == {"3": {"mean": 1, "texts": 1}, "4": {"mean": 1, "texts": 40}}
    pairs = {(each["first"], each["second"]): each["p_holm"] for each in report.comparisons["kendall_tau"]}
    assert pairs["system", "random"] < 0.001 < 0.05 < pairs["random", "input-order"]
    assert pairs["system", "random"] == pytest.approx(3 * report.comparisons["kendall_tau"][0]["p"])


def test_anova_is_scipys_on_the_per_text_values():
    texts = [[f"{first} long.", "m."] for first in "aaaaz"] + [["z.", "a long."]] * 3
    report = bench.lead(texts, alphabetical)
    expected = stats.f_oneway([1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0, 0, 0])
    assert report.anova["accuracy"] == pytest.approx({"f": expected.statistic, "p": expected.pvalue})
    assert report.details["system"]["against_longest"] == {"both": 4, "only_this": 0, "only_longest": 1, "neither": 3}


def test_groups_are_resampled_whole():
    texts = [["a", "b"], ["b", "a"]] * 50

    def width(group_of):
        corpus = [{"sentences": text, "group": group_of(number)} for number, text in enumerate(texts)]
        result = bench.ordering(corpus, alphabetical).results["system"]["kendall_tau"]
        return result["high"] - result["low"]

    assert width(lambda number: number // 2) == 0 < width(lambda number: None) < width(lambda number: number % 4) / 3


def test_the_signature_follows_the_corpus_and_settings():
    def signature(corpus, **options):
        return bench.ordering(corpus, alphabetical, **options).signature

    reversed_with_answers = [{"sentences": text[::-1], "references": [[3, 2, 1, 0]]} for text in CORPUS[:3]]
    assert signature(CORPUS[:3]) == signature(reversed_with_answers)
    others = [
        CORPUS[:3],
        CORPUS[1:4],
        CORPUS[2::-1],
        [[{"text": each, "date": "2024"} for each in text] for text in CORPUS[:3]],
    ]
    others += [[{"sentences": text, **extra} for text in CORPUS[:3]] for extra in ({"group": 1}, {"first": 0})]
    assert len({*map(signature, others), signature(CORPUS[:3], seed=1), signature(CORPUS[:3], title="drop")}) == 8


def test_any_reference_will_do():
    corpus = [{"sentences": list("cab"), "references": [[0, 1, 2], [1, 2, 0]]}]
    assert mean(bench.ordering(corpus, alphabetical), "kendall_tau") == 1
    assert mean(bench.lead(corpus, lambda sentences: sentences.index("a")), "accuracy") == 1


def test_precision_by_k_and_the_lead_histogram():
    report = bench.ordering([list("eabcd")], alphabetical)
    assert report.details["system"]["precision_by_k"] == pytest.approx(
        {"2": 3 / 4, "3": 2 / 3, "4": 1 / 2, "5": 0}, abs=0.01
    )
    texts = [[*"z" * place, "a", "z"] for place in (0, 10, 12)]
    assert lead_histograms(bench.lead(texts, alphabetical))["system"] == dict.fromkeys("123456789", 0) | {
        "0": 1,
        "10+": 2,
    }


def test_a_function_sees_what_a_model_does_but_not_the_answer(bridge):
    orderer = Orderer.load("bollegala2005")

    def function(sentences):
        assert not sentences.extract.references
        return orderer.order(sentences.extract)

    report = bench.ordering([bridge], {1: orderer, 2: function})
    assert report.results["1"] == report.results["2"]


def test_the_test_by_unit_is_not_fooled_by_pairs_that_share_a_score():
    def p_values(salt):
        details = bench.discrimination(CORPUS[:12], lambda text: random.Random(f"{salt}{text}").random()).details[
            "system"
        ]
        return details["binomial_p"] < 0.05, details["sign_flip_p"] < 0.05

    by_pair, by_unit = map(sum, zip(*map(p_values, range(60)), strict=True))
    assert by_unit <= 6 < by_pair
    assert bench.discrimination(CORPUS[:12], is_alphabetical).details["system"]["sign_flip_p"] == 2 / 2**12


@pytest.mark.parametrize(
    ("text", "count", "expected"), [("abc", 20, 5), ("aab", 20, 2), ("aa", 20, 0), ("", 1, 0), ("abcde", 7, 7)]
)
def test_drawn_permutations_are_distinct_and_never_the_original(text, count, expected):
    drawn = {
        "".join(text[index] for index in order) for order in drawn_rivals(Extract(list(text)), count, random.Random(0))
    }
    assert len(drawn) == expected
    assert drawn <= set(map("".join, permutations(text))) - {text}


def test_discrimination_counts_ties_apart_and_drops_titles():
    corpus = [
        {"sentences": ["Title", "a", "b", "c"], "permutations": [[1, 0, 2, 3], [0, 1, 3, 2], [3, 2, 1, 0]]},
        ["No", "rivals"],
    ]
    report = bench.discrimination(corpus, lambda sentences: sentences[0] == "a", title="drop")
    assert report.details["system"] == {
        "wins": 1,
        "ties": 1,
        "losses": 0,
        "pairs": 2,
        "binomial_p": 0.75,
        "sign_flip_p": 1,
    }
    assert (mean(report, "accuracy"), report.counts["permutations_equal_to_original"], report.counts["left_out"]) == (
        0.5,
        1,
        1,
    )
    assert bench.discrimination(corpus, is_alphabetical, permutations=4).details["system"]["pairs"] == 5


def test_a_text_is_encoded_once_and_1a_ties_with_its_reverse(bridge):
    texts = [each["sentences"] for each in bridge["documents"]]
    orderer, encoded = fit(texts, "bromberg2006", dimensions=3), []
    orderer.encoder.register_forward_hook(lambda _, inputs, output: encoded.append(len(inputs[0])))
    assert bench.discrimination(texts, orderer).details["system"]["pairs"] == 50
    assert sum(encoded) == len(texts)
    reverses = [{"sentences": text, "permutations": [list(reversed(range(len(text))))]} for text in texts]
    assert mean(bench.discrimination(reverses, orderer, method="1A"), "ties") == 1


@pytest.mark.parametrize(
    ("title", "accuracy", "positions"), [("none", 0, [0, 1]), ("keep", 1, [0, 1]), ("drop", 1, [1])]
)
def test_the_lead_follows_the_title(title, accuracy, positions):
    report = bench.lead([["z title", "a lead", "the longest one"]], alphabetical, title=title)
    assert (mean(report, "accuracy"), report.details["system"]["positions"]) == (accuracy, positions)
    assert mean(report, "accuracy", "longest") == 0


def test_cross_validation_never_splits_a_group_or_trains_on_a_copy():
    corpus = [{"sentences": text, "group": number % 7} for number, text in enumerate(CORPUS[:30])] + [
        [*CORPUS[0], "zz"]
    ]
    group_of, judged = {text[0]: number % 7 for number, text in enumerate(CORPUS[:30])}, []

    def recipe(texts):
        seen, groups = {min(text.sentences) for text in texts}, {text.group for text in texts}

        def system(sentences):
            judged.append(min(sentences))
            assert judged[-1] not in seen
            assert group_of[judged[-1]] not in groups or judged[-1] == CORPUS[0][0]
            return alphabetical(sentences)

        return system

    assert mean(bench.ordering(corpus, bench.CrossValidation(recipe, folds=3)), "kendall_tau") == 1
    assert len(judged) == 31


@quiet
def test_a_background_that_holds_the_test_texts_does_not_leak():
    background = [[*text, "Rain."] for text in CORPUS[:100]]
    report = bench.ordering(CORPUS[:100], bench.CrossValidation("bollegala2005", 2, background=iter(background)))
    assert mean(report, "kendall_tau") == mean(report, "kendall_tau", "input-order")
    assert len(report.details["system"]["weights_by_fold"]) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bench.ordering([], alphabetical), "no texts"),
        (lambda: bench.ordering([["A."]], alphabetical), "no text has two or more"),
        (lambda: bench.ordering(CORPUS, {"mine": sorted}), "mine: the order of text 0 must hold each"),
        (lambda: bench.ordering(CORPUS, {"random": alphabetical}), "that of a baseline"),
        (lambda: bench.ordering(CORPUS, {"mine": 3}), "mine must be an Orderer"),
        (lambda: bench.ordering(CORPUS, "chronologicl"), "no model folder 'chronologicl'"),
        (lambda: bench.ordering(CORPUS[:3], bench.CrossValidation("bollegala2005")), "cannot make 10 folds from 3"),
        (lambda: bench.discrimination(CORPUS, lambda _: float("nan")), "score of NaN"),
        (lambda: bench.discrimination(CORPUS, lambda _: None), "must be one number, got null"),
        (lambda: bench.discrimination(CORPUS, len, permutations=0), "1 or more"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
