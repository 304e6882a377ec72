"""What a release promised. Lines may be added to these fixtures, and never changed or removed."""

import inspect
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import torch
from typer.main import get_command

from sentorder_torch import Orderer, fit
from sentorder_torch.cli import app
from sentorder_torch.io.readers.formats import Format
from sentorder_torch.io.writers import OutputFormat
from sentorder_torch.models.panel import Panel
from tests.commands import parse

FIXTURES = Path(__file__).with_name("fixtures")
MODULES = ["", ".bench", ".encoders", ".errors", ".experts", ".generation", ".losses", ".metrics", ".ops"]
MODULES += [".integrations.lightning", ".integrations.pytorch_lightning", ".integrations.torchmetrics"]


def signature(name, function):
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature(parameters)}"


def described(name, value):
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        yield name
        return
    yield signature(name, value.__init__ if inspect.isclass(value) and inspect.isfunction(value.__init__) else value)
    ours = [each for each in getattr(value, "__mro__", ()) if each.__module__.startswith("sentorder_torch")]
    for key in sorted({key for each in ours for key in vars(each) if key[0] != "_"}):
        member = getattr(value, key)
        yield signature(f"{name}.{key}", member) if inspect.isroutine(member) else f"{name}.{key}"


def surface():
    for suffix in MODULES:
        module = import_module(f"sentorder_torch{suffix}")
        for name in module.__all__:
            yield from described(f"{suffix}.{name}"[1:], getattr(module, name))
    for name, command in get_command(app).commands.items():
        yield from (f"sentorder {name} {' '.join(each.opts + each.secondary_opts)}" for each in command.params)
    yield f"--format {'|'.join(Format)}"
    yield f"--output-format {'|'.join(OutputFormat)}"


def test_the_public_names_and_flags():
    assert list(surface()) == (FIXTURES / "public.txt").read_text().splitlines()


def test_a_model_of_format_1_gives_the_orders_that_it_gave():
    """It holds a lexical network, LSA and counts, so it also pins the hashes of pieces, words and lemmas."""
    records, orderer = parse((FIXTURES / "orders-1.jsonl").read_text()), Orderer.load(FIXTURES / "model-1")
    assert [result.order for result in orderer.order_many(records)] == [each["order"] for each in records]
    assert list(orderer.score_many(records)) == pytest.approx([each["score"] for each in records], abs=1e-5)


def test_a_cache_of_format_1_is_found_and_read(sentorder, monkeypatch):
    shutil.copytree(FIXTURES / "cache-1", "cache")
    monkeypatch.setattr(Panel, "batch", None)
    path, model = FIXTURES / "orders-1.jsonl", FIXTURES / "model-1"
    records = parse(sentorder("order --prefix new_ --cache cache --model", model, path).out)
    assert [each["new_order"] for each in records] == [each["order"] for each in records]


def test_a_checkpoint_of_format_1_resumes_and_ends_as_it_would_have(tmp_path):
    """It was written after the first of three epochs. The corpus has the scores that the unbroken fit gave."""
    folder = shutil.copytree(FIXTURES / "checkpoint-1", tmp_path / "checkpoints")
    records = parse((folder / "corpus.jsonl").read_text())
    callbacks = torch.load(folder / "last.ckpt")["callbacks"].keys()
    epochs = []
    options = {"init": FIXTURES / "model-1", "epochs": 3, "on_epoch": lambda epoch, _: epochs.append(epoch)}
    orderer = fit(records, "lexical", checkpoints=folder, **options)
    assert epochs == [2, 3]
    assert list(orderer.score_many(records)) == pytest.approx([each["score"] for each in records], abs=1e-3)
    # Lightning files a callback's state under its class name, and drops in silence what it cannot match.
    assert torch.load(folder / "last.ckpt")["callbacks"].keys() == callbacks
