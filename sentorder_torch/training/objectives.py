"""From damaged texts to the losses of a network's tables."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from damage import Line
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from sentorder_torch import losses
from sentorder_torch.experts.learned import LEARNED
from sentorder_torch.networks import Tables
from sentorder_torch.ops.padding import live_mask
from sentorder_torch.ops.preferences import Preference

_PAIRWISE_WEIGHT = 4.0


class Labels(NamedTuple):
    """The fields of B texts' lines, `[B, n]` each. NaN stands for what is not known."""

    source: Tensor
    place: Tensor
    opens: Tensor
    fluent: Tensor
    apt: Tensor
    lengths: Tensor

    @classmethod
    def of(cls, texts: Sequence[Sequence[Line]]) -> "Labels":
        lengths = torch.tensor([len(lines) for lines in texts])
        live = live_mask(lengths, int(lengths.max()))
        fields = torch.full((*live.shape, 5), torch.nan)
        rows = [[torch.nan if each is None else float(each) for each in line[1:]] for lines in texts for line in lines]
        fields[live] = torch.tensor(rows)
        source, place, opens, fluent, apt = fields.unbind(2)
        return cls(source, place, opens, fluent, apt, lengths)

    @property
    def sound(self) -> Tensor:
        """`[B, n]`: the sentence is as it was written."""
        return (self.fluent == 1) & (self.apt == 1)

    @property
    def pairs(self) -> Tensor:
        """`[B, n, n]`: two different sound sentences."""
        return self.sound[:, :, None] & self.sound[:, None] & ~torch.eye(self.sound.shape[1], dtype=torch.bool)

    @property
    def together(self) -> Tensor:
        return self.source[:, :, None] == self.source[:, None]

    @property
    def distance(self) -> Tensor:
        """`[B, n, n]`: how many places v comes after u."""
        return self.place[:, None] - self.place[:, :, None]

    @property
    def is_whole(self) -> Tensor:
        """`[B]`: the lines are several sound sentences of one text, in their order."""
        return ((self.sound & (self.source == 0)).sum(1) == self.lengths) & (self.lengths > 1)


def order_loss(tables: Tables, labels: Labels) -> Tensor:
    """Return `[B]`: the likelihood of a whole text's order, and the order of pairs from one source."""
    preferences = [expert.from_tables(tables) for expert in LEARNED]
    listwise = listwise_loss(preferences, labels)
    is_earlier = labels.pairs & labels.together & (labels.distance > 0)
    return listwise + _PAIRWISE_WEIGHT * _mean(softplus(tables.before.mT - tables.before), is_earlier)


def listwise_loss(preferences: list[Preference], labels: Labels) -> Tensor:
    live = live_mask(labels.lengths, labels.place.shape[1])
    order = torch.arange(live.shape[1]).where(live, -1)
    weights = torch.ones(len(preferences))
    return (
        losses.listwise(preferences, order, labels.lengths, weights=weights, reduction="none", check_values=False)
        * labels.is_whole
    )


def coherence_loss(tables: Tables, labels: Labels) -> Tensor:
    """Return `[B]`: the sum of the losses of a `CoherenceLogits`'s parts."""
    coherence_logits = tables.coherence_logits
    assert coherence_logits is not None
    is_joined = labels.together & (labels.distance == 1)
    # Most pairs are of one text, and not neighbours; the rare kinds count for more.
    parts = [
        (coherence_logits.together, labels.together, labels.pairs, torch.where(labels.together, 2.0, 6.0)),
        (coherence_logits.joins, is_joined, labels.pairs, torch.where(is_joined, 1.5, 0.5)),
        (
            coherence_logits.stands_alone,
            labels.opens == 1,
            labels.sound & ~labels.opens.isnan(),
            torch.where(labels.opens == 1, 1.5, 0.5),
        ),
        (coherence_logits.fluent, labels.fluent == 1, labels.apt == 1, torch.where(labels.fluent == 1, 1.0, 8.0)),
        (coherence_logits.apt, labels.apt == 1, labels.fluent == 1, torch.where(labels.apt == 1, 1.0, 8.0)),
    ]
    each_part = [
        _mean(binary_cross_entropy_with_logits(logits, is_so.float(), reduction="none") * weight, counted)
        for logits, is_so, counted, weight in parts
    ]
    return torch.stack(each_part).sum(0)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return values.where(counted, 0).flatten(1).sum(1) / counted.flatten(1).sum(1).clamp(min=1)
