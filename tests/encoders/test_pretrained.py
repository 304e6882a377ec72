import numpy as np
import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.encoders import SentenceTransformer, Vectors
from sentorder_torch.errors import InputError
from sentorder_torch.experts import NearestNeighbour, Precedent

OWN = {"a": [1.0, 0.0], "b": [0.0, 2.0], "c": [3.0, 4.0], "d": [-1.0, 0.0]}
RECORD = {"documents": [{"id": 0, "sentences": ["d", "c"]}], "sentences": ["a", "b", {"doc": 0, "index": 1}]}


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor, lambda rows: list(torch.tensor(rows))])
def test_own_vectors_give_the_cosines_and_are_asked_for_once(kind, device):
    asked = []
    encoder = Vectors(lambda sentences: asked.append(sentences) or kind([OWN[each] for each in sentences]))
    found = encoder(Orderer([Precedent(encoder)]).batch([RECORD, ["a"]]).to(device))
    assert found.within[0, 2].tolist() == pytest.approx([0.6, 0.8, 1])
    assert found.sources[0].tolist() == pytest.approx([-1, 0, -0.6])
    assert found.norms.tolist() == [[1, 2, 5], [1, 0, 0]]
    assert asked == [["a", "b", "c"], ["d", "c"]]


def test_the_function_is_not_saved_and_its_faults_are_named(tmp_path):
    Orderer([NearestNeighbour(Vectors(list))]).save(tmp_path)
    model = Orderer.load(tmp_path)
    with pytest.raises(InputError, match=r"set orderer\.encoder\.function"):
        model.order(["a", "b"])
    model.encoder.function = lambda sentences: [[1.0]]
    with pytest.raises(InputError, match=r"shape \[2, d\], got shape \[1, 1\]"):
        model.order(["a", "b"])
    model.encoder.function = lambda sentences: [OWN[each] for each in sentences]
    assert model.score(["a", "c"], method="1A") == pytest.approx(0.6)


def test_a_sentence_transformer_serves_the_five_experts(bridge, tiny_encoder, tmp_path):
    import sentence_transformers

    fit([bridge], "bollegala2005", encoder=SentenceTransformer(tiny_encoder())).save(tmp_path)
    text = ["Ada found a kite.", "The boat was broken."]
    vectors = sentence_transformers.SentenceTransformer(tiny_encoder()).encode(text, normalize_embeddings=True)
    assert Orderer.load(tmp_path).score(text, method="1A") == pytest.approx(vectors[0] @ vectors[1], abs=1e-5)
