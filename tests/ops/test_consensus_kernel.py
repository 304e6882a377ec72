"""The Triton kernel of the draws, against the PyTorch code that defines them."""

import math

import pytest
import torch

from sentorder_torch import ops
from sentorder_torch.ops.consensus_search import net_precedence
from sentorder_torch.ops.problem import Problem
from tests.no_card import TRITON_DEVICES
from tests.ops.test_decoders import LENGTHS, MIXES, make_case

pytestmark = pytest.mark.parametrize("device", TRITON_DEVICES)


def assert_as_defined(problem, **options):
    found, expected = (net_precedence(problem, backend, **options) for backend in ("triton", "torch"))
    torch.testing.assert_close(found, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("number", range(len(MIXES) - 2, len(MIXES)))
def test_every_rule_with_ties_constraints_and_nan_in_padding(number, device):
    case = make_case(number, device)
    assert_as_defined(Problem.of(case.preferences, LENGTHS, **case.options), samples=19, temperature=0.7, seed=3)


def test_a_long_extract_in_float64(device):
    tables = torch.randn(2, 1, 35, 35, generator=torch.Generator().manual_seed(0), dtype=torch.float64).to(device)
    assert_as_defined(Problem.of([ops.Pairwise(tables[0]), ops.Contextual(tables[1], "sum", "difference")]), samples=2)


def test_a_pair_that_nothing_tells_apart_is_exactly_level(device):
    assert not net_precedence(Problem.of(torch.full((1, 4, 4), 0.3, device=device)), "triton").any()


@pytest.mark.parametrize(
    ("fault", "message"),
    [("nan", r"table\[0, 2, 1\] is nan"), ("length", "lengths"), ("circle", "circular"), ("itself", "circular")],
)
def test_faults_are_named(device, fault, message):
    table = torch.zeros(1, 3, 3, device=device)
    before = table.bool()
    table[0, 2, 1] = math.nan if fault == "nan" else 1
    before[0, 0, 1] = before[0, 1, 0] = fault == "circle"
    before[0, 2, 2] = fault == "itself"
    arguments = (ops.Contextual(table), [4 if fault == "length" else 3])
    with pytest.raises(ValueError, match=message):
        ops.consensus(*arguments, must_precede=before, backend="triton")
    unchecked = ops.consensus(*arguments, must_precede=before, backend="triton", check_values=False)
    assert sorted(unchecked[0].tolist()) == [0, 1, 2]
