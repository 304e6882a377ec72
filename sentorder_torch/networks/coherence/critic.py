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
        sizes = (2 * readers, 2 * readers, 4 * readers, readers, 4, 2 * readers + 2, 2 * readers + 3)
        self.weights = nn.ParameterList(torch.full((size,), -1.0) for size in sizes)
        self.biases = nn.Parameter(torch.zeros(2, len(ASPECTS)))
        self.register_buffer("alarms", torch.ones(len(KINDS)))
        self.requires_grad_(False)  # training on order never reaches it, and DDP refuses a parameter without a gradient

    def forward(self, review: Review) -> Tensor:
        """Return the log of each aspect's chance, `[P, len(ASPECTS)]`."""
        logs = self.weigh(signs_of(review), review.lengths)
        # It cannot tell another language from gibberish, and gibberish must not pass.
        is_language = torch.arange(len(ASPECTS), device=logs.device) == ASPECTS.index("language")
        return logs.where(~(review.unfamiliar[:, None] & is_language), logs.clamp(max=_OF_UNFAMILIAR_TEXT))

    def coherence(self, review: Review) -> Tensor:
        """Return `[P]` float64, from 0 to 1; NaN for a text without words."""
        chance: Tensor = self(review).double().sum(1).exp()
        has_words = (review.wording[:, :, counts.WORDS] > 0) & live_mask(review.lengths, review.wording.shape[1])
        return chance.where(has_words.any(1), torch.nan)

    def weigh(self, signs: list[Tensor], lengths: Tensor) -> Tensor:
        """Take `[P, k]` signs for each aspect, and `[P]` lengths. A text of one sentence has biases of its own."""
        logits = [(own * softplus(weights)).sum(1) for own, weights in zip(signs, self.weights, strict=True)]
        return logsigmoid(torch.stack(logits, 1) + self.biases[(lengths < 2).long()])


def signs_of(review: Review) -> list[Tensor]:
    """Return the signs of each aspect, `[P, k]`. Every one is higher in a better text."""
    wording = review.wording.float()
    sentences = live_mask(review.lengths, wording.shape[1])
    joins = sentences & (torch.arange(wording.shape[1], device=wording.device) > 0)
    among_others = sentences & (review.lengths > 1)[:, None]

    def pooled(values: Tensor, counted: Tensor) -> list[Tensor]:
        values = values.float().clamp(min=_FLOOR).where(counted, 0)
        return [values.sum(1) / counted.sum(1).clamp(min=1), values.amin(1)]

    def of_readers(remark: str, counted: Tensor) -> list[Tensor]:
        return [sign for reader in review.readers for sign in pooled(getattr(reader, remark), counted)]

    def share(part: int, whole: int) -> Tensor:
        return wording[:, :, part] / (wording[:, :, whole] + 1)

    unknown = (wording[:, :, counts.WORDS] - wording[:, :, counts.KNOWN]) / (wording[:, :, counts.WORDS] + 1)
    repeated_runs = pooled(-4 * share(counts.RUNS_IN_TEXT, counts.RUNS).square(), sentences)
    repeated_words = pooled(-4 * share(counts.CONTENT_IN_TEXT, counts.CONTENT).pow(4), sentences)
    stutters = pooled(-4 * share(counts.CONTENT_IN_SENTENCE, counts.CONTENT).square(), sentences)
    thinness = pooled(-4 / (wording[:, :, counts.CONTENT] + 1), sentences)
    signs = (
        of_readers("in_order", joins),
        of_readers("joins", joins),
        of_readers("belongs", joins) + of_readers("at_home", among_others),
        [reader.stands_alone[:, 0].float().clamp(min=_FLOOR) for reader in review.readers],
        repeated_runs + repeated_words,
        [*of_readers("fluent", sentences), pooled(-4 * unknown.square(), sentences)[0], stutters[1]],
        [*of_readers("apt", sentences), thinness[0], repeated_words[0], stutters[0]],
    )
    return [torch.stack(own, 1) for own in signs]
