"""Running Lightning for a recipe: where, in what precision, with early stopping and checkpoints."""

import logging
import os
import random
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast, get_args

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
from ..errors import InputError, check_choice, check_count
from ..experts.learned import LEARNED
from ..io.output import check_writable
from ..models.migrations import CHECKPOINT_FORMAT, CheckpointHeader, PlannedFit
from ..networks import Network
from ..orderer import Orderer
from ..runtime.devices import usable_device
from ..runtime.forks import ProcessLock
from ..runtime.signals import Terminated, set_handler
from .checkpoints import LAST_CHECKPOINT, header_of, read_checkpoint, write_checkpoint
from .data import DataHooks, Example, excerpt
from .module import ModuleHooks
from .words import all_hashes, frequent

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

    @property
    def resumes(self) -> bool:
        return self.last_checkpoint is not None and self.last_checkpoint.exists()


@dataclass(frozen=True)
class Hyperparameters:
    """What a recipe chooses.

    Attributes:
        module_options: the arguments of `ModuleHooks`, such as its learning rates.
        thinned_share: the share of texts that lose some of their sentences in each epoch.
        least_steps: in an epoch. A small corpus is gone through more than once.
    """

    epochs: int
    batch_size: int
    module_options: dict[str, float]
    thinned_share: float = 0.0
    least_steps: int = 1


class Trained(NamedTuple):
    orderer: Orderer
    """The network's three experts, as they were after `epoch`, on this process's device."""
    epoch: int
    keeps_cues: bool


class _Module(ModuleHooks, pl.LightningModule):
    pass


class _Data(DataHooks, pl.LightningDataModule):
    pass


@contextmanager
def seeded(setting: Setting) -> Iterator[None]:
    """Seed the global generators, and restore them afterwards. Dropout draws from them, so threads take turns."""
    gpus = [setting.device] if setting.device.type == "cuda" else []
    with _one_fit_at_a_time.held(), torch.random.fork_rng(gpus), torch.enable_grad():
        torch.default_generator.manual_seed(setting.seed)
        yield


def train(
    network: Network,
    train_texts: Sequence[Extract],
    dev_texts: Sequence[Extract],
    chosen: Hyperparameters,
    setting: Setting,
    built_in: str | None,
) -> Trained:
    """Train a network in place, or resume doing so. `built_in` names the built-in model that it is from, if any."""
    experts = [each(network) for each in LEARNED]
    orderer = Orderer(experts, [1.0] * len(experts), decoder="consensus", keep_date_order=True)
    module = _Module(orderer, **chosen.module_options)
    data = _Data(orderer, train_texts, dev_texts, batch_size=chosen.batch_size, seed=setting.seed)
    data._augment = partial(excerpt, thinned_share=chosen.thinned_share)
    data._least_steps = chosen.least_steps
    signals = _ProgramsSignals()
    stopping = _EarlyStopping(orderer, _NOISE_OF_ONE_TEXT / len(dev_texts) ** 0.5, setting)
    callbacks: list[pl.Callback] = [signals, stopping]
    plugins: list[Any] = cluster_plugins(setting.devices, setting.num_nodes)
    keeps_cues = True
    if (last := setting.last_checkpoint) is not None:
        options = (chosen.epochs, chosen.batch_size, chosen.module_options, setting.seed)
        texts = [*train_texts, *dev_texts]
        planned = PlannedFit(
            header=header_of(options, texts, network, built_in),
            options=options,
            texts=texts,
            network=network,
            learning_rates=module.rates,
            epochs=chosen.epochs,
            steps_per_epoch=len(data.train_dataloader()),
            words=lambda: (frequent(train_texts, None).hashes, all_hashes(train_texts)),
            dev_tau=partial(_dev_tau, module, data),
            dev_noise=stopping.noise,
        )
        plugins.append(files := _CheckpointFiles(last, planned))
        callbacks.append(
            ModelCheckpoint(last.parent, last.stem, enable_version_counter=False, save_on_train_epoch_end=True)
        )
        keeps_cues = files.header["keeps_cues"]
    first = setting.device.index or 0
    with _quietly():
        trainer = pl.Trainer(
            accelerator=setting.device.type,
            devices=list(range(first, first + setting.devices)) if setting.device.type == "cuda" else setting.devices,
            num_nodes=setting.num_nodes,
            precision=setting.precision,
            max_epochs=chosen.epochs,
            callbacks=callbacks,
            plugins=plugins,
            default_root_dir=os.devnull,  # under SLURM, Lightning resumes from any hpc_ckpt_N.ckpt that is here
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=setting.checkpoints is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        with signals.around(trainer):
            trainer.fit(module, datamodule=data, ckpt_path=last if setting.resumes else None)
    orderer.load_state_dict(stopping.state)
    return Trained(orderer.to(trainer.strategy.root_device).eval(), stopping.epoch, keeps_cues)


@torch.no_grad()
def _dev_tau(module: _Module, data: _Data, state: dict[str, torch.Tensor]) -> float:
    """Validate these weights, without a trainer."""
    module = _Module(deepcopy(module.orderer).eval())
    module.orderer.load_state_dict(state)
    for example in data.val_dataloader():
        module.validation_step(cast(Example, example), 0)
    return float(module.tau.compute())


class _CheckpointFiles(TorchCheckpointIO):
    """Lightning's own writer copies over the last checkpoint from the temporary folder, and hides some failures."""

    def __init__(self, path: Path, fit: PlannedFit) -> None:
        self.stored = [read_checkpoint(path, fit)] if path.exists() else []
        self.header: CheckpointHeader = self.stored[0]["sentorder"][1] if self.stored else fit.header

    def load_checkpoint(self, *_: Any, **__: Any) -> dict[str, Any]:
        return self.stored.pop()

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        write_checkpoint(checkpoint | {"sentorder": [CHECKPOINT_FORMAT, self.header]}, Path(path))


class _EarlyStopping(pl.Callback):
    """Keeps the last epoch within `noise` of the best, since on a few texts the best one is mostly luck.

    Checkpoints file its state under the name of this class, so that must not change.
    """

    def __init__(self, model: nn.Module, noise: float, setting: Setting) -> None:
        self.model = model
        self.noise = noise
        self.setting = setting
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

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self.epoch, "tau": self.tau, "state": self.state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.epoch = state["epoch"]
        self.tau = state["tau"]
        self.state = state["state"]


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide Lightning's tips and warnings, which are about a trainer that our users never see."""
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
    """Heed a cluster's variables only if several processes are asked for. An empty list lets Lightning detect one."""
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


class _ProgramsSignals(pl.Callback):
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
