"""Coherence: the features of a text in a given order, its sentences' fault scores, and the head that weighs them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad, softplus

from ..component import Component
from ..ops.padding import completed, live_mask, rearranged
from . import word_counts_numba as counts
from .pairs import CoherenceLogits


class SentenceLogProbs(NamedTuple):
    """One reader's log-probabilities, `[P, n]` each, by place in the order. The first three mean nothing at place 0."""

    in_order: Tensor
    """The sentence belongs after those before it."""
    joins: Tensor
    """It was written straight after the last."""
    belongs: Tensor
    """It is of one text with the last."""
    at_home: Tensor
    """It is of one text with the others."""
    stands_alone: Tensor
    fluent: Tensor
    apt: Tensor


class CoherenceFeatures(NamedTuple):
    """All that a `CoherenceHead` judges P orders by."""

    lengths: Tensor
    """`[P]`"""
    readers: list[SentenceLogProbs]
    wording: Tensor
    """`[P, n, wording.COUNTS]`, by place."""
    unfamiliar: Tensor
    """`[P]` bool, as in `Tables`."""


FeaturesOfOrders = Callable[[Tensor, Tensor], CoherenceFeatures]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of."""


def remarks_on(
    before: Tensor, coherence_logits: CoherenceLogits, order: Tensor, extract: Tensor, lengths: Tensor
) -> SentenceLogProbs:
    """Read a batch's tables along `[P, n]` orders of its `[P]` extracts, which have these `[P]` lengths."""
    order = completed(order, lengths)
    width = order.shape[1]
    live = live_mask(lengths, width)
    earlier = torch.ones(width, width, dtype=torch.bool, device=order.device).triu(1)
    others = (earlier | earlier.T) & live[:, :, None]
    precedence = rearranged(before[extract], order)
    together = rearranged(coherence_logits.together[extract], order)
    joins = coherence_logits.joins[extract[:, None], order[:, :-1], order[:, 1:]]
    of_sentences = (coherence_logits.stands_alone, coherence_logits.fluent, coherence_logits.apt)
    return SentenceLogProbs(
        _column_means(logsigmoid(precedence - precedence.mT), earlier[None]),
        pad(logsigmoid(joins), (1, 0)),
        pad(logsigmoid(together.diagonal(1, 1, 2)), (1, 0)),
        logsigmoid(_column_means(together, others)),
        *(logsigmoid(logits[extract[:, None], order]) for logits in of_sentences),
    )


def _column_means(table: Tensor, counted: Tensor) -> Tensor:
    return table.where(counted, 0).sum(1) / counted.sum(1).clamp(min=1)


KINDS = ("foreign", "opening", "join", "repeat")
_FEWEST_RUNS = 3


def fault_scores(review: CoherenceFeatures) -> Tensor:
    """Return `[P, n, len(KINDS)]`, by place: 0 where there is no doubt, and higher the worse a sentence is."""

    def doubt(remark: str) -> Tensor:
        return -torch.stack([getattr(reader, remark).float() for reader in review.readers]).mean(0)

    wording = review.wording.float()
    places = torch.arange(wording.shape[1], device=wording.device)
    has_words = live_mask(review.lengths, len(places)) & (wording[:, :, counts.WORDS] > 0)
    runs = wording[:, :, counts.RUNS]
    repeated_runs = wording[:, :, counts.RUNS_IN_TEXT] / runs.clamp(min=1)
    repeated_words = wording[:, :, counts.CONTENT_IN_TEXT] / wording[:, :, counts.CONTENT].clamp(min=1)
    is_read = has_words & ~review.unfamiliar[:, None]
    doubts = (
        doubt("at_home").where(is_read & (review.lengths > 2)[:, None], 0),  # of two, either may be the stranger
        doubt("stands_alone").where(is_read & (places == 0), 0),
        (doubt("joins") + doubt("belongs")).where(is_read & (places > 0), 0),
        (repeated_runs * repeated_words).where(has_words & (runs >= _FEWEST_RUNS), 0),
    )
    return torch.stack(doubts, 2)


ASPECTS = ("order", "flow", "unity", "opening", "variety", "language", "substance")
_FLOOR = -8.0
_MEAN, _LEAST = range(2)
_MOST_WORDS, _MOST_ODD_PAIRS = 50, 0.45
"""Few sound sentences have more words, or a larger share that make no known pair. Word salad often has."""
_ALLOWANCE = 5
"""Added to the words that the share is of, since a short sentence's share varies widely."""
_OF_UNFAMILIAR_TEXT = -4.0


class CoherenceHead(Component, name="coherence-head"):
    """Gives each of the `ASPECTS` a chance of being sound. Coherence is their product.

    Each aspect weighs a few signs of its own, and no weight is negative: a worse sign never raises a score.

    Args:
        readers: how many readers' remarks a review has.
    """

    thresholds: Tensor
    """`[len(doubts.KINDS)]`: the doubts that few sound texts exceed."""

    def __init__(self, readers: int) -> None:
        super().__init__()
        self.readers = readers
        sizes = (2 * readers, 2 * readers, 4 * readers, readers, 4, 2 * readers + 4, 2 * readers + 3)
        self.weights = nn.ParameterList(torch.full((size,), -1.0) for size in sizes)
        self.biases = nn.Parameter(torch.zeros(2, len(ASPECTS)))
        self.register_buffer("thresholds", torch.ones(len(KINDS)))
        self.requires_grad_(False)  # training on order never reaches it, and DDP refuses a parameter without a gradient

    def forward(self, review: CoherenceFeatures) -> Tensor:
        """Return the log of each aspect's chance, `[P, len(ASPECTS)]`."""
        logs = self.weigh(signs_of(review), review.lengths)
        # Gibberish must not pass. Those who hold the text itself tell another language from it, and give that no score.
        is_language = torch.arange(len(ASPECTS), device=logs.device) == ASPECTS.index("language")
        return logs.where(~(review.unfamiliar[:, None] & is_language), logs.clamp(max=_OF_UNFAMILIAR_TEXT))

    def coherence(self, review: CoherenceFeatures) -> Tensor:
        """Return `[P]` float64, from 0 to 1; NaN for a text without words."""
        chance: Tensor = self(review).double().sum(1).exp()
        has_words = (review.wording[:, :, counts.WORDS] > 0) & live_mask(review.lengths, review.wording.shape[1])
        return chance.where(has_words.any(1), torch.nan)

    def weigh(self, signs: list[Tensor], lengths: Tensor) -> Tensor:
        """Take `[P, k]` signs for each aspect, and `[P]` lengths. A text of one sentence has biases of its own."""
        weighed = torch.cat(signs, 1) * softplus(torch.cat(list(self.weights.parameters())))
        logits = [own.sum(1) for own in weighed.split_with_sizes([own.shape[1] for own in signs], 1)]
        return logsigmoid(torch.stack(logits, 1) + self.biases[(lengths < 2).long()])


def signs_of(review: CoherenceFeatures) -> list[Tensor]:
    """Return the signs of each aspect, `[P, k]`. Every one is higher in a better text."""
    wording = review.wording.float()
    places = torch.arange(wording.shape[1], device=wording.device)
    sentences = places < review.lengths[:, None]
    joins = sentences & (places > 0)
    counted_in = {
        "in_order": joins,
        "joins": joins,
        "belongs": joins,
        "at_home": sentences & (review.lengths > 1)[:, None],
        "stands_alone": (places == 0).expand_as(sentences),
        "fluent": sentences,
        "apt": sentences,
    }
    count = wording.unbind(2)
    out_of = (wording + 1).unbind(2)
    odd_pairs = (count[counts.WORDS] - count[counts.PAIRED]) / (count[counts.WORDS] + _ALLOWANCE)
    faults = {
        "unknown": ((count[counts.WORDS] - count[counts.KNOWN]) / out_of[counts.WORDS]).square(),
        "repeated_runs": (count[counts.RUNS_IN_TEXT] / out_of[counts.RUNS]).square(),
        "repeated_words": (count[counts.CONTENT_IN_TEXT] / out_of[counts.CONTENT]).pow(4),
        "stutters": (count[counts.CONTENT_IN_SENTENCE] / out_of[counts.CONTENT]).square(),
        "odd_pairs": _excess(odd_pairs, _MOST_ODD_PAIRS),
        "rambling": _excess(count[counts.WORDS], _MOST_WORDS),
        "thinness": out_of[counts.CONTENT].reciprocal(),
    }
    of = _pooled(
        *((name, getattr(reader, name), counted) for name, counted in counted_in.items() for reader in review.readers),
        *((name, -4 * fault, sentences) for name, fault in faults.items()),
    )
    signs = (
        of["in_order"],
        of["joins"],
        of["belongs"] + of["at_home"],
        of["stands_alone"][_MEAN::2],
        of["repeated_runs"] + of["repeated_words"],
        [
            *of["fluent"],
            *(of[name][_MEAN] for name in ("unknown", "odd_pairs")),
            *(of[name][_LEAST] for name in ("stutters", "rambling")),
        ],
        [*of["apt"], of["thinness"][_MEAN], of["repeated_words"][_MEAN], of["stutters"][_MEAN]],
    )
    return [torch.stack(own, 1) for own in signs]


def _excess(values: Tensor, limit: float) -> Tensor:
    return (values / limit - 1).relu()


def _pooled(*named: tuple[str, Tensor, Tensor]) -> dict[str, list[Tensor]]:
    """Take names, `[P, n]` values and where those count. Give each name the mean and the least of each of its values.

    They are pooled together, since for one text the number of operations is the whole cost.
    """
    names, values, masks = zip(*named, strict=True)
    counted = torch.stack(masks)
    kept = torch.stack(values).float().clamp(min=_FLOOR).where(counted, 0)
    means = kept.sum(2) / counted.sum(2).clamp(min=1)
    pooled: dict[str, list[Tensor]] = {name: [] for name in names}
    for name, mean, least in zip(names, means.unbind(), kept.amin(2).unbind(), strict=True):
        pooled[name] += [mean, least]
    return pooled
