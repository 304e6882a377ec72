import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from sentorder_torch import Orderer, metrics, ops
from sentorder_torch.cli import main
from sentorder_torch.experts.learned import Before
from sentorder_torch.networks import Transformer
from sentorder_torch.runtime.forks import ProcessLock
from tests.commands import write
from tests.stories import stories

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks")

IMPORTS_AFTER_THE_FORK = """
import os, signal, torch
torch.set_num_threads(2)
torch.ones(1 << 20).exp()
if not os.fork():
    signal.alarm(120)
    from sentorder_torch import metrics
    orders = torch.arange(32).repeat(1 << 13, 1)
    print(metrics.kendall_tau(orders, orders).mean().item(), flush=True)
    os._exit(0)
os.wait()
"""


def ends_in_a_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(120)
    child.kill()
    return child.exitcode == 0


@pytest.fixture
def two_threads_at_work():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    torch.ones(1 << 20).exp()
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize(
    "work",
    [
        Orderer.load,
        lambda: ops.greedy(torch.rand(1 << 10, 16, 16), backend="torch"),
        lambda: metrics.kendall_tau(*[torch.arange(32).repeat(1 << 13, 1)] * 2),
    ],
)
def test_a_worker_does_not_wait_for_its_parents_threads(two_threads_at_work, work):
    assert ends_in_a_fork(work)
    assert torch.get_num_threads() == 2


def test_nor_does_a_job_whose_model_would_take_every_core(two_threads_at_work, sentorder, tiny_encoder):
    Orderer([Before(Transformer.from_pretrained(tiny_encoder()))]).save("model")
    write("in.jsonl", *({"sentences": text} for text in stories(100)))
    sentorder("order in.jsonl -o here.jsonl --model model")
    assert ends_in_a_fork(lambda: main(["order", "in.jsonl", "-o", "out.jsonl", "--model", "model", "--workers", "2"]))
    assert len(Path("out.jsonl").read_text().splitlines()) == 100


def test_nor_does_one_that_imports_the_package_itself():
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.check_output([sys.executable, "-c", IMPORTS_AFTER_THE_FORK], env=environment) == b"1.0\n"


def test_a_lock_that_another_thread_holds_is_free_in_a_worker():
    lock = ProcessLock()
    with ThreadPoolExecutor(1) as other:
        other.submit(lock.held().acquire).result()
        assert ends_in_a_fork(lambda: lock.held().acquire())
