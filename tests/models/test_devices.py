"""Device mix-ups, found without a GPU."""

import pytest
import torch

from sentorder_torch import Orderer, metrics, ops
from sentorder_torch.encoders import LSA
from sentorder_torch.errors import InputError, SentorderWarning
from sentorder_torch.experts import Centroid, MovingCentroid, NearestNeighbour, Precedent, Probabilistic
from sentorder_torch.models.presets import five_experts
from sentorder_torch.ops.agreement import agreement


def test_the_path_from_batch_to_metrics_runs_on_meta_tensors(bridge):
    orderer = Orderer.load("bollegala2005").to("meta")
    batch = orderer.batch([bridge | {"first": 5}, ["One.", "Two."]]).to("meta")
    order = orderer(batch)
    preferences = orderer.preferences(batch)
    results = [order, agreement(preferences, order, batch.lengths)]
    results += [each.matrix_given(order[:, :2]) for each in preferences]
    results += [getattr(metrics, name)(order, order) for name in metrics.__all__]
    results += [ops.greedy([ops.Contextual(preferences[0].matrix, "sum")], [7, 2], weights=[1.0])]
    assert all(result.is_meta and len(result) == 2 for result in results)


@pytest.mark.parametrize("backend", ["torch", "numba"])
def test_no_tensor_is_made_on_the_default_device(bridge, backend):
    """Covers what reads values, which meta tensors cannot: the inputs are real, and the default is elsewhere."""
    orderer = Orderer(five_experts(Probabilistic().fit(each["sentences"] for each in bridge["documents"])))
    expected = orderer.order(bridge, explain=True)
    with torch.device("meta"):
        assert orderer.order(bridge, explain=True, backend=backend) == expected


def test_a_batch_on_another_device_is_named(bridge):
    orderer = Orderer.load()
    with pytest.raises(ValueError, match="the batch is on meta, but the model is on cpu"):
        orderer(orderer.batch([bridge]).to("meta"))


@pytest.mark.parametrize(("name", "message"), [("cuda:99", "not available"), ("gpu", "unknown device")])
def test_unusable_devices_are_named(name, message):
    with pytest.raises(InputError, match=message):
        Orderer.load(device=name)


def test_lsa_keeps_to_its_device(bridge):
    texts = [each["sentences"] for each in bridge["documents"]]
    encoder = LSA(3)
    orderer = Orderer([each(encoder) for each in (Centroid, MovingCentroid, NearestNeighbour, Precedent)])
    with torch.device("meta"):
        encoder.fit(texts)
        found = orderer.order(bridge), orderer.score(bridge), orderer.score(bridge, method="1B")
    assert found == (orderer.order(bridge), orderer.score(bridge), orderer.score(bridge, method="1B"))
    assert orderer.to("meta")(orderer.batch([bridge]).to("meta")).is_meta


@pytest.mark.parametrize("backend", ["torch", "numba"])
@pytest.mark.parametrize("decoder", ["beam", "exact", "consensus"])
def test_the_built_in_model_makes_no_tensor_on_the_default_device(bridge, decoder, backend):
    orderer, options = Orderer.load(), {"decoder": decoder, "min_confidence": 0.6, "explain": True, "backend": backend}
    texts = [bridge, ["It was rebuilt in May.", "The bridge fell in March."]]
    with torch.device("meta"):
        found = list(orderer.order_many(texts, **options)), list(orderer.score_many(texts))
    assert found == (list(orderer.order_many(texts, **options)), list(orderer.score_many(texts)))


@pytest.mark.parametrize("model", ["default", "bollegala2005"])
def test_a_batch_that_does_not_fit_is_halved(bridge, model, device):
    orderer = Orderer.load(model, device=device)
    texts = [bridge, bridge | {"first": 3}, *[["Rain fell.", "Rain stopped.", "Ferries."]] * 2, bridge | {"last": 2}]
    expected, room = (list(orderer.order_many(texts)), list(orderer.score_many(texts))), 2

    def allocate(_, arguments):
        if len(arguments[0]) > room:
            raise torch.OutOfMemoryError

    orderer.experts[0].register_forward_pre_hook(allocate)
    with pytest.warns(SentorderWarning, match="being halved"):
        results, scores = list(orderer.order_many(texts)), list(orderer.score_many(texts))
    assert (results, scores) == (expected[0], pytest.approx(expected[1], abs=1e-4))
    room = 0
    with pytest.raises(InputError, match="too little free memory for one extract of 7"):
        orderer.order(bridge)


@pytest.mark.parametrize("cause", ["CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"])
def test_the_size_that_did_not_fit_is_not_tried_again(cause):
    ensemble, tried = Orderer.load("chronological").ensemble, []
    batch = ensemble.batch([ensemble.check(["One.", "Two."])] * 8)

    def work(part, items):
        tried.append(len(part))
        if len(part) > 2:
            raise RuntimeError(cause)
        return items

    with pytest.warns(SentorderWarning, match="being halved"):
        assert [ensemble.on_device(work, batch, range(8)) for _ in range(2)] == [list(range(8))] * 2
    assert tried == [8, 4, *[2] * 8]


def test_a_model_that_does_not_fit_is_named(monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(Orderer, "to", fail)
    with pytest.raises(InputError, match="too little free memory to load the model"):
        Orderer.load("chronological")
