"""The package as a user gets it: a wheel, built from the sdist, and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from typer.main import get_command

from sentorder_torch.cli import app
from tests.commands import COMMAND

ROOT = Path(__file__).parents[1]
WITHOUT_EXTRAS_OR_NETWORK = """
import socket, sys
sys.modules.update(dict.fromkeys(["pyarrow", "transformers", "sentence_transformers", "fugashi", "pandas", "triton"]))
socket.socket.connect = socket.getaddrinfo = None
"""
TWO_SENTENCES = {"input": "It was rebuilt in May. The bridge fell in March.", "text": True, "capture_output": True}
DATED = [
    {"text": "It was rebuilt in May.", "date": "2024-05"},
    {"text": "The bridge fell in March.", "date": "2024-03"},
]
IN_ORDER = "The bridge fell in March. It was rebuilt in May.\n"


def modules_in(folder):
    return {each.relative_to(folder) for each in folder.glob("sentorder_torch/**/*.py")}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="the layout of an environment")
def test_the_wheel_runs_the_main_job_and_caches_its_kernels_outside_a_read_only_package(tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist"))
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--no-compile", *source.glob("dist/*.whl")], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    assert modules_in(site) == modules_in(source)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (site / "sitecustomize.py").write_text(WITHOUT_EXTRAS_OR_NETWORK)
    for module in list(site.glob("sentorder_torch/**/__init__.py")):
        module.with_name("__pycache__").touch()  # which stops even root from writing there

    variables = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    command = [environment / "bin" / "sentorder", "order", "-"]
    first = subprocess.run(command, cwd=tmp_path, env=variables, **TWO_SENTENCES)
    assert (first.stdout, first.stderr) == (IN_ORDER, "")

    # This model needs the fewest kernels. The next test shows that those of the built-in one are cached too.
    command += ["--backend", "numba", "--model", "chronological", "--output-format", "text"]
    options = TWO_SENTENCES | {"input": json.dumps({"sentences": DATED}), "cwd": tmp_path, "env": variables}
    runs = [subprocess.run(command, **options) for _ in range(2)]
    assert [run.stdout.split() for run in runs] == [IN_ORDER.split()] * 2, runs[0].stderr
    assert [run.stderr.partition(",")[0] for run in runs] == ["Compiling the CPU kernels", ""]


def test_a_later_process_finds_every_kernel_of_the_built_in_model_in_the_cache(sentorder):
    assert sentorder("order - --backend numba", stdin=TWO_SENTENCES["input"]).out == IN_ORDER
    later = subprocess.run([*COMMAND, "order", "-", "--backend", "numba"], **TWO_SENTENCES)
    assert (later.stdout, later.stderr) == (IN_ORDER, "")


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_every_help_has_an_example(sentorder, command):
    assert f"Example: sentorder {command}" in sentorder(f"{command} --help").out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sentorder_torch", "order", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert ("typer" in imported, imported & {"torch", "numba", "numpy", "pyarrow"}) == (True, set())
