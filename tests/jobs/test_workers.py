import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.data.transfer import compressed, decompressed
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.jobs import workers
from sentorder_torch.jobs.pool import SharedBuffer
from sentorder_torch.jobs.ranks import Rank
from sentorder_torch.jobs.stages import Stages
from sentorder_torch.runtime.modes import in_full_float32
from sentorder_torch.tasks.order import OrderTask
from tests.stories import stories


@pytest.fixture(scope="module")
def ensemble():
    return Orderer.load().ensemble


def tensors_of(batch):
    found = []
    batch._map(lambda tensor: found.append(tensor) or tensor)
    return found


@pytest.mark.parametrize("room", [1 << 12, 1 << 20])
def test_a_batch_comes_through_a_shared_buffer_whether_or_not_it_fits(ensemble, room):
    batch = ensemble.with_host_features(ensemble.batch(list(map(ensemble.check, stories(100)))))
    buffer = SharedBuffer(room)
    shared = buffer.write(compressed(batch))
    assert (len(shared.pickled) < 4000) == (room == 1 << 20)
    for found, expected in zip(tensors_of(decompressed(buffer.read(shared))), tensors_of(batch), strict=True):
        assert found.dtype == expected.dtype
        assert torch.equal(found, expected)
    assert 3 * sum(each.nbytes for each in tensors_of(compressed(batch).text)) < sum(
        each.nbytes for each in tensors_of(batch.text)
    )


def test_a_compressed_batch_can_be_halved():
    ensemble = Orderer.load().ensemble
    batch = ensemble.with_host_features(ensemble.batch(list(map(ensemble.check, stories(4)))))
    run = OrderTask(ensemble)

    def decide(part, _):
        if len(part) > 2:
            raise torch.OutOfMemoryError
        return run.compute(part)

    with pytest.warns(SentorderWarning, match="being halved"):
        assert list(ensemble.on_device(decide, compressed(batch), range(4))) == list(run.compute(batch))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are threads")
def test_the_parent_of_a_card_only_computes_and_a_chunk_is_parsed_once(
    sentorder, corpus, monkeypatch, compute_in_parent
):
    read = Stages.read

    def noted(stages, chunk):
        with Path("reads").open("a") as file:
            print(os.getpid(), chunk.checksum, file=file)
        return read(stages, chunk)

    monkeypatch.setattr(Stages, "read", noted)
    compute_in_parent()
    sentorder("order clean.jsonl -o out.jsonl --chunk-size 0.004 --workers 2")
    reads = [line.split() for line in Path("reads").read_text().splitlines() if not line.endswith(" 0")]
    assert len({chunk for _, chunk in reads}) == len(reads) > 10
    assert str(os.getpid()) not in dict(reads)


def test_memory_that_cannot_be_pinned_gets_a_warning_and_the_rest_is_released(monkeypatch):
    first, second, card = SharedBuffer(64), SharedBuffer(64), torch.device("cuda:1")
    answers, released, launches = iter([0, 2]), [], []

    def launch(*_, device):
        launches.append(device)
        raise RuntimeError("CUDA error: out of memory")  # the error that the driver kept

    driver = SimpleNamespace(cudaHostRegister=lambda *_: next(answers), cudaHostUnregister=released.append)
    monkeypatch.setattr(torch.cuda, "cudart", lambda: driver)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch, "ones", launch)
    with pytest.warns(SentorderWarning, match="cannot be pinned"), first.pinned(card), second.pinned(card):
        assert second.read(second.write(torch.arange(3))).tolist() == [0, 1, 2]
    assert (len(released), launches) == (1, [card])


def test_tf32_is_off_during_a_job_and_back_after_it():
    products = torch.backends.cuda.matmul
    with in_full_float32():
        products.fp32_precision = "tf32"
        with in_full_float32():
            assert products.fp32_precision == "ieee"
        assert products.fp32_precision == "tf32"


def test_cores_follow_the_quota_and_a_card_ignores_openmp(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(workers.proclimits, "get_cpu_limit", lambda: 7.5)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert workers.cores_for(Rank(), on_cpu=True) == 1
    assert workers.cores_for(Rank(), on_cpu=False) == 8
    assert workers.cores_for(Rank(0, 2, 0, 2, True), on_cpu=True) == 4
