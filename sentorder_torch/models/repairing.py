"""Repair: the input order is evidence, so a sentence moves only where the tables outweigh it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..batches.constraints import reachable
from ..errors import InputError
from ..ops.moves import likelihoods, mended_constraints, moved, rough_gains
from ..ops.padding import live_mask
from ..ops.problem import Problem
from ..records.results import Move
from .settings import Settings

_SHORTLIST = 4
_EVEN_ODDS = 0.5


class Round(NamedTuple):
    """One move in each of P extracts, `[P]` each. The fields after the first are those of `Move`."""

    extract: Tensor
    sentence: Tensor
    source: Tensor
    target: Tensor
    gain: Tensor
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


def needed_gain(lengths: Tensor, boldness: float) -> Tensor:
    """Return the `[B]` gains at which a move is as likely to be right as no move.

    Boldness is the chance, before the text is read, that a sentence is out of place. A text has (n - 1)^2 moves.
    """
    log_odds = torch.tensor(boldness, dtype=torch.float64).logit().item()
    return (2 * (lengths - 1).clamp(min=1).log() - log_odds).clamp(min=1e-3)


def repaired(problem: Problem, needed: Tensor) -> tuple[Tensor, list[Round]]:
    """Make each extract's best move while it gains more than is `needed`, `[B]`, or mends a constraint.

    Returns:
        The `[B, n]` orders, padded with -1, and the moves in turn. The host waits once for each round.
    """
    places = torch.arange(problem.width, device=problem.device)
    order = places.repeat(problem.size, 1)
    extracts = (problem.lengths > 1).nonzero()[:, 0]
    rounds = []
    while len(extracts):
        source, target, gain, is_forced = best_moves(problem.select(extracts), order[extracts])
        made = (is_forced | (gain > needed[extracts])).nonzero()[:, 0]
        extracts, source, target = extracts[made], source[made], target[made]
        rounds.append(Round(extracts, order[extracts, source], source, target, gain[made], is_forced[made]))
        order[extracts] = moved(order[extracts], source, target)
    return order.where(live_mask(problem.lengths, problem.width), -1), rounds


def best_moves(problem: Problem, order: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return each completed order's best move, `[B]` each: its two places, its gain, and if it mends a constraint."""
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
    gain, best = (scores[:, 1:] - scores[:, :1]).where(ranked > -math.inf, -math.inf).max(1, keepdim=True)
    return sources.gather(1, best)[:, 0], targets.gather(1, best)[:, 0], gain[:, 0], is_forced


def moves_by_extract(rounds: list[Round], size: int) -> list[list[Move]]:
    moves: list[list[Move]] = [[] for _ in range(size)]
    for each in rounds:
        for extract, sentence, source, target, gain, is_forced in zip(*(field.tolist() for field in each), strict=True):
            moves[extract].append(Move(sentence, source, target, round(gain, 3), is_forced))
    return moves
