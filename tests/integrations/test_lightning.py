import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from sentorder_torch import Orderer, OrderingHead, fit, losses, metrics, ops
from sentorder_torch.errors import InputError
from tests.commands import write
from tests.integrations import distributed_run
from tests.stories import stories, tau

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "accelerator": "cpu"}
LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}

pytestmark = pytest.mark.filterwarnings("ignore:::pytorch_lightning", "ignore:::lightning")


@pytest.fixture(params=["pytorch_lightning", "lightning.pytorch"])
def flavour(request):
    return import_module(request.param), import_module(f"sentorder_torch.integrations.{request.param.split('.')[0]}")


def test_the_module_and_its_data_train_under_either_package(flavour):
    pl, ours = flavour
    orderer, (train, dev) = Orderer.load(), ([each[::-1] for each in stories(60, seed)] for seed in (0, 1))
    trainer = pl.Trainer(max_epochs=3, **QUIET)
    trainer.fit(ours.OrderingModule(orderer), datamodule=ours.OrderingData(orderer, train, dev, batch_size=8))
    assert trainer.callback_metrics["val_kendall_tau"].item() == pytest.approx(tau(orderer, dev), abs=1e-5)
    assert tau(orderer, dev) > 0.8
    assert (orderer.training, orderer.order(dev[0]).confidence) == (False, None)


@pytest.mark.parametrize("options", [{"precision": "64-true"}, {"precision": "bf16-true"}, {"gradient_clip_val": 0.5}])
def test_ordinary_trainer_settings(flavour, options):
    (pl, ours), orderer = flavour, Orderer.load()
    module, data = ours.OrderingModule(orderer), ours.OrderingData(orderer, stories(30), stories(9), batch_size=3)
    trainer = pl.Trainer(max_epochs=1, **options, **QUIET)
    trainer.fit(module, datamodule=data)
    (tested,) = trainer.test(module, data.val_dataloader(), verbose=False)
    assert tested["test_kendall_tau"] > 0.5


def test_each_epoch_has_every_text_once_in_buckets_and_freshly_shuffled(flavour):
    texts = [[f"Text {number}" + " word" * place for place in range(2 + number % 3 * 4)] for number in range(24)]
    loader = flavour[1].OrderingData(Orderer.load("bollegala2005"), texts, batch_size=4).train_dataloader()
    epochs = [list(loader), list(loader)]
    for examples in epochs:
        assert sorted(each.batch.lengths.tolist() for each in examples) == [[n] * 4 for n in (2, 2, 6, 6, 10, 10)]
        for batch, order, *_ in examples:
            assert (batch.word_counts.gather(1, order) == torch.arange(batch.width) + 2).all()
    assert [each.order.tolist() for each in epochs[0]] != [each.order.tolist() for each in epochs[1]]


def test_the_callback_logs_in_someone_elses_training(flavour):
    pl, ours = flavour

    class Theirs(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.head = OrderingHead(2, width=8, pair_width=4)

        def training_step(self, batch):
            return losses.listwise(self.head(batch[0]), batch[1])

        def validation_step(self, batch, *_):
            return {"order": ops.greedy(self.head(batch[0])), "reference": batch[1]}

        def test_step(self, batch):
            return None

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    vectors, model = torch.randn(23, 4, 2), Theirs()
    reference = vectors[:, :, 0].argsort(1)
    loaders = [DataLoader(TensorDataset(vectors, each), 10) for each in (reference, reference.flip(1))]
    trainer = pl.Trainer(max_epochs=1, callbacks=[ours.OrderingMetrics("kendall_tau")], **QUIET)
    trainer.fit(model, loaders[0], loaders)
    expected = metrics.kendall_tau(ops.greedy(model.eval().head(vectors)), reference).mean().item()
    assert [trainer.callback_metrics[f"val_kendall_tau/{i}"] for i in (0, 1)] == pytest.approx(
        [expected, -expected], abs=1e-6
    )
    with pytest.raises(InputError, match='return a dict with "order" and "reference"'):
        trainer.test(model, loaders[0])
    callback = ours.OrderingMetrics(orders=lambda module, batch, outputs: (batch[1], batch[1]))
    (logged,) = pl.Trainer(callbacks=[callback], **QUIET).test(model, loaders[0], verbose=False)
    assert logged == {"test_kendall_tau": 1, "test_perfect_match": 1}


def test_a_resumed_fit_ends_as_an_unbroken_one_does(tmp_path):
    def interrupt(epoch, _):
        if epoch == 2:
            raise RuntimeError("power cut")

    corpus, options, heard = stories(30), {"init": None, "epochs": 3}, []
    with pytest.raises(RuntimeError, match="power cut"):
        fit(corpus, "lexical", checkpoints=tmp_path, on_epoch=interrupt, **options)
    unbroken = fit(corpus, "lexical", **options).state_dict()
    for _ in range(2):  # the second finds it finished
        resumed = fit(corpus, "lexical", checkpoints=tmp_path, on_epoch=lambda epoch, _: heard.append(epoch), **options)
        torch.testing.assert_close(resumed.state_dict(), unbroken, atol=0, rtol=0)
    assert heard == [2, 3]
    with pytest.raises(InputError, match="is of a fit with other texts or options"):
        fit(corpus[1:], "lexical", checkpoints=tmp_path, **options)
    (tmp_path / "last.ckpt").write_bytes(b"half")
    with pytest.raises(InputError, match="is damaged"):
        fit(corpus, "lexical", checkpoints=tmp_path, **options)


def test_mixed_precision(device):
    for precision in ["bf16-mixed"] + ["16-mixed"] * (device == "cuda"):
        model = fit(stories(60), "lexical", init=None, epochs=1, precision=precision, device=device)
        assert tau(model, stories(20, seed=1)) > 0.95


def python(*arguments):
    root = str(Path(__file__).parents[2])
    environment = os.environ | LOOPBACK | {"PYTHONPATH": os.pathsep.join([root, os.environ.get("PYTHONPATH", root)])}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.slow
def test_two_processes_with_uneven_batches_train_and_measure_as_one_does(tmp_path):
    python(distributed_run.__file__, tmp_path / "two.json")
    two, one = json.loads((tmp_path / "two.json").read_text()), distributed_run.run(1)
    assert two == pytest.approx(one, rel=1e-5)
    assert two["of_plain_loader"] == pytest.approx(-1 / 3)
    assert 0 < one["val_kendall_tau"] < one["val_lcs"] < 1


@pytest.mark.slow
def test_the_command_fits_on_two_processes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.jsonl", *({"sentences": text} for text in stories(60)))
    line = "fit train.jsonl -o m --recipe lexical --init none --epochs 1 --devices 2 --num-nodes 1 --checkpoints c"
    log = python("-m", "sentorder_torch", *line.split())
    assert (log.count("Epoch 1"), log.count("Fitted on")) == (1, 1)
    assert tau(Orderer.load("m"), stories(20, seed=1)) > 0.95
