"""What users stored with a release still opens. These fixtures never change."""

import shutil
from pathlib import Path

import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.errors import InputError
from sentorder_torch.tasks.repair import RepairTask
from tests.commands import parse

FIXTURES = Path(__file__).with_name("fixtures")


def test_a_model_of_format_1_gives_the_orders_that_it_gave():
    """It holds a lexical network, LSA and counts, so it also pins the hashes of pieces, words and lemmas."""
    records, orderer = parse((FIXTURES / "orders-1.jsonl").read_text()), Orderer.load(FIXTURES / "model-1")
    assert [result.order for result in orderer.order_many(records)] == [each["order"] for each in records]
    assert list(orderer.score_many(records)) == pytest.approx([each["score"] for each in records], abs=1e-5)


@pytest.mark.parametrize(("folder", "boldness"), [("pair-reader-1", 0.05), ("pair-reader-2", 0.2)])
def test_a_model_like_accurate_gives_the_scores_that_it_gave(folder, boldness):
    """Format 1 has other names for its parts, and a boldness that is not safe. The scores are release 0.1.0's."""
    records, orderer = parse((FIXTURES / "pair-reader-scores.jsonl").read_text()), Orderer.load(FIXTURES / folder)
    for method in ("likelihood", "coherence"):
        scores = [orderer.score(each["sentences"], method=method) for each in records]
        assert scores == pytest.approx([each[method] for each in records], abs=2e-4)
    assert RepairTask(orderer.ensemble).boldness == boldness


@pytest.mark.parametrize(
    ("name", "start", "built_in"),
    [
        ("checkpoint-1", "model-1", None),
        ("checkpoint-1-accurate", "pair-reader-1", "accurate"),
        ("checkpoint-2", "model-1", None),
    ],
)
def test_a_checkpoint_resumes_and_ends_as_it_would_have(tmp_path, name, start, built_in):
    """Each was written after the first of three epochs. The corpus has the scores that the unbroken fit gave."""
    folder = shutil.copytree(FIXTURES / name, tmp_path / "checkpoints")
    records = parse((folder / "corpus.jsonl").read_text())
    callbacks = torch.load(folder / "last.ckpt")["callbacks"].keys()
    init = Orderer.load(FIXTURES / start)
    init.notes["built_in"] = built_in
    epochs = []
    options = {"init": init, "epochs": 3, "checkpoints": folder, "on_epoch": lambda epoch, _: epochs.append(epoch)}
    with pytest.raises(InputError, match="other texts or options"):
        fit(records[1:], "lexical", **options)
    for _ in ("from the fixture", "from the checkpoint that this release then wrote"):
        orderer = fit(records, "lexical", **options)
        assert epochs == [2, 3]
        scores = list(orderer.score_many(records, method="likelihood"))
        assert scores == pytest.approx([each["score"] for each in records], abs=1e-3)
    # Lightning files a callback's state under its class name, and drops in silence what it cannot match.
    assert torch.load(folder / "last.ckpt")["callbacks"].keys() == callbacks
