"""Repair: a draft is taken to be right, so a sentence moves only for a constraint, a plain fault or strong evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..batches.batch import Batch
from ..batches.constraints import reachable, without_circles
from ..errors import InputError
from ..experts import Cues
from ..networks.tables import Judgement, Tables
from ..ops.moves import likelihoods, mended_constraints, moved, rough_gains
from ..ops.padding import live_mask, padded, pair_mask
from ..ops.preferences import table_of
from ..ops.problem import Problem
from ..records.results import Move
from ..text.dependence import Dependence
from .move_evidence import MoveEvidence, general_features, network_features
from .panel import Opinions, Panel
from .settings import Settings

SHORTLIST = 6
_LEAST_GAIN = 1e-3
_COST_OF_A_NUMBERING = 30.0
_COST_OF_A_CLEAR_CUE = 1.0
"""In log-odds. No other cue comes near the first."""


class Candidates(NamedTuple):
    """The K likeliest moves of each of B orders, `[B, K]` each."""

    source: Tensor
    target: Tensor
    gain: Tensor
    """Minus infinity where there are fewer than K moves."""
    features: dict[str, Tensor]
    is_forced: Tensor
    """`[B]`: they all mend a constraint."""
    is_plain_fault: Tensor
    """`[B]`: they all mend an order that the text itself states."""


@dataclass(frozen=True)
class Repair:
    """All that the repair of a batch goes by.

    Attributes:
        problem: its constraints include all that they imply.
        tables: those of a network that has a `Judgement`, if the model has one.
        cue_costs: `[B, n, n]`, what the cues charge for putting v before u.
        flags: `[B, n]`, each sentence's `Dependence`.
        stated: `[B, n, n]` bool, where the text itself says plainly that u comes before v.
        unfamiliar: `[B]` bool, the texts in a language that the model does not know.
    """

    problem: Problem
    tables: Tables | None
    cue_costs: Tensor
    flags: Tensor
    stated: Tensor
    unfamiliar: Tensor

    @staticmethod
    def of(
        panel: Panel, batch: Batch, opinions: Opinions, problem: Problem, flags: Sequence[Sequence[int]]
    ) -> "Repair":
        """`flags` are the `dependences` of each extract's sentences."""
        if problem.must_precede is not None:
            is_bound = problem.must_precede.any()
            problem = replace(problem, must_precede=reachable(problem.must_precede) if is_bound else None)
        judging = (each for each in opinions.shared if isinstance(each, Tables) and each.judgement is not None)
        cue_costs = torch.zeros_like(table_of(problem.preferences[0]))
        for expert, weight, preference in zip(panel.experts, problem.weights, problem.preferences, strict=True):
            if isinstance(expert, Cues):
                cue_costs = table_of(preference).where(pair_mask(batch.lengths, batch.width) & (weight > 0), 0)
        flagged = padded(flags).clamp(min=0).to(batch.device)
        stated = _stated_order(cue_costs, flagged, batch.lengths)
        unfamiliar = opinions.unfamiliar(batch)
        return Repair(problem.without_zero_tables(), next(judging, None), cue_costs, flagged, stated, unfamiliar)

    def run(self, evidence: MoveEvidence, boldness: float) -> tuple[Tensor, list[list[Move]]]:
        """Make each text's best move until it has none. The host waits once for each round of moves.

        Args:
            boldness: the chance, before a text is read, that one of its n sentences is at one of the n - 1 other
                places. At 0, only constraints move a sentence.

        Returns:
            The `[B, n]` orders, padded with -1, and each text's moves in turn.
        """
        lengths = self.problem.lengths
        repair = self if boldness else replace(self, stated=torch.zeros_like(self.stated))
        log_odds = torch.tensor(boldness, dtype=torch.float64).logit().item()
        needed = ((lengths * (lengths - 1)).clamp(min=1).log() - log_odds).masked_fill(self.unfamiliar, math.inf)
        order = torch.arange(self.problem.width, device=lengths.device).repeat(len(lengths), 1)
        moves: list[list[Move]] = [[] for _ in range(len(lengths))]
        extracts = (lengths > 1).nonzero()[:, 0]
        while len(extracts):
            found = repair.candidates(extracts, order[extracts])
            is_certain = found.is_forced | found.is_plain_fault
            log_ratios = evidence.log_ratios(found.features).where(found.gain > _LEAST_GAIN, -math.inf)
            best = found.gain.where(is_certain[:, None], log_ratios).argmax(1)
            made = (is_certain | (log_ratios.amax(1) > needed[extracts])).nonzero()[:, 0]
            extracts = extracts[made]
            source, target, gain = (each[made, best[made]] for each in (found.source, found.target, found.gain))
            fields = order[extracts, source], source, target, gain.double().round(decimals=3), found.is_forced[made]
            for extract, move in zip(extracts.tolist(), map(Move, *(each.tolist() for each in fields)), strict=True):
                moves[extract].append(move)
            order[extracts] = moved(order[extracts], source, target)
        return order.where(live_mask(lengths, self.problem.width), -1), moves

    def candidates(self, extracts: Tensor, order: Tensor) -> Candidates:
        """Shortlist moves of the `[P, n]` completed orders of these `[P]` extracts.

        Constraints come first, then the sentences that must not move, then the stated order, and last the model.
        """
        problem = self.problem.select(extracts)
        flags = self.flags[extracts]
        rough = rough_gains(problem, order).flatten(1)
        is_forced = torch.zeros_like(extracts, dtype=torch.bool)
        if problem.must_precede is not None:
            rough, mended = _only_best(rough, mended_constraints(problem.must_precede, order))
            is_forced = mended > 0
        is_forbidden = _forbidden_moves(flags.gather(1, order), problem.lengths).flatten(1)
        must_give_way = is_forced & (is_forbidden | (rough == -math.inf)).all(1)
        rough = rough.masked_fill(is_forbidden & ~must_give_way[:, None], -math.inf)
        of_stated, mended = _only_best(rough, mended_constraints(self.stated[extracts], order))
        is_plain_fault = (mended > 0) & ~is_forced
        rough = rough.where(is_forced[:, None], of_stated)
        if is_plain_fault.any():
            rough = _only_shortest(rough, problem.width).where(is_plain_fault[:, None], rough)

        ranked, moves = (each[:, :SHORTLIST] for each in rough.sort(dim=1, descending=True, stable=True))
        source, target = moves // problem.width, moves % problem.width
        places = moved(torch.arange(problem.width, device=order.device).expand(*moves.shape, -1), source, target)
        orders = order[:, None].expand_as(places).gather(2, places)
        scores = likelihoods(problem, torch.cat([order[:, None], orders], 1))
        gain = (scores[:, 1:] - scores[:, :1]).where(ranked > -math.inf, -math.inf)
        features = general_features(gain, problem.lengths)
        if self.tables is not None:
            assert self.tables.judgement is not None
            judgement = Judgement(*(each[extracts] for each in self.tables.judgement))
            tables = self.tables.of_extracts(extracts)._replace(judgement=judgement)
            features |= network_features(tables, self.cue_costs[extracts], flags, order, places, moves, problem.lengths)
        return Candidates(source, target, gain, features, is_forced, is_plain_fault)


def settled_boldness(settings: Settings, boldness: float | None) -> float:
    """Check a boldness, or return the model's own."""
    if settings.calibration is None:
        raise InputError("repair needs a model that knows how sure it is: a built-in one, or one fitted by gradient")
    if boldness is None:
        return MoveEvidence.of(settings.notes).boldness
    if not 0 <= boldness <= 1:
        raise InputError(f"boldness must be from 0 to 1, got {boldness}")
    return boldness


def _only_best(rough: Tensor, mended: Tensor) -> tuple[Tensor, Tensor]:
    """Keep those of the `[B, n * n]` ranked moves that mend most pairs, and none that breaks more than it mends.

    Also return that number of pairs, `[B]`. An order that breaks a transitive relation has a move that mends some.
    """
    mended = mended.flatten(1).where(rough > -math.inf, -1)
    most = mended.amax(1).clamp(min=0)
    return rough.where(mended == most[:, None], -math.inf), most


def _only_shortest(rough: Tensor, width: int) -> Tensor:
    """Keep those of the `[B, n * n]` ranked moves that pass the fewest sentences."""
    places = torch.arange(width, device=rough.device)
    distances = (places[:, None] - places).abs().flatten().where(rough > -math.inf, width)
    return rough.where(distances == distances.amin(1, keepdim=True), -math.inf)


def _forbidden_moves(flags: Tensor, lengths: Tensor) -> Tensor:
    """Take `[B, n]` flags by place. Mark the `[B, n, n]` moves that their `Dependence` rules out."""
    places = torch.arange(flags.shape[1], device=flags.device)
    source, target = places[:, None], places[None]
    leans = flags & Dependence.LEANS > 0
    opens_badly = ((target == 0) & leans[:, :, None]) | ((source == 0) & leans[:, 1, None, None])
    shifts_first = (source.minimum(target) == 0) & (flags[:, 0, None, None] & Dependence.STAYS_FIRST > 0)
    last = lengths[:, None] - 1
    last_stays = flags.gather(1, last) & Dependence.STAYS_LAST > 0
    shifts_last = (source.maximum(target) == last[:, None]) & last_stays[:, None]
    counts_down = (flags & Dependence.COUNTS_DOWN > 0).any(1)
    return opens_badly | shifts_first | shifts_last | counts_down[:, None, None]


def _stated_order(cue_costs: Tensor, flags: Tensor, lengths: Tensor) -> Tensor:
    """Return the `[B, n, n]` pairs that are plainly ordered: by a numbering, a timeline, steps, or a name."""

    def has(flag: Dependence) -> Tensor:
        return flags & flag > 0

    def pairs(earlier: Tensor, later: Tensor) -> Tensor:
        return earlier[:, :, None] & later[:, None]

    is_cued = cue_costs > _COST_OF_A_CLEAR_CUE
    is_timeline = has(Dependence.MAY_BE_TIMELINE).any(1) & (2 * is_cued.sum((1, 2)) == lengths * (lengths - 1))
    first, middle, last = has(Dependence.FIRST_STEP), has(Dependence.MIDDLE_STEP), has(Dependence.LAST_STEP)
    steps = pairs(first, middle | last) | pairs(middle, last) | (pairs(middle, middle) & is_cued)
    named = pairs(has(Dependence.ANTECEDENT), (has(Dependence.ANTECEDENT).cumsum(1) == 0))
    stated = (cue_costs > _COST_OF_A_NUMBERING) | (is_cued & is_timeline[:, None, None]) | steps | named
    return reachable(without_circles(stated)) if stated.any() else stated
