from itertools import permutations

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import Orderer
from sentorder_torch.experts import Probabilistic, probabilistic
from sentorder_torch.experts.bollegala2005 import highest_after, highest_before
from sentorder_torch.models.presets import five_experts
from sentorder_torch.ops.padding import padded
from sentorder_torch.runtime import backends
from tests import plain
from tests.strategies import records, texts

batches = st.lists(records(), min_size=1, max_size=3)
backgrounds = st.lists(texts, max_size=4)


@given(batches, backgrounds, st.randoms(use_true_random=False))
def test_every_expert_agrees_with_the_plain_reading_in_any_state(device, batch, background, random):
    orderer = Orderer(five_experts(Probabilistic().fit(background))).to(device)
    tensors = orderer.batch(batch).to(device)
    papers = [plain.Paper(record, plain.Background(background)) for record in batch]
    states = [random.sample(range(len(paper.texts)), random.randint(0, len(paper.texts) // 2)) for paper in papers]
    for number, expert in enumerate(orderer.experts):
        matrices = expert(tensors).matrix_given(padded(states)).tolist()
        for paper, placed, matrix in zip(papers, states, matrices, strict=True):
            for u, v in permutations(set(range(len(paper.texts))) - set(placed), 2):
                assert matrix[u][v] == pytest.approx(float(paper.experts[number](u, v, placed)), abs=1e-6), expert.name


@pytest.mark.filterwarnings("ignore:no expert had an opinion")
@settings(max_examples=60)
@given(batches, backgrounds, st.lists(st.integers(0, 4), min_size=5, max_size=5), st.booleans())
def test_orders_agree_with_the_plain_reading(device, batch, background, weights, keep):
    orderer = Orderer(five_experts(Probabilistic().fit(background)), weights, keep_source_order=keep).to(device)
    for record, result in zip(batch, orderer.order_many(batch), strict=True):
        paper = plain.Paper(record, plain.Background(background))
        expected = plain.greedy(paper.experts, weights, len(paper.texts), paper.source_order() if keep else ())
        assert result.order == orderer.order(record, backend="torch").order == expected
        assert result.sentences == [paper.texts[index] for index in expected]


def test_counting_and_looking_up_in_pieces_changes_nothing(bridge, monkeypatch):
    background = [[], *(document["sentences"] for document in bridge["documents"])]
    batch = Orderer.load().batch([bridge, ["A ferry.", "The river fell."]])
    whole = Probabilistic().fit(background)(batch)
    monkeypatch.setattr(probabilistic, "_TEXTS_AT_ONCE", 1)
    monkeypatch.setattr(probabilistic, "_PAIRS_AT_ONCE", 16)
    monkeypatch.setattr(backends, "_AUTOMATIC", {})  # the look-up that a GPU runs
    pieces = Probabilistic().fit(iter(background))(batch)
    torch.testing.assert_close((pieces.table, pieces.start), (whole.table, whole.start))


def test_the_overlaps_and_maxima_that_a_gpu_finds_are_those_of_the_cpu_kernels(bridge, monkeypatch):
    batch = Orderer.load().batch([bridge, [], ["A ferry.", "", "The ferry fell."], bridge])
    experts = Orderer.load("bollegala2005").experts[2:]
    compiled = [expert(batch).table for expert in experts]
    monkeypatch.setattr(backends, "_AUTOMATIC", {})
    torch.testing.assert_close([expert(batch).table for expert in experts], compiled, atol=0, rtol=0)


def test_the_probabilistic_expert_is_not_pinned_by_long_sentences():
    first, second = (
        " ".join(f"{stem}{chr(97 + i)}{chr(97 + j)}" for i in range(20) for j in range(20)) for stem in ("xq", "zq")
    )
    expert = Probabilistic().fit([[first, second]] * 5 + [[second]])
    matrix = expert(Orderer.load().batch([[first, second, first]])).matrix_given(torch.tensor([[0]]))
    assert matrix[0, 1, 2] > 0.75


def test_source_maxima_keep_negative_similarities():
    values = torch.tensor([[-0.5, -0.1], [-0.9, -0.8], [-0.2, -0.7]])
    document, row = torch.zeros(3, dtype=torch.int64), torch.tensor([[2, 0]])
    torch.testing.assert_close(highest_before(values, document, row)[0], torch.tensor([[-0.5, -0.1], [0, 0]]))
    torch.testing.assert_close(highest_after(values, document, row)[0], torch.tensor([[0, 0], [-0.2, -0.7]]))
