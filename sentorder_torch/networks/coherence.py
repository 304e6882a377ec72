"""Coherence: the features of a text in a given order, its sentences' fault scores, and the head that weighs them.

A network's `CoherenceLogits` are about the sentences in no order. Read along an order, they give `SentenceLogProbs`.
Those and plain word counts are the `CoherenceFeatures`, from which `CoherenceHead` gives a score and `fault_scores`
point at single sentences.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad, softplus

from ..component import Component
from ..ops.padding import completed, live_mask, rearranged
from . import word_counts as columns

FAULT_KINDS = ("foreign", "opening", "join", "repeat")

_MEAN, _WORST = range(2)
_BOTH = (_MEAN, _WORST)
_FEATURES: dict[str, dict[str, tuple[int, ...]]] = {
    "order": {"in_order": _BOTH},
    "flow": {"joins": _BOTH},
    "unity": {"belongs": _BOTH, "at_home": _BOTH},
    "opening": {"stands_alone": (_MEAN,)},
    "variety": {"repeated_runs": _BOTH, "repeated_words": _BOTH},
    "language": {
        "fluent": _BOTH,
        "unknown": (_MEAN,),
        "unknown_bigrams": (_MEAN,),
        "stutters": (_WORST,),
        "too_long": (_WORST,),
    },
    "substance": {"apt": _BOTH, "few_words": (_MEAN,), "repeated_words": (_MEAN,), "stutters": (_MEAN,)},
}
"""Each aspect's features: values of sentences, and how they are pooled over a text. Saved weights follow this order.

A field of `SentenceLogProbs` gives its features once for each network. The others are from `_word_penalties`.
"""
ASPECTS = tuple(_FEATURES)

_FEWEST_RUNS = 3
_LOWEST_VALUE = -8.0
_MOST_WORDS, _MOST_UNKNOWN_BIGRAMS = 50, 0.45
"""Few sound sentences have more words, or a larger share of unknown bigrams. Word salad often has."""
_BIGRAM_SMOOTHING = 5
"""Added to the words that the share is of, since a short sentence's share varies widely."""
_UNFAMILIAR_LOG_PROB = -4.0


class CoherenceLogits(NamedTuple):
    """Logits that say whether sentences make a text, whatever their best order is."""

    together: Tensor
    """`[B, n, n]`, symmetric: u and v are of one text."""
    joins: Tensor
    """`[B, n, n]`: v was written straight after u. Unlike `Tables.follows`, it is not a choice among the others."""
    stands_alone: Tensor
    """`[B, n]`: u was written to open a text."""
    fluent: Tensor
    """`[B, n]`: u's words are in a writer's order."""
    apt: Tensor
    """`[B, n]`: u's content words belong in it."""


class SentenceLogProbs(NamedTuple):
    """A network's log-probabilities for the sentence at each place of P orders, `[P, n]` each.

    The first three mean nothing at place 0. The last three are as in `CoherenceLogits`.
    """

    in_order: Tensor
    """The sentence belongs after those before it."""
    joins: Tensor
    """It was written straight after the previous one."""
    belongs: Tensor
    """It is of one text with the previous one."""
    at_home: Tensor
    """It is of one text with all the others."""
    stands_alone: Tensor
    fluent: Tensor
    apt: Tensor


class CoherenceFeatures(NamedTuple):
    """All that a `CoherenceHead` scores P orders by."""

    lengths: Tensor
    """`[P]`"""
    log_probs: list[SentenceLogProbs]
    """One for each network that read the text: the lexical one, and in `accurate` the pretrained encoder."""
    word_counts: Tensor
    """`[P, n, word_counts.COUNTS]`, by place."""
    unfamiliar: Tensor
    """`[P]` bool, as in `Tables`."""


FeaturesOfOrders = Callable[[Tensor, Tensor], CoherenceFeatures]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of."""


def sentence_log_probs(
    before: Tensor, logits: CoherenceLogits, order: Tensor, extract: Tensor, lengths: Tensor
) -> SentenceLogProbs:
    """Read a batch's tables along `[P, n]` orders of its `[P]` extracts, which have these `[P]` lengths."""
    order = completed(order, lengths)
    width = order.shape[1]
    live = live_mask(lengths, width)
    earlier = torch.ones(width, width, dtype=torch.bool, device=order.device).triu(1)
    others = (earlier | earlier.T) & live[:, :, None]
    precedence = rearranged(before[extract], order)
    together = rearranged(logits.together[extract], order)
    return SentenceLogProbs(
        in_order=_column_means(logsigmoid(precedence - precedence.mT), earlier[None]),
        joins=pad(logsigmoid(logits.joins[extract[:, None], order[:, :-1], order[:, 1:]]), (1, 0)),
        belongs=pad(logsigmoid(together.diagonal(1, 1, 2)), (1, 0)),
        at_home=logsigmoid(_column_means(together, others)),
        stands_alone=logsigmoid(logits.stands_alone[extract[:, None], order]),
        fluent=logsigmoid(logits.fluent[extract[:, None], order]),
        apt=logsigmoid(logits.apt[extract[:, None], order]),
    )


def _column_means(table: Tensor, counted: Tensor) -> Tensor:
    return table.where(counted, 0).sum(1) / counted.sum(1).clamp(min=1)


def fault_scores(features: CoherenceFeatures) -> Tensor:
    """Return `[P, n, len(FAULT_KINDS)]`, by place: 0 where a kind does not apply; higher for a worse sentence."""

    def surprisal(field: str) -> Tensor:
        return -torch.stack([getattr(each, field).float() for each in features.log_probs]).mean(0)

    counts = features.word_counts.float()
    places = torch.arange(counts.shape[1], device=counts.device)
    has_words = live_mask(features.lengths, len(places)) & (counts[:, :, columns.WORDS] > 0)
    runs = counts[:, :, columns.RUNS]
    repeated_runs = counts[:, :, columns.RUNS_IN_TEXT] / runs.clamp(min=1)
    repeated_words = counts[:, :, columns.CONTENT_IN_TEXT] / counts[:, :, columns.CONTENT].clamp(min=1)
    is_read = has_words & ~features.unfamiliar[:, None]
    scores = {
        # Of two sentences, either may be the foreign one.
        "foreign": surprisal("at_home").where(is_read & (features.lengths > 2)[:, None], 0),
        "opening": surprisal("stands_alone").where(is_read & (places == 0), 0),
        "join": (surprisal("joins") + surprisal("belongs")).where(is_read & (places > 0), 0),
        "repeat": (repeated_runs * repeated_words).where(has_words & (runs >= _FEWEST_RUNS), 0),
    }
    return torch.stack([scores[kind] for kind in FAULT_KINDS], 2)


class CoherenceHead(Component, name="coherence-head"):
    """Gives each of the `ASPECTS` a probability of being sound. Coherence is their product.

    Each aspect is a logistic regression with no negative weight, so a worse feature never raises a score.

    Args:
        readers: how many networks give it `SentenceLogProbs`.
    """

    thresholds: Tensor
    """`[len(FAULT_KINDS)]`: the `fault_scores` that few sound texts exceed."""

    def __init__(self, readers: int) -> None:
        super().__init__()
        self.readers = readers
        sizes = [
            sum(len(pools) * (readers if name in SentenceLogProbs._fields else 1) for name, pools in features.items())
            for features in _FEATURES.values()
        ]
        self.weights = nn.ParameterList(torch.full((size,), -1.0) for size in sizes)
        self.biases = nn.Parameter(torch.zeros(2, len(ASPECTS)))
        self.register_buffer("thresholds", torch.ones(len(FAULT_KINDS)))
        self.requires_grad_(False)  # training on order never reaches it, and DDP refuses a parameter without a gradient

    def forward(self, features: CoherenceFeatures) -> Tensor:
        """Return each aspect's log-probability, `[P, len(ASPECTS)]`."""
        logs = self.aspect_log_probs(aspect_features(features), features.lengths)
        # Gibberish must score low. Another language would too, so callers detect that first and give it no score.
        is_language = torch.arange(len(ASPECTS), device=logs.device) == ASPECTS.index("language")
        return logs.where(~(features.unfamiliar[:, None] & is_language), logs.clamp(max=_UNFAMILIAR_LOG_PROB))

    def coherence(self, features: CoherenceFeatures) -> Tensor:
        """Return `[P]` float64, from 0 to 1; NaN for a text without words."""
        probability: Tensor = self(features).double().sum(1).exp()
        words = features.word_counts[:, :, columns.WORDS]
        has_words = (words > 0) & live_mask(features.lengths, words.shape[1])
        return probability.where(has_words.any(1), torch.nan)

    def aspect_log_probs(self, by_aspect: list[Tensor], lengths: Tensor) -> Tensor:
        """Apply the regressions to `aspect_features`. Texts whose `[P]` length is 1 have biases of their own."""
        weighed = torch.cat(by_aspect, 1) * softplus(torch.cat(list(self.weights.parameters())))
        logits = [own.sum(1) for own in weighed.split_with_sizes([own.shape[1] for own in by_aspect], 1)]
        return logsigmoid(torch.stack(logits, 1) + self.biases[(lengths < 2).long()])


def aspect_features(features: CoherenceFeatures) -> list[Tensor]:
    """Return `[P, k]` for each aspect: the inputs that `_FEATURES` lists. Every one is higher in a better text."""
    places = torch.arange(features.word_counts.shape[1], device=features.word_counts.device)
    sentences = places < features.lengths[:, None]
    after_first = sentences & (places > 0)
    counted_in = {
        "in_order": after_first,
        "joins": after_first,
        "belongs": after_first,
        "at_home": sentences & (features.lengths > 1)[:, None],
        "stands_alone": (places == 0).expand_as(sentences),
        "fluent": sentences,
        "apt": sentences,
    }
    pooled = _pooled(
        *((name, getattr(each, name), counted) for name, counted in counted_in.items() for each in features.log_probs),
        *((name, -4 * penalty, sentences) for name, penalty in _word_penalties(features.word_counts.float()).items()),
    )
    return [
        torch.stack([each[pool] for name, pools in listed.items() for each in pooled[name] for pool in pools], 1)
        for listed in _FEATURES.values()
    ]


def _word_penalties(counts: Tensor) -> dict[str, Tensor]:
    """Return `[P, n]` measures of what is wrong with each sentence's words. They are near 0 in a sound sentence."""
    count = counts.unbind(2)
    out_of = (counts + 1).unbind(2)
    unknown_bigrams = (count[columns.WORDS] - count[columns.PAIRED]) / (count[columns.WORDS] + _BIGRAM_SMOOTHING)
    return {
        "unknown": ((count[columns.WORDS] - count[columns.KNOWN]) / out_of[columns.WORDS]).square(),
        "repeated_runs": (count[columns.RUNS_IN_TEXT] / out_of[columns.RUNS]).square(),
        "repeated_words": (count[columns.CONTENT_IN_TEXT] / out_of[columns.CONTENT]).pow(4),
        "stutters": (count[columns.CONTENT_IN_SENTENCE] / out_of[columns.CONTENT]).square(),
        "unknown_bigrams": (unknown_bigrams / _MOST_UNKNOWN_BIGRAMS - 1).relu(),
        "too_long": (count[columns.WORDS] / _MOST_WORDS - 1).relu(),
        "few_words": out_of[columns.CONTENT].reciprocal(),
    }


def _pooled(*named: tuple[str, Tensor, Tensor]) -> dict[str, list[tuple[Tensor, Tensor]]]:
    """Take names, `[P, n]` values and masks of the places that count. List each name's `[P]` means and minima.

    All are pooled as one tensor, since for one text the number of operations is the whole cost.
    """
    names, values, masks = zip(*named, strict=True)
    counted = torch.stack(masks)
    kept = torch.stack(values).float().clamp(min=_LOWEST_VALUE).where(counted, 0)
    means = kept.sum(2) / counted.sum(2).clamp(min=1)
    pooled: dict[str, list[tuple[Tensor, Tensor]]] = {name: [] for name in names}
    for name, mean, worst in zip(names, means.unbind(), kept.amin(2).unbind(), strict=True):
        pooled[name].append((mean, worst))
    return pooled
