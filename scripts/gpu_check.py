"""Check and measure the package on a GPU within a deadline, with no network and no outside data.

Each stage runs in a process of its own, and is added to the results file as it ends. One that fails or runs out of time
stops no other, and time that one does not use goes to the rest.

Example: python scripts/gpu_check.py --stages default accurate --deadline 300 --results results.md
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent

# The tests of the fallbacks and decoders are many, so those of what a job runs go first.
_FIRST_TESTS = ["tests/networks", "tests/ops/test_consensus_kernel.py", "tests/jobs", "tests/models"]
_IMPORTS = """
import importlib, sys
names = "torch triton numba chardet dateparser lemminflect mdit_py_plugins msgspec pooch proclimits py3langid "
names += "sentencex tzdata xopen zlib_ng tokenizers pytest hypothesis sentorder_torch.jobs.running"
failed = False
for name in names.split():
    try:
        print("-", name, getattr(importlib.import_module(name), "__version__", ""), flush=True)
    except Exception as error:
        failed = True
        print("-", name, "cannot be imported:", repr(error), flush=True)
from sentorder_torch.runtime.devices import usable_device
print("- device", usable_device(sys.argv[1]))
sys.exit(failed)
"""


class Stage(NamedTuple):
    share: int
    """Of the time that is left, against the later stages'."""
    arguments: list[str]


def test_files() -> list[str]:
    """Name each file, because pytest drops a path that lies inside another, and its place in the order with it."""
    files = sorted(path.relative_to(ROOT) for path in (ROOT / "tests").rglob("test_*.py"))
    first = [path for start in _FIRST_TESTS for path in files if path.is_relative_to(start)]
    return list(map(str, dict.fromkeys([*first, *files])))


def stages_on(device: str, seconds: float) -> dict[str, Stage]:
    def of_jobs(name: str) -> list[str]:
        return [str(SCRIPTS / "gpu_stages.py"), name, "--device", device, "--seconds", str(seconds)]

    return {
        "imports": Stage(2, ["-c", _IMPORTS, device]),
        "default": Stage(9, of_jobs("default")),  # which also compiles most kernels
        "accurate": Stage(6, of_jobs("accurate")),
        "resume": Stage(3, of_jobs("resume")),
        "profile": Stage(2, of_jobs("profile")),
        "tests": Stage(4, ["-m", "pytest", "-q", "--tb=short", "-m", "gpu", *test_files()]),
        "kernels": Stage(1, [str(SCRIPTS / "benchmark.py"), "--device", device]),
    }


def run_stage(arguments: list[str], seconds: float) -> tuple[str, str]:
    """Return how it ended, and all that it printed until then."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+", errors="replace") as printed:
        # The checkout comes first on the path, so that it is what gets checked, installed or not.
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        variables = os.environ | {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1", "HF_HUB_OFFLINE": "1", "TMPDIR": scratch}
        command = [sys.executable, *arguments]
        stage = subprocess.Popen(command, cwd=ROOT, env=variables, stdout=printed, stderr=printed, process_group=0)
        try:
            ending = "failed" if stage.wait(max(seconds, 0)) else "passed"
        except subprocess.TimeoutExpired:
            ending = "ran out of time"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(stage.pid, signal.SIGKILL)
            stage.wait()
        printed.seek(0)
        return ending, printed.read()


def run_stages(stages: dict[str, Stage], deadline: float, results: Path) -> bool:
    """Return whether all passed."""
    end = time.monotonic() + deadline
    shares = sum(stage.share for stage in stages.values())
    all_passed = True
    for name, stage in stages.items():
        began = time.monotonic()
        ending, printed = run_stage(stage.arguments, (end - began) * stage.share / shares)
        shares -= stage.share
        all_passed &= ending == "passed"
        report = f"## {name}: {ending}, after {time.monotonic() - began:.0f} s\n\n{printed.strip()}\n"
        with results.open("a", encoding="utf-8") as file:
            print(report, file=file)
        print(report, flush=True)
    return all_passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = list(stages_on("", 0))
    parser.add_argument("--stages", nargs="+", choices=names, default=names)
    parser.add_argument("--deadline", type=float, default=570, help="seconds for all the stages together")
    parser.add_argument("--results", type=Path, default=Path("gpu-results.md"), help="the file to add to")
    parser.add_argument("--seconds", type=float, default=6, help="the least that a timed job lasts")
    parser.add_argument("--device", default="cuda", help="cpu rehearses the stages")
    options = parser.parse_args()
    stages = stages_on(options.device, options.seconds)
    options.results.touch()
    sys.exit(not run_stages({name: stages[name] for name in options.stages}, options.deadline, options.results))


if __name__ == "__main__":
    main()
