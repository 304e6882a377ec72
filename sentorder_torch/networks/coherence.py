"""The features of a text in a given order, from which its coherence is judged.

A network's `CoherenceLogits` are about the sentences in no order. Read along an order, they give `SentenceLogProbs`.
Those and plain word counts are the `CoherenceFeatures`, which a `CoherenceHead` weighs.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from ..ops.padding import completed, live_mask, rearranged

_RUN, _SHARE_OF_THE_REST = 3, 0.75


class CoherenceLogits(NamedTuple):
    """Logits that say whether sentences make a text, whatever their best order is."""

    together: Tensor
    """`[B, n, n]`, symmetric: u and v are of one text."""
    joins: Tensor
    """`[B, n, n]`: v was written straight after u. Unlike `Tables.follows`, it is not a choice among the others."""
    differs: Tensor
    """`[B, n, n]`: neither says again what the other says."""
    agrees: Tensor
    """`[B, n, n]`: neither contradicts the other."""
    stands_alone: Tensor
    """`[B, n]`: u was written to open a text."""
    fluent: Tensor
    """`[B, n]`: u's words are in a writer's order."""
    apt: Tensor
    """`[B, n]`: u's content words make sense, and say something."""
    natural: Tensor
    """`[B, n]`: a language model finds u likely, for words as rare as its own."""


class SentenceLogProbs(NamedTuple):
    """A network's log-probabilities for the sentence at each place of P orders, `[P, n]` each.

    The first six mean nothing at place 0. The last four are as in `CoherenceLogits`.
    """

    in_order: Tensor
    """The sentence belongs after those before it."""
    joins: Tensor
    """It was written straight after the previous one."""
    belongs: Tensor
    """It is of one text with the previous one."""
    continues: Tensor
    """It and the next few are as close to the few before as each run is within itself. 0 unless both have two."""
    differs: Tensor
    """It repeats no earlier one."""
    agrees: Tensor
    """It does not contradict the previous one."""
    at_home: Tensor
    """It is of one text with all the others."""
    fits: Tensor
    """It is as close to them as they are to each other."""
    stands_alone: Tensor
    fluent: Tensor
    apt: Tensor
    natural: Tensor


class CoherenceFeatures(NamedTuple):
    """All that a `CoherenceHead` scores P orders by."""

    lengths: Tensor
    """`[P]`"""
    log_probs: list[SentenceLogProbs]
    """One for each network that read the text: the lexical one, and in `accurate` the pretrained encoder."""
    most_alike: Tensor
    """`[P, n]`: the earlier place whose sentence each is likeliest to repeat."""
    word_counts: Tensor
    """`[P, n, word_counts.COUNTS]`, by place."""
    unfamiliar: Tensor
    """`[P]` bool, as in `Tables`."""


FeaturesOfOrders = Callable[[Tensor, Tensor], CoherenceFeatures]
"""Takes `[P, n]` orders and the `[P]` extracts that they are of."""


def sentence_log_probs(
    before: Tensor, logits: CoherenceLogits, order: Tensor, extract: Tensor, lengths: Tensor, is_draft: bool
) -> tuple[SentenceLogProbs, Tensor]:
    """Read a batch's tables along `[P, n]` orders of its `[P]` extracts, which have these `[P]` lengths.

    Also return `CoherenceFeatures.most_alike`. Only findings need `continues` and `fits`, so they are 0 but in a draft.
    """
    order = completed(order, lengths)
    width = order.shape[1]
    earlier = torch.ones(width, width, dtype=torch.bool, device=order.device).triu(1)
    others = (earlier | earlier.T) & live_mask(lengths, width)[:, :, None]
    precedence, together, differs = (
        rearranged(table[extract], order) for table in (before, logits.together, logits.differs)
    )
    least_different, most_alike = differs.where(earlier, torch.inf).min(1)
    neighbours = extract[:, None], order[:, :-1], order[:, 1:]
    of_neighbours = torch.stack([logits.joins[neighbours], together.diagonal(1, 1, 2), logits.agrees[neighbours]])
    joins, belongs, agrees = pad(logsigmoid(of_neighbours), (1, 0))
    of_sentences = torch.stack([logits.stands_alone, logits.fluent, logits.apt, logits.natural])
    in_order = _column_means(logsigmoid(precedence - precedence.mT), earlier[None])
    continues = fits = torch.zeros_like(in_order)
    if is_draft:
        continues, fits = _against_the_rest(together.where(others & others.mT, 0), live_mask(lengths, width))
    differs, at_home = logsigmoid(least_different), logsigmoid(_column_means(together, others))
    own = logsigmoid(of_sentences[:, extract[:, None], order])
    return SentenceLogProbs(in_order, joins, belongs, continues, differs, agrees, at_home, fits, *own), most_alike


def _against_the_rest(together: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return `continues` and `fits`, from `[P, n, n]` logits that are 0 on the diagonal and outside the `[P, n]` mask.

    In a loosely knit text all these logits are low. So each counts only against those of the rest of its text.
    """
    places = torch.arange(mask.shape[1], device=mask.device)
    ahead = places - places[:, None]
    runs = torch.stack([(ahead < 0) & (ahead >= -_RUN), (ahead >= 0) & (ahead < _RUN)])[:, None] & mask[:, None]
    runs = runs.to(together)
    sizes, sums = runs.sum(3), runs @ together
    across = (sums[0] * runs[1]).sum(2) / sizes.prod(0).clamp(min=1)
    within = _smoothed_mean((sums * runs).sum((0, 3)), (sizes * (sizes - 1)).sum(0))
    others, own = (mask.sum(1, keepdim=True) - 1).clamp(min=1), together.sum(2)
    among_others = _smoothed_mean(own.sum(1, keepdim=True) - 2 * own, others * (others - 1))
    return logsigmoid(across - within).where(sizes.amin(0) > 1, 0), logsigmoid(own / others - among_others)


def _smoothed_mean(total: Tensor, count: Tensor) -> Tensor:
    """Return a share of the mean of some `together` logits, as if there were also one ordinary pair."""
    return _SHARE_OF_THE_REST * (total + 2) / (count + 2)


def _column_means(table: Tensor, counted: Tensor) -> Tensor:
    return table.where(counted, 0).sum(1) / counted.sum(1).clamp(min=1)
