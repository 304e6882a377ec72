"""What the pretrained encoder says of pairs of sentences, and how that corrects a lexical network's tables."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..pairs import CoherenceLogits, Tables
from .albert_parts import SUMMARY_PARTS

_SPREAD_TO_OTHERS = 1.0
_DOUBT_OF_UNREAD_JOINS = 0.65
_FOLLOWS, _FOLLOWS_IF_ASKED, _ANSWER_ON_ORDER = 1, 5, 6
"""Their places among the terms that a `Blend` weighs for each pair."""


class Answers(NamedTuple):
    """The logits of P pairs (a, b), `[P]` each. They mean what those of `Tables` and `CoherenceLogits` do."""

    before: Tensor
    joins: Tensor
    joins_reversed: Tensor
    together: Tensor
    first_stands_alone: Tensor
    second_stands_alone: Tensor
    first_fluent: Tensor
    second_fluent: Tensor
    first_apt: Tensor
    second_apt: Tensor


class Heads(nn.Module):
    """From the encoder's summaries to `Answers`. Order is not coherence, so each has a hidden layer of its own."""

    centre: Tensor
    gain: Tensor

    def __init__(self, width: int, hidden: int, dropout: float = 0.2) -> None:
        super().__init__()
        inputs = SUMMARY_PARTS * width
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("gain", torch.ones(inputs))
        self.dropout = nn.Dropout(dropout)
        self.direct = nn.Linear(inputs, len(Answers._fields))
        self.order = nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, 1))
        self.coherence_logits = nn.Sequential(
            nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, len(Answers._fields) - 1)
        )

    def forward(self, summaries: Tensor) -> Answers:
        """Take `[P, SUMMARY_PARTS, width]`."""
        inputs = self.dropout((summaries.flatten(1).to(self.gain.dtype) - self.centre) * self.gain)
        logits = self.direct(inputs) + torch.cat([self.order(inputs), self.coherence_logits(inputs)], 1)
        return Answers(*logits.unbind(1))


class Blend(nn.Module):
    """Mixes the answers about some pairs into tables about all. It starts by leaving them as they are."""

    def __init__(self) -> None:
        super().__init__()
        self.of_pair = nn.Parameter(torch.zeros(13, 5))
        self.of_sentence = nn.Parameter(torch.zeros(4, 2))

    @torch.no_grad()
    def hedge(self) -> None:
        """Trust the scout less than a fit on short texts of its own genres does, which does better on others.

        The correction of `before` moves halfway to the plainest one, which adds the encoder's answer as it is, and
        `follows` counts for less in the pairs that the encoder did not read.
        """
        self.of_pair[:, 0] /= 2
        self.of_pair[_ANSWER_ON_ORDER, 0] += 0.5 / 2  # a pair's precedence counts its entry twice
        self.of_pair[_FOLLOWS, 1] -= _DOUBT_OF_UNREAD_JOINS
        self.of_pair[_FOLLOWS_IF_ASKED, 1] += _DOUBT_OF_UNREAD_JOINS

    def forward(self, tables: Tables, asked: tuple[Tensor, ...], answers: Answers) -> Tables:
        """Take the `[P]` extracts, first sentences and second sentences that were asked about."""
        extract, first, second = asked

        def spread(forwards: Tensor, backwards: Tensor) -> Tensor:
            table = torch.zeros_like(tables.before).index_put((extract, first, second), forwards.to(tables.before))
            return table.index_put((extract, second, first), backwards.to(table))

        is_asked = spread(torch.ones_like(answers.before), torch.ones_like(answers.before))
        times_asked = is_asked.sum(2)
        precedence = tables.before - tables.before.mT
        before = spread(answers.before, -answers.before)
        joins = spread(answers.joins, answers.joins_reversed)
        together = spread(answers.together, answers.together)
        alone = spread(answers.first_stands_alone, answers.second_stands_alone).sum(2) / times_asked.clamp(min=1)
        # What the encoder adds on a sentence's asked pairs holds in part for its other pairs too.
        earliness = before.sum(2) / (times_asked + _SPREAD_TO_OTHERS)
        expected = (precedence * is_asked).sum(2) / (times_asked + _SPREAD_TO_OTHERS)
        of_pairs = [precedence, tables.follows, tables.covers, is_asked, precedence * is_asked]
        of_pairs += [tables.follows * is_asked, before, joins, joins.mT, together]
        of_pairs += [own[:, :, None] - own[:, None] for own in (earliness, expected, alone)]
        of_sentences = [tables.opens, alone, times_asked.clamp(max=1), earliness]
        to_before, to_follows, to_covers, to_together, to_joins = (torch.stack(of_pairs, 3) @ self.of_pair).unbind(3)
        to_opens, to_alone = (torch.stack(of_sentences, 2) @ self.of_sentence).unbind(2)

        coherence_logits: CoherenceLogits | None = tables.coherence_logits
        if coherence_logits is not None:
            coherence_logits = coherence_logits._replace(
                together=coherence_logits.together + (to_together + to_together.mT) / 2,
                joins=coherence_logits.joins + to_joins,
                stands_alone=coherence_logits.stands_alone + to_alone,
            )
        corrected = tables.before + to_before, tables.follows + to_follows, tables.opens + to_opens
        return Tables(*corrected, tables.covers + to_covers, tables.unfamiliar, coherence_logits)
