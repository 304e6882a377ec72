import os
import re
import runpy
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.no_card import needs_triton

SCRIPTS = Path(__file__).parents[1] / "scripts"


def test_the_benchmark_from_file_to_file_runs_and_its_baseline_agrees():
    script = SCRIPTS / "benchmark_files.py"
    printed = subprocess.check_output([sys.executable, script, "--texts", "2000", "--rounds", "1"], text=True)
    assert printed.count("| Encode and write |") == 2
    assert all(f"| `sentorder {each}` |" in printed for each in ("order --repair", "score", "check"))


def test_a_stage_of_the_gpu_check_that_fails_or_overruns_stops_no_other(tmp_path):
    check = runpy.run_path(str(SCRIPTS / "gpu_check.py"))
    programs = {"fails": (9, "1 / 0"), "overruns": (1, "print('begun'); __import__('time').sleep(99)"), "last": (9, "")}
    stages = {name: check["Stage"](share, ["-c", program]) for name, (share, program) in programs.items()}
    assert not check["run_stages"](stages, 20, tmp_path / "results.md")
    results = (tmp_path / "results.md").read_text()
    assert re.findall(r"## (.*),", results) == ["fails: failed", "overruns: ran out of time", "last: passed"]
    assert "ZeroDivisionError" in results
    assert "begun" in results


# What an image for a GPU has beside the package's own dependencies, of all that the tests use.
TOOLS = "hypothesis lightning pandas pyarrow pytest scikit-learn sentence-transformers triton"


def link_packages(folder, requirements):
    """Link these distributions, and all that they require, into the folder."""
    waiting, seen = list(map(Requirement, requirements)), set()
    while waiting:
        wanted = waiting.pop()
        if (key := (wanted.name, *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        found = distribution(wanted.name)
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(found.locate_file(name))
        for each in map(Requirement, found.requires or ()):
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras)):
                waiting.append(each)


@pytest.mark.slow
@needs_triton
def test_the_gpu_check_finds_its_tests_in_order_with_only_what_such_a_machine_has(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = tmp_path / "bare" / "bin" / "python"
    (packages,) = tmp_path.glob("bare/lib/*/site-packages")
    project = tomllib.loads((SCRIPTS.parent / "pyproject.toml").read_text())["project"]
    link_packages(packages, [*project["dependencies"], *TOOLS.split()])
    assert not {"polars", "datasets", "fugashi"} & {each.name for each in packages.iterdir()}

    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHONPATH"))}
    variables["PYTEST_ADDOPTS"] = "--collect-only -p no:cacheprovider"
    options = ["--stages", "imports", "tests", "--device", "cpu", "--results", tmp_path / "results.md"]
    done = subprocess.run([python, SCRIPTS / "gpu_check.py", *options], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    files = list(dict.fromkeys(re.findall(r"(?m)^(tests/\S+)::", done.stdout)))
    asked = runpy.run_path(str(SCRIPTS / "gpu_check.py"))["test_files"]()
    assert files[0].startswith("tests/networks/")
    assert files == [each for each in asked if each in files]
