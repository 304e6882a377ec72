"""Scoring: how coherent a text is in a given order."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import Any, get_args

import torch
from torch import Tensor

from ..data.batch import Batch
from ..data.extract import Extract
from ..data.values import stated_order
from ..encoders import Encoder, Similarities
from ..errors import InputError, WarnOnce, check_choice
from ..io.texts import TextReader
from ..models.ensemble import Ensemble
from ..models.settings import ScoreMethod, Settings
from ..networks import Network
from ..ops.agreement import abstain, agreement
from ..ops.likelihood import log_prob
from ..ops.padding import completed, live_mask, padded
from ..ops.preferences import Preference
from ..text.languages import language_of
from .base import Task, another_language_warning, no_opinion_warning, unfamiliar_text_warning
from .windows import LONGEST_WHOLE, as_continuation, checked_in_windows, each_window

_CELLS_AT_ONCE = 1 << 22
_WORD = re.compile(r"[^\W_]")

Scorer = Callable[[Tensor, Tensor], Tensor]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of. Gives `[P]` float64; NaN if there is no score."""
Orders = Sequence[Sequence[int]]
Candidates = tuple[Extract, Orders]
"""A text, and the orders of it to score."""


def method_for_texts(ensemble: Ensemble, method: ScoreMethod | None) -> ScoreMethod:
    """Return what scores a text as a whole: the method asked for, or else coherence, if the model has it."""
    return method or ("coherence" if ensemble.scores_coherence else ensemble.settings.score_method)


def reads_generations(method: ScoreMethod | None) -> bool:
    """Is running text read as a generation, without its markup? Not if a method for order alone was asked for."""
    return method in (None, "coherence")


def in_language(settings: Settings, language: str, coherence: float) -> float:
    """Bring a head's score to the scale of English. It is NaN in a language that the model does not know."""
    if not settings.knows(language):
        return math.nan
    odds = math.exp((settings.languages or {}).get(language, 0))
    return coherence if odds == 1 else odds * coherence / (odds * coherence + 1 - coherence)


def mean_of_windows(scores: Sequence[float]) -> float:
    """Return the geometric mean, so that one bad window counts, of the scores that are not NaN."""
    known = [each for each in scores if not math.isnan(each)]
    return math.prod(each ** (1 / len(known)) for each in known) if known else math.nan


class ScoreTask(Task[Orders, list[float], list[float]]):
    """Scores texts by a method that `Orderer.score` describes. A text's request is the orders of it to score.

    Args:
        compares_orders: also score each record's `permutations`. The method is then the model's `score_method`, and
            not coherence, if none is given.
        prefix: that of the added fields, under which an earlier job may have written an `order`.
        with_warnings: look for what to warn of, and check values. That makes the host wait for a GPU.

    Attributes:
        scorer: reads a batch that is on the model's device, once, and returns a `Scorer` for its orders.
    """

    scorer: Callable[[Batch], Scorer]

    def __init__(
        self,
        ensemble: Ensemble,
        method: ScoreMethod | None = None,
        compares_orders: bool = False,
        prefix: str = "",
        with_warnings: bool = True,
    ) -> None:
        super().__init__(ensemble)
        self.reads_generations = reads_generations(method) and not compares_orders
        method = (method or ensemble.settings.score_method) if compares_orders else method_for_texts(ensemble, method)
        check_choice("method", method, get_args(ScoreMethod))
        self.method = method
        self.compares_orders = compares_orders
        self.prefix = prefix
        self.added = ("score", "scores") if compares_orders else ("score",)
        self._fewest_sentences = 1 if method == "coherence" else 2
        self._with_warnings = with_warnings
        self._unfamiliar_text = unfamiliar_text_warning("the model is guessing")
        self._another_language = another_language_warning("it has no score")
        self._no_known_word = WarnOnce("at least one text has no word that the encoder knows, so its score is 0")
        self._no_opinion = no_opinion_warning(ensemble, "its score is neutral") if with_warnings else None
        if method == "agreement":
            self.scorer = self._by_agreement
        elif method == "likelihood":
            self.scorer = self._by_likelihood
        elif method == "coherence":
            self.scorer = partial(self._by_coherence, ensemble.require_coherence_network("the score coherence"))
        elif (encoder := ensemble.encoder) is not None:
            self.scorer = partial(self._by_similarity, encoder, method == "1B")
            self.reads_words = encoder.reads_words
        else:
            raise InputError(f"the score {method} needs similarities, and no expert of this model has any")

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, Orders]:
        orders = [stated_order(record, len(extract), self.prefix) or range(len(extract))]
        extract = (
            checked_in_windows(self.ensemble, extract) if self.method == "coherence" else self.ensemble.check(extract)
        )
        return extract, [*orders, *extract.permutations] if self.compares_orders else orders

    def result(self, extract: Extract, request: Orders, output: list[float]) -> list[float]:
        return self._unless_unreadable(extract, output)

    def unread_result(self, reader: TextReader, text: Any, error: str) -> list[float]:
        return [math.nan]

    def columns(self, extracts: Sequence[Extract], outputs: Sequence[list[float]]) -> dict[str, Sequence[Any]]:
        scores = list(map(self._unless_unreadable, extracts, outputs))
        return {"score": [each[0] for each in scores], "scores": [each[1:] for each in scores]}

    def _unless_unreadable(self, extract: Extract, scores: list[float]) -> list[float]:
        """Return the scores of a text's orders, or NaN for each if there is nothing to judge them by.

        That is so without a word, date or source; and for coherence, in a language that the model does not know.
        """
        if not extract.origins and not any(map(_WORD.search, extract.sentences)):
            return [math.nan] * len(scores)
        if self.method != "coherence":
            return scores
        language = language_of(extract.sentences)
        if self._with_warnings and not self.ensemble.settings.knows(language):
            self._another_language.warn()
        return [in_language(self.ensemble.settings, language, score) for score in scores]

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[Orders]) -> list[list[float]]:
        """Score each text's orders. The experts see a text once, however many orders it has."""
        counts = list(map(len, requests))
        if batch.width < self._fewest_sentences or not any(counts):
            return [[torch.nan] * count for count in counts]
        if self.method == "coherence" and batch.width > LONGEST_WHOLE:
            turns = [self._in_windows(batch, orders) for orders in zip_longest(*requests, fillvalue=())]
            return [list(scores[:count]) for scores, count in zip(zip(*turns, strict=True), counts, strict=True)]
        order = padded([order for orders in requests for order in orders]).to(batch.device)
        order = torch.nn.functional.pad(order, (0, batch.width - order.shape[1]), value=-1)
        extract = torch.repeat_interleave(torch.tensor(counts, device=batch.device), output_size=len(order))
        step = max(1, _CELLS_AT_ONCE // batch.width**2)
        parts = map(self.scorer(batch), order.split(step), extract.split(step))
        scores = iter(torch.cat(list(parts)).tolist())
        return [list(islice(scores, count)) for count in counts]

    def _in_windows(self, batch: Batch, orders: Orders) -> list[float]:
        """Score the coherence of one order of each text."""
        network = self.ensemble.require_coherence_network("the score coherence")
        scores = []
        for number, (window, _) in enumerate(each_window(batch, orders)):
            places = torch.arange(window.width, device=batch.device).where(window.mask, -1)
            scorer = self._by_coherence(network, window, opens=not number)
            scores.append(scorer(places, torch.arange(len(batch), device=batch.device)))
        return list(map(mean_of_windows, torch.stack(scores, 1).tolist()))

    def _preferences(self, batch: Batch) -> list[Preference]:
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
        if self._with_warnings:
            self._unfamiliar_text.warn_if(outputs.unfamiliar(batch).any)
        return outputs.preferences

    def _by_agreement(self, batch: Batch) -> Scorer:
        """Score by the weighted mean PREF of the pairs as the order has them."""
        preferences = self._preferences(batch)
        weights = self.ensemble.weights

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
        weights = self.ensemble.weights

        def score(order: Tensor, extract: Tensor) -> Tensor:
            selected = [preference._select(extract) for preference in preferences]
            lengths = batch.lengths[extract]
            likelihood = log_prob(selected, order, lengths, weights=weights, check_values=self._with_warnings).double()
            return (1 + likelihood / (lengths.double() + 1).lgamma()).where(lengths > 1, torch.nan)

        return score

    def _by_coherence(self, network: Network, batch: Batch, opens: bool = True) -> Scorer:
        """Score by the chance that a reader finds nothing wrong."""
        with self.ensemble.without_dropout():
            coherence_features = network.coherence_features(batch)

        def score(order: Tensor, extract: Tensor) -> Tensor:
            assert network.coherence_head is not None
            with self.ensemble.without_dropout():
                features = coherence_features(order, extract)
            return network.coherence_head.coherence(features if opens else as_continuation(features))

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
