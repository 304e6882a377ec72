"""The recipes that train a network: `lexical` and `transformer`. `fit` describes their options."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import TypeVar

import torch

from ..data.extract import Extract, ExtractLike
from ..errors import InputError, check_count
from ..experts.cues import Cues
from ..networks import Lexical, Network, PairReader, Transformer
from ..networks.pair_reader import EncoderCache
from ..networks.vocabulary import Vocabulary
from ..orderer import ModelLike, Orderer, as_orderer
from ..runtime.devices import has_bfloat16
from ..text.japanese import Analyser
from . import trainer
from .checkpoints import CheckpointMismatch
from .coherence_recipe import learn_coherence
from .corpus import train_and_dev
from .trainer import Hyperparameters, OnEpoch, Precision, Setting, seeded
from .weighing import Weigher, calibration_on
from .words import frequent, pretrained_vectors

Kind = TypeVar("Kind", bound=Network)

_DIMENSIONS = 64
_DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
_TEXTS_FOR_SEPARATE_WEIGHTS = 200
_WEIGHT_RANGE = (0.1, 4.0)  # the experts were trained at 1; dev may temper them, but not turn them round


def fit_lexical(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dev: Iterable[ExtractLike] | None = None,
    init: ModelLike | None = "auto",
    word_vectors: str | None = None,
    analyser: Analyser | None = None,
    epochs: int = 8,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    devices: int = 1,
    num_nodes: int = 1,
    precision: Precision = "32-true",
    checkpoints: str | os.PathLike[str] | None = None,
    on_epoch: OnEpoch | None = None,
) -> Orderer:
    setting = Setting(device, seed, devices, num_nodes, precision, checkpoints, on_epoch)
    _check_options(epochs, batch_size, learning_rate)
    if word_vectors is not None and init not in (None, "auto"):
        raise InputError("give word vectors or a model to start from, not both")
    given = None if init is None or init == "auto" else as_orderer(init, "init")
    if given is not None and _has_pair_reader(given) and analyser is None:
        return _adapt(given, corpus, dev, setting, epochs, batch_size or 16, learning_rate, "lexical")
    train, held_back = train_and_dev(corpus, dev, seed)
    size = batch_size or min(64, max(8, len(train) // 64))

    def fit_from(start: Orderer | None, origin: str | None) -> Orderer:
        chosen = _for_lexical(epochs, size, learning_rate, len(train), is_fresh=start is None)
        with seeded(setting):
            network = Lexical(Vocabulary(_DIMENSIONS), analyser) if start is None else _network_of(start, Lexical)
            if analyser not in (None, network.analyser):
                raise InputError(f"the model to start from was not fitted with the analyser {analyser}")
            vectors = None if word_vectors is None else pretrained_vectors(word_vectors, train)
            network.vocabulary.extend(*frequent(train, network.analyser), vectors)
            network.regularise(dropout=0.3, word_dropout=0.3)
            orderer = _learn(network, train, held_back, chosen, setting, start)
        network.vocabulary.absorb_prior()
        orderer.notes.update(recipe="lexical", init=origin, word_vectors=word_vectors)
        return orderer

    if init != "auto" or analyser is not None or word_vectors is not None:
        return fit_from(given, None if given is None else "model")
    default = Orderer.load()
    if setting.resumes:  # a stopped fit keeps the start that it chose, though this `default` may know other words
        with suppress(CheckpointMismatch):
            return fit_from(default, "default")
    elif _is_familiar(train, default):
        return fit_from(default, "default")
    return fit_from(None, None)


def _for_lexical(epochs: int, batch_size: int, rate: float | None, texts: int, is_fresh: bool) -> Hyperparameters:
    """A network that already knows the language needs fewer steps, and smaller ones for its words."""
    rate = rate or (1e-3 if is_fresh else 2e-3)
    options = {"learning_rate": rate, "word_learning_rate": rate * (300 if is_fresh else 100)}
    if is_fresh:
        return Hyperparameters(epochs, batch_size, options, thinned_share=0.1, least_steps=50)
    options["pairwise_weight"] = 6.0
    return Hyperparameters(epochs, batch_size, options, thinned_share=0.1, least_steps=_few_steps(texts, batch_size))


@torch.no_grad()
def _is_familiar(texts: Sequence[Extract], model: Orderer) -> bool:
    """Return whether the model knows the language of two thirds of a sample of the texts."""
    sample = [Extract(text.sentences[:16]) for text in texts[:: max(1, len(texts) // 100)]]
    unfamiliar = _network_of(model, Lexical)(model.ensemble.batch(sample).to(model.device)).unfamiliar
    return bool(unfamiliar.float().mean() < 1 / 3)


def fit_transformer(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dev: Iterable[ExtractLike] | None = None,
    init: ModelLike | None = None,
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
    if precision is None and device.type == "cuda":
        precision = "bf16-mixed" if has_bfloat16(device) else "16-mixed"
    setting = Setting(device, seed, devices, num_nodes, precision or "32-true", checkpoints, on_epoch)
    _check_options(epochs, batch_size, learning_rate)
    start = None if init is None else as_orderer(init, "init")
    if start is not None and _has_pair_reader(start):
        return _adapt(start, corpus, dev, setting, epochs, batch_size, learning_rate, "transformer")
    options = {"learning_rate": 5e-4, "pretrained_learning_rate": learning_rate or 1e-4, "weight_decay": 0.01}
    name = os.fspath(pretrained or _DEFAULT_ENCODER)
    with seeded(setting):
        network = Transformer.from_pretrained(name) if start is None else _network_of(start, Transformer)
        train, held_back = train_and_dev(corpus, dev, seed, network.check)
        orderer = _learn(network, train, held_back, Hyperparameters(epochs, batch_size, options), setting, None)
    origin = name if start is None else start.notes.get("pretrained")
    orderer.notes.update(recipe="transformer", init=None if init is None else "model", pretrained=origin)
    return orderer


def _adapt(
    start: Orderer,
    corpus: Iterable[ExtractLike],
    dev: Iterable[ExtractLike] | None,
    setting: Setting,
    epochs: int,
    batch_size: int,
    learning_rate: float | None,
    recipe: str,
) -> Orderer:
    """Train all of a model like `accurate` but its encoder. Each pair is encoded once, so later epochs are quick."""
    rate = learning_rate or 5e-4
    options = {"learning_rate": rate, "word_learning_rate": rate * 200, "pairwise_weight": 4.0}
    with seeded(setting):
        network = _network_of(start, PairReader)
        train, held_back = train_and_dev(corpus, dev, setting.seed, network.check)
        network.lexical.vocabulary.extend(*frequent(train, None))
        network.lexical.regularise(dropout=0.2, word_dropout=0.2)
        network.encoder_cache = EncoderCache()
        chosen = Hyperparameters(epochs, batch_size, options, least_steps=_few_steps(len(train), batch_size))
        orderer = _learn(network, train, held_back, chosen, setting, start)
    network.encoder_cache = None
    orderer.notes.update(init=start.notes.get("built_in", "model"), recipe=recipe)
    return orderer


def _learn(
    network: Lexical | PairReader | Transformer,
    train: Sequence[Extract],
    dev: Sequence[Extract],
    chosen: Hyperparameters,
    setting: Setting,
    start: Orderer | None,
) -> Orderer:
    """Train a network that is from the model `start`. `dev` chooses the epoch, the weights and the calibration."""
    built_in = None if start is None else start.notes.get("built_in")
    orderer, epoch, keeps_cues = trainer.train(network, train, dev, chosen, setting, built_in)
    weigher = Weigher("gradient", None, setting.seed, as_one=len(dev) < _TEXTS_FOR_SEPARATE_WEIGHTS)
    weigher.watch(orderer.ensemble, dev)
    weigher.weigh(orderer)
    orderer.weights.clamp_(*_WEIGHT_RANGE)
    if start is not None and keeps_cues:
        # Cues are not weighed: a corpus with few of them must not stop a numbering from binding.
        cues = [deepcopy(each, {id(each.network): network}) for each in start.experts if isinstance(each, Cues)]
        weights = [*orderer.weights.tolist(), *[1.0] * len(cues)]
        ensemble = orderer.ensemble
        orderer = Orderer([*ensemble.experts, *cues], weights, **ensemble.settings.as_dict()).to(ensemble.device).eval()
    orderer.calibration, tau = calibration_on(orderer.ensemble, dev, setting.seed)
    learn_coherence(orderer, network, start, train, dev, setting.seed)
    orderer.notes.update(seed=setting.seed, examples=len(train), dev_examples=len(dev), epoch=epoch, dev_tau=tau)
    return orderer


def _check_options(epochs: int, batch_size: int | None, learning_rate: float | None) -> None:
    check_count("epochs", epochs)
    if batch_size is not None:
        check_count("batch_size", batch_size)
    if learning_rate is not None and not 0 < learning_rate < 1:
        raise InputError(f"learning_rate must be above 0 and below 1, got {learning_rate}")


def _few_steps(texts: int, batch_size: int) -> int:
    """Return the least steps in an epoch of fine-tuning: 15, or two passes through a very small corpus."""
    return min(15, 2 * math.ceil(texts / batch_size))


def _has_pair_reader(model: Orderer) -> bool:
    return any(isinstance(each, PairReader) for each in model.modules())


def _network_of(model: Orderer, kind: type[Kind]) -> Kind:
    """Return a copy of a model's network, to train on order alone."""
    for each in model.modules():
        if isinstance(each, kind):
            network = deepcopy(each).cpu()
            network.drop_coherence()
            return network
    raise InputError(f"init must be a model with a {kind.name} network")
