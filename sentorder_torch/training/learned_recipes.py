"""The recipes that train a network: `lexical` and `transformer`."""

import math
import os
import random
import warnings
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import torch

from ..data.extract import Extract, ExtractLike, as_extract, numbered
from ..errors import InputError, SentorderWarning, check_count, located
from ..experts.cues import Cues
from ..experts.learned import LEARNED
from ..networks import Lexical, Network, PairReader, Transformer
from ..networks.base import check_sentences
from ..networks.pair_reader import EncoderCache
from ..networks.vocabulary import Vocabulary
from ..orderer import Orderer
from ..text.japanese import Analyser
from . import trainer
from .checkpoints import Tasks
from .corpus import neighbour_hashes
from .data import Regimen, Variation, Vary
from .trainer import OnEpoch, Precision, Setting, seeded
from .weighing import Weigher, calibration_on
from .words import frequent, pretrained_vectors

Kind = TypeVar("Kind", bound=Network)

_HELD_BACK_SHARE = 0.1
_MOST_HELD_BACK = 2000
_TEXTS_FOR_SEPARATE_WEIGHTS = 200
_WEIGHT_RANGE = (0.1, 4.0)  # the experts were trained at 1; dev may temper them, but not turn them round
_MOST_OVERLAP = 0.75


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    options: dict[str, float]  # for `ModuleHooks`
    vary: Variation
    least_steps: int = 1

    def __post_init__(self) -> None:
        check_count("epochs", self.epochs)
        check_count("batch_size", self.batch_size)

    def tasks(self, train: Sequence[Extract], dev: Sequence[Extract], seed: int) -> Tasks:
        return Tasks((self.epochs, self.batch_size, self.options, seed), [*train, *dev])


def check_rate(learning_rate: float) -> None:
    if not 0 < learning_rate < 1:
        raise InputError(f"learning_rate must be above 0 and below 1, got {learning_rate}")


def train_and_dev(
    corpus: Iterable[ExtractLike],
    dev: Iterable[ExtractLike] | None,
    seed: int,
    check: Callable[[Extract], None] = check_sentences,
) -> tuple[list[Extract], list[Extract]]:
    """Without `dev`, a tenth of the corpus is held back, in whole groups. No dev text is also trained on."""
    train = _bare(corpus, check)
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
        with located("dev"):
            dev_texts = _bare(dev, check)
    if not train or not dev_texts:
        raise InputError(f"the {'dev ' * bool(train)}corpus has no text of two or more sentences")
    known = {pair for text in train for pair in neighbour_hashes(text)}
    pairs = map(neighbour_hashes, dev_texts)
    unseen = [
        x
        for x, own in zip(dev_texts, pairs, strict=True)
        if sum(map(known.__contains__, own)) <= _MOST_OVERLAP * len(own)
    ]
    if not unseen:
        message = "every dev text is also in the corpus, so early stopping and confidence will be too hopeful"
        warnings.warn(message, SentorderWarning, stacklevel=4)
    return train, unseen or dev_texts


def _bare(corpus: Iterable[ExtractLike], check: Callable[[Extract], None]) -> list[Extract]:
    """A network reads only the sentences, so source documents need not be kept in memory."""

    def read(value: ExtractLike) -> Extract:
        check(text := as_extract(value))
        return Extract(text.sentences, references=text.references, id=text.id, group=text.group)

    return [text for text in numbered(read, corpus) if len(text) > 1]


def starting_model(init: Orderer | str | os.PathLike[str] | None) -> Orderer | None:
    if isinstance(init, str | os.PathLike):
        return Orderer.load(init)
    if init is not None and not isinstance(init, Orderer):
        raise InputError(f"init must be a model, or the name or folder of one, got {type(init).__name__}")
    return init


def network_of(model: Orderer, kind: type[Kind]) -> Kind:
    """Return a copy of a model's network, to train on order alone."""
    for each in model.modules():
        if isinstance(each, kind):
            network = deepcopy(each).cpu()
            network.drop_coherence()
            return network
    raise InputError(f"init must be a model with a {kind.name} network")


def learn(
    network: Network,
    train: Sequence[Extract],
    dev: Sequence[Extract],
    plan: Plan,
    setting: trainer.Setting,
    start: Orderer | None = None,
) -> Orderer:
    """Train a network. `dev` chooses the epoch, and then sets the experts' weights and the calibration.

    Args:
        start: the model that the network is from. Its cues are kept.
    """
    seed = setting.seed
    tasks = plan.tasks(train, dev, seed)
    built_in = None if start is None else start.notes.get("built_in")
    if setting.last_checkpoint is None:
        task = ""
    elif built_in is None:
        task = tasks.from_weights(network)
    elif (stopped := tasks.stopped_in(setting.last_checkpoint, built_in)) is None:
        task = tasks.from_built_in(built_in)
    else:
        task = stopped.task
        network.load_state_dict(stopped.network_state)  # now, since the optimiser must see a table of the saved size
        start = None if stopped.is_from_first_default else start  # which had no cues
    experts = [each(network) for each in LEARNED]
    orderer = Orderer(experts, [1.0] * len(experts), decoder="consensus", keep_date_order=True)
    regimen = Regimen(plan.vary, plan.least_steps)
    data = trainer.RecipeData(orderer, train, dev, regimen, batch_size=plan.batch_size, seed=seed)
    epoch = trainer.train(trainer.RecipeModule(orderer, **plan.options), data, plan.epochs, setting, task)
    weigher = Weigher("gradient", None, seed, as_one=len(dev) < _TEXTS_FOR_SEPARATE_WEIGHTS)
    weigher.watch(orderer.eval().ensemble, dev)
    weigher.weigh(orderer)
    orderer.weights.clamp_(*_WEIGHT_RANGE)
    if start is not None:
        orderer = _with_cues_of(start, orderer, network)
    orderer.calibration, tau = calibration_on(orderer.ensemble, dev, seed)
    orderer.notes.update(seed=seed, examples=len(train), dev_examples=len(dev), epoch=epoch, dev_tau=tau)
    return orderer


def _with_cues_of(start: Orderer, orderer: Orderer, network: Network) -> Orderer:
    """Cues are not weighed: a corpus with few of them must not stop a numbering from binding."""
    cues = [deepcopy(each, {id(each.network): network}) for each in start.experts if isinstance(each, Cues)]
    weights = [*orderer.weights.tolist(), *[1.0] * len(cues)]
    return (
        Orderer([*orderer.ensemble.experts, *cues], weights, **orderer.ensemble.settings.as_dict())
        .to(orderer.device)
        .eval()
    )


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
