import sys
from statistics import median

import pytest
import torch

from sentorder_torch import Expert, Extract, Orderer, bench, fit, ops
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.experts import Chronological
from sentorder_torch.training.corpus import train_and_dev
from sentorder_torch.training.module import TableAdamW
from tests.stories import shuffled, stories, tau
from tests.texts import GREEK

HELD_OUT = stories(60, seed=1)


@pytest.fixture(scope="module")
def lexical(device):
    return fit(stories(100), "lexical", init="none", epochs=1, device=device)


def test_lexical_learns_and_is_sure_of_it(lexical, device, tmp_path):
    assert (lexical.device.type, lexical.training) == (device, False)
    assert tau(lexical, HELD_OUT) > 0.95
    lexical.save(tmp_path)
    results = list(Orderer.load(tmp_path, device=device).order_many(shuffled(HELD_OUT)))
    assert results == list(lexical.order_many(shuffled(HELD_OUT)))
    assert min(result.confidence for result in results) > 0.8


@pytest.mark.filterwarnings("error:at least one text is unlike")
def test_a_small_vocabulary_does_not_take_new_words_for_another_language(lexical):
    text = ["One morning Ivo discovered seven green marbles.", "But several looked badly chipped near each edge."]
    assert lexical.order(text[::-1]).sentences == text


def test_a_model_fitted_afresh_scores_and_checks(lexical):
    damaged = [[*text[:-1], text[0]] for text in HELD_OUT] + [text[::-1] for text in HELD_OUT]
    assert median(lexical.score_many(HELD_OUT)) > 0.5 > 0.25 > median(lexical.score_many(damaged))
    assert sum(bool(each.findings) for each in lexical.check_many(HELD_OUT)) <= 3
    assert all(each.findings for each in lexical.check_many([*text, text[0]] for text in HELD_OUT))


def test_references_are_the_right_order():
    backwards = [{"sentences": text, "references": [list(range(len(text)))[::-1]]} for text in stories(100)]
    assert tau(fit(backwards, "lexical", epochs=1), HELD_OUT) < -0.95


def test_a_fit_is_repeatable_and_leaves_the_global_generator_alone():
    state = torch.get_rng_state()
    first, second, other = (fit(stories(30), "lexical", epochs=1, seed=seed).state_dict() for seed in (0, 0, 1))
    assert all(torch.equal(first[key], second[key]) for key in first)
    assert not torch.equal(first["weights"], other["weights"])
    assert torch.equal(state, torch.get_rng_state())


def test_early_stopping_goes_back_to_before_the_decline(lexical):
    heard, backwards = [], [text[::-1] for text in stories(100)]
    options = {"init": lexical, "epochs": 12, "learning_rate": 5e-5, "on_epoch": lambda _, tau: heard.append(tau)}
    model = fit(backwards, "lexical", dev=HELD_OUT, **options)
    assert model.notes["epoch"] == len(heard) - 3 < 9
    model.weights.fill_(1)
    assert tau(model, HELD_OUT) == pytest.approx(heard[-4], abs=0.02)
    assert heard[-4] > heard[-1] + 0.1


def test_only_a_known_language_starts_from_the_built_in_model_and_never_under_cross_validation():
    german = [
        [f"Am Morgen fand Ada {number} Drachen im Keller.", "Aber keiner davon flog noch."] for number in range(9)
    ]
    greek = [[f"{GREEK[0]} {number}", *GREEK[1:]] for number in range(9)]
    models = [fit(each, "lexical", epochs=1) for each in (stories(9), german, greek)]
    assert [each.notes["init"] for each in models] == ["default", "default", None]
    assert [list(each.languages) for each in models] == [["en"], ["de"], ["el"]]
    report = bench.ordering(
        [each[:1] + each[3:] for each in stories(99)], bench.CrossValidation("lexical", folds=2, epochs=1)
    )
    assert report.details["system"]["model"]["notes"]["init"] is None


def test_starting_from_a_model_keeps_what_it_knew_and_leaves_it_unchanged(lexical):
    before = {key: value.clone() for key, value in lexical.state_dict().items()}
    new = [[f"Alpha {number} first.", f"Omega {number} second."] for number in range(30)]
    tuned = fit(new, "lexical", init=lexical, epochs=1, learning_rate=3e-4)
    assert tau(tuned, HELD_OUT) > 0.7
    assert tuned.order(["Omega 77 second.", "Alpha 77 first."]).order == [1, 0]
    assert all(torch.equal(value, before[key]) for key, value in lexical.state_dict().items())


def test_one_unlucky_dev_text_neither_turns_a_model_round_nor_makes_it_sure():
    model = fit(stories(9), "lexical", init="default", dev=[HELD_OUT[0][::-1]], epochs=2)
    assert (model.weights > 0).all()
    assert tau(model, HELD_OUT) > 0.5
    lucky = fit(stories(9), "lexical", dev=HELD_OUT[:1], epochs=2)
    assert lucky.order(HELD_OUT[1]).confidence <= 0.625


def test_pretrained_vectors_reach_words_that_the_corpus_lacks(tiny_encoder, tmp_path):
    corpus = [text for text in stories(100) if "radio" not in text[0]]
    fit(corpus, "lexical", epochs=1, word_vectors=tiny_encoder()).save(tmp_path)
    model = Orderer.load(tmp_path)
    known, unknown, other = (model.score([f"A {word}.", "It was broken."]) for word in ("radio", "qqq", "zzz"))
    assert known != unknown == other


@pytest.mark.parametrize("analyser", [None, "japanese"])
def test_japanese(analyser, tmp_path):
    def texts(cities):
        return [
            [f"{city}で{event}が起きた。", f"この{event}で{count}人がけがをした。", f"警察は{city}で調べを続けている。"]
            for city in cities
            for event in ("地震", "火事", "事故")
            for count in (2, 15, 30)
        ]

    fit(texts(["東京", "大阪", "京都", "札幌"]), "lexical", epochs=1, analyser=analyser).save(tmp_path)
    assert tau(Orderer.load(tmp_path), texts(["福岡"])) == 1


def test_the_five_experts_use_the_analysers_lemmas(tmp_path):
    text = ["記者が橋を渡った。", "雨が降る。", "市長も渡る。"]
    fit([text] * 2, "bollegala2005", analyser="japanese").save(tmp_path)
    model = Orderer.load(tmp_path)
    assert model.encoder(model.batch([text])).within[0, 0].tolist() == pytest.approx([1, 0, 6**-0.5])
    assert len(model.experts[1].terms) == 6


def test_transformer_learns_and_goes_on_from_a_model(tiny_encoder, device):
    options = {"batch_size": 8, "learning_rate": 2e-3, "device": device}
    model = fit(stories(200), "transformer", pretrained=tiny_encoder(), epochs=2, **options)
    assert tau(model, HELD_OUT) > 0.9
    assert tau(fit(stories(9, seed=2), "transformer", init=model, epochs=1, device=device), HELD_OUT) > 0.9


def test_held_back_texts_are_whole_groups_and_never_trained_on():
    corpus = [{"sentences": [f"A {index}.", f"B {index}."], "group": index // 5} for index in range(100)]
    train, dev = train_and_dev(corpus, None, 0)
    assert (len(train), len(dev)) == (90, 10)
    assert not {text.group for text in train} & {text.group for text in dev}
    assert len(train_and_dev(corpus[:50], corpus[40:60], 0)[1]) == 10
    with pytest.warns(SentorderWarning, match="every dev text is also in the corpus"):
        train_and_dev(corpus, corpus[:5], 0)


@pytest.mark.parametrize(
    ("corpus", "recipe", "options", "message"),
    [
        ([["One.", "Two."]], "lexical", {}, "two or more texts"),
        (stories(5), "lexical", {"dev": [["Alone."]]}, "the dev corpus has no text"),
        (stories(5), "lexical", {"epochs": 0}, "epochs must be"),
        (stories(5), "lexical", {"seed": 10**22}, "seed must fit in 64 bits"),
        (stories(5), "lexical", {"batch_size": 10**400}, "batch_size must fit in 64 bits"),
        (stories(5), "lexical", {"learning_rate": 0}, "learning_rate must be"),
        (stories(5), "lexical", {"init": Orderer([Chronological()])}, "a model with a lexical network"),
        (stories(5), "lexical", {"analyser": "klingon"}, "analyser must be one of japanese"),
        (stories(5), "transformer", {"pretrained": "/no/such/folder"}, "cannot load the pretrained model"),
        ([*stories(20), ["Long."] * 1025], "lexical", {}, "extract 20: the extract has 1025 sentences"),
        (stories(5), "weights", {}, "needs init"),
        (stories(5), "weights", {"init": Orderer([Chronological()]), "beta": 0.5}, "beta is the rate of Hedge"),
    ],
)
def test_bad_fits_are_named(corpus, recipe, options, message):
    with pytest.raises(InputError, match=message):
        fit(corpus, recipe, **options)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r'pip install "sentorder-torch\[transformer\]"'):
        fit(stories(5), "transformer")


def test_sparse_and_dense_gradients_update_a_table_alike():
    tables = [torch.nn.Parameter(torch.ones(4, 3)) for _ in range(2)]
    for table, sparse in zip(tables, (True, False), strict=True):
        optimiser = TableAdamW([{"params": [table], "rows": True}], lr=0.1)
        for rows in ([0, 2, 2], [2]):
            torch.nn.functional.embedding(torch.tensor(rows), table, sparse=sparse).square().sum().backward()
            optimiser.step()
    torch.testing.assert_close(*tables)
    assert (tables[0] != 1).all(1).tolist() == [True, False, True, False]


class Hinted(Expert):
    """Reads one digit of a sentence's position."""

    def __init__(self, digit, scale):
        super().__init__()
        self.digit, self.scale = digit, scale

    def forward(self, batch):
        values = (batch.position // 10**self.digit % 10).float() * self.scale
        return ops.Contextual(values[:, None].expand(-1, batch.width, -1), "last", "difference", values)


def test_gradient_finds_the_weights_that_made_the_corpus_whatever_their_scales(device):
    generator = torch.Generator().manual_seed(0)
    hints = torch.randint(1000, (3000, 5), generator=generator).tolist()
    texts = [{"sentences": [{"doc": doc, "index": hint} for doc, hint in enumerate(row)]} for row in hints]
    source = Orderer([Hinted(0, 1.0), Hinted(1, 1000.0), Hinted(2, 1.0), Chronological()], [0.4, -2e-4, 0, 0])
    batch = source.batch(texts)
    orders = ops.sample(source.preferences(batch), weights=source.weights, generator=generator).tolist()
    corpus = [Extract.from_record(text | {"references": [order]}) for text, order in zip(texts, orders, strict=True)]
    fitted = fit(corpus, "weights", init=source, device=device)
    assert (fitted.weights.cpu() * torch.tensor([1, 1000, 1, 1])).tolist() == pytest.approx([0.4, -0.2, 0, 0], abs=0.02)
    assert (fitted.score_method, fitted.decoder) == ("likelihood", "consensus")


def test_models_mix_and_the_five_experts_weigh_by_gradient_too(lexical):
    five = fit(stories(100), "bollegala2005", weigh_by="gradient")
    assert tau(five, HELD_OUT) > 0.6
    mixed = fit(stories(50, seed=3), "weights", init=[five, lexical])
    assert list(mixed.named_weights) == [*five.named_weights, "before", "follows", "covers"]
    assert tau(mixed, HELD_OUT) > 0.95
    assert mixed.keep_date_order
    with pytest.raises(InputError, match="the expert before gave others; weigh by gradient"):
        fit(stories(5), "weights", init=lexical, weigh_by="hedge")
