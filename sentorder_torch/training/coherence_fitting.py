"""Fitting a `CoherenceHead` to a network's features of sound and damaged texts that it was not trained on."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad, softplus

from ..data.batching import chunked
from ..data.extract import Extract
from ..models.ensemble import Ensemble
from ..networks import Network
from ..networks.coherence import CoherenceFeatures, SentenceLogProbs
from ..networks.coherence_head import (
    ASPECTS,
    FAULT_INPUTS,
    FAULT_KINDS,
    LONGEST_SHIFTED,
    CoherenceHead,
    aspect_features,
    fault_inputs,
    may_have_fault,
    unknown_bigrams,
)
from ..networks.word_counts import WORDS, is_foreign
from ..ops.padding import live_mask
from .damage import Damage, Fault
from .labelled import Sentence, Text

SOUND_SCORE, SOUND_SENTENCE_SCORE = 0.75, 0.5
"""The median score of sound texts, at every length and in every language; and of one sentence, which shows no flow."""
HARMS: dict[Fault, tuple[str, ...]] = {
    "shuffled": ("order", "flow"),
    "swapped": ("order", "flow"),
    "far apart": ("flow",),
    "no opener": ("opening",),
    "intruder": ("unity", "flow"),
    "elsewhere": ("flow",),
    "renamed": ("flow",),
    "stitched": ("unity", "flow"),
    "two texts": ("unity", "flow"),
    "repeat": ("variety",),
    "scrambled": ("language",),
    "broken": ("language", "naturalness"),
    "garbled": ("language",),
    "salad": ("language",),
    "run-on": ("language",),
    "clipped": ("substance",),
    "absurd": ("substance", "naturalness"),
    "hollow": ("substance",),
}
"""Each kind of damage, and the aspects that it is sure to harm."""
SOUND_FOR_EACH_HARMED = {
    "order": 8,
    "flow": 1,
    "unity": 4,
    "opening": 10,
    "variety": 12,
    "language": 8,
    "substance": 5,
    "consistency": 30,
    "naturalness": 0.2,
}
"""Gross faults are rare in what users score, so those aspects must leave sound texts alone. Weak joins and awkward
sentences are common."""
FALSE_ALARMS = {"foreign": 0.004, "opening": 0.0005, "join": 0.001, "paraphrase": 0.0004, "repeat": 0.002}
"""The share of sound paragraphs that each kind of finding may be raised on."""

_OF_SEVERAL_SENTENCES = ("order", "flow", "unity", "consistency")
_FOOL_A_NETWORK = ("salad", "run-on")
"""A search finds such texts that a network likes, so the head must tell them by word counts alone."""
_INPUTS_OF_A_KIND = {
    "foreign": ("joins", "belongs", "at_home", "fits", "next_joins", "next_belongs"),
    "opening": ("stands_alone",),
    "join": ("continues", "joins", "belongs"),
    "paraphrase": ("differs",),
}
_CERTAIN = 30.0  # a logit
_NEARLY_A_COPY = 0.9  # a copy's fault score is 1, and it must be found even if the sound texts have some
_SURE_SURPRISAL = 3.0  # of a paraphrase, by the lexical network, which takes much in simple stories for one
_BEYOND_A_LIMIT = 0.015  # the share of sound sentences
_TAIL = 0.04  # the share of the highest values from which a rarer one is estimated


class Case(NamedTuple):
    """A text to fit a head on."""

    sentences: Sequence[Sentence]
    fault: str | None = None
    harms: tuple[str, ...] = ()
    """The aspects that are not sound."""


def cases_of(text: Text, length: int, faults: Iterable[Fault], damage: Damage) -> list[Case]:
    """Give a text's opening as it is, and with each fault in turn. These share most pairs of sentences."""
    sound = text.labelled()[:length]
    damaged = (Case(damage.damaged(text, sound, fault), fault, HARMS[fault]) for fault in faults)
    return [Case(sound), *(case for case in damaged if case.sentences != sound)]


@torch.no_grad()
def features_of(ensemble: Ensemble, network: Network, texts: Sequence[Sequence[Sentence]]) -> CoherenceFeatures:
    """Return the features of the texts in their given order, on the CPU."""
    width = max(map(len, texts))
    by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    parts = []
    for chunk in chunked(by_length, 256):
        batch = ensemble.batch([Extract([each.text for each in texts[index]]) for index in chunk]).to(ensemble.device)
        order = torch.arange(batch.width, device=batch.device).where(live_mask(batch.lengths, batch.width), -1)
        found = network.coherence_features(replace(batch, is_draft=True))(
            order, torch.arange(len(batch), device=batch.device)
        )
        more = (0, width - batch.width)
        log_probs = pad(torch.stack([torch.stack(each, 1) for each in found.log_probs], 1), more)
        by_place = pad(found.most_alike, more), pad(found.word_counts, (0, 0, *more))
        parts.append((found.lengths, log_probs, *by_place, found.unfamiliar))
    back = torch.tensor(by_length).argsort()
    lengths, log_probs, *rest = (torch.cat(each).cpu()[back] for each in zip(*parts, strict=True))
    return CoherenceFeatures(lengths, [SentenceLogProbs(*each.unbind(1)) for each in log_probs.unbind(1)], *rest)


def fitted_head(
    features: CoherenceFeatures,
    cases: Sequence[Case],
    start: CoherenceHead | None = None,
) -> CoherenceHead:
    """Fit a head's aspects and fault weights. One that begins from `start` stays the nearer to it, the fewer the cases.

    Its shifts and thresholds are fitted on sound texts alone, by `fit_shifts` and `fitted_thresholds`.
    """
    head = (
        CoherenceHead(len(features.log_probs), **_limits(features, cases)) if start is None else deepcopy(start).cpu()
    )
    head.for_other_languages = None  # it was fitted to a network that has changed since
    _fit_aspects(head, features, cases, pull=0 if start is None else 30 / len(cases))
    if start is None:
        head.fault_weights = _fault_weights(features, cases)
    return head


def fit_shifts(head: CoherenceHead, sound: CoherenceFeatures) -> None:
    """Bring the median score of sound texts to `SOUND_SCORE`, along a line in the log length."""
    head.shifts.zero_()
    wanted = missing_log_odds(head.coherence(sound)).float()

    longest, usual = max(2, int(sound.lengths.max())), sound.lengths.clamp(min=2).median()

    def terms(lengths: Tensor) -> Tensor:
        return torch.stack([torch.ones(len(lengths)), lengths < 2, (lengths.clamp(2, longest) / usual).log()], 1)

    line, known = torch.zeros(3), terms(sound.lengths)[~wanted.isnan()]
    minimise([line], lambda: (known @ line - wanted[~wanted.isnan()]).abs().mean(), 0.1, 150)
    head.shifts = terms(torch.arange(LONGEST_SHIFTED + 1)) @ line
    head.shifts[:2] -= missing_log_odds(torch.tensor(SOUND_SENTENCE_SCORE))


def missing_log_odds(scores: Tensor) -> Tensor:
    """Return what would have to be added to each score's log-odds to make it `SOUND_SCORE`."""
    return math.log(SOUND_SCORE / (1 - SOUND_SCORE)) - scores.logit(1e-6)


def fitted_thresholds(head: CoherenceHead, sound: CoherenceFeatures, opens: Tensor, caution: float = 1) -> Tensor:
    """Return the fault scores that the `FALSE_ALARMS` of sound paragraphs exceed. `opens`, `[P]`, marks first ones.

    The shares are divided by `caution`, for when the paragraphs are few.
    """
    worst = head.fault_scores(sound).amax(1)
    columns = {kind: worst[opens if kind == "opening" else slice(None), at] for at, kind in enumerate(FAULT_KINDS)}
    thresholds = {kind: rarely_exceeded(values, FALSE_ALARMS[kind] / caution) for kind, values in columns.items()}
    thresholds["repeat"] = min(thresholds["repeat"], _NEARLY_A_COPY)
    when_sure = _SURE_SURPRISAL * float(head.fault_weights[: len(FAULT_INPUTS), FAULT_KINDS.index("paraphrase")].sum())
    thresholds["paraphrase"] = max(thresholds["paraphrase"], when_sure)
    return torch.tensor(list(thresholds.values()))


def rarely_exceeded(values: Tensor, share: float) -> float:
    """Estimate what this share of such `[N]` values exceeds. With too few to count that, the tail is exponential."""
    if not len(values):
        return math.inf
    if share * len(values) >= 6:
        return float(values.quantile(1 - share))
    highest = values.topk(min(len(values), max(8, round(_TAIL * len(values))))).values
    if len(highest) < 2:
        return math.inf
    spread = (highest[:-1] - highest[-1]).mean()
    return float(highest[-1] + spread * math.log(len(highest) / len(values) / share))


def minimise(parameters: Iterable[Tensor], loss: Callable[[], Tensor], rate: float, steps: int) -> None:
    """Run Adam with a falling rate. The parameters are left frozen."""
    listed = [each.requires_grad_() for each in parameters]
    optimiser = torch.optim.Adam(listed, rate)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
        with torch.enable_grad():
            loss().backward()
        optimiser.step()
        optimiser.zero_grad()
    for each in listed:
        each.requires_grad_(False)


def _limits(features: CoherenceFeatures, cases: Sequence[Case]) -> dict[str, Any]:
    """Return a head's `most_words` and `most_unknown_bigrams`; or nothing, if the sound English is too little."""
    counts = features.word_counts.float()
    is_sound = torch.tensor([case.fault is None for case in cases]) & ~is_foreign(counts)
    counted = live_mask(features.lengths, counts.shape[1]) & is_sound[:, None]
    if counted.sum() * _BEYOND_A_LIMIT < 5:
        return {}
    measures = {"most_words": counts[:, :, WORDS], "most_unknown_bigrams": unknown_bigrams(counts)}
    limits = {name: float(each[counted].quantile(1 - _BEYOND_A_LIMIT)) for name, each in measures.items()}
    return {name: round(max(limit, 0.1), 2) for name, limit in limits.items()}  # the head divides by them


def _fit_aspects(head: CoherenceHead, features: CoherenceFeatures, cases: Sequence[Case], pull: float) -> None:
    """Each aspect learns to tell its own faults from sound texts, and their product to tell all from them."""
    is_fooled = torch.tensor([case.fault in _FOOL_A_NETWORK for case in cases])[:, None]
    log_probs = [SentenceLogProbs(*(each.masked_fill(is_fooled, 0) for each in own)) for own in features.log_probs]
    by_aspect = aspect_features(head, features._replace(log_probs=log_probs))
    is_sound = torch.tensor([case.fault is None for case in cases])
    is_harmed = torch.tensor([[aspect in case.harms for aspect in ASPECTS] for case in cases])
    is_unharmed = is_sound[:, None].repeat(1, len(ASPECTS))
    is_unharmed[:, ASPECTS.index("opening")] &= torch.tensor([bool(case.sentences[0].opens) for case in cases])
    sound_odds = torch.tensor([SOUND_FOR_EACH_HARMED[aspect] for aspect in ASPECTS]) * is_harmed.any(0)
    first_values = [each.clone() for each in head.parameters()]

    def loss() -> Tensor:
        logs = head.aspect_log_probs(by_aspect, features.lengths)
        each_aspect = sound_odds * _mean(logs, is_unharmed) + _mean(_log_complement(logs), is_harmed)
        overall = 2 * _mean(logs.sum(1), is_sound) + _mean(_log_complement(logs.sum(1)), ~is_sound)
        drift = sum((now - first).square().sum() for now, first in zip(head.parameters(), first_values, strict=True))
        return pull * drift - each_aspect.sum() - overall

    minimise(head.parameters(), loss, 0.1, 100 if pull else 400)
    head.biases[1, list(map(ASPECTS.index, _OF_SEVERAL_SENTENCES))] = _CERTAIN
    if not pull:
        head.biases[:2, ~is_harmed.any(0)] = _CERTAIN


def _fault_weights(features: CoherenceFeatures, cases: Sequence[Case]) -> Tensor:
    """Fit a logistic regression for each kind of fault, on the faulty sentences and those of sound texts."""
    inputs, kinds = fault_inputs(features), FAULT_KINDS[:-1]
    is_faulty = torch.zeros(*inputs.shape[:2], len(kinds), dtype=torch.bool)
    for index, case in enumerate(cases):
        if (found := _place_of_fault(case)) is not None:
            is_faulty[index, found[0], kinds.index(found[1])] = True
    applies = may_have_fault(features)
    is_sound = torch.tensor([case.fault is None for case in cases])[:, None, None] & applies
    is_sound[:, 0, kinds.index("opening")] &= torch.tensor([bool(case.sentences[0].opens) for case in cases])
    counted = (is_sound | is_faulty).any(2)
    inputs, is_sound, is_faulty = inputs[counted], is_sound[counted], (is_faulty & applies)[counted]
    is_used = torch.tensor([[name in _INPUTS_OF_A_KIND[kind] for kind in kinds] for name in FAULT_INPUTS])
    is_used = is_used.repeat(len(features.log_probs), 1)
    weights, biases = torch.full(is_used.shape, -1.0), torch.full((len(kinds),), -4.0)

    def loss() -> Tensor:
        logits = inputs @ (softplus(weights) * is_used) + biases
        return -(50 * _mean(logsigmoid(-logits), is_sound) + _mean(logsigmoid(logits), is_faulty)).sum()

    minimise([weights, biases], loss, 0.1, 300)
    return softplus(weights) * is_used


def _place_of_fault(case: Case) -> tuple[int, str] | None:
    strangers = [at for at, each in enumerate(case.sentences) if each.source]
    repeats = [at for at, each in enumerate(case.sentences) if each.repeats is not None]
    if case.fault == "no opener":
        return 0, "opening"
    if case.fault == "two texts" and len(strangers) > 1 and strangers[0] > 1:
        return strangers[0], "join"
    if len(strangers) == 1:
        return strangers[0], "foreign"
    return (repeats[0], "paraphrase") if repeats and case.fault != "repeat" else None


def _log_complement(logs: Tensor) -> Tensor:
    return (1e-3 - logs.expm1()).log()


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return values.where(counted, 0).sum(0) / counted.sum(0).clamp(min=1)
