"""Batches from embeddings, narrowed batches, and how batches travel."""

import copy
import math
import pickle

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from sentorder_torch import Batch, Extract, Orderer, OrderingHead, ops
from sentorder_torch.encoders import Vectors
from sentorder_torch.experts import Centroid, Probabilistic
from sentorder_torch.models.presets import five_experts
from sentorder_torch.ops.preferences import table_of
from tests.strategies import records


def live_tables(orderer, batch):
    tables, binding = list(map(table_of, orderer.preferences(batch))), orderer.must_precede(batch)
    tables.append(torch.zeros_like(tables[0]) if binding is None else binding.float())
    return [table[row, real][:, real] for table in tables for row, real in enumerate(batch.mask)]


def test_the_papers_experts_say_the_same_of_embeddings_as_of_text(bridge, device):
    extract, generator = Extract.from_record(bridge), torch.Generator().manual_seed(0)
    sources = torch.full((1, len(extract.documents), 9, 6), math.nan)
    vectors = {}
    for document, texts in enumerate(extract.documents):
        sources[0, document, : len(texts)] = torch.randn(len(texts), 6, generator=generator)
        vectors |= dict(zip(texts, sources[0, document], strict=False))
    encoder = Vectors(lambda texts: [vectors[each] for each in texts])
    on_text = Orderer([*five_experts(Probabilistic(), encoder), Centroid(encoder)]).to(device)

    rows = [[origin.document, origin.position, origin.date[0]] for origin in extract.origins]
    documents, positions, dates = torch.tensor([[[0, 8, 0], *rows[:3], [9, 9, 9], *rows[3:]]], device=device).unbind(2)
    mask = positions < 8
    batch = Batch.from_embeddings(
        sources.to(device)[0, documents * mask, positions.where(mask, 8)],
        mask,
        dates=dates,
        documents=documents,
        positions=positions,
        source_embeddings=sources.to(device),
        source_lengths=torch.tensor([list(map(len, extract.documents))]),
    )
    on_tensors = Orderer([*five_experts(Probabilistic()), Centroid()]).to(device)
    torch.testing.assert_close(live_tables(on_tensors, batch), live_tables(on_text, on_text.batch([bridge]).to(device)))
    order = on_tensors(batch)
    assert order[0].tolist() == [i + 1 + (i >= 3) for i in on_text.order(bridge).order] + [-1, -1]
    assert torch.equal(
        ops.greedy(on_tensors.preferences(batch), batch.lengths, must_precede=on_tensors.must_precede(batch)), order
    )
    assert on_tensors.scorer(batch)(order).item() == pytest.approx(
        on_text.score(bridge | {"order": on_text.order(bridge).order})
    )


def test_nan_is_no_date():
    dates = torch.tensor([[2.5, math.nan, 2.25]])
    matrix = (
        Orderer.load("chronological").preferences(Batch.from_embeddings(torch.ones(1, 3, 2), dates=dates))[0].matrix
    )
    assert matrix[0, 2].tolist() == [1, 0.5, 0.5]


@pytest.fixture(scope="module")
def everything(device):
    counted = Probabilistic().fit([["The bridge fell.", "The mayor opened a ferry.", "River."]])
    return Orderer([*five_experts(counted), *Orderer.load().experts[:3]], keep_date_order=True).to(device).eval()


@settings(max_examples=30)
@given(st.lists(records(min_size=2), min_size=1, max_size=3), st.randoms())
def test_narrowing_equals_batching_the_picked_sentences(everything, texts, chance):
    extracts = [Extract.from_record(each | {"first": 1}) for each in texts]
    picks = [chance.sample(range(len(each)), chance.randint(0, len(each))) for each in extracts]
    picked = torch.tensor([[-1] * (7 - len(each)) + each for each in picks])
    narrowed = everything.batch(extracts).to(everything.device).narrow(picked)
    afresh = everything.batch([each.rearranged(pick) for each, pick in zip(extracts, picks, strict=True)])
    expected = live_tables(everything, afresh.to(everything.device))
    torch.testing.assert_close(live_tables(everything, narrowed), expected, atol=1e-4, rtol=0)
    whole = everything.batch(extracts).to(everything.device)
    masked = whole.narrow((picked[:, :, None] == torch.arange(whole.width)).any(1))
    expected = live_tables(everything, whole.narrow(picked.sort(1).values))
    torch.testing.assert_close(live_tables(everything, masked), expected, atol=1e-4, rtol=0)
    assert narrowed.slots.tolist() == [each + [-1] * (7 - len(each)) for each in picks]


def test_picks_are_in_the_callers_numbering_and_orders_translate():
    batch = Batch.from_embeddings(torch.arange(5.0).view(1, 5, 1), torch.tensor([[0, 1, 1, 0, 1]]))
    masked = batch.narrow(torch.tensor([[True, True, True, False, False]]))
    assert masked.embeddings.flatten().tolist() == [0, 1, 2, 0, 0]
    assert Orderer.load("chronological")(masked).tolist() == [[1, 2, -1, -1, -1]]
    picked = batch.narrow(torch.tensor([[4, 3, 1]]))
    assert (picked.lengths.tolist(), picked.embeddings.flatten().tolist()) == ([2], [4, 1, 0])
    assert picked.from_slots(torch.tensor([[2, 1, 4, -1]])).tolist() == [[1, 0, -1]]
    assert picked.to_slots(torch.tensor([[1, 0, -1]])).tolist() == [[1, 4, -1]]


ONES, PLACES = torch.ones(1, 2, 3), torch.tensor([[0, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Batch.from_embeddings(ONES[0]), r"shape \[B, n, d\]"),
        (lambda: Batch.from_embeddings(ONES * math.nan), "must be finite"),
        (lambda: Batch.from_embeddings(ONES, [3]), r"lengths\[0\] is 3"),
        (lambda: Batch.from_embeddings(ONES, positions=PLACES), "positions need documents"),
        (lambda: Batch.from_embeddings(ONES, dates=PLACES[0]), r"dates must have shape \[1, 2\]"),
        (
            lambda: Batch.from_embeddings(ONES, documents=PLACES, positions=PLACES, source_embeddings=ONES[:, None]),
            r"documents\[0, 1\] and positions\[0, 1\] name no real sentence",
        ),
        (lambda: Batch.from_embeddings(ONES).narrow(torch.tensor([[1, 1]])), "different indices below 2"),
        (lambda: Orderer.load()(Batch.from_embeddings(ONES)), "lexical reads text"),
        (lambda: OrderingHead(3)(Orderer.load().batch([["One."]])), "was made from text"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_batches_come_whole_from_data_loader_workers(bridge, start, device):
    orderer = Orderer.load()
    texts = [bridge, ["It was rebuilt.", "The bridge fell."]] * 2
    loader = DataLoader(
        texts, 2, collate_fn=orderer.batch, num_workers=1, multiprocessing_context=start, pin_memory=device == "cuda"
    )
    batches = list(loader)
    assert [orderer(each).tolist() for each in batches] == [orderer(orderer.batch(texts[:2])).tolist()] * 2
    assert device == "cpu" or all(view.values.is_pinned() for view in batches[0].text.views.values())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_batches_and_heads_survive_copying(duplicate):
    head, batch = OrderingHead(3).eval(), Batch.from_embeddings(torch.randn(2, 3, 3), torch.eye(3)[:2] == 0)
    loaded = OrderingHead(3).eval()
    loaded.load_state_dict(head.state_dict())
    for other in (duplicate(head), loaded):
        assert torch.equal(other(duplicate(batch))[0].matrix, head(batch)[0].matrix)
