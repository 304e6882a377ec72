"""Metrics of the stretches of the reference that an order keeps."""

import torch
from torch import Tensor

from ..ops.padding import Lengths
from .alignment import Alignment, Orders, align

_LONGEST_AVERAGED_RUN = 4


def continuity(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """The share of sentences that follow the right one, or rightly come first: `[B, n]`, `[B, n]` -> `[B]`.

    Okazaki, Matsuo and Ishizuka 2004.
    """
    aligned = align(order, reference, lengths, check_values)
    return aligned.result((_kept_links(aligned).sum(1) + (aligned.ranks[:, 0] == 0)) / aligned.lengths.double())


def ngram_precision(
    order: Orders,
    reference: Orders,
    lengths: Lengths = None,
    *,
    k: int = 2,
    alpha: float = 0.01,
    check_values: bool = True,
) -> Tensor:
    """P_k, the share of runs of k sentences that the reference has too: `[B, n]`, `[B, n]` -> `[B]`.

    `alpha` is added above and below the line. NaN where the text is shorter than k.
    """
    if k < 1:
        raise ValueError(f"k must be 1 or more, got {k}")
    aligned = align(order, reference, lengths, check_values)
    return aligned.result(_precisions(aligned, k, alpha)[-1])


def average_continuity(
    order: Orders, reference: Orders, lengths: Lengths = None, *, alpha: float = 0.01, check_values: bool = True
) -> Tensor:
    """The geometric mean of P_k for k from 2 to 4, or to the text's length: `[B, n]`, `[B, n]` -> `[B]`.

    >>> average_continuity(torch.tensor([[4, 0, 1, 2, 3]]), torch.tensor([[0, 1, 2, 3, 4]]))
    tensor([0.6315])
    """
    aligned = align(order, reference, lengths, check_values)
    return aligned.result(_precisions(aligned, _LONGEST_AVERAGED_RUN, alpha)[1:].log().nanmean(0).exp())


def lcs(order: Orders, reference: Orders, lengths: Lengths = None, *, check_values: bool = True) -> Tensor:
    """The longest common subsequence, as a share of the text: `[B, n]`, `[B, n]` -> `[B]`.

    Its plain mean is the average per text; weighted by `lengths`, it is the average per sentence.
    """
    aligned = align(order, reference, lengths, check_values)
    ranks = aligned.ranks.int().T.contiguous()
    ending_at = torch.ones_like(ranks)
    for end in range(1, len(ranks)):
        ending_at[end] += (ending_at[:end] * (ranks[:end] < ranks[end])).amax(0)
    return aligned.result((ending_at * aligned.live.T).amax(0) / aligned.lengths.double())


def _kept_links(aligned: Alignment) -> Tensor:
    """`[B, n - 1]` bool: does the order put the reference's sentence i + 1 straight after its sentence i?"""
    return (aligned.ranks.diff(dim=1) == 1) & aligned.live[:, 1:]


def _precisions(aligned: Alignment, longest: int, alpha: float) -> Tensor:
    """`[longest, B]`: P_1 to P_longest."""
    if not alpha >= 0:
        raise ValueError(f"alpha must be 0 or more, got {alpha}")
    links, runs = _kept_links(aligned), aligned.live
    shared = [aligned.lengths]
    for skip in range(longest - 1):
        runs = runs[:, :-1] & links[:, skip:]
        shared.append(runs.sum(1))
    possible = aligned.lengths.double() - torch.arange(longest, device=links.device)[:, None]
    return ((torch.stack(shared).double() + alpha) / (possible + alpha)).where(possible > 0, torch.nan)
