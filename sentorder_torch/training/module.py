"""The Lightning module that trains an orderer's networks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn.functional import softplus

from .. import ops
from ..metrics import kendall_tau
from ..networks.vocabulary import Vocabulary
from ..ops.orders import completed, pair_mask, rearranged
from ..orderer import Orderer
from .data import Example
from .optimiser import TableAdamW

_PAIRWISE_WEIGHT = 2.0
_TEACHERS_SHARE = 0.8


@dataclass(frozen=True)
class Rates:
    """Each rises over the first twentieth of the steps, and then falls in a line."""

    network: float
    words: float = 0.0
    pretrained: float = 0.0
    weight_decay: float = 0.1


class OrderingModule(pl.LightningModule):
    def __init__(self, orderer: Orderer, rates: Rates) -> None:
        super().__init__()
        self.orderer, self.rates = orderer, rates

    def training_step(self, example: Example, _: int) -> Tensor:
        batch, order, chances = example
        preferences = self.orderer.preferences(batch)
        likelihood = ops.log_prob(preferences, order, batch.lengths, check_values=False)
        loss = -(likelihood / (batch.lengths - 1)).mean()
        for each in preferences:
            if isinstance(each, ops.Pairwise):
                matrix = rearranged(each.matrix.float(), completed(order, batch.lengths))
                pairs = pair_mask(batch.lengths, batch.width).triu(1)
                wrong = softplus(matrix.mT - matrix)
                if chances is not None:
                    doubt = 1 - rearranged(chances, completed(order, batch.lengths)).nan_to_num(1)
                    wrong = wrong + _TEACHERS_SHARE * doubt * (matrix - matrix.mT)
                wrong = wrong.where(pairs, 0)
                loss = loss + _PAIRWISE_WEIGHT * (wrong.sum((1, 2)) / pairs.sum((1, 2))).mean()
        return loss

    def validation_step(self, example: Example, _: int) -> None:
        batch, order, _chances = example
        tau = kendall_tau(ops.consensus(self.orderer.preferences(batch), batch.lengths), order)
        self.log("dev_tau", tau.mean(), batch_size=len(batch))

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        dense = [each for group in optimizer.param_groups if not group.get("rows") for each in group["params"]]
        torch.nn.utils.clip_grad_norm_(dense, 1.0)

    def configure_optimizers(self) -> Any:
        tables = {each.table for each in self.modules() if isinstance(each, Vocabulary)}
        groups: list[dict[str, Any]] = [
            {"params": [], "lr": self.rates.network},
            {"params": [], "lr": self.rates.pretrained},
            {"params": [], "lr": self.rates.words, "rows": True},
        ]
        for name, parameter in self.named_parameters():
            groups[2 if parameter in tables else int(".body." in name)]["params"].append(parameter)
        optimiser = TableAdamW(groups, weight_decay=self.rates.weight_decay, foreach=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, _triangle(self.trainer.estimated_stepping_batches))
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def _triangle(steps: float) -> Callable[[int], float]:
    return lambda step: min((step + 1) / (0.05 * steps), max(0.01, 1 - step / steps))
