"""Trains on the given number of processes, and writes what the first one saw. Lightning starts the others."""

import json
import random
import sys
from pathlib import Path

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from sentorder_torch import Orderer
from sentorder_torch.integrations.pytorch_lightning import OrderingData, OrderingMetrics, OrderingModule
from tests.stories import stories


class Idle(pl.LightningModule):
    def test_step(self, batch):
        return None


def run(devices):
    orderer = Orderer.load()
    orderer.experts[0].network.regularise(dropout=0, word_dropout=0, bigram_dropout=0)
    chance = random.Random(0)
    dev = [chance.sample(each, len(each)) if number % 3 else each for number, each in enumerate(stories(21, seed=1))]
    # Steps of 5, 5 and 1 texts: the shares are 3 and 2, then 1 and none. The long dev text makes a batch of one.
    data = OrderingData(
        orderer, stories(11), [*dev, list(dict.fromkeys(each[0] for each in stories(99, seed=5)))[:70]], batch_size=5
    )
    trainer = pl.Trainer(
        accelerator="cpu",
        devices=devices,
        max_epochs=2,
        callbacks=[OrderingMetrics(["lcs", "spearman_rho"])],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(OrderingModule(orderer.double(), learning_rate=3e-3), datamodule=data)
    found = {name: value.item() for name, value in trainer.callback_metrics.items() if name.startswith("val")}
    sums = {name: each.abs().sum().item() for name, each in orderer.named_parameters()}
    reference = torch.tensor([[0, 1], [1, 0], [1, 0]])  # three rows, so two processes repeat the first
    callback = OrderingMetrics("kendall_tau", lambda module, batch, outputs: (batch.sort(1).values, batch))
    trainer.callbacks = [callback]
    (logged,) = trainer.test(Idle(), DataLoader(reference, 2), verbose=False)
    found["of_plain_loader"] = logged["test_kendall_tau"]
    return found | sums if trainer.is_global_zero else None


if __name__ == "__main__":
    if (result := run(2)) is not None:
        assert (torch.distributed.get_world_size(), torch.distributed.get_backend()) == (2, "gloo")
        Path(sys.argv[1]).write_text(json.dumps(result))
