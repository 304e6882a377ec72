"""Logging ordering metrics during someone else's training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor

from ..errors import InputError, check_choice
from ..integrations import torchmetrics as classes

Orders = Callable[[Any, Any, Any], Sequence[Tensor]]

_BY_NAME = {each.function.__name__: each for each in map(vars(classes).__getitem__, classes.__all__)}


class MetricsHooks:
    """Logs `val_kendall_tau`, `test_kendall_tau` and so on, over all batches and processes, at the end of each loop.

    With several data loaders, a name ends in `/` and the loader's index.

    Args:
        metrics: names of functions in `sentorder_torch.metrics`.
        orders: `(module, batch, step's result)` -> `(order, reference)` or `(order, reference, lengths or mask)`.
            By default, the step must return a dict with `"order"` and `"reference"`, and may add `"lengths"`.
    """

    def __init__(self, metrics: Sequence[str] = ("kendall_tau", "perfect_match"), orders: Orders | None = None) -> None:
        super().__init__()
        self.names, self.orders = [metrics] if isinstance(metrics, str) else list(metrics), orders
        for name in self.names:
            check_choice("metric", name, _BY_NAME)
        self._running: list[dict[str, Any]] = []

    def on_validation_epoch_start(self, trainer: Any, module: Any) -> None:
        self._start(trainer.num_sanity_val_batches if trainer.sanity_checking else trainer.num_val_batches, module)

    def on_test_epoch_start(self, trainer: Any, module: Any) -> None:
        self._start(trainer.num_test_batches, module)

    def on_validation_batch_end(
        self, trainer: Any, module: Any, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        arguments = _returned(outputs) if self.orders is None else self.orders(module, batch, outputs)
        for metric in self._running[dataloader_idx].values():
            metric.update(*arguments)

    on_test_batch_end = on_validation_batch_end

    def on_validation_epoch_end(self, trainer: Any, module: Any) -> None:
        self._log("val", module)

    def on_test_epoch_end(self, trainer: Any, module: Any) -> None:
        self._log("test", module)

    def _start(self, batches: object, module: Any) -> None:
        """Made for every loader now, so that a process that gets no batch still takes part in the reduction."""
        loaders = len(batches) if isinstance(batches, list) else 1
        self._running = [{name: _BY_NAME[name]().to(module.device) for name in self.names} for _ in range(loaders)]

    def _log(self, stage: str, module: Any) -> None:
        for loader, running in enumerate(self._running):
            suffix = f"/{loader}" if len(self._running) > 1 else ""
            for name, metric in running.items():
                # Already reduced, so the mean over processes changes nothing; it only stills Lightning's warning.
                module.log(f"{stage}_{name}{suffix}", metric.compute(), sync_dist=True)


def _returned(outputs: Any) -> Sequence[Tensor]:
    if not isinstance(outputs, Mapping) or not {"order", "reference"} <= outputs.keys():
        raise InputError('OrderingMetrics needs the step to return a dict with "order" and "reference", or orders=...')
    return [outputs[key] for key in ("order", "reference", "lengths") if key in outputs]
