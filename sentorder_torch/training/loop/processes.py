"""What Lightning is allowed to make of the process that it runs in: its cluster's variables, and its signals."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.utilities.exceptions import SIGTERMException

from ...errors import InputError
from ...runtime.signals import Terminated, set_handler


def cluster_plugins(devices: int, num_nodes: int) -> list[ClusterEnvironment]:
    """A cluster's settings count only for a fit that asks for several processes. With none, Lightning looks for one."""
    if devices * num_nodes == 1:
        return [LightningEnvironment()]
    if TorchElasticEnvironment.detect() or not SLURMEnvironment.detect():
        return []
    tasks = os.environ["SLURM_NTASKS"]
    if tasks == "1":  # which must start the others itself
        return [LightningEnvironment()]
    try:
        slurm = SLURMEnvironment(auto_requeue=False)
        slurm.validate_settings(devices, num_nodes)
        if slurm.world_size() == devices * num_nodes:
            return [slurm]
    except (RuntimeError, ValueError):
        pass
    raise InputError(
        f"SLURM's {tasks} tasks are not laid out as this fit's devices are; "
        f"start it with srun --nodes {num_nodes} --ntasks-per-node {devices}"
    )


class OwnSignals(pl.Callback):
    """Keeps the program's own handlers. Lightning exits with 0 on SIGTERM, and turns Ctrl-C into `SystemExit`."""

    def __init__(self) -> None:
        self.handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        self._restore()
        if trainer.received_sigterm:
            raise Terminated

    @contextmanager
    def around(self, trainer: pl.Trainer) -> Iterator[None]:
        try:
            yield
        except (Terminated, SIGTERMException):
            if trainer.strategy.launcher is not None:
                trainer.strategy.launcher.kill(signal.SIGTERM)
            raise Terminated from None
        except SystemExit as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise stop.__context__ from None
            raise
        finally:
            self._restore()

    def _restore(self) -> None:
        for number, handler in self.handlers.items():
            set_handler(number, handler)
