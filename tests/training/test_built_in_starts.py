"""Fits that start from a built-in model."""

from pathlib import Path

import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.errors import InputError
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.networks import Lexical
from sentorder_torch.networks.lexical.vocabulary import Vocabulary
from sentorder_torch.training.recipes.learning import train_and_dev
from sentorder_torch.training.words import frequent
from tests.commands import parse

CORPUS = parse((Path(__file__).parents[1] / "fixtures" / "checkpoint-1" / "corpus.jsonl").read_text())
# What release 0.1.0 wrote for `fit(CORPUS, "lexical", init="default", epochs=2, checkpoints=...)`.
FIRST_TASK = "e9e528dc2a97faad046660a70821fbba033f8a5be7ff333006d4451299aac745"
FIRST_TABLE = (123_900, 64)


def stop_in_second_epoch(epoch, _):
    if epoch == 2:
        raise RuntimeError("power cut")


def model_shaped_as_the_first_default():
    """That model's own checkpoints are too large to keep here."""
    rows, dimensions = FIRST_TABLE
    vocabulary = Vocabulary(dimensions)
    vocabulary.extend(*frequent(train_and_dev(CORPUS, None, 0)[0], None, 2, rows))
    vocabulary.extend(torch.arange(1, rows - len(vocabulary.keys)), vocabulary.keys[:0])
    network = Lexical(vocabulary, width=96, pair_width=48)
    return Orderer([each(network) for each in LEARNED])


def test_a_checkpoint_that_began_at_the_first_default_resumes_with_its_own_words(tmp_path):
    options = {"epochs": 2, "checkpoints": tmp_path}
    with pytest.raises(RuntimeError, match="power cut"):
        fit(CORPUS, "lexical", init=model_shaped_as_the_first_default(), on_epoch=stop_in_second_epoch, **options)
    torch.save(torch.load(tmp_path / "last.ckpt") | {"sentorder": [1, FIRST_TASK]}, tmp_path / "last.ckpt")
    with pytest.raises(InputError, match="other texts or options"):
        fit(CORPUS[1:], "lexical", init="default", **options)
    epochs = []
    resumed = fit(CORPUS, "lexical", init="default", on_epoch=lambda epoch, _: epochs.append(epoch), **options)
    assert epochs == [2]
    assert resumed.experts[0].network.vocabulary.table.shape == FIRST_TABLE
