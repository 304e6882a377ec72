"""The `transformer` recipe."""

import os
from collections.abc import Iterable

import torch

from ..errors import InputError
from ..extract import ExtractLike
from ..networks import Transformer
from ..orderer import Orderer
from .learning import OnEpoch, Plan, learn, network_of, seeded, train_and_dev
from .module import Rates
from .variation import Vary

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_HEAD_RATE = 5e-4


def fit_transformer(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dev: Iterable[ExtractLike] | None = None,
    init: Orderer | None = None,
    pretrained: str | os.PathLike[str] | None = None,
    epochs: int = 4,
    batch_size: int = 16,
    learning_rate: float = 1e-4,
    on_epoch: OnEpoch | None = None,
) -> Orderer:
    if init is not None and pretrained is not None:
        raise InputError("give a pretrained encoder or a model to start from, not both")
    precision = "32-true" if device.type == "cpu" else "bf16-mixed" if torch.cuda.is_bf16_supported() else "16-mixed"
    rates = Rates(_HEAD_RATE, pretrained=learning_rate, weight_decay=0.01)
    plan = Plan(epochs, batch_size, rates, Vary(), precision=precision)
    with seeded(seed, device):
        name = os.fspath(pretrained or DEFAULT_ENCODER)
        network = Transformer.from_pretrained(name) if init is None else network_of(init, Transformer)
        orderer = learn(network, *train_and_dev(corpus, dev, seed), plan, seed, device, on_epoch)
    origin = name if init is None else init.notes.get("pretrained")
    orderer.notes.update(recipe="transformer", init=None if init is None else "model", pretrained=origin)
    return orderer
