from pathlib import Path

import pytest

from sentorder_torch.jobs import running
from tests.commands import write
from tests.stories import stories


@pytest.fixture
def corpus(sentorder):
    """in.jsonl: 300 records, which make about 15 chunks of 0.004 MB. Lines 41 and 261 are bad."""
    records = [{"id": number, "sentences": text[::-1]} for number, text in enumerate(stories(300))]
    write("clean.jsonl", *records)
    lines = Path("clean.jsonl").read_bytes().splitlines(keepends=True)
    lines[40], lines[260] = b'{"id": 40, "sentences": [7]}\n', b'{"id": 260, "sentences": ["caf\n'
    Path("in.jsonl").write_bytes(b"".join(lines))
    return records


@pytest.fixture
def compute_in_parent(monkeypatch):
    """Call it to have later jobs run as for a GPU, with the CPU standing in."""
    plan = running.plan_workers
    return lambda: monkeypatch.setattr(
        running, "plan_workers", lambda *given: plan(*given)._replace(parent_computes=True)
    )
