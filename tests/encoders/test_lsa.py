import math
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sentorder_torch import Orderer, fit
from sentorder_torch.encoders import LSA, lsa
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.experts import Centroid, MovingCentroid, NearestNeighbour
from tests.strategies import records, sentences

WORDS = ["bridge", "bridges", "fell", "river", "mayor", "ferry", "opened", "oslo"]
COUNTS = np.random.default_rng(0).integers(0, 4, (len(WORDS), 12))
BACKGROUND = [["The 12 of them.", " ".join(np.repeat(WORDS, column))] for column in COUNTS.T] + [[], ["..."]]


def plain_vectors(weighting, scale, dimensions=4):
    documents = COUNTS.shape[1]
    shares = COUNTS / COUNTS.sum(1, keepdims=True)
    local, weights = {
        "counts": (COUNTS, np.ones(len(WORDS))),
        "tf-idf": (COUNTS, np.log((1 + documents) / (COUNTS > 0).sum(1))),
        "log-entropy": (
            np.log1p(COUNTS),
            1 + (shares * np.log(np.where(COUNTS, shares, 1))).sum(1) / np.log(1 + documents),
        ),
    }[weighting]
    left, values, _ = np.linalg.svd(local * weights[:, None], full_matrices=False)
    return dict(zip(WORDS, (left * weights[:, None] * (values if scale else 1))[:, :dimensions], strict=True))


def plain_embedding(text, vectors, pooling):
    known = [vectors[word] for word in text.lower().replace(".", "").split() if word in vectors] or [np.zeros(4)]
    return getattr(np, pooling)(known, axis=0)


def cosine(one, other):
    return one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1)


@pytest.mark.parametrize(
    ("weighting", "scale", "pooling"),
    [("counts", False, "sum"), ("tf-idf", True, "mean"), ("log-entropy", False, "mean")],
)
@settings(max_examples=30)
@given(batch=st.lists(records(), min_size=1, max_size=6))
def test_similarities_agree_with_a_dense_reading(device, weighting, scale, pooling, batch):
    encoder = LSA(4, weighting, scale, pooling).to(device).fit(iter(BACKGROUND))
    tensors, vectors = Orderer.load().batch(batch).to(device), plain_vectors(weighting, scale)
    found, row = encoder(tensors), 0
    for b, record in enumerate(batch):
        documents = {each["id"]: each["sentences"] for each in record["documents"]}
        texts = [each.get("text") or documents[each["doc"]][each["index"]] for each in record["sentences"]]
        used = {each.get("doc") for each in record["sentences"]}
        sources = [text for name, document in documents.items() if name in used for text in document]
        own, theirs = ([plain_embedding(text, vectors, pooling) for text in each] for each in (texts, sources))
        n = len(own)
        rows = torch.cat([found.within[b, :n], found.sources[row : row + len(sources)]])[:, :n].cpu()
        np.testing.assert_allclose(rows.flatten(), [cosine(x, y) for x in own + theirs for y in own], atol=1e-4)
        topicality = [cosine(each, np.mean(own, 0)) for each in own]
        np.testing.assert_allclose(found.topicality()[b, :n].cpu(), topicality, atol=1e-4)
        row += len(sources)


@pytest.mark.filterwarnings("ignore:no expert had an opinion", "ignore:at least one text has no word")
@pytest.mark.parametrize("pooling", ["sum", "mean"])
@settings(max_examples=40)
@given(text=st.lists(sentences, min_size=2, max_size=7).filter(lambda text: set(text) != {"."}))
def test_orderings_and_scores_agree_with_the_plain_reading(device, pooling, text):
    encoder = LSA(4, "counts", pooling=pooling).to(device).fit(BACKGROUND)
    vectors = [plain_embedding(each, plain_vectors("counts", False), pooling) for each in text]
    centroid = np.mean(vectors, 0)
    targets = {
        Centroid: lambda placed, left: centroid,
        MovingCentroid: lambda placed, left: np.mean([vectors[u] for u in left], 0),
        NearestNeighbour: lambda placed, left: vectors[placed[-1]] if placed else centroid,
    }
    for expert, target in targets.items():
        order = Orderer([expert(encoder)]).to(device).order(text).order
        for step in range(len(text)):
            nearness = [cosine(vectors[u], target(order[:step], order[step:])) for u in order[step:]]
            assert nearness[0] >= max(nearness) - 1e-4, expert.name

    orderer = Orderer([Centroid(encoder)], score_method="1B").to(device)
    coherence = np.mean([cosine(*pair) for pair in pairwise(vectors)])
    assert orderer.score(text, method="1A") == pytest.approx(coherence, abs=1e-4)
    assert orderer.score(text) == pytest.approx(coherence + cosine(vectors[0], centroid), abs=1e-4)
    backwards = {"sentences": text, "order": list(reversed(range(len(text))))}
    assert orderer.score(backwards, method="1A") == pytest.approx(orderer.score(text, method="1A"), rel=1e-12)
    assert orderer.score(backwards) == pytest.approx(orderer.score(text[::-1]), abs=1e-5)


def test_a_stream_in_pieces_gives_the_same_model(monkeypatch):
    whole = LSA(4).fit(BACKGROUND)
    monkeypatch.setattr(lsa, "_DOCUMENTS_AT_ONCE", 1)
    torch.testing.assert_close(LSA(4).fit([[], *BACKGROUND]).state_dict(), whole.state_dict(), atol=1e-4, rtol=1e-4)


def test_a_word_list_and_the_width_are_kept():
    encoder = LSA(50, "counts").fit(BACKGROUND, words=["Bridge", "the", "absent"])
    vectors = encoder.embed(Orderer.load().batch([["A bridge.", "The.", "River absent.", ""]]).text)
    assert vectors.shape == (4, 50)
    assert vectors.any(1).tolist() == [True, True, False, False]
    assert encoder.singular_values.count_nonzero() == 2


def test_the_2005_experts_can_use_it_and_save_it(bridge, tmp_path):
    topical = fit([each["sentences"] for each in bridge["documents"]], "bromberg2006", dimensions=3, ordering="2C")
    fitted = fit([bridge], "bollegala2005", encoder=topical.encoder)
    assert fitted.notes["mean_losses"] != fit([bridge], "bollegala2005").notes["mean_losses"]
    for name, model in {"topical": topical, "fitted": fitted}.items():
        model.save(tmp_path / name)
        loaded = Orderer.load(tmp_path / name)
        assert (loaded.order(bridge), loaded.score(bridge)) == (model.order(bridge), model.score(bridge))


def test_agreement_is_the_score_of_a_model_without_another():
    dated = [{"text": "A.", "date": year} for year in ("2021", "2023", "2022")]
    with pytest.warns(SentorderWarning, match="its score is neutral"):
        scores = list(Orderer.load("chronological").score_many([{"sentences": dated}, ["A.", "B."], ["A."], []]))
    assert scores == pytest.approx([2 / 3, 0.5, math.nan, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LSA(0), "dimensions must be a positive integer"),
        (lambda: LSA(weighting="bm25"), "weighting must be one of"),
        (lambda: LSA().fit([["The 12."]]), "has no word that is not a stop word"),
        (lambda: LSA().fit([]), "has no word"),
        (lambda: LSA().fit(BACKGROUND, words=["absent"]), "has no word of the list"),
        (lambda: Orderer([Centroid(LSA())]).order(["A.", "B."]), "has not been fitted"),
        (lambda: Orderer.load("chronological").score(["A."], method="1A"), "needs similarities"),
        (lambda: fit(BACKGROUND, "bromberg2006", ordering="2D"), "ordering must be one of"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_text_of_unknown_words_scores_zero_with_a_warning():
    with pytest.warns(SentorderWarning, match="no word that the encoder knows"):
        assert fit(BACKGROUND, "bromberg2006").score(["Absent.", "Unknown."]) == 0
