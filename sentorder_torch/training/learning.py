"""What the learned recipes share: held-back texts, training with early stopping, final weights and calibration."""

import logging
import random
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import TypeVar

import pytorch_lightning as pl
import torch
from torch import Tensor

from ..errors import InputError, SentorderWarning, check_count
from ..experts.learned import LEARNED
from ..extract import Extract, ExtractLike, as_extracts
from ..networks import Network
from ..orderer import Orderer
from .data import OrderingData, Teacher, Variation
from .module import OrderingModule, Rates
from .overlap import neighbour_hashes
from .weighing import Weigher, calibration_on

OnEpoch = Callable[[int, float], object]
Kind = TypeVar("Kind", bound=Network)

_HELD_BACK_SHARE, _MOST_HELD_BACK = 0.1, 2000
_NOISE_OF_ONE_TEXT, _PATIENCE = 0.15, 3
_TEXTS_FOR_SEPARATE_WEIGHTS = 200


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    rates: Rates
    vary: Variation | None
    least_steps: int = 1
    precision: str = "32-true"
    teacher: Teacher | None = None

    def __post_init__(self) -> None:
        check_count("epochs", self.epochs)
        check_count("batch_size", self.batch_size)
        if not 0 < max(self.rates.network, self.rates.pretrained) < 1:
            raise InputError("learning_rate must be above 0 and below 1")


def train_and_dev(
    corpus: Iterable[ExtractLike], dev: Iterable[ExtractLike] | None, seed: int
) -> tuple[list[Extract], list[Extract]]:
    """Without `dev`, a tenth of the corpus is held back, in whole groups. No dev text is also trained on."""
    train = _bare(corpus)
    if dev is None:
        units = [("text", index) if text.group is None else str(text.group) for index, text in enumerate(train)]
        distinct = list(dict.fromkeys(units))
        if len(distinct) < 2:
            raise InputError("the corpus needs two or more texts or groups of two or more sentences, or else a dev one")
        share = min(_HELD_BACK_SHARE, _MOST_HELD_BACK / len(train))
        held = set(random.Random(seed).sample(distinct, max(1, round(share * len(distinct)))))
        dev_texts = [text for text, unit in zip(train, units, strict=True) if unit in held]
        train = [text for text, unit in zip(train, units, strict=True) if unit not in held]
    else:
        dev_texts = _bare(dev)
    if not train or not dev_texts:
        raise InputError(f"the {'dev ' * bool(train)}corpus has no text of two or more sentences")
    known = {pair for text in train for pair in neighbour_hashes(text)}
    unseen = [text for text in dev_texts if not known.issuperset(neighbour_hashes(text))]
    if not unseen:
        message = "every dev text is also in the corpus, so early stopping and confidence will be too hopeful"
        warnings.warn(message, SentorderWarning, stacklevel=4)
    return train, unseen or dev_texts


def _bare(corpus: Iterable[ExtractLike]) -> list[Extract]:
    """A network reads only the sentences, so source documents need not be kept in memory."""
    texts = (text for text in as_extracts(corpus) if len(text) > 1)
    return [Extract(text.sentences, references=text.references, id=text.id, group=text.group) for text in texts]


def network_of(model: object, kind: type[Kind]) -> Kind:
    """A copy of it, to train on."""
    for each in model.modules() if isinstance(model, Orderer) else ():
        if isinstance(each, kind):
            return deepcopy(each).cpu()
    raise InputError(f"init must be a model with a {kind.name} network")


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """The global generators are as they were afterwards."""
    devices = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for each in devices:
            with torch.cuda.device(each):
                torch.cuda.manual_seed(seed)
        yield


def learn(
    network: Network,
    train: Sequence[Extract],
    dev: Sequence[Extract],
    plan: Plan,
    seed: int,
    device: torch.device,
    on_epoch: OnEpoch | None,
) -> Orderer:
    """`dev` chooses the epoch, and then sets the experts' weights and the calibration."""
    experts = [each(network) for each in LEARNED]
    orderer = Orderer(experts, [1.0] * len(experts), decoder="consensus", keep_date_order=True)
    for text in dev:
        network.check(text)
    data = OrderingData(
        orderer._reading(False), train, dev, plan.batch_size, seed, plan.vary, plan.teacher, plan.least_steps
    )
    best = _EarlyStopping(network, _NOISE_OF_ONE_TEXT / len(dev) ** 0.5, on_epoch)
    with _quietly():
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[device.index or 0] if device.type == "cuda" else 1,
            precision=plan.precision,  # type: ignore[arg-type]
            max_epochs=plan.epochs,
            callbacks=[best],
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(OrderingModule(orderer.train(), plan.rates), datamodule=data)
    network.load_state_dict(best.state)
    orderer.zero_grad()
    weigher = Weigher("gradient", None, seed, as_one=len(dev) < _TEXTS_FOR_SEPARATE_WEIGHTS)
    weigher.watch(orderer.to(device).eval(), dev)
    weigher.weigh(orderer)
    orderer.calibration, tau = calibration_on(orderer, dev, seed)
    orderer.notes.update(seed=seed, examples=len(train), dev_examples=len(dev), epoch=best.epoch, dev_tau=tau)
    return orderer


class _EarlyStopping(pl.Callback):
    """Keeps the last epoch within `noise` of the best, since on a few texts the best one is mostly luck."""

    def __init__(self, network: Network, noise: float, on_epoch: OnEpoch | None) -> None:
        self.network, self.noise, self.on_epoch = network, noise, on_epoch
        self.epoch, self.tau, self.state = 0, -2.0, dict[str, Tensor]()

    def on_validation_end(self, trainer: pl.Trainer, _: pl.LightningModule) -> None:
        epoch, tau = trainer.current_epoch + 1, round(float(trainer.callback_metrics["dev_tau"]), 4)
        if tau >= self.tau - self.noise:
            self.epoch, self.tau = epoch, max(tau, self.tau)
            self.state = {key: value.to("cpu", copy=True) for key, value in self.network.state_dict().items()}
        trainer.should_stop |= epoch - self.epoch >= _PATIENCE
        if self.on_epoch is not None:
            self.on_epoch(epoch, tau)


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
