"""Fitting how far each kind of cue can be trusted, beyond what the network already makes of it."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

import torch
from torch import Tensor

from sentorder_torch import Batch, Extract
from sentorder_torch.data.batching import chunked
from sentorder_torch.experts.cues import Cues
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.training.coherence_fitting import minimise
from sentorder_torch.training.labelled import Sentence, Text
from sentorder_torch.training.objectives import Labels, listwise_loss

from .corpora import drawn, drawn_in_other_languages
from .workspace import Workspace
from .written import written

_STAMPS = {
    timedelta(minutes=40): ("%H:%M ", "[%H:%M:%S] ", "%Y-%m-%d %H:%M ", "%b %d %H:%M ", "%I:%M %p: ", "At %H:%M, "),
    timedelta(hours=14): ("%Y-%m-%d %H:%M ", "%Y-%m-%dT%H:%M:%SZ ", "%a %H:%M ", "%d/%m/%Y %H:%M - ", "%d %B, %H:%M: "),
    timedelta(days=12): ("%Y-%m-%d: ", "%d %B: ", "%B %d - ", "%m/%d/%Y ", "On %d %B, ", "On %B %d, %Y, "),
    timedelta(days=150): ("%B %Y: ", "In %B %Y, ", "%d %b %Y - "),
}
"""The longest step between two entries of a log, and the forms of their stamps."""


def batches_of(ensemble: Ensemble, texts: Sequence[Sequence[Sentence]]) -> list[tuple[Batch, Labels]]:
    return [(_batch(ensemble, chunk), Labels.of(chunk)) for chunk in chunked(sorted(texts, key=len), 256)]


def fit_cues(workspace: Workspace, ensemble: Ensemble) -> None:
    rng = random.Random(0)
    cues = next(expert for expert in ensemble.experts if isinstance(expert, Cues))
    marked = [Text(sentences).labelled() for sentences in written("markers")]
    logs = [_logged(text.sentences[:6], rng) for text in drawn(workspace.held_back, 300, rng)]
    ordinary = drawn(workspace.held_back, 5000, rng, {"written/cued": 8})
    ordinary += drawn_in_other_languages(workspace.held_back, rng)[:800]
    texts = marked * 5 + logs + [text.labelled()[:10] for text in ordinary]
    with torch.no_grad():
        cued = [
            text
            for chunk in chunked(texts, 256)
            for text in map(chunk.__getitem__, cues._host_features(_batch(ensemble, chunk)).extracts.tolist())
        ]
        parts = [
            (ensemble.with_host_features(batch), labels, cues.network(batch))
            for batch, labels in batches_of(ensemble, cued)
        ]

    def loss() -> Tensor:
        return torch.cat(
            [
                listwise_loss([*(kind.from_tables(tables) for kind in LEARNED), cues(batch, tables)], labels)
                * batch.lengths
                for batch, labels, tables in parts
            ]
        ).mean()

    minimise(cues._gate(), loss, 0.05, 120)


def _batch(ensemble: Ensemble, texts: Sequence[Sequence[Sentence]]) -> Batch:
    return ensemble.batch([Extract([each.text for each in text]) for text in texts])


def _logged(sentences: Sequence[str], rng: random.Random) -> list[Sentence]:
    """Make a log of the sentences, in which only the stamps tell the order."""
    step, forms = rng.choice(list(_STAMPS.items()))
    form = rng.choice(forms)
    moment = datetime(1990, 1, 1) + timedelta(days=rng.uniform(0, 13_000))
    entries = []
    for place, sentence in enumerate(rng.sample(sentences, len(sentences))):
        moment += step * rng.uniform(0.2, 1)
        entries.append(Sentence(moment.strftime(form) + sentence, place=place))
    return entries
