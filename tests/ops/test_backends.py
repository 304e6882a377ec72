import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader

from sentorder_torch import ops
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.ops import greedy_search, kernels
from sentorder_torch.ops.kernels import greedy_torch
from sentorder_torch.ops.problem import Problem
from sentorder_torch.runtime import backends
from tests.no_card import compiling, needs_triton
from tests.ops.test_greedy import RULES, build

ROOT = Path(__file__).parents[2]
MATRIX = torch.rand(3, 5, 5, generator=torch.Generator().manual_seed(0))
INTERPRETED_TESTS = [
    "tests/ops/test_greedy.py",
    "tests/ops/test_consensus_kernel.py",
    "tests/networks/test_lexical_kernels.py",
    "tests/models/test_card_path.py",
]


def run_python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@needs_triton
def test_triton_passes_its_tests_under_the_interpreter():
    assert " passed" in run_python("-m", "pytest", "-q", *INTERPRETED_TESTS, TRITON_INTERPRET="1")


@needs_triton
@pytest.mark.parametrize(
    ("capability", "width", "dtype", "constrained"),
    [(80, 16, torch.float32, True), (90, 16, torch.float32, True), (90, 300, torch.float64, False)],
)
def test_the_decoders_compile(capability, width, dtype, constrained):
    from sentorder_torch.ops.kernels import consensus_triton, greedy_triton

    table = torch.zeros(2, width, width, dtype=dtype)
    preferences = build(RULES, [table] * len(RULES), [table[:, 0], *[None, table[:, 0]] * 3])
    problem = Problem.of(preferences, None, None, table.bool() if constrained else None)
    with compiling(capability) as compiled:
        greedy_triton.greedy(problem, True)
        consensus_triton.net_precedence(problem, torch.zeros(width, 1, 32, dtype=torch.float64), 1.0, True)
    assert len(compiled) == 3


def fails_to_build(problem, check_values):
    raise RuntimeError("ptxas fatal")


def disagrees(problem, check_values):
    order, fault = greedy_torch.greedy(problem, check_values)
    return order.flip(1), fault


@pytest.fixture
def install_kernel(monkeypatch):
    def install(kernel):
        monkeypatch.setattr(greedy_search.GREEDY, "_checked", {})
        monkeypatch.setattr(backends, "_warned_of", set())
        monkeypatch.delattr(kernels, "greedy_triton", raising=False)
        monkeypatch.setitem(sys.modules, f"{kernels.__name__}.greedy_triton", kernel)

    return install


@pytest.mark.parametrize(
    ("kernel", "cause"), [(None, "import"), (fails_to_build, "ptxas fatal"), (disagrees, "disagrees")]
)
def test_a_missing_or_broken_triton_warns_once_and_falls_back(install_kernel, kernel, cause):
    install_kernel(kernel and SimpleNamespace(greedy=kernel))
    with pytest.warns(SentorderWarning, match=cause) as caught:
        orders = [ops.greedy(MATRIX, backend="triton") for _ in range(2)]
    assert len(caught) == 1
    assert all(torch.equal(order, ops.greedy(MATRIX, backend="torch")) for order in orders)


def test_extracts_too_long_for_triton_fall_back_quietly(install_kernel, monkeypatch):
    monkeypatch.setattr(greedy_search, "_TRITON_MAX_WIDTH", 4)
    install_kernel(SimpleNamespace(greedy=fails_to_build))
    assert torch.equal(ops.greedy(MATRIX, backend="triton"), ops.greedy(MATRIX, backend="torch"))


def test_auto_runs_the_fused_kernel(device, monkeypatch):
    expected = ops.greedy(MATRIX.to(device))
    monkeypatch.setattr(greedy_search.GREEDY, "definition", None)
    assert torch.equal(ops.greedy(MATRIX.to(device)), expected)


@pytest.mark.gpu
def test_unchecked_decoding_never_waits_for_the_gpu():
    matrix, lengths = MATRIX.cuda(), torch.tensor([5, 3, 1], device="cuda")
    expected = ops.greedy(matrix, lengths)
    torch.cuda.set_sync_debug_mode("error")
    try:
        orders = [ops.greedy(matrix, lengths, backend=each, check_values=False) for each in ("triton", "torch")]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(torch.equal(order, expected) for order in orders)


def test_no_tensor_is_cubic():
    sizes = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    table = torch.rand(2, 20, 20)
    with Watch():
        ops.greedy([ops.Pairwise(table), ops.Contextual(table, "max")], backend="torch")
    assert max(sizes) == table.numel()


def decode_on_two_threads(matrix):
    torch.set_num_threads(2)
    return ops.greedy(matrix)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_threads_survive_a_fork_and_leave_torchs_alone():
    threads = torch.get_num_threads()
    matrix = torch.rand(5000, 8, 8)
    expected = ops.greedy(matrix)
    assert torch.get_num_threads() == threads
    loader = DataLoader(
        [matrix], None, num_workers=1, collate_fn=decode_on_two_threads, multiprocessing_context="fork", timeout=60
    )
    assert torch.equal(next(iter(loader)), expected)
