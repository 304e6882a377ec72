"""What the learned recipes share: held-back texts, training, and then the weights and the calibration."""

import hashlib
import os
import random
import warnings
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import TypeVar

from ...errors import InputError, SentorderWarning, check_count, located
from ...experts.learned import LEARNED
from ...models.orderer import Orderer
from ...networks import Network
from ...networks.base import check_sentences
from ...records.extract import Extract, ExtractLike, as_extract, numbered
from ..loop import trainer
from ..loop.data import Regimen, Teacher, Variation
from ..overlap import neighbour_hashes
from ..weighing import Weigher, calibration_on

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
    teacher: Teacher | None = None

    def __post_init__(self) -> None:
        check_count("epochs", self.epochs)
        check_count("batch_size", self.batch_size)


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


def network_of(model: object, kind: type[Kind]) -> Kind:
    """A copy of it, to train on."""
    if isinstance(model, str | os.PathLike):
        model = Orderer.load(model)
    for each in model.modules() if isinstance(model, Orderer) else ():
        if isinstance(each, kind):
            return deepcopy(each).cpu()
    raise InputError(f"init must be a model with a {kind.name} network")


def learn(
    network: Network, train: Sequence[Extract], dev: Sequence[Extract], plan: Plan, setting: trainer.Setting
) -> Orderer:
    """`dev` chooses the epoch, and then sets the experts' weights and the calibration."""
    experts = [each(network) for each in LEARNED]
    seed = setting.seed
    orderer = Orderer(experts, [1.0] * len(experts), decoder="consensus", keep_date_order=True)
    regimen = Regimen(plan.vary, plan.teacher, plan.least_steps)
    data = trainer.RecipeData(orderer, train, dev, regimen, batch_size=plan.batch_size, seed=seed)
    task = "" if setting.checkpoints is None else _task(network, [*train, *dev], plan, seed)
    epoch = trainer.train(trainer.RecipeModule(orderer, **plan.options), data, plan.epochs, setting, task)
    weigher = Weigher("gradient", None, seed, as_one=len(dev) < _TEXTS_FOR_SEPARATE_WEIGHTS)
    weigher.watch(orderer.eval().panel, dev)
    weigher.weigh(orderer)
    orderer.weights.clamp_(*_WEIGHT_RANGE)
    orderer.calibration, tau = calibration_on(orderer.panel, dev, seed)
    orderer.notes.update(seed=seed, examples=len(train), dev_examples=len(dev), epoch=epoch, dev_tau=tau)
    return orderer


def _task(network: Network, texts: Sequence[Extract], plan: Plan, seed: int) -> str:
    """A hash of all that a resumed fit must share with the one that it goes on from."""
    digest = hashlib.sha256(ascii((plan.epochs, plan.batch_size, plan.options, seed)).encode())
    for parameter in network.parameters():  # roughly, since machines may differ in the last bits of a random start
        digest.update(f"{list(parameter.shape)} {parameter.detach().double().abs().mean():.3g}".encode())
    for text in texts:
        digest.update(ascii((text.sentences, text.references)).encode())
    return digest.hexdigest()
