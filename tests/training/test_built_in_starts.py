"""Fits that start from a built-in model."""

from pathlib import Path

import pytest
import torch

from sentorder_torch import Orderer, fit
from sentorder_torch.errors import InputError
from sentorder_torch.experts.cues import Cues
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.networks import Lexical, PairReader
from sentorder_torch.networks.albert import random_albert
from sentorder_torch.networks.vocabulary import Vocabulary
from sentorder_torch.training import learned_recipes
from sentorder_torch.training.corpus import train_and_dev
from sentorder_torch.training.words import frequent
from tests.commands import parse, write
from tests.texts import ABSTRACT, FIRE, MATCH

CORPUS = parse((Path(__file__).parents[1] / "fixtures" / "checkpoint-1" / "corpus.jsonl").read_text())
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


def stop_in_format_1(folder, init):
    """Its hash is one that cannot be worked out again."""
    with pytest.raises(RuntimeError, match="power cut"):
        fit(CORPUS, "lexical", init=init, on_epoch=stop_in_second_epoch, epochs=2, checkpoints=folder)
    torch.save(torch.load(folder / "last.ckpt") | {"sentorder": [1, "0" * 64]}, folder / "last.ckpt")


def test_a_checkpoint_that_began_at_the_first_default_resumes_with_its_own_words(tmp_path, monkeypatch):
    options = {"epochs": 2, "checkpoints": tmp_path}
    stop_in_format_1(tmp_path, model_shaped_as_the_first_default())
    texts = [each["sentences"] for each in CORPUS]
    for corpus, changed in [
        ([[*text, "Zebras yawned."] for text in texts], {}),
        ([[sentence.replace("morning", "") for sentence in text] for text in texts], {}),
        ([text[::-1] for text in texts], {}),
        (CORPUS[1:], {}),
        (CORPUS, {"epochs": 3}),
        (CORPUS, {"batch_size": 3}),
        (CORPUS, {"learning_rate": 0.001}),
    ]:
        with pytest.raises(InputError, match="other texts or options"):
            fit(corpus, "lexical", init="default", **options | changed)
    epochs = []
    monkeypatch.setattr(learned_recipes, "_is_familiar", lambda *_: False)  # as a default with other words might find
    for _ in ("in format 1", "in the present format"):
        resumed = fit(CORPUS, "lexical", on_epoch=lambda epoch, _: epochs.append(epoch), **options)
        assert epochs == [2]
        assert resumed.experts[0].network.vocabulary.table.shape == FIRST_TABLE
        assert list(resumed.named_weights) == ["before", "follows", "covers"]


def test_a_checkpoint_of_format_1_from_a_later_default_must_have_the_right_hash(tmp_path):
    stop_in_format_1(tmp_path, "default")
    with pytest.raises(InputError, match="other texts or options"):
        fit(CORPUS, "lexical", epochs=2, checkpoints=tmp_path)


def small_accurate(tokenizer, words):
    """Its vocabulary and its weights are new each time, as a new release's would be."""
    vocabulary = Vocabulary(16)
    vocabulary.extend(torch.arange(1, words), vocabulary.keys[:0])
    lexical = Lexical(vocabulary, width=16, pair_width=16, has_coherence_logits=True)
    network = PairReader(lexical, random_albert(200), tokenizer, hidden=16)
    return Orderer([each(network) for each in (*LEARNED, Cues)], notes={"built_in": "accurate"})


@pytest.fixture
def tokenizer(tiny_encoder):
    return Path(tiny_encoder(), "tokenizer.json").read_text()


@pytest.mark.parametrize("recipe", ["lexical", "transformer"])
def test_adapting_accurate_trains_all_but_its_encoder_and_its_cues(tokenizer, recipe, tmp_path):
    start = small_accurate(tokenizer, 10)
    fit(CORPUS, recipe, init=start, epochs=1).save(tmp_path)
    adapted = Orderer.load(tmp_path)
    before, after = start.experts[0].network, adapted.experts[0].network
    torch.testing.assert_close(after.encoder.state_dict(), before.encoder.state_dict(), atol=0, rtol=0)
    assert adapted.experts[-1].of_kind.equal(start.experts[-1].of_kind)
    assert not after.heads.direct.bias.equal(before.heads.direct.bias)
    assert after.blend.of_pair.any()
    assert (adapted.notes["init"], "built_in" in adapted.notes) == ("accurate", False)
    steps = ["3. Ada took the kite home.", "1. So Ada carried it.", "2. One morning Ada found a kite."]
    assert adapted.order(steps).order == [1, 2, 0]


def test_a_fit_resumes_after_its_built_in_model_has_changed(tokenizer, tmp_path):
    start = small_accurate(tokenizer, 10)
    unbroken = fit(CORPUS, "lexical", init=start, epochs=2).experts[0].state_dict()
    options = {"epochs": 2, "checkpoints": tmp_path}
    with pytest.raises(RuntimeError, match="power cut"):
        fit(CORPUS, "lexical", init=start, on_epoch=stop_in_second_epoch, **options)
    for _ in ("with one epoch to go", "with none"):
        resumed = fit(CORPUS, "lexical", init=small_accurate(tokenizer, 20), **options)
        torch.testing.assert_close(resumed.experts[0].state_dict(), unbroken, atol=0, rtol=0)


def test_a_fit_from_the_built_in_model_still_scores_and_checks(tmp_path):
    fit(CORPUS, "lexical", init="default", epochs=1).save(tmp_path)
    model = Orderer.load(tmp_path)
    assert model.score(FIRE) > 2 * model.score([FIRE[0], MATCH[1], ABSTRACT[2], MATCH[2]])
    assert [each.kind for each in model.check([*FIRE, FIRE[1]]).findings] == ["repeat"]


def test_a_built_in_start_implies_its_recipe(sentorder):
    write("in.jsonl", *CORPUS)
    sentorder("fit in.jsonl -o model --init default --epochs 1")
    assert Orderer.load("model").notes["recipe"] == "lexical"
    assert "'--recipe': it is required" in sentorder("fit in.jsonl -o other --init model", status=2).err
