"""Fitting a coherence head to a network's features of sound and damaged texts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from damage import Damage, Line, lines_of
from open_texts import CorpusText
from torch import Tensor

from sentorder_torch import Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.networks import Network
from sentorder_torch.networks.coherence import (
    ASPECTS,
    CoherenceFeatures,
    CoherenceHead,
    SentenceLogProbs,
    aspect_features,
)
from sentorder_torch.ops.padding import live_mask

FAULTS = {
    "shuffled": ("order", "flow"),
    "swapped": ("order", "flow"),
    "far apart": ("flow",),
    "intruder": ("unity", "flow"),
    "stitched": ("unity", "flow"),
    "no opener": ("opening",),
    "repeat": ("variety",),
    "scrambled": ("language",),
    "garbled": ("language",),
    "salad": ("language",),
    "run-on": ("language",),
    "hollow": ("substance",),
    "clipped": ("substance",),
}
"""Each kind of damage, and the aspects that it is sure to harm."""
_FOOL_A_NETWORK = ("salad", "run-on")
"""A search finds such texts that a network likes, so the head must tell them by word counts alone."""
_SOUND_FOR_EACH_HARMED = {
    "order": 3,
    "flow": 1,
    "unity": 6,
    "opening": 10,
    "variety": 16,
    "language": 32,
    "substance": 1,
}
"""Gross faults are rare in what users score, so those aspects must leave sound texts alone. Weak joins and thin
sentences are common."""


class Case(NamedTuple):
    sentences: list[str]
    fault: str | None
    opens: bool
    """Its first sentence is known to have been written as an opening, before any damage."""


def damaged(text: CorpusText, lines: list[Line], fault: str, damage: Damage) -> list[Line]:
    """Do one kind of damage to the first lines of a text. They come back as they were if it cannot be done."""
    rng = damage.rng
    at = rng.randrange(len(lines))
    later = max(1, at)
    match fault:
        case "shuffled":
            return rng.sample(lines, len(lines))
        case "swapped":
            return [*lines[: later - 1], *lines[later - 1 : later + 1][::-1], *lines[later + 1 :]]
        case "far apart" if len(text.sentences) > 2 * len(lines) > 2:
            return lines[:1] + damage.thinned(lines_of(text)[2:30], len(lines) - 1)
        case "intruder" if len(lines) > 1:
            return [*lines[:later], damage.intruder(text, similar_share=0.8), *lines[later + 1 :]]
        case "stitched":
            return lines[:1] + [damage.intruder(text, source, 0) for source in range(1, len(lines))]
        case "no opener" if lines[0].opens:
            return lines_of(text)[rng.randint(1, 2) :][: len(lines)] or lines
        case "repeat" if len(lines) > 1:
            return [*lines[:later], damage.echoed(rng.choice(lines[:later])), *lines[later + 1 :]]
        case "scrambled":
            share = rng.choice((0, 1))
            return [damage.scrambled(line) if place == at or share else line for place, line in enumerate(lines)]
        case "garbled":
            return list(map(damage.garbled, lines))
        case "salad":
            return damage.tossed(text, lines)
        case "run-on":
            return [*lines[:at], damage.run_on(text, lines[at]), *lines[at + 1 :]]
        case "clipped":
            return list(map(damage.clipped, lines))
        case "hollow":
            return damage.hollowed(text, lines)
    return lines


def cases_of(texts: Sequence[CorpusText], damage: Damage, faults_each: int) -> list[Case]:
    """Give each text's opening as it is, and with several faults in turn. These share most pairs of sentences."""
    cases = []
    for text in texts:
        lines = lines_of(text)[: damage.rng.choice((1, 2, 3, 3, 4, 4, 5, 5, 6, 8))]
        recase = damage.casing(text)
        for fault in (None, *damage.rng.sample(list(FAULTS), faults_each)):
            harmed = lines if fault is None else damaged(text, lines, fault, damage)
            if fault is None or harmed != lines:
                cases.append(Case([recase(line.text) for line in harmed], fault, bool(lines[0].opens)))
    return cases


@torch.no_grad()
def features_of(ensemble: Ensemble, network: Network, texts: Sequence[Sequence[str]]) -> Iterator[CoherenceFeatures]:
    for chunk in chunked(texts, 256):
        batch = ensemble.batch(list(map(Extract, chunk)))
        order = torch.arange(batch.width).where(live_mask(batch.lengths, batch.width), -1)
        yield network.coherence_features(batch)(order, torch.arange(len(batch)))


def fit_coherence_head(ensemble: Ensemble, network: Network, cases: Sequence[Case]) -> CoherenceHead:
    """Each aspect learns to tell its own faults from sound texts, and their product to tell all from them."""
    features = list(features_of(ensemble, network, [case.sentences for case in cases]))
    is_fooled = torch.tensor([case.fault in _FOOL_A_NETWORK for case in cases])
    features = list(map(_without_network_faults, features, is_fooled.split([len(part.lengths) for part in features])))
    by_aspect = [torch.cat(parts) for parts in zip(*map(aspect_features, features), strict=True)]
    lengths = torch.cat([part.lengths for part in features])
    is_sound = torch.tensor([case.fault is None for case in cases])
    is_harmed = torch.tensor([[aspect in FAULTS.get(case.fault or "", ()) for aspect in ASPECTS] for case in cases])
    opens = torch.tensor([case.opens for case in cases])
    is_whole = is_sound & opens
    is_unharmed = is_sound[:, None].repeat(1, len(ASPECTS))
    is_unharmed[:, ASPECTS.index("opening")] = is_whole

    odds = torch.tensor([_SOUND_FOR_EACH_HARMED[aspect] for aspect in ASPECTS])
    coherence_head = CoherenceHead(len(features[0].log_probs)).requires_grad_()
    optimiser = torch.optim.Adam(coherence_head.parameters(), 0.05)
    for _ in range(500):
        logs = coherence_head.aspect_log_probs(by_aspect, lengths)
        each_aspect = odds * _mean(logs, is_unharmed) + _mean(_log_complement(logs), is_harmed)
        overall = 2 * _mean(logs.sum(1), is_whole) + _mean(_log_complement(logs.sum(1)), ~is_sound)
        optimiser.zero_grad()
        (-each_aspect.sum() - overall).backward()
        optimiser.step()
    return coherence_head.requires_grad_(False)


def _without_network_faults(part: CoherenceFeatures, is_fooled: Tensor) -> CoherenceFeatures:
    """Set the networks' log-probabilities to 0 for these `[P]` texts, as if they had found nothing wrong."""
    log_probs = [SentenceLogProbs(*(each.masked_fill(is_fooled[:, None], 0) for each in own)) for own in part.log_probs]
    return part._replace(log_probs=log_probs)


def _log_complement(logs: Tensor) -> Tensor:
    return (1e-3 - logs.expm1()).log()


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return values.where(counted, 0).sum(0) / counted.sum(0)
