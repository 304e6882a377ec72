import re
import runpy
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parents[1] / "scripts"


def test_the_benchmark_from_file_to_file_runs_and_its_baseline_agrees():
    script = SCRIPTS / "benchmark_files.py"
    printed = subprocess.check_output([sys.executable, script, "--texts", "2000", "--rounds", "1"], text=True)
    assert printed.count("| Encode and write |") == 2


def test_a_stage_of_the_gpu_check_that_fails_or_overruns_stops_no_other(tmp_path):
    check = runpy.run_path(str(SCRIPTS / "gpu_check.py"))
    programs = {"fails": (9, "1 / 0"), "overruns": (1, "print('begun'); __import__('time').sleep(99)"), "last": (9, "")}
    stages = {name: check["Stage"](share, ["-c", program]) for name, (share, program) in programs.items()}
    assert not check["run_stages"](stages, 20, tmp_path / "results.md")
    results = (tmp_path / "results.md").read_text()
    assert re.findall(r"## (.*),", results) == ["fails: failed", "overruns: ran out of time", "last: passed"]
    assert "ZeroDivisionError" in results
    assert "begun" in results
