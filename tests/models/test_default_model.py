import math
from itertools import permutations

import pytest
import torch

from sentorder_torch import Extract, Orderer, bench
from sentorder_torch.data.batching import buckets
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.models.confidence import calibrate, calibrated
from sentorder_torch.runtime.devices import Budget
from tests.texts import ABSTRACT, FIRE, GREEK, MATCH

FOREIGN = [
    GREEK,
    ["Η γέφυρα έπεσε.", "Την επισκεύασαν."],
    ["ხიდი ორშაბათს დილით ჩაინგრა.", "მერის თქმით, მას ზაფხულამდე აღადგენენ."],
    ["הגשר שמעל הנהר קרס ביום שני בבוקר.", "לדברי ראש העיר, הוא ייבנה מחדש עד הקיץ."],
]
DECODERS = ["greedy", "beam", "exact", "consensus"]


@pytest.fixture(scope="module")
def model(device):
    return Orderer.load(device=device)


@pytest.mark.parametrize("decoder", DECODERS)
def test_bare_sentences_come_right_from_any_input_order(model, decoder):
    results = list(model.order_many(map(list, permutations(ABSTRACT)), decoder=decoder))
    assert {tuple(result.sentences) for result in results} == {tuple(ABSTRACT)}
    assert min(result.confidence for result in results) > 0.85


@pytest.mark.parametrize("decoder", DECODERS)
def test_constraints_bind_every_decoder(model, decoder):
    order = model.order({"sentences": ABSTRACT, "first": 4, "last": 0, "before": [[3, 1]]}, decoder=decoder).order
    assert (order[0], order[-1], order.index(3) < order.index(1)) == (4, 0, True)


def dated(sentences):
    return [{"text": text, "date": f"202{index}"} for index, text in enumerate(sentences)]


def test_dates_lead_and_the_text_places_what_is_undated(model):
    sentences = [*FIRE[:2], *dated(FIRE[:1:-1])[::-1]]
    assert model.order(FIRE).order == [0, 1, 2, 3]
    assert model.order(sentences).order == [0, 1, 3, 2]
    assert model.order({"sentences": sentences, "before": [[2, 3]]}).order == [0, 1, 2, 3]


def test_dates_overrule_a_text_that_is_clear_without_them(model):
    sentences = list(ABSTRACT)
    sentences[2:4] = {"text": ABSTRACT[2], "date": "2024-02"}, {"text": ABSTRACT[3], "date": "2024-01-05"}
    assert model.order(sentences).order == [0, 1, 3, 2, 4]
    assert model.order({"sentences": sentences, "before": [[2, 3]]}).order == [0, 1, 2, 3, 4]


def test_dates_do_not_make_it_sure_of_an_order_that_the_text_is_against(model):
    result = model.order(dated(ABSTRACT[::-1]))
    assert (result.order, result.confidence) == ([0, 1, 2, 3, 4], 0.5)


@pytest.mark.parametrize("pair", [FIRE[1::-1], MATCH[::-2], [" ".join(FIRE[2:]), " ".join(FIRE[:2])]])
def test_two_dated_passages_come_out_in_date_order(model, pair):
    assert model.order(pair).order == [1, 0]
    assert model.order(dated(pair)).order == [0, 1]


def test_a_clear_opener_comes_first_whatever_its_date_unless_dates_bind(model):
    sentences = dated([*FIRE[1:], *MATCH[1:], FIRE[0]])
    assert model.order(sentences).order[0] == 5
    strict = Orderer.load()
    strict.keep_date_order = True
    assert strict.order(sentences).order == [0, 1, 2, 3, 4, 5]


def test_the_confidence_counts_dates(model):
    with_them, without, against = (model.order(each).confidence for each in (dated(FIRE), FIRE, dated(FIRE[::-1])))
    assert with_them > without > against


def test_training_mode_changes_no_order_or_score_and_is_kept():
    model = Orderer.load()
    expected = model.order(ABSTRACT), model.score(ABSTRACT)
    assert (model.train().order(ABSTRACT), model.score(ABSTRACT)) == expected
    assert all(each.training for each in model.modules())


def test_long_sentences_make_smaller_batches():
    assert list(map(len, buckets([Extract(["x" * 100_000] * 2)] * 5, Budget(16 << 20)))) == [2, 2, 1]


def test_dates_that_contradict_a_document_give_way_to_it(model):
    sentences = [
        {"text": ABSTRACT[1], "doc": "a", "index": 0, "date": "2024-03"},
        {"text": ABSTRACT[0], "doc": "a", "index": 1, "date": "2024-01"},
        {"text": ABSTRACT[2], "date": "2024-02"},
    ]
    order = model.order(sentences).order
    assert order.index(0) < order.index(1)


def test_a_result_does_not_depend_on_its_neighbours(model, bridge):
    texts = [[each.lower() for each in ABSTRACT], bridge, [], ["Alone."], ["", ""], ["🙂", "\ud800", "..."]]
    with pytest.warns(SentorderWarning, match="no expert had an opinion"):
        together, alone = list(model.order_many(texts)), list(map(model.order, texts))
    assert [each.order for each in together] == [each.order for each in alone]
    assert [each.confidence for each in together] == pytest.approx([each.confidence for each in alone], abs=0.002)


def test_low_confidence_keeps_the_input_order_but_not_against_constraints(model):
    text = ABSTRACT[::-1]
    confidence = model.order(text).confidence
    assert model.order(text, min_confidence=confidence).order == [4, 3, 2, 1, 0]
    kept = model.order(text, min_confidence=1, explain=True)
    assert (kept.order, kept.confidence, kept.explanation[0].reason) == ([0, 1, 2, 3, 4], confidence, "unsure")
    assert model.order({"sentences": text, "last": 1}, min_confidence=1).order == [0, 2, 3, 4, 1]
    with pytest.raises(InputError, match="this model gives no confidence"):
        Orderer.load("chronological").order(text, min_confidence=0.6)


@pytest.mark.parametrize("text", FOREIGN)
def test_an_unknown_language_gets_one_warning_and_no_confidence(model, text):
    with pytest.warns(SentorderWarning, match="fit one on texts like yours") as heard:
        results = list(model.order_many([text, ABSTRACT, text * 20]))
    assert len(heard) == 1
    assert [result.confidence > 0.5 for result in results] == [False, True, False]
    with pytest.warns(SentorderWarning, match="fit one"):
        model.score(text, method="likelihood")
    with pytest.warns(SentorderWarning, match="it has no score"):
        assert math.isnan(model.score(text))


def test_likelihood_is_against_chance(model):
    records = ({"sentences": ABSTRACT, "order": list(each)} for each in permutations(range(5)))
    scores = list(model.score_many(records, method="likelihood"))
    assert sum(120 ** (score - 1) for score in scores) == pytest.approx(1, abs=1e-4)
    assert 1 > scores[0] == max(scores) > 0 > scores[-1]
    assert math.isnan(model.score(["Alone."], method="likelihood"))


def test_limits_name_the_extract(model):
    with pytest.raises(InputError, match="extract 1: exact decoding takes up to 20 sentences, got 25"):
        list(model.order_many([ABSTRACT, ABSTRACT * 5], decoder="exact"))
    with pytest.raises(InputError, match="a learned model takes up to 1024"):
        model.order(["Yes."] * 1025)


def test_calibration_undoes_overconfidence():
    generator = torch.Generator().manual_seed(0)
    estimates = 0.5 + torch.rand(20_000, generator=generator, dtype=torch.float64) / 2
    right = (torch.rand(20_000, generator=generator) < 0.25 + estimates / 2).float()
    found = calibrated(calibrate(estimates, right), torch.tensor([0.5, 0.7, 0.9, 1]))
    assert found.tolist() == pytest.approx([0.5, 0.6, 0.7, 0.75], abs=0.03)


def corpus(benchmarks, name):
    return list(bench.read_corpus(benchmarks.parent / f"{name}.jsonl.gz"))


@pytest.mark.filterwarnings("ignore:at least one text is unlike")
@pytest.mark.parametrize(
    ("protocol", "name", "metric", "floor"),
    [
        (bench.ordering, "open/acl-abstracts.dev", "kendall_tau", 0.79),
        (bench.ordering, "open/wikinews.dev", "kendall_tau", 0.40),
        (bench.ordering, "open/technical-prose.dev", "kendall_tau", 0.45),
        (bench.ordering, "benchmarks/nips.dev", "kendall_tau", 0.71),
        (bench.ordering, "benchmarks/rocstories.dev", "kendall_tau", 0.55),
        (bench.discrimination, "benchmarks/earthquakes.test", "accuracy", 0.90),
        (bench.discrimination, "benchmarks/accidents.test", "accuracy", 0.80),
    ],
)
def test_quality_floors(benchmarks, protocol, name, metric, floor):
    assert protocol(corpus(benchmarks, name), Orderer.load()).results["system"][metric]["mean"] >= floor


def test_it_keeps_up_with_chronology_on_dated_extracts(benchmarks):
    models = {name: Orderer.load(name) for name in ("default", "chronological")}
    results = bench.ordering(corpus(benchmarks, "benchmarks/multiling-extracts"), models).results
    assert results["default"]["kendall_tau"]["mean"] > results["chronological"]["kendall_tau"]["mean"] - 0.03
