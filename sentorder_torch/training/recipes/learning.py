"""What the learned recipes share: held-back texts, training, and then the weights and the calibration."""

import os
import random
import warnings
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import TypeVar

from ...data.extract import Extract, ExtractLike, as_extract, numbered
from ...errors import InputError, SentorderWarning, check_count, located
from ...experts import Cues
from ...experts.learned import LEARNED
from ...networks import Network
from ...networks.base import check_sentences
from ...orderer import Orderer
from ..corpus import neighbour_hashes
from ..loop import trainer
from ..loop.data import Regimen, Variation
from ..weighing import Weigher, calibration_on
from .resuming import Tasks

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
