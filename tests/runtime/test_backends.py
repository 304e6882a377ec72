import pytest
import torch

from sentorder_torch import Orderer
from sentorder_torch.encoders.terms import TERM_COSINES
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.experts import Probabilistic
from sentorder_torch.experts.bollegala2005 import SOURCE_MAXIMA
from sentorder_torch.experts.probabilistic import SUMMED_PMI
from sentorder_torch.networks.lexical import LEXICAL_TABLES
from sentorder_torch.ops.consensus_search import NET_PRECEDENCE
from sentorder_torch.ops.greedy_search import GREEDY
from sentorder_torch.runtime import backends
from sentorder_torch.runtime.backends import Computation

CPU = torch.device("cpu")
VALUES = torch.arange(5.0)


@pytest.fixture(autouse=True)
def nothing_warned_of(monkeypatch):
    monkeypatch.setattr(backends, "_warned_of", set())


def doubling(backend, kernel, suits=None):
    computation = Computation("doubling", lambda values: 2 * values, lambda _: (torch.ones(2),))
    computation.register(backend, f"{__name__}:{kernel}", suits)
    return computation


def triples(values):
    return 3 * values


def fails_on_five(values):
    if len(values) == 5:
        raise ValueError("five is too many")
    return values + values


@pytest.mark.parametrize("backend", ["numba", "triton"])
@pytest.mark.parametrize(("kernel", "cause"), [("missing", "no attribute"), ("triples", "doubling disagrees")])
def test_unsound_kernels_fall_back_with_one_warning_between_them(backend, kernel, cause):
    computations = [doubling(backend, kernel), doubling(backend, kernel)]
    with pytest.warns(SentorderWarning, match=cause) as caught:
        results = [each.run(backend, CPU, VALUES) for each in computations * 2]
    assert len(caught) == 1
    assert all(torch.equal(result, 2 * VALUES) for result in results)


def test_a_call_that_a_kernel_does_not_suit_goes_quietly_to_the_definition():
    computation = doubling("numba", "fails_on_five", suits=lambda values: len(values) < 5)
    assert torch.equal(computation.run("auto", CPU, VALUES), 2 * VALUES)


def test_after_the_check_triton_still_falls_back_and_numba_raises():
    with pytest.warns(SentorderWarning, match="five is too many"):
        assert torch.equal(doubling("triton", "fails_on_five").run("triton", CPU, VALUES), 2 * VALUES)
    with pytest.raises(ValueError, match="five is too many"):
        doubling("numba", "fails_on_five").run("numba", CPU, VALUES)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode, lambda: torch.device("meta")])
def test_every_cpu_kernel_passes_its_check_and_leaves_the_random_numbers_alone(bridge, monkeypatch, mode):
    computations = [GREEDY, NET_PRECEDENCE, LEXICAL_TABLES, TERM_COSINES, SUMMED_PMI, SOURCE_MAXIMA]
    for each in computations:
        monkeypatch.setattr(each, "_checked", {})
    counts = Probabilistic().fit(each["sentences"] for each in bridge["documents"])
    orderer = Orderer([*Orderer.load().experts, counts], decoder="consensus").eval()
    state = torch.get_rng_state()
    with mode():
        orderer.order(bridge)
    assert all(each._checked["numba", CPU] is not None for each in computations)
    assert torch.equal(torch.get_rng_state(), state)
