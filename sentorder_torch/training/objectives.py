"""The losses of a network's tables on labelled sentences, sound and damaged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from .. import losses
from ..experts.learned import LEARNED
from ..networks import Tables
from ..networks.coherence import CoherenceLogits
from ..ops.padding import live_mask
from ..ops.preferences import Preference
from .labelled import Sentence

_PAIRWISE_WEIGHT = 4.0
_WEIGHTS = {
    "together": (2.0, 6.0),
    "joins": (1.5, 0.5),
    "differs": (2.0, 12.0),
    "agrees": (1.0, 6.0),
    "stands_alone": (1.5, 0.5),
    "fluent": (1.0, 5.0),
    "apt": (1.0, 5.0),
    "natural": (2.0, 2.0),
}
"""Of each logit's loss, where its target is 1 and where it is 0. The rare kinds count for more."""


class Labels(NamedTuple):
    """The labels of the `Sentence`s of B texts, `[B, n]` each. NaN stands for None, and for padding."""

    source: Tensor
    place: Tensor
    opens: Tensor
    fluent: Tensor
    apt: Tensor
    natural: Tensor
    repeats: Tensor
    contradicts: Tensor

    @classmethod
    def of(cls, texts: Sequence[Sequence[Sentence]]) -> "Labels":
        lengths = torch.tensor(list(map(len, texts)))
        live = live_mask(lengths, int(lengths.max()))
        fields = torch.full((*live.shape, len(cls._fields)), torch.nan)
        fields[live] = torch.from_numpy(np.array([each[1:] for text in texts for each in text], np.float32))
        return cls(*fields.unbind(2))

    @property
    def is_readable(self) -> Tensor:
        """`[B, n]`: nothing is known to be wrong within the sentence."""
        return ~self.source.isnan() & (self.fluent != 0) & (self.apt != 0)

    @property
    def is_placed(self) -> Tensor:
        """`[B, n]`: it is readable, and has a place in its source."""
        return self.is_readable & ~self.place.isnan()

    @property
    def own_lengths(self) -> Tensor:
        """`[B]`: how many sentences at the start are the text's own, and placed."""
        return (self.is_placed & (self.source == 0)).cumprod(1).sum(1)

    def before(self) -> Tensor:
        """Return `[B, n, n]`: 1 where u comes before v in one source, 0 where after, and else NaN."""
        distance = self.place[:, None] - self.place[:, :, None]
        return _known(distance > 0, _both(self.is_placed) & _equal(self.source, self.source))

    def targets(self) -> CoherenceLogits:
        """Return what each logit should say, from 0 to 1, or NaN where that is not known."""
        readable, placed, is_one_source = (
            _both(self.is_readable),
            _both(self.is_placed),
            _equal(self.source, self.source),
        )
        repeats = _equal(self.repeats, self.place) | _equal(self.repeats, self.repeats)
        contradicts = _equal(self.contradicts, self.place)
        repeats, contradicts = ((each | each.mT) & is_one_source for each in (repeats, contradicts))
        is_next = _equal(self.place + 1, self.place) & is_one_source
        return CoherenceLogits(
            together=_known(is_one_source, readable & (placed | repeats | contradicts | ~is_one_source)),
            joins=_known(is_next & ~contradicts, readable),
            differs=_known(~repeats, readable),
            agrees=_known(~contradicts, readable & (placed | repeats | contradicts)),
            stands_alone=self.opens.where(self.is_readable, torch.nan),
            fluent=self.fluent.where(self.apt != 0, torch.nan),
            apt=self.apt.where(self.fluent != 0, torch.nan),
            natural=self.natural,
        )


def order_loss(tables: Tables, labels: Labels, weights: Tensor | None = None) -> Tensor:
    """Return `[B]`: the likelihood of the order of a text's own sentences, and the order of pairs from one source."""
    listwise = listwise_loss([expert.from_tables(tables) for expert in LEARNED], labels, weights)
    return listwise + _PAIRWISE_WEIGHT * _mean(softplus(tables.before.mT - tables.before), labels.before() == 1)


def listwise_loss(preferences: list[Preference], labels: Labels, weights: Tensor | None = None) -> Tensor:
    """Return `[B]`. The text's own sentences must come first, in their order."""
    lengths, width = labels.own_lengths, labels.place.shape[1]
    order = torch.arange(width).where(live_mask(lengths, width), -1)
    weights = torch.ones(len(preferences)) if weights is None else weights
    each = losses.listwise(preferences, order, lengths, weights=weights, reduction="none", check_values=False)
    return each.where(lengths > 1, 0)


def coherence_loss(logits: CoherenceLogits, labels: Labels) -> Tensor:
    """Return `[B]`: the sum over the kinds of logit of each one's mean loss."""
    parts = []
    for name, values, targets in zip(logits._fields, logits, labels.targets(), strict=True):
        is_known, targets = ~targets.isnan(), targets.nan_to_num()
        if_one, if_zero = _WEIGHTS[name]
        weights = if_zero + (if_one - if_zero) * targets
        parts.append(_mean(binary_cross_entropy_with_logits(values, targets, weights, reduction="none"), is_known))
    return torch.stack(parts).sum(0)


def _equal(of_u: Tensor, of_v: Tensor) -> Tensor:
    return of_u[:, :, None] == of_v[:, None]


def _both(is_so: Tensor) -> Tensor:
    """`[B, n]` -> `[B, n, n]`: it is so of two different sentences."""
    return is_so[:, :, None] & is_so[:, None] & ~torch.eye(is_so.shape[1], dtype=torch.bool)


def _known(is_so: Tensor, is_known: Tensor) -> Tensor:
    return is_so.float().where(is_known, torch.nan)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return values.where(counted, 0).flatten(1).sum(1) / counted.flatten(1).sum(1).clamp(min=1)
