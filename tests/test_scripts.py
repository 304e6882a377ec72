import subprocess
import sys
from pathlib import Path


def test_the_benchmark_from_file_to_file_runs_and_its_baseline_agrees():
    script = Path(__file__).parents[1] / "scripts" / "benchmark_files.py"
    printed = subprocess.check_output([sys.executable, script, "--texts", "2000", "--rounds", "1"], text=True)
    assert printed.count("| Encode and write |") == 2
