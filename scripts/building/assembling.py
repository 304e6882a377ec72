"""From trained networks to the built-in models: every small part is fitted on held-back texts."""

import random
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from sentorder_torch import Batch, Extract, Orderer, metrics, ops
from sentorder_torch.encoders import Terms
from sentorder_torch.experts import Precedent, Succedent
from sentorder_torch.experts.cues import Cues
from sentorder_torch.experts.dates import Dates
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.experts.topics import Topics
from sentorder_torch.networks import Lexical, Network, PairReader, Tables
from sentorder_torch.networks.pair_heads import PairHeads, PairLogits
from sentorder_torch.networks.pair_reader import EncoderCache
from sentorder_torch.training.coherence_fitting import minimise
from sentorder_torch.training.labelled import Sentence, Text
from sentorder_torch.training.objectives import coherence_loss, order_loss
from sentorder_torch.training.weighing import calibration_on

from .coherence import fit_coherence, shifts_of_languages
from .corpora import drawn
from .cues import batches_of, fit_cues
from .encoder import rounded_encoder
from .heads import HIDDEN
from .paragraphs import english_paragraphs, paragraphs_by_language
from .repair import Harm, fitted_evidence
from .workspace import Workspace

_WEIGHTS_OF_SOURCES = {"precedent": 0.5, "succedent": 0.2}
"""No open corpus has summaries with their sources, so these were chosen on dev splits that do."""
_IN_EACH_LANGUAGE = 1200
_HIDDEN_WORDS, _BLEND_PENALTY = 0.3, 0.01
_CERTAIN, _MOST_PAIRS = 2.0, (2, 4, 10)
_TRIED_WEIGHTS = (0.6, 0.8, 1.0, 1.2)
_TRIED_PARTINGS = tuple(product((0.0, 0.4, 0.8, 1.2), (0.7, 1.3, 2.0)))
_SHARE_OF_MIXED_TEXTS = 0.04


class Sizes(NamedTuple):
    """How many held-back texts a model's parts are fitted on. The encoder of `accurate` takes long to read them."""

    paragraphs: int
    damaged: int
    long_texts: int
    moved_copies: int


def default_model(workspace: Workspace, network: Lexical) -> Orderer:
    torch.manual_seed(0)
    sizes = Sizes(paragraphs=20_000, damaged=5000, long_texts=2000, moved_copies=4)
    model = _orderer(network, "default")
    model.weights[: len(LEARNED)] = _learned_weights(model, network, _long_texts(workspace, 12_000))
    fit_cues(workspace, model.ensemble)
    _fit_topics(workspace, model, network)
    _finish(workspace, model, network, sizes, Harm())
    by_language = paragraphs_by_language(workspace, _IN_EACH_LANGUAGE)
    model.languages = {"en": 0.0} | shifts_of_languages(model.ensemble, network, by_language)
    return model


def accurate_model(workspace: Workspace, default: Orderer, heads: PairHeads, cache: EncoderCache) -> Orderer:
    """It has the lexical network, cues, weights and head of `default`, and so is its equal in other languages."""
    torch.manual_seed(0)
    sizes = Sizes(paragraphs=1300, damaged=400, long_texts=120, moved_copies=2)
    lexical = deepcopy(default.ensemble.coherence_network)
    assert isinstance(lexical, Lexical)
    lexical_head, lexical.coherence_head = lexical.coherence_head, None
    encoder, tokenizer = workspace.kept("encoder", partial(rounded_encoder, workspace))
    network = PairReader(lexical, encoder, tokenizer, HIDDEN, certain=_CERTAIN, most_pairs=_MOST_PAIRS)
    network.coherence_heads, network.encoder_cache = heads, cache
    outputs = {"direct": len(PairLogits._fields), "coherence_logits.2": len(PairLogits._fields) - 1}
    state = {key: value[: outputs.get(key.rpartition(".")[0])] for key, value in heads.state_dict().items()}
    network.heads.load_state_dict(state)
    model = _orderer(network, "accurate")
    model.weights.copy_(default.weights)
    for ours, theirs in zip(model.experts, default.experts, strict=True):
        ours.load_state_dict({key: value for key, value in theirs.state_dict().items() if "network." not in key}, False)
    paragraphs = english_paragraphs(workspace, sizes.paragraphs)
    damage = workspace.damage(workspace.held_back)
    mixed = [damage.damaged(text, text.labelled()[:5], "two texts") for text in paragraphs[::20]]
    _fit_blend(
        model, network, [text.labelled() for text in paragraphs] + mixed + _long_texts(workspace, sizes.long_texts)
    )
    _finish(workspace, model, network, sizes, Harm(long=0.0012))
    assert network.coherence_head is not None
    network.coherence_head.for_other_languages, model.languages = lexical_head, default.languages
    return model


def _finish(workspace: Workspace, model: Orderer, network: Network, sizes: Sizes, harm: Harm) -> None:
    """Fit the confidence, the coherence head and the evidence for moves."""
    rng = random.Random(0)
    english = english_paragraphs(workspace, sizes.paragraphs)
    foreign = [text for own in paragraphs_by_language(workspace, _IN_EACH_LANGUAGE).values() for text in own]
    mixed: list[Text] = english + rng.sample(foreign, len(english) // 5)
    rng.shuffle(mixed)

    texts = [text.sentences for text in mixed] + [
        [each.text for each in text] for text in _long_texts(workspace, sizes.long_texts)
    ]
    model.calibration, tau = calibration_on(model.ensemble, map(Extract, texts), 0)
    model.notes.update(dev_tau=tau)
    network.coherence_head = fit_coherence(workspace, model.ensemble, network, mixed, sizes.damaged)
    model.move_evidence = fitted_evidence(model.ensemble, english + foreign, sizes.moved_copies, harm)


def _orderer(network: Network, name: str) -> Orderer:
    terms = Terms()
    experts = [*(kind(network) for kind in (*LEARNED, Cues, Topics, Dates)), Precedent(terms), Succedent(terms)]
    weights = [_WEIGHTS_OF_SOURCES.get(expert.name, 1) for expert in experts]
    return Orderer(experts, weights, decoder="consensus", score_method="likelihood", notes={"built_in": name}).eval()


def _long_texts(workspace: Workspace, count: int) -> list[list[Sentence]]:
    texts = drawn(workspace.held_back, count, random.Random(0), {"news": 3, "technical": 0.3})
    return [text.labelled()[:12] for text in texts if len(text.sentences) > 1]


@torch.no_grad()
def _learned_weights(model: Orderer, network: Network, texts: Sequence[Sequence[Sentence]]) -> Tensor:
    """Return the weights of the learned experts that give the texts the highest tau."""
    parts = [(network(batch), batch.lengths) for batch, _ in batches_of(model.ensemble, texts)]

    def tau(weights: Tensor) -> float:
        return _mean_tau(
            ops.consensus([kind.from_tables(tables) for kind in LEARNED], lengths, weights=weights)
            for tables, lengths in parts
        )

    return max((torch.tensor([1, *each], dtype=torch.float64) for each in product(_TRIED_WEIGHTS, repeat=2)), key=tau)


@torch.no_grad()
def _fit_topics(workspace: Workspace, model: Orderer, network: Network) -> None:
    """Choose the `parting` that best keeps two texts in two blocks, for the tau that it costs sound ones."""
    topics = next(expert for expert in model.experts if isinstance(expert, Topics))
    damage, sound = workspace.damage(workspace.held_back), _long_texts(workspace, 4000)
    texts = [text for text in drawn(workspace.held_back, 1500, damage.rng, {"news": 3}) if len(text.sentences) > 2]
    mixed = [text.labelled()[:3] + damage.unrelated(text).labelled(1)[:3] for text in texts]
    sound_parts, mixed_parts = (
        [(batch, network(batch)) for batch, _ in batches_of(model.ensemble, own)] for own in (sound, mixed)
    )
    weights = pad(model.weights[: len(LEARNED)], (0, 1), value=1)

    def orders(parts: Sequence[tuple[Batch, Tables]]) -> Iterator[Tensor]:
        for batch, tables in parts:
            preferences = [*(kind.from_tables(tables) for kind in LEARNED), topics(batch, tables)]
            yield ops.consensus(preferences, batch.lengths, weights=weights)

    def gain(parting: tuple[float, float]) -> float:
        topics.parting = torch.tensor(parting)
        changes = torch.cat([((each < 3).diff() & (each[:, 1:] >= 0)).sum(1) for each in orders(mixed_parts)])
        return _mean_tau(orders(sound_parts)) + _SHARE_OF_MIXED_TEXTS * float((changes == 1).float().mean())

    topics.parting = torch.tensor(max(((begin, begin - span) for begin, span in _TRIED_PARTINGS), key=gain))


def _mean_tau(orders: Iterable[Tensor]) -> float:
    """Take batches of orders of texts that were given in their right order."""
    taus = [metrics.kendall_tau(each, torch.arange(each.shape[1]).where(each >= 0, -1)) for each in orders]
    return float(torch.cat(taus).mean())


def _fit_blend(model: Orderer, reader: PairReader, texts: Sequence[Sequence[Sentence]]) -> None:
    """On held-back texts of its own genres, the lexical network would earn more trust than it deserves on others.

    So a share of the words is hidden from it, as if it did not know them.
    """
    reader.lexical.regularise(dropout=0, word_dropout=_HIDDEN_WORDS, bigram_dropout=_HIDDEN_WORDS)
    parts = []
    with torch.no_grad():
        for batch, labels in batches_of(model.ensemble, texts):
            _, pairs, logits = reader.blend_arguments(batch)
            parts.append((labels, (reader.lexical.train()(batch), pairs, logits)))
            reader.lexical.eval()

    def loss() -> Tensor:
        blended = [(reader.blend(*arguments), labels) for labels, arguments in parts]
        weights = model.weights[: len(LEARNED)].float()
        each = [
            order_loss(tables, labels, weights) + coherence_loss(tables.coherence_logits, labels)
            for tables, labels in blended
        ]
        penalty = sum(weight.square().sum() for weight in reader.blend.parameters())
        return torch.cat(each).mean() + _BLEND_PENALTY * penalty

    minimise(reader.blend.parameters(), loss, 0.03, 150)
    reader.blend.requires_grad_()
