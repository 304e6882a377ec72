import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("paper", "last_table", "page"),
    [("bollegala2005", "alone on Earthquakes", "figure-4"), ("bromberg2006", "recipe's defaults", "figures-1-2")],
)
def test_the_reproductions_run(benchmarks, tmp_path, paper, last_table, page):
    script = Path(__file__).parents[1] / "scripts" / f"reproduce_{paper}.py"
    printed = subprocess.check_output([sys.executable, script, benchmarks.parent, "--figures", tmp_path], text=True)
    assert last_table in printed
    assert "<img" in (tmp_path / f"{paper}-{page}.html").read_text()


def test_the_benchmark_from_file_to_file_runs_and_its_baseline_agrees():
    script = Path(__file__).parents[1] / "scripts" / "benchmark_files.py"
    printed = subprocess.check_output([sys.executable, script, "--texts", "2000", "--rounds", "1"], text=True)
    assert printed.count("| Encode and write |") == 2
