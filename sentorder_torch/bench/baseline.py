"""Published measures that score a text as it stands, and the searches that let them order and insert."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import check_count
from .statistics import Floats

Order = Sequence[int]


class Baseline(ABC):
    """A measure that is not ours, as a system for any protocol but repair. It sees only the sentences' words.

    Args:
        beam: how many partial orders are kept when it orders a text.
    """

    def __init__(self, beam: int) -> None:
        check_count("beam", beam)
        self.beam = beam

    @abstractmethod
    def score_orders(self, sentences: Sequence[str], orders: Sequence[Order]) -> Floats:
        """Return a score for each of these orders, which have one length and may leave sentences out."""

    @abstractmethod
    def score_texts(self, texts: Sequence[Sequence[str]]) -> Floats:
        """Return scores that can be compared between different texts. One without words gets NaN."""

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """Return its settings under `baseline`, and a `fingerprint` of all that its scores depend on."""

    def __call__(self, sentences: Sequence[str]) -> float:
        """Return the text's score, as `score_texts` gives it."""
        return float(self.score_texts([sentences])[0])

    def order(self, sentences: Sequence[str]) -> list[int]:
        """Return the best order that a beam finds, adding a sentence at a time.

        A partial order is ranked by what its sentences gain from standing together, so that short or likely ones are
        not taken first. For whole orders, that is their score less a constant.
        """
        orders = [[index] for index in range(len(sentences))]
        alone = self.score_orders(sentences, orders)
        for _ in sentences[1:]:
            grown = [[*order, index] for order in orders for index in range(len(sentences)) if index not in order]
            gains = self.score_orders(sentences, grown) - alone[np.array(grown)].sum(1)
            orders = [grown[index] for index in _best_first(gains)[: self.beam]]
        return orders[0] if orders else []

    def place(self, others: Sequence[str], sentence: str) -> int:
        """Return the index at which the sentence scores best among the others. Of equal places, it is the first."""
        count = len(others)
        orders = [[*range(place), count, *range(place, count)] for place in range(count + 1)]
        return _best_first(self.score_orders([*others, sentence], orders))[0]


def _best_first(scores: Floats) -> list[int]:
    """Scores that differ only by the order of their sums are equal."""
    ranked: list[int] = np.argsort(-scores.round(9), kind="stable").tolist()
    return ranked
