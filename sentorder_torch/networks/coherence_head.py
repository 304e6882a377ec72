"""The head that weighs `CoherenceFeatures`: into a score for a text, and fault scores for each sentence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from ..component import Component
from ..ops.padding import live_mask
from . import word_counts as columns
from .coherence import CoherenceFeatures, SentenceLogProbs

_MEAN, _WORST = range(2)
_BOTH = (_MEAN, _WORST)
_FEATURES: dict[str, dict[str, tuple[int, ...]]] = {
    "order": {"in_order": _BOTH},
    "flow": {"joins": _BOTH},
    "unity": {"belongs": _BOTH, "at_home": _BOTH},
    "opening": {"stands_alone": (_MEAN,)},
    "variety": {"repeated_runs": _BOTH, "repeated_words": _BOTH, "differs": _BOTH},
    "language": {
        "fluent": _BOTH,
        "unknown": (_MEAN,),
        "unknown_bigrams": (_MEAN,),
        "stutters": (_WORST,),
        "too_long": (_WORST,),
    },
    "substance": {"apt": _BOTH, "few_words": (_MEAN,), "repeated_words": (_MEAN,), "stutters": (_MEAN,)},
    "consistency": {"agrees": _BOTH},
    "naturalness": {"natural": (_MEAN,)},
}
"""Each aspect's features: values of sentences, and how they are pooled over a text. Saved weights follow this order.

A field of `SentenceLogProbs` gives its features once for each network. The others are from `_word_penalties`.
"""
ASPECTS = tuple(_FEATURES)
FAULT_KINDS = ("foreign", "opening", "join", "paraphrase", "repeat")
FAULT_INPUTS = (
    "continues",
    "joins",
    "belongs",
    "differs",
    "at_home",
    "stands_alone",
    "next_joins",
    "next_belongs",
    "fits",
)
"""A network's surprisals at a sentence, and at the next. All kinds of fault but the last are weighted sums of them."""
LONGEST_SHIFTED = 32

_FEWEST_RUNS = 3
_LOWEST_VALUE = -8.0
_BIGRAM_SMOOTHING = 5
"""Added to the words that the share is of, since a short sentence's share varies widely."""
_UNFAMILIAR_LOG_PROB = -6.0
_WORDS_TO_TELL_A_LANGUAGE, _HALF_IN_ENGLISH = 5, 2.0
_FOREIGN_DISCOUNT = 0.8  # of fault scores, whose thresholds are set on English
_USUAL_FOREIGN_BIGRAMS, _FOREIGN_BIGRAM_WEIGHT = 0.3, 2.5


class CoherenceHead(Component, name="coherence-head"):
    """Gives each of the `ASPECTS` a probability of being sound. Coherence is their product, shifted for length.

    Each aspect is a logistic regression with no negative weight, so a worse feature never raises a score.

    Args:
        readers: how many networks give it `SentenceLogProbs`.
        most_words, most_unknown_bigrams: few sound English sentences have more words, or a larger share of unknown
            bigrams. Word salad often has.
        naturalness_knee: past this surprisal, that of naturalness grows only as its log. A sound but terse text, such
            as a list or a bare fact, reads as unnatural, and must not score near 0.
        for_other_languages: a head for the first network alone, which takes over where the others cannot read.
    """

    shifts: Tensor
    """`[LONGEST_SHIFTED + 1]`: added to the log-odds of a text of each length, so that sound ones score alike."""
    fault_weights: Tensor
    """`[readers * len(FAULT_INPUTS), len(FAULT_KINDS) - 1]`, none negative."""
    thresholds: Tensor
    """`[len(FAULT_KINDS)]`: the `fault_scores` that few sound texts exceed."""

    def __init__(
        self,
        readers: int,
        most_words: float = 50,
        most_unknown_bigrams: float = 0.45,
        naturalness_knee: float | None = None,
        for_other_languages: "CoherenceHead | None" = None,
    ) -> None:
        super().__init__()
        self.readers = readers
        self.most_words = most_words
        self.most_unknown_bigrams = most_unknown_bigrams
        self.naturalness_knee = naturalness_knee
        self.for_other_languages = for_other_languages
        sizes = [
            sum(len(pools) * (readers if name in SentenceLogProbs._fields else 1) for name, pools in features.items())
            for features in _FEATURES.values()
        ]
        self.weights = nn.ParameterList(torch.full((size,), -1.0) for size in sizes)
        self.biases = nn.Parameter(torch.zeros(3, len(ASPECTS)))  # for several sentences, for one, and per log length
        self.register_buffer("shifts", torch.zeros(LONGEST_SHIFTED + 1))
        self.register_buffer("fault_weights", torch.ones(readers * len(FAULT_INPUTS), len(FAULT_KINDS) - 1))
        self.register_buffer("thresholds", torch.ones(len(FAULT_KINDS)))
        self.requires_grad_(False)  # training on order never reaches it, and DDP refuses a parameter without a gradient

    def forward(self, features: CoherenceFeatures) -> Tensor:
        """Return each aspect's log-probability, `[P, len(ASPECTS)]`."""
        return self._if_english(self._own_log_probs(features), features, CoherenceHead.forward)

    def _own_log_probs(self, features: CoherenceFeatures) -> Tensor:
        logs = self.aspect_log_probs(aspect_features(self, features), features.lengths)
        if (knee := self.naturalness_knee) is not None:
            at = ASPECTS.index("naturalness")
            logs = logs.select_scatter(-knee * (-logs[:, at] / knee).log1p(), 1, at)
        # Gibberish must score low. An unknown language would too, so callers detect that first and give it no score.
        is_language = torch.arange(len(ASPECTS), device=logs.device) == ASPECTS.index("language")
        return logs.where(~(features.unfamiliar[:, None] & is_language), logs.clamp(max=_UNFAMILIAR_LOG_PROB))

    def coherence(self, features: CoherenceFeatures) -> Tensor:
        """Return `[P]` float64, from 0 to 1; NaN for a text without words."""
        product = self._own_log_probs(features).double().sum(1).exp()
        shifts = self.shifts[features.lengths.clamp(max=LONGEST_SHIFTED)] + _of_foreign_bigrams(features.word_counts)
        probability = (product.logit() + shifts + _of_mixed_languages(features.word_counts)).sigmoid()
        probability = probability.where(_has_words(features).any(1), torch.nan)
        return self._if_english(probability, features, CoherenceHead.coherence)

    def aspect_log_probs(self, by_aspect: list[Tensor], lengths: Tensor) -> Tensor:
        """Apply the regressions to the `aspect_features` of texts of these `[P]` lengths."""
        weighed = torch.cat(by_aspect, 1) * softplus(torch.cat(list(self.weights.parameters())))
        logits = [own.sum(1) for own in weighed.split_with_sizes([own.shape[1] for own in by_aspect], 1)]
        biases = self.biases[(lengths < 2).long()] + self.biases[2] * lengths.clamp(min=1).log()[:, None]
        return logsigmoid(torch.stack(logits, 1) + biases)

    def fault_scores(self, features: CoherenceFeatures) -> Tensor:
        """Return `[P, n, len(FAULT_KINDS)]`, by place: 0 where a kind does not apply; higher for a worse sentence."""
        counts = features.word_counts.float()
        runs = counts[:, :, columns.RUNS]
        repeated_runs = counts[:, :, columns.RUNS_IN_TEXT] / runs.clamp(min=1)
        repeated_words = counts[:, :, columns.CONTENT_IN_TEXT] / counts[:, :, columns.CONTENT].clamp(min=1)
        repeat = (repeated_runs * repeated_words).where(_has_words(features) & (runs >= _FEWEST_RUNS), 0)
        weighed = fault_inputs(features) @ self.fault_weights.float()
        scores = torch.cat([weighed.where(may_have_fault(features), 0), repeat[..., None]], 2)
        scores = scores.where(~columns.is_foreign(counts)[:, None, None], _FOREIGN_DISCOUNT * scores)
        return self._if_english(
            scores, features, lambda head, own: head.fault_scores(own) * self.thresholds / head.thresholds
        )

    def _if_english(
        self,
        values: Tensor,
        features: CoherenceFeatures,
        otherwise: Callable[["CoherenceHead", CoherenceFeatures], Tensor],
    ) -> Tensor:
        """Keep the `[P, ...]` values of English texts, and take the others' from the head `for_other_languages`."""
        if self.for_other_languages is None:
            return values
        others = otherwise(self.for_other_languages, features._replace(log_probs=features.log_probs[:1]))
        return others.where(columns.is_foreign(features.word_counts).view(-1, *[1] * (values.ndim - 1)), values)


def fault_inputs(features: CoherenceFeatures) -> Tensor:
    """Return `[P, n, readers * len(FAULT_INPUTS)]`. The last sentence stands in for the one after it."""
    places = torch.arange(features.word_counts.shape[1], device=features.lengths.device)
    following = (places + 1).minimum(features.lengths[:, None] - 1).clamp(min=0)
    inputs = [
        getattr(each, name[5:]).gather(1, following) if name.startswith("next_") else getattr(each, name)
        for each in features.log_probs
        for name in FAULT_INPUTS
    ]
    return -torch.stack(inputs, 2).float()


def may_have_fault(features: CoherenceFeatures) -> Tensor:
    """Return `[P, n, len(FAULT_KINDS) - 1]` bool: the places at which each weighed kind of fault can be told."""
    is_read = _has_words(features) & ~features.unfamiliar[:, None]
    is_first = torch.arange(is_read.shape[1], device=is_read.device) == 0
    has_a_third = (features.lengths > 2)[:, None]  # of two sentences, either may be the foreign one
    return torch.stack([is_read & has_a_third, is_read & is_first, is_read & ~is_first, is_read & ~is_first], 2)


def aspect_features(head: CoherenceHead, features: CoherenceFeatures) -> list[Tensor]:
    """Return `[P, k]` for each aspect: the inputs that `_FEATURES` lists. Every one is higher in a better text."""
    places = torch.arange(features.word_counts.shape[1], device=features.word_counts.device)
    sentences = places < features.lengths[:, None]
    counted_in = {
        **dict.fromkeys(("in_order", "joins", "belongs", "differs", "agrees"), sentences & (places > 0)),
        "at_home": sentences & (features.lengths > 1)[:, None],
        "stands_alone": (places == 0).expand_as(sentences),
        **dict.fromkeys(("fluent", "apt", "natural"), sentences),
    }
    penalties = _word_penalties(head, features.word_counts.float())
    pooled = _pooled(
        *((name, getattr(each, name), counted) for name, counted in counted_in.items() for each in features.log_probs),
        *((name, -4 * penalty, sentences) for name, penalty in penalties.items()),
    )
    return [
        torch.stack([each[pool] for name, pools in listed.items() for each in pooled[name] for pool in pools], 1)
        for listed in _FEATURES.values()
    ]


def _of_foreign_bigrams(counts: Tensor) -> Tensor:
    """Return the `[P]` log-odds that a text loses if few of its bigrams are known; 0 for an English text.

    In a language with few training texts, that tells scrambled words better than the network does.
    """
    totals = counts.sum(1)
    relative = (totals[:, columns.PAIRED] / _USUAL_FOREIGN_BIGRAMS + _BIGRAM_SMOOTHING) / (
        totals[:, columns.WORDS] + _BIGRAM_SMOOTHING
    )
    return _FOREIGN_BIGRAM_WEIGHT * relative.clamp(max=1).log() * columns.is_foreign(counts)


def _of_mixed_languages(counts: Tensor) -> Tensor:
    """Return the `[P]` log-odds that a text loses if it is partly in English. No training text changes language."""
    has_enough = counts[:, :, columns.KNOWN] >= _WORDS_TO_TELL_A_LANGUAGE
    is_foreign = columns.is_foreign(counts.flatten(0, 1)[:, None]).view_as(has_enough) & has_enough
    share = is_foreign.sum(1) / has_enough.sum(1).clamp(min=1)
    return -4 * share * (1 - share) * _HALF_IN_ENGLISH


def _has_words(features: CoherenceFeatures) -> Tensor:
    words = features.word_counts[:, :, columns.WORDS]
    return (words > 0) & live_mask(features.lengths, words.shape[1])


def unknown_bigrams(counts: Tensor) -> Tensor:
    """Return the share of each sentence's bigrams that the vocabulary lacks, `[P, n]`, from its word counts."""
    words = counts[:, :, columns.WORDS]
    return (words - counts[:, :, columns.PAIRED]) / (words + _BIGRAM_SMOOTHING)


def _word_penalties(head: CoherenceHead, counts: Tensor) -> dict[str, Tensor]:
    """Return `[P, n]` measures of what is wrong with each sentence's words. They are near 0 in a sound sentence."""
    count = counts.unbind(2)
    out_of = (counts + 1).unbind(2)
    # Sound text in another language has many unknown words, and in Chinese each character counts as one.
    is_english = ~columns.is_foreign(counts)[:, None]
    return {
        "unknown": ((count[columns.WORDS] - count[columns.KNOWN]) / out_of[columns.WORDS]).square() * is_english,
        "repeated_runs": (count[columns.RUNS_IN_TEXT] / out_of[columns.RUNS]).square(),
        "repeated_words": (count[columns.CONTENT_IN_TEXT] / out_of[columns.CONTENT]).pow(4),
        "stutters": (count[columns.CONTENT_IN_SENTENCE] / out_of[columns.CONTENT]).square(),
        "unknown_bigrams": (unknown_bigrams(counts) / head.most_unknown_bigrams - 1).relu() * is_english,
        "too_long": (count[columns.WORDS] / head.most_words - 1).relu() * is_english,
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
