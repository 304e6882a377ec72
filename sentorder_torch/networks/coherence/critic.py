"""From a network's review of a text to the chance that a reader finds nothing wrong with it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from ...component import Component
from ...ops.padding import live_mask
from . import wording_counts as counts
from .doubts import KINDS
from .review import Review

ASPECTS = ("order", "flow", "unity", "opening", "variety", "language", "substance")
_FLOOR = -8.0
_MEAN, _LEAST = range(2)
_MOST_WORDS, _MOST_ODD_PAIRS = 50, 0.45
"""Few sound sentences have more words, or a larger share that make no known pair. Word salad often has."""
_ALLOWANCE = 5
"""Added to the words that the share is of, since a short sentence's share varies widely."""
_OF_UNFAMILIAR_TEXT = -4.0


class Critic(Component, name="critic"):
    """Gives each of the `ASPECTS` a chance of being sound. Coherence is their product.

    Each aspect weighs a few signs of its own, and no weight is negative: a worse sign never raises a score.

    Args:
        readers: how many readers' remarks a review has.
    """

    alarms: Tensor
    """`[len(doubts.KINDS)]`: the doubts that few sound texts exceed."""

    def __init__(self, readers: int) -> None:
        super().__init__()
        self.readers = readers
        sizes = (2 * readers, 2 * readers, 4 * readers, readers, 4, 2 * readers + 4, 2 * readers + 3)
        self.weights = nn.ParameterList(torch.full((size,), -1.0) for size in sizes)
        self.biases = nn.Parameter(torch.zeros(2, len(ASPECTS)))
        self.register_buffer("alarms", torch.ones(len(KINDS)))
        self.requires_grad_(False)  # training on order never reaches it, and DDP refuses a parameter without a gradient

    def forward(self, review: Review) -> Tensor:
        """Return the log of each aspect's chance, `[P, len(ASPECTS)]`."""
        logs = self.weigh(signs_of(review), review.lengths)
        # Gibberish must not pass. Those who hold the text itself tell another language from it, and give that no score.
        is_language = torch.arange(len(ASPECTS), device=logs.device) == ASPECTS.index("language")
        return logs.where(~(review.unfamiliar[:, None] & is_language), logs.clamp(max=_OF_UNFAMILIAR_TEXT))

    def coherence(self, review: Review) -> Tensor:
        """Return `[P]` float64, from 0 to 1; NaN for a text without words."""
        chance: Tensor = self(review).double().sum(1).exp()
        has_words = (review.wording[:, :, counts.WORDS] > 0) & live_mask(review.lengths, review.wording.shape[1])
        return chance.where(has_words.any(1), torch.nan)

    def weigh(self, signs: list[Tensor], lengths: Tensor) -> Tensor:
        """Take `[P, k]` signs for each aspect, and `[P]` lengths. A text of one sentence has biases of its own."""
        weighed = torch.cat(signs, 1) * softplus(torch.cat(list(self.weights.parameters())))
        logits = [own.sum(1) for own in weighed.split_with_sizes([own.shape[1] for own in signs], 1)]
        return logsigmoid(torch.stack(logits, 1) + self.biases[(lengths < 2).long()])


def signs_of(review: Review) -> list[Tensor]:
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
