"""Fitting a critic to a network's reviews of sound and damaged texts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from damage import Damage, Line, lines_of
from open_texts import Text
from torch import Tensor

from sentorder_torch import Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.networks import Network
from sentorder_torch.networks.coherence import ASPECTS, CoherenceFeatures, CoherenceHead, SentenceLogProbs, signs_of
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
"""A search finds such texts that a network likes, so the critic must tell them by its plain counts alone."""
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


def damaged(text: Text, lines: list[Line], fault: str, damage: Damage) -> list[Line]:
    """Do one kind of damage to the first lines of a text. They come back as they were if it cannot be done."""
    chance = damage.chance
    at = chance.randrange(len(lines))
    later = max(1, at)
    match fault:
        case "shuffled":
            return chance.sample(lines, len(lines))
        case "swapped":
            return [*lines[: later - 1], *lines[later - 1 : later + 1][::-1], *lines[later + 1 :]]
        case "far apart" if len(text.sentences) > 2 * len(lines) > 2:
            return lines[:1] + damage.thinned(lines_of(text)[2:30], len(lines) - 1)
        case "intruder" if len(lines) > 1:
            return [*lines[:later], damage.intruder(text, like_share=0.8), *lines[later + 1 :]]
        case "stitched":
            return lines[:1] + [damage.intruder(text, source, 0) for source in range(1, len(lines))]
        case "no opener" if lines[0].opens:
            return lines_of(text)[chance.randint(1, 2) :][: len(lines)] or lines
        case "repeat" if len(lines) > 1:
            return [*lines[:later], damage.echoed(chance.choice(lines[:later])), *lines[later + 1 :]]
        case "scrambled":
            share = chance.choice((0, 1))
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


def cases_of(texts: Sequence[Text], damage: Damage, faults_each: int) -> list[Case]:
    """Give each text's opening as it is, and with several faults in turn. These share most pairs of sentences."""
    cases = []
    for text in texts:
        lines = lines_of(text)[: damage.chance.choice((1, 2, 3, 3, 4, 4, 5, 5, 6, 8))]
        recase = damage.casing(text)
        for fault in (None, *damage.chance.sample(list(FAULTS), faults_each)):
            harmed = lines if fault is None else damaged(text, lines, fault, damage)
            if fault is None or harmed != lines:
                cases.append(Case([recase(line.text) for line in harmed], fault, bool(lines[0].opens)))
    return cases


@torch.no_grad()
def reviews_of(ensemble: Ensemble, network: Network, texts: Sequence[Sequence[str]]) -> Iterator[CoherenceFeatures]:
    for chunk in chunked(texts, 256):
        batch = ensemble.batch(list(map(Extract, chunk)))
        order = torch.arange(batch.width).where(live_mask(batch.lengths, batch.width), -1)
        yield network.coherence_features(batch)(order, torch.arange(len(batch)))


def fit_critic(ensemble: Ensemble, network: Network, cases: Sequence[Case]) -> CoherenceHead:
    """Each aspect learns to tell its own faults from sound texts, and their product to tell all from them."""
    reviews = list(reviews_of(ensemble, network, [case.sentences for case in cases]))
    is_fooled = torch.tensor([case.fault in _FOOL_A_NETWORK for case in cases])
    reviews = list(map(_without_doubts, reviews, is_fooled.split([len(review.lengths) for review in reviews])))
    signs = [torch.cat(parts) for parts in zip(*map(signs_of, reviews), strict=True)]
    lengths = torch.cat([review.lengths for review in reviews])
    is_sound = torch.tensor([case.fault is None for case in cases])
    is_harmed = torch.tensor([[aspect in FAULTS.get(case.fault or "", ()) for aspect in ASPECTS] for case in cases])
    opens = torch.tensor([case.opens for case in cases])
    is_whole = is_sound & opens
    is_unharmed = is_sound[:, None].repeat(1, len(ASPECTS))
    is_unharmed[:, ASPECTS.index("opening")] = is_whole

    odds = torch.tensor([_SOUND_FOR_EACH_HARMED[aspect] for aspect in ASPECTS])
    coherence_head = CoherenceHead(len(reviews[0].readers)).requires_grad_()
    optimiser = torch.optim.Adam(coherence_head.parameters(), 0.05)
    for _ in range(500):
        logs = coherence_head.weigh(signs, lengths)
        each_aspect = odds * _mean(logs, is_unharmed) + _mean(_log_of_the_rest(logs), is_harmed)
        overall = 2 * _mean(logs.sum(1), is_whole) + _mean(_log_of_the_rest(logs.sum(1)), ~is_sound)
        optimiser.zero_grad()
        (-each_aspect.sum() - overall).backward()
        optimiser.step()
    return coherence_head.requires_grad_(False)


def _without_doubts(review: CoherenceFeatures, is_fooled: Tensor) -> CoherenceFeatures:
    """Have the readers find nothing wrong with these `[P]` texts."""
    readers = [
        SentenceLogProbs(*(each.masked_fill(is_fooled[:, None], 0) for each in reader)) for reader in review.readers
    ]
    return review._replace(readers=readers)


def _log_of_the_rest(logs: Tensor) -> Tensor:
    return (1e-3 - logs.expm1()).log()


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return values.where(counted, 0).sum(0) / counted.sum(0)
