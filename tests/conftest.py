import json
import os
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable", deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("repeatable")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)], scope="session")
def device(request):
    return request.param


@pytest.fixture(scope="session")
def benchmarks():
    if "SENTORDER_DATA" not in os.environ:
        pytest.skip("SENTORDER_DATA does not name a folder of corpora")
    return Path(os.environ["SENTORDER_DATA"]) / "benchmarks"


@pytest.fixture
def bridge():
    return json.loads((Path(__file__).parents[1] / "examples" / "bridge.jsonl").read_text())
