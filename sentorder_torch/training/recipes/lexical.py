"""The `lexical` recipe, and adapting `accurate`, whose pretrained encoder stays as it is."""

import math
import os
from collections.abc import Iterable, Sequence
from functools import partial

import torch

from ...data.extract import Extract, ExtractLike
from ...errors import InputError, check_count
from ...networks import Lexical, PairReader
from ...networks.lexical.vocabulary import Vocabulary
from ...networks.pretrained.pair_reader import EncoderCache
from ...orderer import Orderer
from ...text.japanese import Analyser
from ..loop.data import Vary
from ..loop.trainer import OnEpoch, Precision, Setting, seeded
from ..words import frequent, pretrained_vectors
from .learning import Plan, check_rate, learn, network_of, starting_model, train_and_dev
from .resuming import Tasks

_RATE = 5e-4
_WORD_RATE_FACTOR = 200
_LEAST_COUNT, _MOST_WORDS = 2, 200_000


def reads_pairs(model: Orderer | None) -> bool:
    return model is not None and any(isinstance(each, PairReader) for each in model.modules())


def adapt(
    start: Orderer,
    corpus: Iterable[ExtractLike],
    dev: Iterable[ExtractLike] | None,
    setting: Setting,
    epochs: int,
    batch_size: int,
    learning_rate: float | None,
) -> Orderer:
    """Train the lexical network, the heads and their blend. Each pair is encoded once, so later epochs are quick."""
    rate = _RATE if learning_rate is None else learning_rate
    check_rate(rate)
    options = {"learning_rate": rate, "word_learning_rate": rate * _WORD_RATE_FACTOR, "pairwise_weight": 4.0}
    with seeded(setting):
        network = network_of(start, PairReader)
        train, held_back = train_and_dev(corpus, dev, setting.seed, network.check)
        network.lexical.vocabulary.extend(*frequent(train, None, _LEAST_COUNT, _MOST_WORDS))
        network.lexical.regularise(dropout=0.2, word_dropout=0.2)
        network.encoder_cache = EncoderCache()
        plan = Plan(epochs, batch_size, options, Vary(), min(15, 2 * math.ceil(len(train) / max(1, batch_size))))
        orderer = learn(network, train, held_back, plan, setting, start)
    network.encoder_cache = None
    orderer.notes.update(init=start.notes.get("built_in", "model"))
    return orderer


DIMENSIONS = 64


def fit_lexical(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    dev: Iterable[ExtractLike] | None = None,
    init: Orderer | str | os.PathLike[str] | None = "auto",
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
    if word_vectors is not None and init not in (None, "auto"):
        raise InputError("give word vectors or a model to start from, not both")
    start = None if init == "auto" else starting_model(init)
    if start is not None and reads_pairs(start) and analyser is None:
        orderer = adapt(start, corpus, dev, setting, epochs, 16 if batch_size is None else batch_size, learning_rate)
        orderer.notes.update(recipe="lexical")
        return orderer
    train, held_back = train_and_dev(corpus, dev, seed)
    origin = None if start is None else "model"
    batch_size = min(64, max(8, len(train) // 64)) if batch_size is None else batch_size
    plan_for = partial(_plan, epochs, batch_size, learning_rate, len(train))
    if init == "auto" and analyser is None and word_vectors is None:
        start = _automatic_start(train, plan_for(is_fresh=False).tasks(train, held_back, seed), setting)
        origin = None if start is None else "default"
    with seeded(setting):
        network = Lexical(Vocabulary(DIMENSIONS), analyser) if start is None else network_of(start, Lexical)
        if analyser not in (None, network.analyser):
            raise InputError(f"the model to start from was not fitted with the analyser {analyser}")
        vectors = None if word_vectors is None else pretrained_vectors(word_vectors, train, _LEAST_COUNT)
        network.vocabulary.extend(*frequent(train, network.analyser, _LEAST_COUNT, _MOST_WORDS), vectors)
        network.regularise(dropout=0.3, word_dropout=0.3)
        orderer = learn(network, train, held_back, plan_for(is_fresh=start is None), setting, start)
    network.vocabulary.absorb_prior()
    orderer.notes.update(recipe="lexical", init=origin, word_vectors=word_vectors)
    return orderer


def _plan(epochs: int, batch_size: int, rate: float | None, texts: int, is_fresh: bool) -> Plan:
    """A network that already knows the language needs fewer steps, and smaller ones for its words."""
    rate = (1e-3 if is_fresh else 2e-3) if rate is None else rate
    check_rate(rate)
    check_count("batch_size", batch_size)
    options = {"learning_rate": rate, "word_learning_rate": rate * (300 if is_fresh else 100)}
    if is_fresh:
        return Plan(epochs, batch_size, options, Vary(thinned=0.1), least_steps=50)
    least_steps = min(15, 2 * math.ceil(texts / batch_size))
    return Plan(epochs, batch_size, options | {"pairwise_weight": 6.0}, Vary(thinned=0.1), least_steps)


def _automatic_start(train: Sequence[Extract], tasks: Tasks, setting: Setting) -> Orderer | None:
    """A stopped fit keeps the start that it chose, though this release's `default` may know other words."""
    if (last := setting.last_checkpoint) is None or not last.exists():
        return _built_in_if_it_suits(train)
    return None if tasks.stopped_in(last, "default") is None else Orderer.load()


@torch.no_grad()
def _built_in_if_it_suits(texts: Sequence[Extract]) -> Orderer | None:
    """It does unless it finds a third of the texts unfamiliar."""
    model = Orderer.load()
    sample = [Extract(text.sentences[:16]) for text in texts[:: max(1, len(texts) // 100)]]
    unfamiliar = network_of(model, Lexical)(model.ensemble.batch(sample).to(model.device)).unfamiliar
    return model if unfamiliar.float().mean() < 1 / 3 else None
