"""The `transformer` recipe."""

import os
from collections.abc import Iterable

import torch

from ...data.extract import ExtractLike
from ...errors import InputError
from ...networks import Transformer
from ...orderer import Orderer
from ..loop.data import Vary
from ..loop.trainer import OnEpoch, Precision, Setting, seeded
from .learning import Plan, check_rate, learn, network_of, starting_model, train_and_dev
from .lexical import adapt, reads_pairs

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
_ENCODER_RATE = 1e-4
_HEAD_RATE = 5e-4


def fit_transformer(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dev: Iterable[ExtractLike] | None = None,
    init: Orderer | str | os.PathLike[str] | None = None,
    pretrained: str | os.PathLike[str] | None = None,
    epochs: int = 4,
    batch_size: int = 16,
    learning_rate: float | None = None,
    devices: int = 1,
    num_nodes: int = 1,
    precision: Precision | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    on_epoch: OnEpoch | None = None,
) -> Orderer:
    if init is not None and pretrained is not None:
        raise InputError("give a pretrained encoder or a model to start from, not both")
    if precision is None:
        precision = (
            "32-true" if device.type == "cpu" else "bf16-mixed" if torch.cuda.is_bf16_supported() else "16-mixed"
        )
    setting = Setting(device, seed, devices, num_nodes, precision, checkpoints, on_epoch)
    start = starting_model(init)
    if start is not None and reads_pairs(start):
        orderer = adapt(start, corpus, dev, setting, epochs, batch_size, learning_rate)
        orderer.notes.update(recipe="transformer")
        return orderer
    learning_rate = _ENCODER_RATE if learning_rate is None else learning_rate
    check_rate(learning_rate)
    rates = {"learning_rate": _HEAD_RATE, "pretrained_learning_rate": learning_rate, "weight_decay": 0.01}
    plan = Plan(epochs, batch_size, rates, Vary())
    with seeded(setting):
        name = os.fspath(pretrained or DEFAULT_ENCODER)
        network = Transformer.from_pretrained(name) if start is None else network_of(start, Transformer)
        orderer = learn(network, *train_and_dev(corpus, dev, seed, network.check), plan, setting)
    origin = name if start is None else start.notes.get("pretrained")
    orderer.notes.update(recipe="transformer", init=None if init is None else "model", pretrained=origin)
    return orderer
