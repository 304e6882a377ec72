"""Adapting `accurate`, or a model that was fitted from it. Its pretrained encoder stays as it is."""

import math
from collections.abc import Iterable

from ...models.orderer import Orderer
from ...networks import PairReader
from ...networks.pretrained.recall import Recall
from ...records.extract import ExtractLike
from ..loop.trainer import Setting, seeded
from ..loop.variation import Vary
from ..words import frequent
from .learning import Plan, check_rate, learn, network_of, train_and_dev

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
        network.scout.vocabulary.extend(*frequent(train, None, _LEAST_COUNT, _MOST_WORDS))
        network.scout.regularise(dropout=0.2, word_dropout=0.2)
        network.recall = Recall()
        plan = Plan(epochs, batch_size, options, Vary(), min(15, 2 * math.ceil(len(train) / max(1, batch_size))))
        orderer = learn(network, train, held_back, plan, setting, start)
    network.recall = None
    orderer.notes.update(init=start.notes.get("built_in", "model"))
    return orderer
