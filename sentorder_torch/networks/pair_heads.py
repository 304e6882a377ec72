"""The trained layers of a `PairReader`: heads on the encoder's pair embeddings, and a blend of their logits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .albert import EMBEDDING_PARTS
from .base import Tables

_SMOOTHING = 1.0


class PairIndices(NamedTuple):
    """P pairs of sentences in a batch, `[P]` each."""

    extract: Tensor
    first: Tensor
    second: Tensor


class PairLogits(NamedTuple):
    """The encoder's logits for P pairs, `[P]` each. They mean what those of `Tables` and `CoherenceLogits` do."""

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


class SenseLogits(NamedTuple):
    """The further logits for P pairs that only a score of coherence needs, `[P]` each."""

    differs: Tensor
    agrees: Tensor
    first_natural: Tensor
    second_natural: Tensor


class PairHeads(nn.Module):
    """From pair embeddings to logits. Order is not coherence, so each has a hidden layer of its own.

    Args:
        with_sense: `SenseLogits` follow the `PairLogits`.
    """

    centre: Tensor
    gain: Tensor

    def __init__(self, width: int, hidden: int, dropout: float = 0.2, with_sense: bool = False) -> None:
        super().__init__()
        inputs, outputs = EMBEDDING_PARTS * width, len(PairLogits._fields) + with_sense * len(SenseLogits._fields)
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("gain", torch.ones(inputs))
        self.dropout = nn.Dropout(dropout)
        self.direct = nn.Linear(inputs, outputs)
        self.order = nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, 1))
        self.coherence_logits = nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs - 1))

    def forward(self, embeddings: Tensor) -> Tensor:
        """`[P, EMBEDDING_PARTS, width]` -> `[P, logits]`"""
        inputs = self.dropout((embeddings.flatten(1).to(self.gain.dtype) - self.centre) * self.gain)
        logits: Tensor = self.direct(inputs) + torch.cat([self.order(inputs), self.coherence_logits(inputs)], 1)
        return logits


class _PairInputs(NamedTuple):
    """The rows of `Blend.of_pair`, `[B, n, n]` each. The encoder's logits are 0 for the pairs that it did not read."""

    lexical_precedence: Tensor
    lexical_follows: Tensor
    lexical_covers: Tensor
    is_read: Tensor
    lexical_precedence_if_read: Tensor
    lexical_follows_if_read: Tensor
    before: Tensor
    joins: Tensor
    joins_reversed: Tensor
    together: Tensor
    # These are u's mean over the pairs that were read, less v's. They carry what was read to the other pairs.
    earliness_gap: Tensor
    lexical_earliness_gap: Tensor
    stands_alone_gap: Tensor


class _SentenceInputs(NamedTuple):
    """The rows of `Blend.of_sentence`, `[B, n]` each."""

    lexical_opens: Tensor
    stands_alone: Tensor
    is_read: Tensor
    earliness: Tensor


_PAIR_CORRECTIONS = ("before", "follows", "covers", "together", "joins")
_SENTENCE_CORRECTIONS = ("opens", "stands_alone")


class Blend(nn.Module):
    """A linear correction of the lexical network's tables, by the encoder's logits for some pairs. It starts at 0."""

    def __init__(self) -> None:
        super().__init__()
        self.of_pair = nn.Parameter(torch.zeros(len(_PairInputs._fields), len(_PAIR_CORRECTIONS)))
        self.of_sentence = nn.Parameter(torch.zeros(len(_SentenceInputs._fields), len(_SENTENCE_CORRECTIONS)))

    def forward(self, tables: Tables, pairs: PairIndices, logits: PairLogits) -> Tables:
        """Correct the lexical network's `tables` by the encoder's `logits`, in the texts that have `pairs`."""
        pair_inputs, sentence_inputs = _blend_inputs(tables, pairs, logits)
        is_read = sentence_inputs.is_read.any(1)[:, None, None]
        of_pairs = torch.stack(pair_inputs, 3) @ self.of_pair * is_read[..., None]
        of_sentences = torch.stack(sentence_inputs, 2) @ self.of_sentence * is_read
        to = dict(zip(_PAIR_CORRECTIONS, of_pairs.unbind(3), strict=True))
        to |= zip(_SENTENCE_CORRECTIONS, of_sentences.unbind(2), strict=True)
        coherence = tables.coherence_logits
        if coherence is not None:
            coherence = coherence._replace(
                together=coherence.together + (to["together"] + to["together"].mT) / 2,
                joins=coherence.joins + to["joins"],
                stands_alone=coherence.stands_alone + to["stands_alone"],
            )
        return tables._replace(
            before=tables.before + to["before"],
            follows=tables.follows + to["follows"],
            opens=tables.opens + to["opens"],
            covers=tables.covers + to["covers"],
            coherence_logits=coherence,
        )


def _blend_inputs(tables: Tables, pairs: PairIndices, logits: PairLogits) -> tuple[_PairInputs, _SentenceInputs]:
    def as_table(forwards: Tensor, backwards: Tensor) -> Tensor:
        table = torch.zeros_like(tables.before).index_put(tuple(pairs), forwards.to(tables.before))
        return table.index_put((pairs.extract, pairs.second, pairs.first), backwards.to(table))

    def gap(values: Tensor) -> Tensor:
        return values[:, :, None] - values[:, None]

    is_read = as_table(torch.ones_like(logits.before), torch.ones_like(logits.before))
    times_read = is_read.sum(2)
    precedence = tables.before - tables.before.mT
    before = as_table(logits.before, -logits.before)
    joins = as_table(logits.joins, logits.joins_reversed)
    stands_alone = as_table(logits.first_stands_alone, logits.second_stands_alone).sum(2) / times_read.clamp(min=1)
    earliness = before.sum(2) / (times_read + _SMOOTHING)
    of_pairs = _PairInputs(
        lexical_precedence=precedence,
        lexical_follows=tables.follows,
        lexical_covers=tables.covers,
        is_read=is_read,
        lexical_precedence_if_read=precedence * is_read,
        lexical_follows_if_read=tables.follows * is_read,
        before=before,
        joins=joins,
        joins_reversed=joins.mT,
        together=as_table(logits.together, logits.together),
        earliness_gap=gap(earliness),
        lexical_earliness_gap=gap((precedence * is_read).sum(2) / (times_read + _SMOOTHING)),
        stands_alone_gap=gap(stands_alone),
    )
    return of_pairs, _SentenceInputs(tables.opens, stands_alone, times_read.clamp(max=1), earliness)
