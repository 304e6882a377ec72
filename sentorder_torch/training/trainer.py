"""Running Lightning for a recipe: where, in what precision, with early stopping and checkpoints."""

import logging
import os
import random
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, get_args

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch import nn

from ..data.extract import Extract
from ..errors import InputError, SentorderWarning, check_choice, check_count
from ..io.output import check_writable, remove_unfinished, replacing
from ..orderer import Orderer
from ..runtime.devices import usable_device
from ..runtime.forks import ProcessLock
from ..runtime.signals import Terminated, set_handler
from .checkpoints import CHECKPOINT_VERSION, LAST_CHECKPOINT, resumable
from .data import DataHooks, Regimen
from .module import ModuleHooks

OnEpoch = Callable[[int, float], object]
Precision = Literal["32-true", "bf16-mixed", "16-mixed"]

_NOISE_OF_ONE_TEXT = 0.15
_PATIENCE = 3
_one_fit_at_a_time = ProcessLock()


@dataclass(frozen=True)
class Setting:
    """What a fit runs on, and reports to. With several `devices`, `device` is the first."""

    device: torch.device
    seed: int = 0
    devices: int = 1
    num_nodes: int = 1
    precision: Precision = "32-true"
    checkpoints: str | os.PathLike[str] | None = None
    on_epoch: OnEpoch | None = None

    def __post_init__(self) -> None:
        if not -(2**63) <= self.seed < 2**64:
            raise InputError(f"seed must fit in 64 bits, got {self.seed}")
        check_count("devices", self.devices)
        check_count("num_nodes", self.num_nodes)
        check_choice("precision", self.precision, get_args(Precision))
        if self.device.type == "cuda":
            usable_device(f"cuda:{(self.device.index or 0) + self.devices - 1}")
        elif self.precision == "16-mixed":
            raise InputError("16-mixed needs a GPU; use bf16-mixed")
        if self.checkpoints is not None:
            check_writable(Path(self.checkpoints))

    @property
    def last_checkpoint(self) -> Path | None:
        return None if self.checkpoints is None else Path(self.checkpoints, LAST_CHECKPOINT)


class RecipeModule(ModuleHooks, pl.LightningModule):
    """The steps and the optimiser, for the trainer that recipes use."""


class RecipeData(DataHooks, pl.LightningDataModule):
    """The batches for that trainer, under a recipe's own regimen."""

    def __init__(
        self,
        orderer: Orderer,
        train: Sequence[Extract],
        dev: Sequence[Extract],
        regimen: Regimen,
        *,
        batch_size: int,
        seed: int,
    ) -> None:
        super().__init__(orderer, train, dev, batch_size=batch_size, seed=seed)
        self._regimen = regimen


@contextmanager
def seeded(setting: Setting) -> Iterator[None]:
    """The global generators are as they were afterwards. Dropout draws from them, so threads take turns to fit."""
    gpus = [setting.device] if setting.device.type == "cuda" else []
    with _one_fit_at_a_time.held(), torch.random.fork_rng(gpus), torch.enable_grad():
        torch.default_generator.manual_seed(setting.seed)
        yield


def train(module: RecipeModule, data: RecipeData, epochs: int, setting: Setting, task: str) -> int:
    """Leaves the model at the epoch that it returns, on this process's device. `task` names what a checkpoint is of."""
    on_gpu = setting.device.type == "cuda"
    first = setting.device.index or 0
    stopping = _EarlyStopping(module.orderer, _NOISE_OF_ONE_TEXT / len(data.dev) ** 0.5, setting, task)
    signals = OwnSignals()
    callbacks: list[pl.Callback] = [signals, stopping]
    resumed = None
    if (last := setting.last_checkpoint) is not None:
        resumed = resumable(last, task)
        options: dict[str, Any] = {"enable_version_counter": False, "save_on_train_epoch_end": True}
        callbacks.append(ModelCheckpoint(last.parent, last.stem, **options))
    with _quietly():
        trainer = pl.Trainer(
            accelerator=setting.device.type,
            devices=list(range(first, first + setting.devices)) if on_gpu else setting.devices,
            num_nodes=setting.num_nodes,
            precision=setting.precision,
            max_epochs=epochs,
            callbacks=callbacks,
            plugins=[WholeCheckpoints(), *cluster_plugins(setting.devices, setting.num_nodes)],
            default_root_dir=os.devnull,  # under SLURM, Lightning resumes from any hpc_ckpt_N.ckpt that is here
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=setting.checkpoints is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        with signals.around(trainer):
            trainer.fit(module, datamodule=data, ckpt_path=resumed, weights_only=True)
    module.orderer.load_state_dict(stopping.state)
    module.orderer.to(trainer.strategy.root_device)
    return stopping.epoch


class _EarlyStopping(pl.Callback):
    """Keeps the last epoch within `noise` of the best, since on a few texts the best one is mostly luck.

    Checkpoints file its state under the name of this class, so that must not change.
    """

    def __init__(self, model: nn.Module, noise: float, setting: Setting, task: str) -> None:
        self.model = model
        self.noise = noise
        self.setting = setting
        self.task = task
        self.epoch = 0
        self.tau = -2.0
        self.state = dict[str, torch.Tensor]()

    def on_train_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        trainer.should_stop |= trainer.current_epoch - self.epoch >= _PATIENCE

    def on_train_batch_start(self, trainer: pl.Trainer, module: pl.LightningModule, batch: Any, index: int) -> None:
        if index == 0:  # dropout then draws the same, whether or not the fit was resumed
            seed = random.Random(f"{self.setting.seed} {trainer.current_epoch} {trainer.global_rank}").getrandbits(63)
            (torch.cuda.manual_seed if module.device.type == "cuda" else torch.default_generator.manual_seed)(seed)

    def on_validation_start(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        if not all(each.isfinite().all() for each in self.model.parameters()):
            raise InputError(
                f"training diverged in epoch {trainer.current_epoch + 1}: the weights are no longer finite; "
                "try a lower learning rate, or the precision 32-true"
            )

    def on_validation_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        epoch = trainer.current_epoch + 1
        tau = round(float(trainer.callback_metrics["val_kendall_tau"]), 4)
        if tau >= self.tau - self.noise:
            self.epoch = epoch
            self.tau = max(tau, self.tau)
            copies = dict[int, torch.Tensor]()
            for key, value in self.model.state_dict(keep_vars=True).items():
                if id(value) not in copies:  # experts share their network
                    copies[id(value)] = value.detach().to("cpu", copy=True)
                self.state[key] = copies[id(value)]
        trainer.should_stop |= epoch - self.epoch >= _PATIENCE
        if self.setting.on_epoch is not None and trainer.is_global_zero:
            self.setting.on_epoch(epoch, tau)

    def on_save_checkpoint(self, trainer: pl.Trainer, _: pl.LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["sentorder"] = [CHECKPOINT_VERSION, self.task]

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self.epoch, "tau": self.tau, "state": self.state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.epoch = state["epoch"]
        self.tau = state["tau"]
        self.state = state["state"]


@contextmanager
def _quietly() -> Iterator[None]:
    """Lightning's tips are for someone who holds the trainer."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        try:
            for logger in loggers:
                logger.setLevel(logging.WARNING)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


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


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own writer copies over the last checkpoint from the temporary folder, and hides some failures."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        path = Path(path)
        content = BytesIO()  # `torch.save` does not pass on the cause of a failed write
        torch.save(checkpoint, content)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            remove_unfinished(path)
            with replacing(path) as file:
                file.write(content.getbuffer())
        except OSError as error:
            # To stop would lose this epoch for certain.
            message = f"cannot save {path} ({error.strerror}); the fit goes on, but could not resume from this epoch"
            warnings.warn(message, SentorderWarning, stacklevel=1)  # what seems to come from Lightning is hidden
