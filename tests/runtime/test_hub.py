import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from sentorder_torch.networks import Transformer
from tests.commands import write
from tests.stories import stories

WEIGHTS = Path("encoder/model.safetensors")
FITS = [
    "--recipe transformer --pretrained ./encoder",
    "--recipe lexical --word-vectors ./encoder",
    "--recipe bollegala2005 --encoder sentence-transformer:./encoder",
]


@pytest.fixture(autouse=True)
def encoder(sentorder, tiny_encoder):
    shutil.copytree(tiny_encoder(), "encoder")
    write("in.jsonl", *({"sentences": text} for text in stories(12)))


def change_weights(change):
    save_file(change(load_file(WEIGHTS)), WEIGHTS)


def change_config(**changes):
    path = Path("encoder/config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def cut(name):
    path = Path("encoder", name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def remove_tokenizer():
    for path in Path("encoder").glob("tokenizer*"):
        path.unlink()


def prefix_weights():
    change_weights(lambda weights: {f"module.{key}": value for key, value in weights.items()})


def refusal(sentorder, options):
    (message,) = sentorder(f"fit in.jsonl -o model {options}", status=1).err.splitlines()
    assert "cannot load the pretrained model ./encoder" in message
    assert not Path("model").exists()
    return message


@pytest.mark.parametrize("options", FITS)
@pytest.mark.parametrize(("damage", "cause"), [(remove_tokenizer, "tokenizer"), (prefix_weights, "such as module.")])
def test_what_transformers_would_make_up_is_refused(sentorder, options, damage, cause):
    damage()
    assert cause in refusal(sentorder, options)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: change_config(num_hidden_layers=3), "lacks 16 of its weights, such as encoder.layer.2"),
        (lambda: change_config(intermediate_size=48), "but its config.json asks for [48]"),
        (lambda: change_config(hidden_size="wide"), "hidden_size"),
        (lambda: change_weights(lambda weights: {key: weights[key] * torch.nan for key in weights}), "NaN"),
        (lambda: cut("model.safetensors"), "damaged"),
        (lambda: cut("tokenizer.json"), "damaged"),
        (lambda: cut("config.json"), "JSON"),
        (WEIGHTS.unlink, "model.safetensors"),
    ],
)
def test_a_damaged_folder_gets_one_line(sentorder, damage, cause):
    damage()
    assert cause in refusal(sentorder, FITS[0])


def test_a_masked_language_model_has_all_that_is_needed():
    """It has a prefix on its names, a head and no pooler."""
    expected = Transformer.from_pretrained("encoder").body.state_dict()
    change_weights(
        lambda weights: (
            {f"bert.{key}": value for key, value in weights.items() if "pooler" not in key}
            | {"cls.predictions.bias": torch.zeros(3)}
        )
    )
    torch.testing.assert_close(Transformer.from_pretrained("encoder").body.state_dict(), expected)
