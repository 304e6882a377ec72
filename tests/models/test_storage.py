import json
import re
import shutil
from pathlib import Path

import pytest
import torch

from sentorder_torch import Expert, Orderer, fit, ops
from sentorder_torch.errors import InputError


class NearLength(Expert, name="near-length"):
    def __init__(self, words=5):
        super().__init__()
        self.words = words
        self.scale = torch.nn.Parameter(torch.rand(()))

    def forward(self, batch):
        distance = (batch.word_counts - self.words).abs() * self.scale
        return ops.Pairwise((distance[:, None, :] - distance[:, :, None]).sigmoid())


def test_a_fitted_model_with_a_users_expert_comes_back_whole(bridge, device, tmp_path):
    fitted = fit([bridge], "bollegala2005", extra_experts=[NearLength(9)], device=device)
    fitted.keep_source_order = False
    for _ in range(2):
        fitted.save(tmp_path / "new" / "model")
    loaded = Orderer.load(tmp_path / "new" / "model", device=device)
    assert sorted(path.name for path in (tmp_path / "new" / "model").iterdir()) == ["config.json", "model.safetensors"]
    torch.testing.assert_close(loaded.state_dict(), fitted.state_dict(), rtol=0, atol=0)
    assert (loaded.notes, loaded.keep_source_order, loaded.experts[5].words) == (fitted.notes, False, 9)
    assert loaded.experts[2].encoder is loaded.experts[4].encoder
    assert loaded.order(bridge, explain=True) == fitted.order(bridge, explain=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "has format 3.*upgrade"),
        ({"format": "other"}, "not a sentorder model"),
        ({"components": [{"name": "os.system", "config": {}}]}, "unknown expert or encoder 'os.system'"),
        ({"components": [{"name": "probabilistic", "config": {"rate": 1}}]}, "damaged"),
        ({"experts": [3]}, "damaged"),
        ({"experts": [0, 0]}, "damaged"),
        ({"tensors_sha256": "0"}, "model.safetensors is not the file that was saved"),
    ],
)
def test_a_damaged_or_newer_model_is_named(tmp_path, change, message):
    Orderer.load("chronological").save(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Orderer.load(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:300], "is not JSON"),
        (lambda text: "[" * 100_000 + "]" * 100_000, "nested too deeply"),
        (lambda text: text.replace('"dimensions": 16', '"dimensions": 2000000'), "far larger tensors"),
        (lambda text: re.sub(r'"pair_width": \d+', f'"pair_width": {10**30}', text), "far larger tensors"),
        (lambda text: re.sub(r'"width": \d+', '"width": 1e999', text), "damaged"),
    ],
)
def test_a_damaged_config_is_named_before_it_takes_memory(tmp_path, damage, message):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "model-1", tmp_path / "model")
    (folder / "config.json").write_text(damage((folder / "config.json").read_text()))
    with pytest.raises(InputError, match=message):
        Orderer.load(folder)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_save_that_is_killed_leaves_a_whole_model_or_a_usable_folder(tmp_path, monkeypatch, is_first):
    old, new = (Orderer([NearLength(words)]) for words in (1, 2))
    folder, killed, replace = tmp_path / "model", [], Path.replace

    def watched(*arguments):
        killed.append(shutil.copytree(folder, tmp_path / str(len(killed))))
        return replace(*arguments)

    if not is_first:
        old.save(folder)
    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", watched)
        new.save(folder)
    assert len(killed) >= 2
    for each in killed:
        if not is_first or (each / "config.json").exists():
            (found,) = Orderer.load(each).experts
            assert found.scale == (old, new)[found.words - 1].experts[0].scale
        new.save(each)
        assert sorted(path.name for path in each.iterdir()) == ["config.json", "model.safetensors"]


def test_other_peoples_files_are_left_alone(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="is not a saved model"):
        Orderer.load().save(tmp_path)
    assert (tmp_path / "config.json").read_text() == '{"model_type": "bert"}'


def test_an_expert_that_could_not_be_rebuilt_is_refused_at_saving(tmp_path):
    class Forgetful(Expert):
        def __init__(self, size):
            super().__init__()

    class Vague(Expert):
        def __init__(self, **options):
            super().__init__()

    with pytest.raises(InputError, match=r"keep its argument as self\.size"):
        Orderer([Forgetful(3)]).save(tmp_path)
    with pytest.raises(InputError, match="name each argument"):
        Orderer([Vague(size=3)]).save(tmp_path)
    for argument in ({1, 2}, {1: 2}):
        with pytest.raises(InputError, match="must be JSON values"):
            Orderer([NearLength(argument)]).save(tmp_path)
    assert not list(tmp_path.iterdir())


def test_built_in_names_cannot_be_taken():
    with pytest.raises(ValueError, match="belongs to a built-in"):
        type("Mine", (Expert,), {}, name="topical")
