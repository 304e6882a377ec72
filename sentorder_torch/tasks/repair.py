"""Repair: a draft is taken to be right, so a sentence moves only for a constraint, a plain fault or strong evidence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..data.batch import Batch
from ..data.constraints import reachable, without_circles
from ..data.extract import Extract
from ..data.results import Move
from ..errors import InputError
from ..experts.cues import Cues
from ..models.ensemble import Ensemble, ExpertOutputs
from ..models.settings import Decoder, MoveEvidence
from ..networks.base import Tables
from ..networks.coherence import CoherenceLogits
from ..ops.moves import likelihoods, mended_constraints, moved, rough_gains
from ..ops.padding import live_mask, padded, pair_mask, rearranged
from ..ops.preferences import table_of
from ..ops.problem import Problem
from ..runtime.backends import Backend
from ..runtime.devices import fetched
from ..text.dependence import Dependence, dependences
from ..text.languages import language_of
from .base import another_language_warning
from .explanations import explain_orders
from .move_evidence import BY_GAIN, general_features, log_ratios, network_features
from .order import OrderOutputs, OrderTask
from .sorting import ranks_in, sorting_moves

SHORTLIST = 6
_LEAST_GAIN = 1e-3
_MANY_MISPLACED = 12
"""With this many, a list is sorted at once. Each round of single moves costs as much as all of that."""
_COST_OF_A_NUMBERING = 30.0
_COST_OF_A_CLEAR_CUE = 0.3
"""In log-odds. No other cue comes near the first."""


class RepairTask(OrderTask):
    """Repairs texts, with the options that `Orderer.order` describes. A text's request is its `dependences`."""

    def __init__(self, ensemble: Ensemble, boldness: float | None = None, **options: Any) -> None:
        super().__init__(ensemble, **options)
        if ensemble.settings.calibration is None:
            raise InputError(
                "repair needs a model that knows how sure it is: a built-in one, or one fitted by gradient"
            )
        if boldness is not None and not 0 <= boldness <= 1:
            raise InputError(f"boldness must be from 0 to 1, got {boldness}")
        self.evidence = ensemble.settings.move_evidence or BY_GAIN
        self.boldness = self.evidence["boldness"] if boldness is None else boldness
        self.added += ("moves",)
        self._another_language = another_language_warning("only its numbering and its constraints are followed")

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, list[int]]:
        return self.ensemble.check(extract), self.flags(extract.sentences)

    def flags(self, sentences: Sequence[str], language: str | None = None) -> list[int]:
        """Return a text's `dependences`, and mark its first sentence with what the model knows of its language."""
        flags = dependences(sentences)
        settings = self.ensemble.settings
        if len(flags) > 1 and settings.languages is not None and (found := language or language_of(sentences)) != "en":
            flags[0] |= Dependence.IN_ANOTHER_LANGUAGE | Dependence.IN_UNKNOWN_LANGUAGE * (not settings.knows(found))
        return flags

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[Sequence[int]] = ()) -> OrderOutputs:
        if not batch.width:
            return replace(self._of_empty_extracts(len(batch)), moves=[[] for _ in requests])
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(replace(batch, is_draft=True))
        problem = self.ensemble.problem(batch, outputs)
        order, moves = self.repaired(batch, outputs, problem, requests)
        unfamiliar = outputs.unfamiliar(batch)
        orders, estimates, are_unfamiliar = fetched(order, self._estimate(batch, problem, order, None), unfamiliar)
        is_unknown = np.array(list(map(is_in_unknown_language, requests)))
        self._another_language.warn_if(is_unknown.any)
        self._unfamiliar.warn_if(((are_unfamiliar > 0) & ~is_unknown).any)
        confidences = self._confidences(estimates, are_unfamiliar > 0, orders)
        explanations = None
        if self.explain:
            explanations = explain_orders(problem, order, self.ensemble.names, unfamiliar, is_repair=True)
        return OrderOutputs(orders.astype(np.int32), confidences, explanations, moves)

    def repaired(
        self, batch: Batch, outputs: ExpertOutputs, problem: Problem, flags: Sequence[Sequence[int]]
    ) -> tuple[Tensor, list[list[Move]]]:
        """Return the repaired orders, `[B, n]`, and each one's moves."""
        with self._naming_experts():
            problem.check_values()
        return MoveSearch.of(self.ensemble, batch, outputs, problem, flags).run(self.evidence, self.boldness)


def is_in_unknown_language(flags: Sequence[int]) -> bool:
    """Take what `RepairTask.flags` gives for a text."""
    return bool(flags and flags[0] & Dependence.IN_UNKNOWN_LANGUAGE)


def order_or_repair_task(
    ensemble: Ensemble,
    repair: bool,
    boldness: float | None,
    min_confidence: float | None,
    decoder: Decoder | None,
    seed: int,
    backend: Backend = "auto",
    explain: bool = False,
) -> OrderTask:
    """Return the task that these options of `Orderer.order` ask for."""
    if repair and min_confidence is not None:
        raise InputError("a repair weighs each move by itself, so it takes a boldness and no least confidence")
    if repair:
        return RepairTask(ensemble, boldness, decoder=decoder, seed=seed, backend=backend, explain=explain)
    if boldness is not None:
        raise InputError("boldness is that of a repair, so ask for one too")
    return OrderTask(ensemble, decoder, seed, backend, explain, min_confidence)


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
class MoveSearch:
    """The search for the moves that repair a batch.

    Attributes:
        problem: its constraints include all that they imply.
        tables: those of a network that has a `CoherenceLogits`, if the model has one.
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
        ensemble: Ensemble, batch: Batch, outputs: ExpertOutputs, problem: Problem, flags: Sequence[Sequence[int]]
    ) -> "MoveSearch":
        """`flags` are the `dependences` of each extract's sentences."""
        if problem.must_precede is not None:
            is_bound = problem.must_precede.any()
            problem = replace(problem, must_precede=_closed(problem.must_precede) if is_bound else None)
        judging = (
            each for each in outputs.shared.values() if isinstance(each, Tables) and each.coherence_logits is not None
        )
        cue_costs = torch.zeros_like(table_of(problem.preferences[0]))
        for expert, weight, preference in zip(ensemble.experts, problem.weights, problem.preferences, strict=True):
            if isinstance(expert, Cues):
                cue_costs = table_of(preference).where(pair_mask(batch.lengths, batch.width) & (weight > 0), 0)
        flagged = padded(flags).clamp(min=0).to(batch.device)
        stated = _stated_order(cue_costs, flagged, batch.lengths)
        unfamiliar = outputs.unfamiliar(batch) | (flagged & Dependence.IN_UNKNOWN_LANGUAGE > 0).any(1)
        return MoveSearch(problem.without_zero_tables(), next(judging, None), cue_costs, flagged, stated, unfamiliar)

    def run(self, evidence: MoveEvidence, boldness: float) -> tuple[Tensor, list[list[Move]]]:
        """Make each text's best move until it has none. The host waits a few times for each round of moves.

        Args:
            boldness: the chance, before a text is read, that one of its n sentences is at one of the n - 1 other
                places. At 0, only constraints move a sentence.

        Returns:
            The `[B, n]` orders, padded with -1, and each text's moves in turn.
        """
        lengths = self.problem.lengths
        search = self if boldness else replace(self, stated=torch.zeros_like(self.stated))
        log_odds = torch.tensor(boldness, dtype=torch.float64).logit().item()
        needed = ((lengths * (lengths - 1)).clamp(min=1).log() - log_odds).masked_fill(self.unfamiliar, math.inf)
        order = torch.arange(self.problem.width, device=lengths.device).repeat(len(lengths), 1)
        moves: list[list[Move]] = [[] for _ in range(len(lengths))]
        if self.problem.width > _MANY_MISPLACED:
            search._sort_lists(order, moves)
        extracts = (lengths > 1).nonzero()[:, 0]
        while len(extracts):
            found = search.candidates(extracts, order[extracts])
            is_certain = found.is_forced | found.is_plain_fault
            ratios = log_ratios(evidence, found.features).where(found.gain > _LEAST_GAIN, -math.inf)
            best = found.gain.where(is_certain[:, None], ratios).argmax(1)
            made = (is_certain | (ratios.amax(1) > needed[extracts])).nonzero()[:, 0]
            if not len(made):
                break
            extracts = extracts[made]
            source, target, gain = (each[made, best[made]] for each in (found.source, found.target, found.gain))
            places = torch.stack([extracts, order[extracts, source], source, target, found.is_forced[made]], 1)
            rows, gains = fetched(places, gain)
            for row, own_gain in zip(rows.astype(int).tolist(), gains.round(3).tolist(), strict=True):
                extract, index, start, end, is_forced = row
                moves[extract].append(Move(index, start, end, own_gain, bool(is_forced)))
            order[extracts] = moved(order[extracts], source, target)
        return order.where(live_mask(lengths, self.problem.width), -1), moves

    def _sort_lists(self, order: Tensor, moves: list[list[Move]]) -> None:
        """Sort the texts in which a ranking shows many sentences to be misplaced. It changes both arguments.

        The moves of one sort share its gain equally. A sort that any rule forbids is left to the single moves.
        """
        binding = self.problem.must_precede
        for relation in (self.stated,) if binding is None else (binding, self.stated):
            by_place = rearranged(relation, order)
            ranks, is_ranking = ranks_in(by_place)
            broken = by_place.tril(-1)
            has_many = broken.any(1).sum(1).minimum(broken.any(2).sum(1)) >= _MANY_MISPLACED
            for extract in (is_ranking & has_many).nonzero()[:, 0].tolist():
                places, steps = sorting_moves(ranks[extract].tolist())
                old = order[extract].clone()
                both = torch.stack([old, old[places]])
                if self._may_sort(extract, both):
                    own = self.problem.select(order.new_tensor([extract]))
                    gain = round(likelihoods(own, both[None]).diff().item() / len(steps), 3)
                    indices, is_forced = old.tolist(), relation is binding
                    moves[extract] += [Move(indices[place], start, end, gain, is_forced) for place, start, end in steps]
                    order[extract] = both[1]

    def _may_sort(self, extract: int, both: Tensor) -> bool:
        """Take a text's `[2, n]` old and new orders. Does the new keep to what a single move must keep to?"""
        flags, last = self.flags[extract], self.problem.lengths[extract] - 1
        (old_first, new_first), (old_last, new_last) = both[:, 0], both[:, last]
        guards_first = (flags[old_first] & Dependence.STAYS_FIRST) | (flags[new_first] & Dependence.LEANS) > 0
        is_forbidden = (old_first != new_first) & guards_first
        is_forbidden |= (old_last != new_last) & (flags[old_last] & Dependence.STAYS_LAST > 0)
        is_forbidden |= (flags & Dependence.COUNTS_DOWN > 0).any()
        if self.problem.must_precede is not None:
            places = both.argsort(1)
            was_kept, is_kept = places[:, :, None] < places[:, None]
            is_forbidden |= (self.problem.must_precede[extract] & was_kept & ~is_kept).any()
        return not is_forbidden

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
        features = general_features(gain, problem.lengths, flags)
        if self.tables is not None:
            assert self.tables.coherence_logits is not None
            coherence_logits = CoherenceLogits(*(each[extracts] for each in self.tables.coherence_logits))
            tables = self.tables.of_extracts(extracts)._replace(coherence_logits=coherence_logits)
            features |= network_features(tables, self.cue_costs[extracts], flags, order, places, moves, problem.lengths)
        return Candidates(source, target, gain, features, is_forced, is_plain_fault)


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
    return stated if ranks_in(stated)[1].all() else reachable(without_circles(stated))


def _closed(edges: Tensor) -> Tensor:
    """Add all that the `[B, n, n]` pairs imply. That takes cubic time, which a ranking does not need."""
    return edges if ranks_in(edges)[1].all() else reachable(edges)
