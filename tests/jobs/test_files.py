"""What the commands do, called from Python."""

from pathlib import Path

import pytest

from sentorder_torch import Orderer
from sentorder_torch.jobs.converting import Conversion, convert_files
from sentorder_torch.jobs.fitting import fit_files
from sentorder_torch.jobs.job import Job
from sentorder_torch.jobs.running import order_files, score_files
from tests.commands import parse, write
from tests.stories import stories


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_corpus_is_shuffled_fitted_ordered_and_scored_without_the_command():
    texts = stories(40)
    write("corpus.jsonl", *({"sentences": text} for text in texts))
    convert_files(Conversion(inputs=["corpus.jsonl"], output="blind.jsonl", shuffle=1, key="key.jsonl"))
    fit_files(["corpus.jsonl"], Path("model"), "bollegala2005")
    order_files(Job(inputs=["blind.jsonl"], output="ordered.jsonl", model="model"))
    summary = score_files(Job(inputs=["ordered.jsonl"], output="scored.jsonl", model="model"))
    records = parse(Path("scored.jsonl").read_text())
    assert summary.counts.done == len(texts)
    assert [each["ordered"] for each in records] == texts
    assert [each["score"] for each in records] == pytest.approx(list(Orderer.load("model").score_many(texts)))


def test_a_record_that_only_the_task_refuses_is_kept_in_its_place():
    short, long = ({"sentences": [f"Step {number}." for number in range(count)]} for count in (2, 40))
    write("in.jsonl", short, long, short)
    order_files(Job(inputs=["in.jsonl"], output="out.jsonl", on_error="keep"), decoder="exact")
    assert [each["order"] is None for each in parse(Path("out.jsonl").read_text())] == [False, True, False]
    assert [each["line"] for each in parse(Path("out.rejects.jsonl").read_text())] == [2]
