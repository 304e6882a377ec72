"""Run the CUDA parity tests and the benchmarks, with no network and no outside data.

Example: python scripts/gpu_check.py. Any arguments go to benchmark_files.py.
"""

import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} sees no CUDA device")
    if find_spec("triton") is None:
        sys.exit("Triton is not installed, so the fused kernel cannot be checked")
    # The checkout comes first on the path, so that it is what gets checked, installed or not.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))}
    files = [str(ROOT / "scripts" / "benchmark_files.py"), "--rounds", "2", *sys.argv[1:]]
    began = time.monotonic()
    for name, arguments in {
        "the parity tests": ["-m", "pytest", "-q", "-m", "gpu", str(ROOT / "tests")],
        "the kernels' benchmark": [str(ROOT / "scripts" / "benchmark.py"), "--device", "cuda"],
        "the benchmark from file to file": [*files, "--device", "cuda"],
        "the same on this machine's cores": files,
    }.items():
        if subprocess.run([sys.executable, *arguments], env=environment, check=False).returncode:
            sys.exit(f"{name} failed")
    print(f"\nPassed on {torch.cuda.get_device_name()} in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
