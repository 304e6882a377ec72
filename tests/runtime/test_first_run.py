import logging
import multiprocessing
import sys

import numba
import numpy as np
import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.runtime import first_run, jit
from sentorder_torch.runtime.backends import Computation
from sentorder_torch.runtime.first_run import NotCompiled, small_work
from sentorder_torch.runtime.jit import kernel
from sentorder_torch.text import cue_words, cues, terms
from tests.stories import stories

AWKWARD = [
    "",
    "Dear Ms Öztürk,",
    "3. At 10:30 p.m. on 2023-10-02T09, v1.2.3 wasn't O'Neil's; it's 5% of $4.50.",
    "(iv) The second day, 3rd of May 1999, aged 12, at 7 o'clock on 10/02/23.",
    "Step two: 東京都に行きます。 ΣΟΦΟΣ naïve \ud800",
    "Thanks, Al",
]


def doubled(values):
    return values * 2


def doubled_by_numba(values):
    return torch.from_numpy(compiled(values.numpy()))


@pytest.fixture
def cold(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(first_run, "_allowance", 100)
    monkeypatch.setitem(globals(), "compiled", kernel(doubled))


compiled = None


@pytest.mark.parametrize("rounds", [False, True])
def test_a_kernel_is_compiled_only_once_the_work_is_large_or_if_it_changes_results(cold, rounds):
    computation = Computation("doubling", doubled, lambda values: (values,))
    computation.register("numba", f"{__name__}:doubled_by_numba", rounds=rounds)
    for is_compiled in (rounds, True):
        with small_work(60):
            assert computation.run("auto", torch.device("cpu"), torch.ones(1)).tolist() == [2]
        assert bool(compiled.signatures) == is_compiled


def test_interpreted_kernels_read_text_as_compiled_ones_do(monkeypatch):
    def read():
        return [*terms.tokenise(AWKWARD), *cues.pieces_and_cues(AWKWARD), *cue_words.lexicon.__wrapped__()]

    def refuse():
        raise NotCompiled

    expected = read()
    monkeypatch.setattr(jit, "is_small", lambda: True)
    monkeypatch.setattr(jit, "without_compiling", refuse)
    for found, wanted in zip(read(), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_pytorch_answers_as_the_kernels_do(monkeypatch, bridge):
    orderer, texts = Orderer.load(), [*stories(20), bridge]
    expected = list(orderer.order_many(texts))
    monkeypatch.setattr(Computation, "_kernel_for", lambda *_: None)
    assert list(orderer.order_many(texts)) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_workers_that_each_compile_say_so_once(cold, monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "_PACKAGE", "tests")
    monkeypatch.setattr(logging.getLogger("tests"), "handlers", [logging.FileHandler(tmp_path / "log", delay=True)])
    jit._CompileListener.has_logged[0] = 0
    for argument in (1, 1.5):
        worker = multiprocessing.get_context("fork").Process(target=compiled, args=(argument,))
        worker.start()
        worker.join()
    assert (tmp_path / "log").read_text().count("Compiling the CPU kernels") == 1
