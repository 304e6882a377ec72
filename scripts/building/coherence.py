"""The coherence head of a built-in model: the texts that it is fitted on, and its shift for each language."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import torch
from torch.nn.functional import softplus

from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.networks import Network, PairReader
from sentorder_torch.networks.coherence import CoherenceFeatures
from sentorder_torch.networks.coherence_head import ASPECTS, FAULT_KINDS, CoherenceHead, aspect_features
from sentorder_torch.text.dependence import Dependence, dependences
from sentorder_torch.training.coherence_fitting import (
    HARMS,
    Case,
    cases_of,
    features_of,
    fit_shifts,
    fitted_head,
    fitted_thresholds,
    missing_log_odds,
)
from sentorder_torch.training.damage import Fault
from sentorder_torch.training.labelled import Sentence, Text

from .corpora import drawn, language_of
from .pairs import recased
from .workspace import Workspace
from .written import filled_frames, unsound

_OF_UNSOUND = {
    "loop": ("variety",),
    "contradiction": ("consistency",),
    "nonsense": ("substance", "naturalness"),
    "slop": ("substance",),
    "spam": ("substance",),
    "boilerplate": ("substance",),
    "drift": ("unity",),
}
_CHEAP: tuple[Fault, ...] = ("intruder", "two texts", "no opener")
"""Findings are fitted on these, and they give the encoder few new pairs to read."""
_WEIGHT_OF_NATURALNESS, _NATURALNESS_KNEE = 14.0, 0.6
_LATER_PARAGRAPHS_FLAGGED = 0.005
_WHOLE_TEXTS = {"written/answers": 10, "assistant-answers.train": 4, "written/summaries": 3, "abstracts": 0.5}


def fit_coherence(
    workspace: Workspace, ensemble: Ensemble, network: Network, paragraphs: Sequence[Text], damaged: int
) -> CoherenceHead:
    """Fit it on the first `damaged` of the held-back paragraphs, and set its thresholds on all the English ones."""
    cases = all_cases(workspace, paragraphs[:damaged])
    head = fitted_head(features_of(ensemble, network, [case.sentences for case in cases]), cases)
    whole = features_of(ensemble, network, whole_texts(workspace, damaged // 4))
    if isinstance(network, PairReader):
        rank_by_naturalness(head, whole)
        # Those are too few to shift by, and the encoder has read these pairs already.
        openings = [text.labelled() for text in paragraphs if text.opens and language_of(text.corpus) == "en"]
        shortened = [text[:length] for text in openings[:200] for length in (1, 3)]
        whole = features_of(ensemble, network, whole_texts(workspace, damaged // 4) + openings + shortened)
    fit_shifts(head, whole)
    english = [text for text in paragraphs if language_of(text.corpus) == "en"]
    sound = features_of(ensemble, network, [text.labelled() for text in english])
    head.thresholds = fitted_thresholds(
        head, sound, torch.tensor([bool(text.opens) for text in english]), 2 if network.is_heavy else 1
    )
    if isinstance(network, PairReader):
        _spare_later_paragraphs(head, sound, english)
    return head


def _spare_later_paragraphs(head: CoherenceHead, features: CoherenceFeatures, texts: Sequence[Text]) -> None:
    """Users check paragraphs from the middle of a manual without saying so, and the encoder sees that those lean."""
    kind = FAULT_KINDS.index("opening")
    leans = torch.tensor([dependences(text.sentences)[0] & Dependence.NEEDS_A_SENTENCE > 0 for text in texts])
    scores = (head.fault_scores(features)[:, 0, kind] * leans)[torch.tensor([text.opens is None for text in texts])]
    head.thresholds[kind] = head.thresholds[kind].maximum(scores.quantile(1 - _LATER_PARAGRAPHS_FLAGGED))


def rank_by_naturalness(head: CoherenceHead, sound: CoherenceFeatures) -> None:
    """Make the encoder's naturalness steepest at the median sound text, where it parts good from better.

    Fitted on faults alone, it is near 1 for every text that has none. The lexical network's tells too little to count.
    """
    aspect = ASPECTS.index("naturalness")
    head.weights[aspect].copy_(torch.tensor([1e-3, _WEIGHT_OF_NATURALNESS]).expm1().log())
    head.biases[:2, aspect] = -(aspect_features(head, sound)[aspect] @ softplus(head.weights[aspect])).median()
    head.biases[2, aspect] = 0
    head.naturalness_knee = _NATURALNESS_KNEE


def shifts_of_languages(ensemble: Ensemble, network: Network, texts: Mapping[str, Sequence[Text]]) -> dict[str, float]:
    assert network.coherence_head is not None
    shifts = {}
    for language, own in texts.items():
        scores = network.coherence_head.coherence(features_of(ensemble, network, [text.labelled() for text in own]))
        shifts[language] = round(float(missing_log_odds(scores).nanmedian()), 2)
    return shifts


def all_cases(workspace: Workspace, paragraphs: Sequence[Text]) -> list[Case]:
    damage = workspace.damage(workspace.held_back)
    rng = damage.rng
    cases = []
    for text in paragraphs:
        faults = [rng.choice(_CHEAP), *rng.sample(list(HARMS), 2)]
        seed = rng.random()
        own = cases_of(text, 1 if rng.random() < 0.1 else len(text.sentences), faults, damage)
        cases += [case._replace(sentences=recased(case.sentences, random.Random(seed), 0.06)) for case in own]
    cases += [Case(text) for text in whole_texts(workspace, len(paragraphs) // 4)]
    cases += [case for text in workspace.held_back["written/planted"] for case in _planted(text)]
    cases += [Case(text, kind, harms) for kind, harms in _OF_UNSOUND.items() for text in unsound(kind, held_back=True)]
    frames = islice(filled_frames(workspace.held_back, True, rng), len(paragraphs) // 20)
    return cases + [Case(text, "frame", ("substance",)) for text in frames]


def whole_texts(workspace: Workspace, count: int) -> list[list[Sentence]]:
    """Draw sound texts from their start, as users score them: of any length, and often an assistant's answer."""
    rng = random.Random(0)
    texts = drawn(workspace.held_back, count, rng, _WHOLE_TEXTS)
    return [text.labelled()[: rng.choice((1, 2, 3, 3, 4, 6, 8, 12, 12, 20))] for text in texts]


def _planted(text: Text) -> Iterator[Case]:
    sound = text.labelled()
    yield Case(sound)
    for at, fault in text.planted:
        harms = {
            "variety": fault.repeats is not None,
            "consistency": fault.contradicts is not None,
            "unity": fault.source != 0,
            "substance": not fault.apt,
        }
        yield Case([*sound[:at], fault, *sound[at:]], "planted", tuple(filter(harms.get, harms)))
