"""Logging ordering metrics during someone else's training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import Tensor
from torch.utils.data import DistributedSampler

from ..errors import InputError, check_choice
from ..metrics.running_mean import RunningMean
from . import torchmetrics as classes

Orders = Callable[[Any, Any, Any], Sequence[Tensor]]

_CLASSES = [getattr(classes, name) for name in classes.__all__]
_BY_NAME = {each.function.__name__: each for each in _CLASSES if issubclass(each, RunningMean)}


class MetricsHooks:
    """Logs `val_kendall_tau`, `test_kendall_tau` and so on, over all batches and processes, at the end of each loop.

    With several data loaders, a name ends in `/` and the loader's index. Rows that a distributed sampler repeats
    are counted once, if each item of the data set is one row.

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
        self._start(trainer.val_dataloaders, module)

    def on_test_epoch_start(self, trainer: Any, module: Any) -> None:
        self._start(trainer.test_dataloaders, module)

    def on_validation_batch_end(
        self, trainer: Any, module: Any, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        arguments = _returned(outputs) if self.orders is None else self.orders(module, batch, outputs)
        self._rows[dataloader_idx] += len(arguments[0])
        if self._rows[dataloader_idx] == self._repeated_rows[dataloader_idx]:
            arguments = [each[:-1] for each in arguments]
        for metric in self._running[dataloader_idx].values():
            metric.update(*arguments)

    on_test_batch_end = on_validation_batch_end

    def on_validation_epoch_end(self, trainer: Any, module: Any) -> None:
        self._log("val", module)

    def on_test_epoch_end(self, trainer: Any, module: Any) -> None:
        self._log("test", module)

    def _start(self, given: Any, module: Any) -> None:
        """Made for every loader now, so that a process that gets no batch still takes part in the reduction."""
        loaders = (
            list(given.values())
            if isinstance(given, Mapping)
            else given
            if isinstance(given, list | tuple)
            else [given]
        )
        self._running = [{name: _BY_NAME[name]().to(module.device) for name in self.names} for _ in loaders]
        self._rows, self._repeated_rows = [0] * len(loaders), list(map(_repeated_row, loaders))

    def _log(self, stage: str, module: Any) -> None:
        for loader, running in enumerate(self._running):
            suffix = f"/{loader}" if len(self._running) > 1 else ""
            for name, metric in running.items():
                # Already reduced, so the mean over processes changes nothing; it only stills Lightning's warning.
                module.log(f"{stage}_{name}{suffix}", metric.compute(), sync_dist=True)


def _repeated_row(loader: Any) -> int | None:
    """A distributed sampler evens the processes' shares by ending some with a repeat. Its number here, from 1."""
    sampler = getattr(loader, "sampler", None)
    if not isinstance(sampler, DistributedSampler) or not hasattr(sampler, "dataset"):
        return None
    dataset: Any = sampler.dataset
    return len(sampler) if len(range(sampler.rank, len(dataset), sampler.num_replicas)) < len(sampler) else None


def _returned(outputs: Any) -> Sequence[Tensor]:
    if not isinstance(outputs, Mapping) or not {"order", "reference"} <= outputs.keys():
        raise InputError('OrderingMetrics needs the step to return a dict with "order" and "reference", or orders=...')
    return [outputs[key] for key in ("order", "reference", "lengths") if key in outputs]
