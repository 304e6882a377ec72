"""What is chosen for each kind of card and processor, with PyTorch's answers about them stood in for."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch.utils.data._utils.pin_memory import pin_memory

from sentorder_torch import Orderer
from sentorder_torch.data.batch import Batch
from sentorder_torch.data.transfer import DeviceRunner
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.networks import albert
from sentorder_torch.runtime.modes import without_cudnn_attention
from sentorder_torch.training.data import DataHooks

CARD, CPU = torch.device("cuda:1"), torch.device("cpu")


@pytest.mark.parametrize(("major", "dtype", "name"), [(7, torch.float32, None), (8, torch.bfloat16, "bfloat16")])
def test_bfloat16_is_used_only_on_a_card_that_has_it(monkeypatch, major, dtype, name):
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(major=major))
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda _: True)  # as every card can hold one
    assert (albert._type_on(CARD), albert.random_albert(4).reduced_precision(CARD)) == (dtype, name)


@pytest.mark.parametrize(
    ("capability", "has_onednn", "name"),
    [("AVX2", True, "int8"), ("AVX512", True, "int8"), ("SVE256", True, None), ("DEFAULT", False, None)],
)
def test_int8_is_used_only_where_it_is_faster_and_is_reported_as_used(monkeypatch, capability, has_onednn, name):
    if name and not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        pytest.skip("this processor has no int8 kernel to run")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: has_onednn)
    encoder, pairs = albert._example(albert.random_albert(4))
    assert encoder.reduced_precision(CPU) == name
    assert torch.equal(encoder(pairs), encoder._embeddings(pairs)) == (name is None)


def test_cudnn_attention_is_off_until_its_last_user_is_done():
    is_on = torch.backends.cuda.cudnn_sdp_enabled
    first, second = without_cudnn_attention(CARD), without_cudnn_attention(CARD)
    with without_cudnn_attention(CPU):
        assert is_on()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)  # as when another thread finishes
        assert not is_on()
        assert torch.backends.cuda.mem_efficient_sdp_enabled()
    assert is_on()


def test_the_encoder_attends_without_cudnn(monkeypatch):
    seen = []

    def attend(queries, *_):
        seen.append(torch.backends.cuda.cudnn_sdp_enabled())
        return queries

    monkeypatch.setattr(albert, "without_cudnn_attention", lambda _: without_cudnn_attention(CARD))
    monkeypatch.setattr(albert, "scaled_dot_product_attention", attend)
    monkeypatch.setattr(albert.PAIR_EMBEDDINGS, "_kernels", {})
    encoder, pairs = albert._example(albert.random_albert(4))
    encoder(pairs)
    assert seen == [False] * encoder.layers


def test_a_batch_that_cannot_be_pinned_is_sent_whole_all_the_same(monkeypatch):
    batch, tried, copies = Orderer.load("chronological").batch([["One.", "Two."]] * 4), [], []

    def pin(_):
        tried.append(True)
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(Batch, "pin_memory", pin)
    monkeypatch.setattr(Batch, "to", lambda own, device, non_blocking: copies.append((device, non_blocking)) or own)
    runner = DeviceRunner(CARD)
    with pytest.warns(SentorderWarning, match="cannot be pinned"):
        sizes = [runner.run(lambda part, _: [len(part)], batch, range(4), lambda own: own) for _ in range(2)]
    assert (sizes, len(tried), copies) == ([[4], [4]], 1, [(CARD, False)] * 2)


def test_training_goes_on_with_memory_that_cannot_be_pinned(monkeypatch):
    def refuse(tensor):
        raise RuntimeError("CUDA error: out of memory")

    hooks = DataHooks("chronological", [["One.", "Two."]])
    hooks.trainer = None
    (example,) = hooks.train_dataloader()
    monkeypatch.setattr(torch.Tensor, "pin_memory", refuse)
    with pytest.warns(SentorderWarning, match="cannot be pinned") as caught:
        assert pin_memory(example) is pin_memory(example) is example
    assert len(caught) == 1
