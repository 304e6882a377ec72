import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import Expert, fit, ops
from sentorder_torch.errors import InputError
from sentorder_torch.training.weighing import hedge_weights, tuned_beta
from tests import plain
from tests.strategies import records, texts


def mean_loss(prefer, references):
    return sum(plain.loss(prefer, reference) for reference in references) / len(references)


@settings(max_examples=30)
@given(
    st.lists(records(min_size=2, max_size=5), min_size=1, max_size=4),
    st.lists(texts, min_size=1, max_size=3),
    st.data(),
)
def test_agrees_with_the_sequential_loop(device, corpus, background, data):
    background = [[f"{sentence} 1." for sentence in text] for text in background]  # so that no fold is held out
    for record in corpus:
        record["references"] = data.draw(st.lists(st.permutations(range(len(record["sentences"]))), max_size=2))
    losses = [
        [
            mean_loss(prefer, record["references"] or [list(range(len(record["sentences"])))])
            for prefer in plain.Paper(record, plain.Background(background)).experts
        ]
        for record in corpus
    ]
    tuned = 1 / (1 + math.sqrt(2 * math.log(5) / len(corpus)))
    for beta, rate in ((0.5, 0.5), ("tuned", tuned)):
        orderer = fit(
            [*corpus, [], ["Too short."]], "bollegala2005", background=iter(background), beta=beta, device=device
        )
        assert orderer.weights.tolist() == pytest.approx(plain.hedge(losses, rate), abs=1e-6)


def test_many_examples_do_not_underflow_and_the_tuned_beta_keeps_more_experts():
    totals = torch.tensor([0.30, 0.31], dtype=torch.float64) * 10_000
    assert hedge_weights(totals, 0.5).tolist() == pytest.approx([1, 0])
    assert hedge_weights(totals, tuned_beta(10_000, 2))[1] > 0.2


def nonsense(number):
    """A text whose words occur in no other, so nothing can be learnt about it elsewhere."""
    stem = "".join(chr(97 + int(digit)) for digit in f"{number:03}")
    return [f"zq{stem}{letter}" for letter in "abcd"]


@pytest.mark.parametrize("way", ["own texts", "background", "sources", "repeated", "grouped"])
def test_the_probabilistic_expert_is_never_judged_on_what_it_counted(way):
    corpus = background = [nonsense(number) for number in range(20)]
    if way == "sources":
        items = [{"doc": "a", "index": index} for index in range(4)]
        corpus = [{"documents": [{"id": "a", "sentences": [*text, "Rain."]}], "sentences": items} for text in corpus]
    elif way == "repeated":
        corpus = [each for text in corpus for each in (text, [sentence.upper() for sentence in text])]
    elif way == "grouped":
        corpus = [{"group": text[0], "sentences": part} for text in corpus for part in (text, text[:3])]
    orderer = fit(iter(corpus), "bollegala2005", background=background if way == "background" else None)
    assert orderer.notes["mean_losses"]["probabilistic"] == pytest.approx(0.5)
    assert orderer.notes["cross_fitted"]
    assert orderer.order(nonsense(3)[::-1]).sentences == nonsense(3)


def test_what_carries_over_between_texts_is_learnt():
    orderer = fit(
        [[f"Rain fell on {name}.", f"The river rose at {name}.", "A bridge broke."] for name in nonsense(0)],
        "bollegala2005",
    )
    assert orderer.notes["mean_losses"]["probabilistic"] < 0.48


def test_an_expert_that_copies_the_input_order_gains_nothing():
    class Copier(Expert):
        def forward(self, batch):
            return ops.Pairwise(torch.ones(len(batch), batch.width, batch.width).triu())

    orderer = fit(map(nonsense, range(200)), "bollegala2005", extra_experts=[Copier()], seed=7)
    assert orderer.notes["mean_losses"]["Copier"] == pytest.approx(0.5, abs=0.06)
    assert orderer.notes["seed"] == 7


def test_an_expert_gains_nothing_from_large_values():
    class Loud(Expert):
        def forward(self, batch):
            return ops.Pairwise(3.0 * batch.word_counts[:, :, None].expand(-1, -1, batch.width))

    assert fit([["A.", "B."]], "bollegala2005", extra_experts=[Loud()]).notes["mean_losses"]["Loud"] == 0.5
    with pytest.raises(InputError, match="from 0 to 1, and the expert Loud gave others"):
        fit([["A b.", "B."]], "bollegala2005", extra_experts=[Loud()])


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([["One."]], {}, "no text of two or more"),
        ([["A.", "B."]], {"beta": 0}, "beta must be above 0"),
        ([["A.", "B."]], {"recipe": "other"}, "recipe must be one of"),
        ([["A.", "B."]], {"background": []}, "background corpus has no sentences"),
        ([["A.", "B."]], {"dimensions": 5}, "has no option 'dimensions'; it takes background"),
        ({"sentences": ["A.", "B."]}, {}, "iterable of texts in corpus, got one dict"),
    ],
)
def test_bad_arguments_are_named(corpus, options, message):
    with pytest.raises(InputError, match=message):
        fit(corpus, **{"recipe": "bollegala2005"} | options)
