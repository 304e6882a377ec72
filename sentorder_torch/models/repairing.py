"""Repair: the input order is evidence, so a sentence moves only where the tables outweigh it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..batches.constraints import reachable
from ..errors import InputError
from ..ops.moves import harms, likelihoods, mended_constraints, moved, rough_gains
from ..ops.padding import live_mask
from ..ops.problem import Problem
from ..records.results import Move
from .settings import Settings

_SHORTLIST = 6
_COST_OF_HARM = 0.7
"""Of making a text worse, where restoring it is worth 1."""
_LEAST_SHARE = 1e-4
"""Of its odds, that rivals leave a move. A text that is surely wrong is mended even if they disagree on how."""
_LEAST_GAIN = 1e-3
_EVEN_ODDS = 0.5


class Round(NamedTuple):
    """One move in each of P extracts, `[P]` each. The fields after the first are those of `Move`."""

    extract: Tensor
    sentence: Tensor
    source: Tensor
    target: Tensor
    gain: Tensor
    is_forced: Tensor


class Choice(NamedTuple):
    """The best move of each of B orders, `[B]` each."""

    source: Tensor
    target: Tensor
    gain: Tensor
    worth: Tensor
    """The log-odds that it restores the text, less the risk of harm, up to a term that `needed_worth` gives."""
    is_forced: Tensor


def settled_boldness(settings: Settings, boldness: float | None) -> float:
    """Check a boldness, or return the model's own."""
    if settings.calibration is None:
        raise InputError("repair needs a model that knows how sure it is: a built-in one, or one fitted by gradient")
    if boldness is None:
        return float(settings.notes.get("boldness", _EVEN_ODDS))
    if not 0 <= boldness <= 1:
        raise InputError(f"boldness must be from 0 to 1, got {boldness}")
    return boldness


def needed_worth(lengths: Tensor, boldness: float) -> Tensor:
    """Return the `[B]` worths at which a move is as good as no move.

    Boldness is the chance, before the text is read, that one of its n sentences is at one of the n - 1 other places.
    """
    log_odds = torch.tensor(boldness, dtype=torch.float64).logit().item()
    return (lengths * (lengths - 1)).clamp(min=1).log() - log_odds


def repaired(problem: Problem, needed: Tensor) -> tuple[Tensor, list[Round]]:
    """Make each extract's best move while it is worth more than is `needed`, `[B]`, or mends a constraint.

    Returns:
        The `[B, n]` orders, padded with -1, and the moves in turn. The host waits once for each round.
    """
    places = torch.arange(problem.width, device=problem.device)
    order = places.repeat(problem.size, 1)
    extracts = (problem.lengths > 1).nonzero()[:, 0]
    rounds = []
    while len(extracts):
        source, target, gain, worth, is_forced = best_moves(problem.select(extracts), order[extracts])
        made = (is_forced | (worth > needed[extracts])).nonzero()[:, 0]
        extracts, source, target = extracts[made], source[made], target[made]
        rounds.append(Round(extracts, order[extracts, source], source, target, gain[made], is_forced[made]))
        order[extracts] = moved(order[extracts], source, target)
    return order.where(live_mask(problem.lengths, problem.width), -1), rounds


def best_moves(problem: Problem, order: Tensor) -> Choice:
    """Choose a move for each of the `[B, n]` completed orders: one that mends a constraint, if any does."""
    rough = rough_gains(problem, order).flatten(1)
    is_forced = torch.zeros(problem.size, dtype=torch.bool, device=problem.device)
    if problem.must_precede is not None:
        # Given all that constraints imply, an order that breaks one has a move that mends more than it breaks.
        mended = mended_constraints(reachable(problem.must_precede), order).flatten(1).where(rough > -math.inf, -1)
        most = mended.amax(1, keepdim=True).clamp(min=0)
        is_forced = most[:, 0] > 0
        rough = rough.where(mended == most, -math.inf)
    ranked, shortlist = (each[:, :_SHORTLIST] for each in rough.sort(dim=1, descending=True, stable=True))
    sources = shortlist // problem.width
    targets = shortlist % problem.width
    candidates = moved(order[:, None].expand(-1, shortlist.shape[1], -1), sources, targets)
    scores = likelihoods(problem, torch.cat([order[:, None], candidates], 1))
    gains = (scores[:, 1:] - scores[:, :1]).where(ranked > -math.inf, -math.inf)
    worths = _worths(sources, targets, gains)
    best = gains.where(is_forced[:, None], worths).argmax(1, keepdim=True)
    source, target, gain, worth = (each.gather(1, best)[:, 0] for each in (sources, targets, gains, worths))
    return Choice(source, target, gain, worth, is_forced)


def _worths(sources: Tensor, targets: Tensor, gains: Tensor) -> Tensor:
    """Weigh `[B, K]` moves, each against the chance that a rival is right and that it then makes the text worse."""
    # Two neighbours change places if either of them was moved.
    log_odds = gains + math.log(2) * ((sources - targets).abs() == 1)
    rivals = log_odds[:, None].where(harms(sources, targets), -math.inf).logsumexp(2)
    share_left = (1 - _COST_OF_HARM * (rivals - log_odds).exp()).clamp(min=_LEAST_SHARE)
    return (log_odds + share_left.log()).where(gains > _LEAST_GAIN, -math.inf)


def moves_by_extract(rounds: list[Round], size: int) -> list[list[Move]]:
    moves: list[list[Move]] = [[] for _ in range(size)]
    for each in rounds:
        for extract, sentence, source, target, gain, is_forced in zip(*(field.tolist() for field in each), strict=True):
            moves[extract].append(Move(sentence, source, target, round(gain, 3), is_forced))
    return moves
