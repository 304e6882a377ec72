"""Scoring with a panel: how coherent a text is in a given order."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import get_args

import torch
from torch import Tensor

from ..batches.batch import Batch
from ..batches.buckets import in_batches
from ..encoders import Encoder, Similarities
from ..errors import InputError, check_choice
from ..networks import Network
from ..ops.agreement import abstain, agreement
from ..ops.likelihood import log_prob
from ..ops.padding import completed, live_mask, padded
from ..ops.preferences import Preference
from ..records.extract import Extract
from ..text.languages import is_another_language
from . import cautions
from .panel import Panel
from .settings import ScoreMethod

_CELLS_AT_ONCE = 1 << 22
_WORD = re.compile(r"[^\W_]")

Scorer = Callable[[Tensor, Tensor], Tensor]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of. Gives `[P]` float64; NaN if there is no score."""
Orders = Sequence[Sequence[int]]
Candidates = tuple[Extract, Orders]
"""A text, and the orders of it to score."""


def method_for_texts(panel: Panel, method: ScoreMethod | None) -> ScoreMethod:
    """Return what scores a text as a whole: the method asked for, or else coherence, if the model can judge it."""
    return method or ("coherence" if panel.can_judge else panel.settings.score_method)


def reads_generations(method: ScoreMethod | None) -> bool:
    """Is running text read as a generation, without its markup? Not if a method for order alone was asked for."""
    return method in (None, "coherence")


class ScoringRun:
    """Scores any number of batches by one method, which `Orderer.score` describes. Each warning comes once.

    Args:
        method: if not given, the model's `score_method`, which compares the orders of one text.
        with_warnings: look for what to warn of, and check values. That makes the host wait for a GPU.

    Attributes:
        scorer: reads a batch that is on the panel's device, once, and returns a `Scorer` for its orders.
        reads_words: whether the method needs words in a batch, even if no expert does.
    """

    scorer: Callable[[Batch], Scorer]

    def __init__(self, panel: Panel, method: ScoreMethod | None = None, with_warnings: bool = True) -> None:
        method = method or panel.settings.score_method
        check_choice("method", method, get_args(ScoreMethod))
        self.panel = panel
        self.method = method
        self.reads_words = False
        self._fewest_sentences = 1 if method == "coherence" else 2
        self._with_warnings = with_warnings
        self._unfamiliar_text = cautions.unfamiliar_text()
        self._another_language = cautions.another_language("it has no score")
        self._no_known_word = cautions.no_known_word()
        self._no_opinion = cautions.no_opinion(panel, "its score is neutral") if with_warnings else None
        if method == "agreement":
            self.scorer = self._by_agreement
        elif method == "likelihood":
            self.scorer = self._by_likelihood
        elif method == "coherence":
            self.scorer = partial(self._by_coherence, panel.judge_for("the score coherence"))
        elif (encoder := panel.encoder) is not None:
            self.scorer = partial(self._by_similarity, encoder, method == "1B")
            self.reads_words = encoder.reads_words
        else:
            raise InputError(f"the score {method} needs similarities, and no expert of this model has any")

    def scores_in_batches(self, texts: Iterable[Candidates]) -> Iterator[list[float]]:
        """Score the orders of any number of checked texts: lazily, within the budget, and in input order."""

        def work(bucket: list[Candidates]) -> list[list[float]]:
            batch = self.panel.batch([extract for extract, _ in bucket], self.reads_words)
            scores = self.panel.on_device(self.scores, batch, [orders for _, orders in bucket])
            return [self.unless_unreadable(extract, own) for (extract, _), own in zip(bucket, scores, strict=True)]

        return in_batches(work, texts, lambda text: text[0], self.panel.budget())

    def unless_unreadable(self, extract: Extract, scores: list[float]) -> list[float]:
        """Return the scores of a text's orders, or NaN for each if there is nothing to judge them by.

        That is so without a word, date or source; and for coherence, in a language that the critic does not know.
        """
        if self.method == "coherence" and is_another_language(extract.sentences):
            if self._with_warnings:
                self._another_language.warn()
        elif extract.origins or any(map(_WORD.search, extract.sentences)):
            return scores
        return [math.nan] * len(scores)

    @torch.no_grad()
    def scores(self, batch: Batch, orders_by_text: Sequence[Orders]) -> list[list[float]]:
        """Score each text's orders. The experts see a text once, however many orders it has."""
        counts = list(map(len, orders_by_text))
        if batch.width < self._fewest_sentences or not any(counts):
            return [[torch.nan] * count for count in counts]
        order = padded([order for orders in orders_by_text for order in orders]).to(batch.device)
        order = torch.nn.functional.pad(order, (0, batch.width - order.shape[1]), value=-1)
        extract = torch.repeat_interleave(torch.tensor(counts, device=batch.device), output_size=len(order))
        step = max(1, _CELLS_AT_ONCE // batch.width**2)
        parts = map(self.scorer(batch), order.split(step), extract.split(step))
        scores = iter(torch.cat(list(parts)).tolist())
        return [list(islice(scores, count)) for count in counts]

    def _preferences(self, batch: Batch) -> list[Preference]:
        with self.panel.without_dropout():
            opinions = self.panel.consult(batch)
        if self._with_warnings:
            self._unfamiliar_text.warn_if(opinions.unfamiliar(batch).any)
        return opinions.preferences

    def _by_agreement(self, batch: Batch) -> Scorer:
        """Score by the weighted mean PREF of the pairs as the order has them."""
        preferences = self._preferences(batch)
        weights = self.panel.weights

        def score(order: Tensor, extract: Tensor) -> Tensor:
            selected = [preference._select(extract) for preference in preferences]
            lengths = batch.lengths[extract]
            if self._no_opinion is not None:
                self._no_opinion.warn_if(lambda: abstain(selected, weights, order, lengths).any())
            return agreement(selected, order, lengths) @ weights.double()

        return score

    def _by_likelihood(self, batch: Batch) -> Scorer:
        """Score by 1 + log P(order) / log n!, which is 0 at chance and 1 at certainty for every length."""
        preferences = self._preferences(batch)
        weights = self.panel.weights

        def score(order: Tensor, extract: Tensor) -> Tensor:
            selected = [preference._select(extract) for preference in preferences]
            lengths = batch.lengths[extract]
            likelihood = log_prob(selected, order, lengths, weights=weights, check_values=self._with_warnings).double()
            return (1 + likelihood / (lengths.double() + 1).lgamma()).where(lengths > 1, torch.nan)

        return score

    def _by_coherence(self, judge: Network, batch: Batch) -> Scorer:
        """Score by the chance that a reader finds nothing wrong."""
        with self.panel.without_dropout():
            reviewer = judge.reviewer(batch)

        def score(order: Tensor, extract: Tensor) -> Tensor:
            assert judge.critic is not None
            with self.panel.without_dropout():
                review = reviewer(order, extract)
            return judge.critic.coherence(review)

        return score

    def _by_similarity(self, encoder: Encoder, with_topicality: bool, batch: Batch) -> Scorer:
        """Score by 1A, the mean cosine of neighbours; or by 1B, which adds the first sentence's topicality."""
        similarities: Similarities = encoder(batch)
        topicality = similarities.topicality()
        if self._with_warnings:
            self._no_known_word.warn_if(
                lambda: ((batch.lengths > 1) & batch.word_counts.any(1) & ~similarities.norms.any(1)).any()
            )

        def score(order: Tensor, extract: Tensor) -> Tensor:
            lengths = batch.lengths[extract]
            order = completed(order, lengths)
            links = similarities.within[extract[:, None], order[:, :-1], order[:, 1:]]
            total = links.where(live_mask(lengths - 1, links.shape[1]), 0).sum(1, dtype=torch.float64)
            mean = total / (lengths - 1).clamp(min=0)
            return mean + topicality[extract, order[:, 0]] if with_topicality else mean

        return score
