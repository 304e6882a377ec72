"""One model shared among threads, as a web server shares it."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier, Event

import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.encoders import SentenceTransformer
from sentorder_torch.experts.learned import Before, Covers, Follows
from sentorder_torch.networks import Lexical, PairReader, Transformer
from sentorder_torch.networks.albert import random_albert
from sentorder_torch.runtime.modes import evaluating
from tests.stories import shuffled, stories

THREADS = 4
# Of one length, so that a mask that strayed from another thread's text would fit this one too.
TEXTS = shuffled([text[:3] for text in stories(16)])


def orderer_of(network):
    return Orderer([each(network) for each in (Before, Follows, Covers)], score_method="likelihood").eval()


def pair_reader(folder):
    lexical = next(each for each in Orderer.load().modules() if isinstance(each, Lexical))
    return orderer_of(PairReader(lexical, random_albert(200), Path(folder, "tokenizer.json").read_text(), hidden=16))


MODELS = {
    "default": lambda _: Orderer.load(),
    "counts": lambda _: fit(stories(20), "bollegala2005"),
    "lsa": lambda _: fit(stories(20), "bromberg2006", dimensions=4),
    "transformer": lambda folder: orderer_of(Transformer.from_pretrained(folder)),
    "transformer in training mode": lambda folder: orderer_of(Transformer.from_pretrained(folder)).train(),
    "pair reader": pair_reader,
    "sentence-transformer": lambda folder: fit(stories(5), "bollegala2005", encoder=SentenceTransformer(folder)),
}


@pytest.fixture(autouse=True)
def threads_switch_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(work, items):
    start = Barrier(THREADS)
    with ThreadPoolExecutor(THREADS, initializer=lambda: start.wait(60)) as pool:
        return list(pool.map(work, items))


@pytest.mark.parametrize("name", MODELS)
def test_threads_get_what_one_thread_gets(name, tiny_encoder):
    model = MODELS[name](tiny_encoder())
    modes = [each.training for each in model.modules()]

    def work(text):
        return model.order(text).order, model.score(text)

    found = together(work, TEXTS)
    assert found == [(order, pytest.approx(score, abs=1e-6)) for order, score in map(work, TEXTS)]
    assert [each.training for each in model.modules()] == modes


def test_threads_load_at_once_and_leave_the_global_settings_alone(tiny_encoder, tmp_path):
    model = MODELS["transformer"](tiny_encoder())
    model.save(tmp_path)
    before = torch.get_rng_state(), torch.nn.init.normal_
    scores = together(lambda _: Orderer.load(tmp_path).score(TEXTS[0]), range(THREADS))
    assert scores == pytest.approx([model.score(TEXTS[0])] * THREADS, abs=1e-6)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.nn.init.normal_ is before[1]


def test_dropout_stays_off_until_the_last_thread_is_done():
    dropout, entered, may_leave = torch.nn.Dropout(), Event(), Event()

    def slow_call():
        with evaluating([dropout]):
            entered.set()
            may_leave.wait(60)
            return dropout.training

    with ThreadPoolExecutor(1) as pool:
        with evaluating([dropout]):
            was_training = pool.submit(slow_call)
            entered.wait(60)
        may_leave.set()
    assert (was_training.result(), dropout.training) == (False, True)
