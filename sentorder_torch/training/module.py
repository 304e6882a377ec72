"""The steps and the optimiser that train an orderer's networks."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import losses, ops
from ..errors import InputError
from ..metrics import kendall_tau
from ..metrics.running_mean import RunningMean
from ..networks import Transformer
from ..networks.vocabulary import Vocabulary
from ..orderer import ModelLike, as_orderer
from .data import Example

_FIRST_SQUARE = 1e-4


class TableAdamW(torch.optim.AdamW):
    """A group marked `"rows": True` may have sparse gradients, and only the rows that they touch are updated.

    Adam would move the vector of a word seen once as far as that of a common one, and so learn the corpus by heart.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            for table in group["params"] if group.get("rows") else ():
                if table.grad is not None:
                    self._update_rows(table, table.grad, group["lr"])
                    table.grad = None
        super().step()
        return loss

    @torch.no_grad()
    def _update_rows(self, table: Tensor, gradient: Tensor, rate: float) -> None:
        if not self.state[table]:
            self.state[table] = {"step": torch.tensor(0.0), "squares": table.new_full((len(table),), _FIRST_SQUARE)}
        squares = self.state[table]["squares"]
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
            squares[rows] += values.square().mean(1)
            table.index_add_(0, rows, values * squares[rows, None].rsqrt(), alpha=-rate)
        else:
            squares += gradient.square().mean(1)
            table.addcmul_(gradient, squares[:, None].rsqrt(), value=-rate)


class _KendallTau(RunningMean, function=kendall_tau):
    pass


class ModuleHooks(torch.nn.Module):
    """Trains every parameter of `orderer`, in place, on the likelihood of the right orders and a pairwise loss.

    It logs `train_loss`, and `val_kendall_tau` by consensus decoding. Each rate rises over the first twentieth of the
    steps, and then falls in a line. Training ends an orderer's calibration, so its results then have no confidence.
    `load_from_checkpoint` needs `orderer=`, a model of the same shape.

    Args:
        orderer: a model, or the name or folder of one to load. It is kept in the attribute of this name.
        learning_rate: for all but a lexical network's table of words and a transformer's pretrained encoder.
        word_learning_rate, pretrained_learning_rate: for those.
    """

    trainer: Any
    log: Callable[..., None]

    def __init__(
        self,
        orderer: ModelLike,
        *,
        learning_rate: float = 1e-3,
        word_learning_rate: float = 0.3,
        pretrained_learning_rate: float = 1e-4,
        weight_decay: float = 0.1,
        pairwise_weight: float = 2.0,
    ) -> None:
        super().__init__()
        orderer = as_orderer(orderer, "orderer")
        if not any(each.requires_grad for each in orderer.parameters()):
            raise InputError("the model has no parameter to train; weigh its experts with the recipe weights")
        self.orderer = orderer
        self.pairwise_weight = pairwise_weight
        self.tau = _KendallTau(check_values=False)
        self.rates = (learning_rate, pretrained_learning_rate, word_learning_rate)
        self.weight_decay = weight_decay

    def on_fit_start(self) -> None:
        self.orderer.train().calibration = None
        self.orderer.notes.pop("built_in", None)  # checkpoints take that name to stand for the weights

    def on_fit_end(self) -> None:
        self.orderer.eval().zero_grad()

    def training_step(self, example: Example, _: int) -> Tensor:
        preferences = self.orderer.preferences(example.batch)
        given = (example.order, example.batch.lengths)
        options: dict[str, Any] = {"reduction": "none", "check_values": False}
        each_text = losses.listwise(preferences, *given, weights=self.orderer.weights, **options)
        for each in preferences:
            if isinstance(each, ops.Pairwise) and each.matrix.requires_grad:
                each_text = each_text + self.pairwise_weight * losses.pairwise(each, *given, **options)
        loss = (each_text * example.weights).sum()
        self.log("train_loss", loss.detach(), batch_size=len(example.batch))
        return loss

    def validation_step(self, example: Example, _: int) -> dict[str, Tensor]:
        lengths = example.batch.lengths
        preferences = self.orderer.preferences(example.batch)
        order = ops.consensus(preferences, lengths, weights=self.orderer.weights)
        counted = lengths * (example.weights > 0)
        self.tau.update(order, example.order, counted)
        return {"order": order, "reference": example.order, "lengths": counted}

    def on_validation_epoch_end(self) -> None:
        self.log("val_kendall_tau", self.tau.compute(), sync_dist=True)
        self.tau.reset()

    def test_step(self, example: Example, index: int) -> dict[str, Tensor]:
        return self.validation_step(example, index)

    def on_test_epoch_end(self) -> None:
        self.log("test_kendall_tau", self.tau.compute(), sync_dist=True)
        self.tau.reset()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.orderer.calibration = None

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        """Clip to a norm of 1 unless the trainer says otherwise, but leave the word table's sparse gradients."""
        dense = [each for group in optimizer.param_groups if not group.get("rows") for each in group["params"]]
        clip = torch.nn.utils.clip_grad_value_ if gradient_clip_algorithm == "value" else torch.nn.utils.clip_grad_norm_
        if gradient_clip_val != 0:
            clip(dense, gradient_clip_val or 1.0)

    def configure_optimizers(self) -> Any:
        parts = list(self.orderer.modules())
        # Each parameter's index in `rates`; the others have the first.
        kinds = {each: 1 for part in parts if isinstance(part, Transformer) for each in part.body.parameters()}
        kinds |= {part.table: 2 for part in parts if isinstance(part, Vocabulary)}
        groups = [
            {
                "params": [each for each in self.parameters() if kinds.get(each, 0) == kind],
                "lr": rate,
                "rows": kind == 2,
            }
            for kind, rate in enumerate(self.rates)
        ]
        optimiser = TableAdamW(groups, weight_decay=self.weight_decay, foreach=True)
        steps = self.trainer.estimated_stepping_batches
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / min(0.05 * steps, 10_000), max(0.01, 1 - step / steps))
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
