"""Triton's kernels without a GPU: run by its interpreter, or compiled as a launch would compile them."""

import os
from contextlib import contextmanager
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import patch

import pytest

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
needs_triton = pytest.mark.skipif(find_spec("triton") is None, reason="Triton is not installed")
TRITON_DEVICES = ["cpu"] if INTERPRETED else [pytest.param("cuda", marks=pytest.mark.gpu)]
"""Where Triton's kernels run. `test_backends.py` starts the interpreter, which needs a process of its own."""


@contextmanager
def compiling(capability):
    """Compile each kernel that is launched, without running it. Yields the list of the compiled kernels."""
    from triton.backends.compiler import GPUTarget
    from triton.runtime import jit

    card = SimpleNamespace(
        get_current_device=lambda: f"sm_{capability}",
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    compiled, run = [], jit.JITFunction.run

    def only_compile(kernel, *arguments, warmup, **options):
        compiled.append(run(kernel, *arguments, warmup=True, **options))

    with patch.object(jit, "driver", SimpleNamespace(active=card)), patch.object(jit.JITFunction, "run", only_compile):
        yield compiled
    assert all(f".target sm_{capability}" in each.asm["ptx"] and each.asm["cubin"] for each in compiled)
