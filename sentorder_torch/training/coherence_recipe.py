"""The last step of a fit: a network that has learned order also learns to score and check, from damaged texts."""

import random
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from itertools import cycle, islice

import torch
from torch import Tensor

from ..data.batching import chunked
from ..data.extract import Extract
from ..models.ensemble import Ensemble
from ..networks import Lexical, Network, PairReader, Transformer
from ..networks.base import PairNetwork, tables_of
from ..networks.coherence_head import CoherenceHead
from ..networks.vocabulary import Vocabulary
from ..networks.word_counts import WordCounter
from ..orderer import Orderer
from ..text.languages import language_of
from .coherence_fitting import (
    HARMS,
    cases_of,
    features_of,
    fit_shifts,
    fitted_head,
    fitted_thresholds,
    minimise,
)
from .damage import CHANCES, Damage
from .labelled import Sentence, Text, with_most_similar
from .objectives import Labels, coherence_loss
from .words import frequent

_MOST_TEXTS, _EXAMPLES_OF_A_TEXT, _LONGEST = 2000, 4, 8
_TEXTS_FOR_THE_HEAD, _TEXTS_FOR_A_HEAVY_HEAD = 300, 60
_CHANCES = {fault: 2 * chance for fault, chance in CHANCES.items()}
_LEAST_SHARE_OF_A_LANGUAGE = 0.05


def learn_coherence(
    orderer: Orderer,
    network: Lexical | PairReader | Transformer,
    start: Orderer | None,
    train: Sequence[Extract],
    dev: Sequence[Extract],
    seed: int,
) -> None:
    """Give `network`, which is the orderer's, its coherence logits and head. Its orders stay as they are.

    What the model `start` knew of coherence is the point to begin from, and its thresholds are never lowered.
    """
    rng = random.Random(seed)
    known = None if start is None else start.ensemble.coherence_network
    texts, held_back = (with_most_similar(_sample(each, rng)) for each in (train, dev))
    damage = Damage(texts + held_back, rng)
    if isinstance(network, PairReader):
        if not isinstance(known, PairReader):  # it was adapted by a release that kept none of its coherence
            return
        network.coherence_heads = deepcopy(known.coherence_heads)
    reader = network.lexical if isinstance(network, PairReader) else network
    if isinstance(reader, Transformer):
        reader.word_counter = WordCounter(Vocabulary(1))
        reader.word_counter.vocabulary.extend(*frequent(train, None))
        reader.word_counter.requires_grad_(False)
    else:
        reader.has_coherence_logits = True
    _pair_network(reader).add_coherence(None if known is None else _pair_network(known))
    network.to(orderer.device).eval()
    examples = [damage.example(text, _LONGEST, _CHANCES) for text in (_EXAMPLES_OF_A_TEXT * texts)[:_MOST_TEXTS]]
    _train_logits(orderer.ensemble, reader, examples, pull=0 if known is None else 30 / len(examples))
    first_head = known.coherence_head if known is not None and type(known) is type(network) else None
    head = _head(orderer.ensemble, network, first_head, held_back, damage)
    network.coherence_head = head.to(orderer.device)
    found = Counter(language_of(text.sentences) for text in texts[:200])
    shares = {language: count / found.total() for language, count in found.items()}
    orderer.languages = {each: 0.0 for each, share in sorted(shares.items()) if share >= _LEAST_SHARE_OF_A_LANGUAGE}


def _sample(extracts: Sequence[Extract], rng: random.Random) -> list[Text]:
    return [
        Text(each.right_text, group=str(number if each.group is None else each.group), opens=True)
        for number, each in enumerate(rng.sample(extracts, min(len(extracts), _MOST_TEXTS)))
    ]


def _pair_network(network: Network) -> PairNetwork:
    return next(each for each in network.modules() if isinstance(each, PairNetwork))


def _train_logits(ensemble: Ensemble, network: Network, examples: list[list[Sentence]], pull: float) -> None:
    """Train the last layer's rows for coherence, on what the frozen layers below make of the examples."""
    layers = _pair_network(network).of_pair, _pair_network(network).of_sentence
    inputs: list[Tensor] = []
    parts = []
    hooks = [
        layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0].detach().cpu())) for layer in layers
    ]
    with torch.set_grad_enabled(not network.is_heavy):  # gradients keep out the lexical kernels, which run no hooks
        for chunk in chunked(sorted(examples, key=len), 128):
            network(ensemble.batch([Extract([each.text for each in text]) for text in chunk]).to(ensemble.device))
            parts.append((inputs[-2:], Labels.of(chunk)))
    for hook in hooks:
        hook.remove()
    first = [layer.weight.detach().cpu().clone() for layer in layers]
    changes = [torch.zeros_like(each) for each in first]
    turns = cycle(parts)

    def loss() -> Tensor:
        hidden, labels = next(turns)
        outputs = [(own @ (one + other).T).unbind(-1) for own, one, other in zip(hidden, first, changes, strict=True)]
        logits = tables_of(*outputs).coherence_logits
        assert logits is not None
        return coherence_loss(logits, labels).mean() + pull * sum(each.square().sum() for each in changes)

    minimise(changes, loss, 0.01 if pull else 0.05, 10 * len(parts) + 40)
    for layer, change in zip(layers, changes, strict=True):
        layer.weight.detach().add_(change.to(layer.weight))


def _head(
    ensemble: Ensemble, network: Network, start: CoherenceHead | None, texts: list[Text], damage: Damage
) -> CoherenceHead:
    rng = damage.rng
    chosen = islice(
        cycle(texts), min(_TEXTS_FOR_A_HEAVY_HEAD if network.is_heavy else _TEXTS_FOR_THE_HEAD, 12 * len(texts))
    )
    cases = [
        case for text in chosen for case in cases_of(text, rng.randint(1, _LONGEST), rng.sample(list(HARMS), 3), damage)
    ]
    head = fitted_head(features_of(ensemble, network, [case.sentences for case in cases]), cases, start)
    sound = features_of(ensemble, network, [case.sentences for case in cases if case.fault is None])
    fit_shifts(head, sound)
    thresholds = fitted_thresholds(head, sound, torch.ones_like(sound.unfamiliar))
    head.thresholds = thresholds.maximum(torch.full_like(thresholds, 0.5) if start is None else start.thresholds.cpu())
    return head
