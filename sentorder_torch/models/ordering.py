"""Ordering with a panel: from extracts to a batch, its tables, its orders and their results."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import ops
from ..batches.batch import Batch
from ..batches.buckets import in_batches
from ..batches.constraints import may_have_origins
from ..errors import InputError, Once, check_choice
from ..experts import Dates
from ..ops.agreement import abstain
from ..ops.consensus_search import net_precedence, order_by
from ..ops.exact_search import check_length
from ..ops.greedy_search import greedy_of
from ..ops.padding import can_read
from ..ops.preferences import Pairwise
from ..ops.problem import Problem
from ..records.extract import Extract, ExtractLike
from ..records.results import Move, Result
from ..runtime.backends import Backend, resolve_backend
from ..runtime.devices import fetched
from ..runtime.first_run import compile_from_now_on
from ..text.dependence import dependences
from . import cautions
from .confidence import calibrated, expected_share
from .decisions import Decisions
from .explaining import explain_orders
from .move_evidence import MoveEvidence
from .panel import Opinions, Panel
from .repairing import Repair, settled_boldness
from .settings import Decoder


class OrderingRun:
    """Orders any number of batches with the options that `Orderer.order` describes. Each warning comes once."""

    def __init__(
        self,
        panel: Panel,
        decoder: Decoder | None = None,
        seed: int = 0,
        backend: Backend = "auto",
        min_confidence: float | None = None,
        explain: bool = False,
        repair: bool = False,
        boldness: float | None = None,
    ) -> None:
        self.panel = panel
        self.decoder = decoder or panel.settings.decoder
        self.seed = seed
        self.backend = resolve_backend(backend, panel.device)
        if backend == "numba":
            compile_from_now_on()
        self.min_confidence = min_confidence
        self.explain = explain
        check_choice("decoder", self.decoder, get_args(Decoder))
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence must be from 0 to 1, got {min_confidence}")
        if min_confidence is not None and panel.settings.calibration is None:
            raise InputError("this model gives no confidence; use the default one, or one fitted by gradient")
        if boldness is not None and not repair:
            raise InputError("boldness is that of a repair, so ask for one too")
        if repair and min_confidence is not None:
            raise InputError("a repair weighs each move by itself, so it takes a boldness and no least confidence")
        self.boldness = settled_boldness(panel.settings, boldness) if repair else None
        self._guessed_text = cautions.unfamiliar_text()
        self._kept_text = cautions.unfamiliar_text("it keeps its input order, but for numbering, dates and constraints")

    def check(self, value: ExtractLike, date_format: str | None = None) -> Extract:
        """Do as `Panel.check` does, and also refuse an extract that is too long for the decoder."""
        extract = self.panel.check(value, date_format)
        if self.decoder == "exact":
            check_length(len(extract))
        return extract

    def request(self, extract: Extract) -> Sequence[int]:
        """Return what `decide` must know of an extract beside its tensors: for a repair, its `dependences`."""
        return () if self.boldness is None else dependences(extract.sentences)

    def results_in_batches(self, extracts: Iterable[Extract], batch_memory: float | None = None) -> Iterator[Result]:
        """Order any number of checked extracts: lazily, within the budget, and in input order."""
        return in_batches(self.results, extracts, lambda extract: extract, self.panel.budget(batch_memory))

    def results(self, extracts: list[Extract]) -> list[Result]:
        """Order checked extracts as one batch."""
        batch = self.panel.batch(extracts)
        decisions = self.panel.on_device(self.decide, batch, list(map(self.request, extracts)))
        return [
            Result(order, list(map(extract.sentences.__getitem__, order)), confidence, steps, None, moves)
            for extract, (order, confidence, steps, moves) in zip(extracts, decisions, strict=True)
        ]

    @torch.no_grad()
    def decide(self, batch: Batch, requests: Sequence[Sequence[int]] = ()) -> Decisions:
        """Order a batch that is on the panel's device. The host waits for the decoder's check, and for the results.

        A repair needs each extract's `request`.
        """
        if not batch.width:
            return self._of_empty_extracts(len(batch))
        with self.panel.without_dropout():
            opinions = self.panel.consult(batch)
        problem = self.problem(batch, opinions)
        unfamiliar = opinions.unfamiliar(batch)

        moves = None
        if self.boldness is None:
            order, precedence = self.decode(problem)
            is_suspect = _may_abstain(problem, order, unfamiliar)
            order = self.unless_unfamiliar(order, batch, opinions)
        else:
            order, moves = self.repaired(batch, opinions, requests)
            precedence = None
            is_suspect = torch.zeros_like(unfamiliar)

        estimate = self._estimate(batch, problem, order, precedence)
        orders, estimates, are_unfamiliar, are_suspect = fetched(order, estimate, unfamiliar, is_suspect)
        (self._kept_text if opinions.knows_its_limits else self._guessed_text).warn_if(are_unfamiliar.any)
        if are_suspect.any():
            self._no_opinion.warn_if(lambda: _any_abstention(problem, order, is_suspect))

        confidences = self._confidences(estimates, are_unfamiliar > 0, (orders >= 0).sum(1))
        unsure = np.zeros(len(batch), bool)
        if confidences is not None and self.min_confidence is not None:
            unsure = confidences < self.min_confidence
        if unsure.any():
            is_kept = torch.as_tensor(unsure, device=batch.device)
            order = torch.where(is_kept[:, None], self._input_order(batch, batch.before), order)
            (orders,) = fetched(order)

        explanations = None
        if self.explain:
            was_kept = torch.from_numpy(unsure | (are_unfamiliar > 0) if opinions.knows_its_limits else unsure)
            explanations = explain_orders(problem, order, self.panel.names, was_kept, self.boldness is not None)
        return Decisions(orders.astype(np.int32), confidences, explanations, moves)

    def _of_empty_extracts(self, count: int) -> Decisions:
        return Decisions(
            orders=np.empty((count, 0), np.int32),
            confidences=None if self.panel.settings.calibration is None else np.ones(count),
            explanations=[[] for _ in range(count)] if self.explain else None,
            moves=None if self.boldness is None else [[] for _ in range(count)],
        )

    def unless_unfamiliar(self, order: Tensor, batch: Batch, opinions: Opinions) -> Tensor:
        """Put back the input order in those of the `[B, n]` orders that are of a language the model does not know."""
        if not opinions.knows_its_limits:
            return order
        unfamiliar = opinions.unfamiliar(batch)
        if unfamiliar.is_cpu and can_read(unfamiliar) and not unfamiliar.any():  # asking would make a GPU's host wait
            return order
        kept = self._input_order(batch, self.panel.explicit_order(batch, opinions))
        return torch.where(unfamiliar[:, None], kept, order)

    def repaired(
        self, batch: Batch, opinions: Opinions, flags: Sequence[Sequence[int]]
    ) -> tuple[Tensor, list[list[Move]]]:
        """Return the repaired orders, `[B, n]`, and each one's moves. `flags` has each extract's `request`."""
        assert self.boldness is not None
        problem = self.problem(batch, opinions)
        with self._naming_experts():
            problem.check_values()
        repair = Repair.of(self.panel, batch, opinions, problem, flags)
        return repair.run(MoveEvidence.of(self.panel.settings.notes), self.boldness)

    def _input_order(self, batch: Batch, must_precede: Tensor | None) -> Tensor:
        """Return orders, `[B, n]`, as near to the input's as the `[B, n, n]` constraints allow."""
        no_opinion = torch.zeros(len(batch), batch.width, batch.width, device=batch.device)
        return ops.greedy(
            no_opinion, batch.lengths, must_precede=must_precede, backend=self.backend, check_values=False
        )

    def problem(self, batch: Batch, opinions: Opinions) -> Problem:
        """Gather what a decoder needs: the preferences, their weights and the constraints."""
        return Problem.of(opinions.preferences, batch.lengths, self.panel.weights, self.panel.must_precede(batch))

    def decode(self, problem: Problem, check_values: bool = True) -> tuple[Tensor, Tensor | None]:
        """Return the orders, `[B, n]`, and the net precedence, `[B, n, n]`, if the decoder needed it."""
        with self._naming_experts():
            if self.decoder == "greedy":
                return greedy_of(problem, self.backend, check_values), None
            if self.decoder == "consensus":
                precedence = net_precedence(problem, self.backend, check_values, seed=self.seed)
                return order_by(precedence, problem, self.backend), precedence
            search = ops.beam if self.decoder == "beam" else ops.exact
            order = search(
                problem.preferences,
                problem.lengths,
                weights=problem.weights,
                must_precede=problem.must_precede,
                backend=self.backend,
                objective="likelihood" if self.panel.settings.score_method == "likelihood" else "agreement",
                check_values=check_values,
            )
            return order, None

    def _estimate(self, batch: Batch, problem: Problem, order: Tensor, precedence: Tensor | None) -> Tensor:
        """Return the model's own estimates of its `[B, n]` orders, as `[B]`; NaN if it has no calibration for them."""
        if self.panel.settings.calibration is None:
            return problem.weights.new_full((problem.size,), torch.nan)
        if _is_bound_by_origins(problem, batch):
            # Writers often depart from dates and source order, so these must not count as certain.
            problem = replace(problem, must_precede=batch.before)
            precedence = None
        if precedence is None:
            precedence = net_precedence(problem, self.backend, seed=self.seed)
        are_dates = [isinstance(expert, Dates) for expert in self.panel.experts]
        if any(are_dates) and may_have_origins(batch):
            # Their costs are set to win, and overstate how often they are right. So the text alone has half the say.
            weights = problem.weights.masked_fill(torch.tensor(are_dates, device=problem.device), 0)
            of_text = net_precedence(replace(problem, weights=weights), self.backend, seed=self.seed)
            precedence = (precedence + of_text) / 2
        return expected_share(precedence, order, problem.lengths)

    def _confidences(
        self, estimates: NDArray[np.float64], unfamiliar: NDArray[np.bool_], lengths: NDArray[np.int64]
    ) -> NDArray[np.float64] | None:
        """Take and return `[B]`. Calibration says nothing of unfamiliar text, so that gets chance."""
        if (calibration := self.panel.settings.calibration) is None:
            return None
        return np.select([lengths < 2, unfamiliar], [1, 0.5], calibrated(calibration, estimates)).round(3)

    @cached_property
    def _no_opinion(self) -> Once:
        """It is made late, because reading the weights makes the host wait for a GPU."""
        return cautions.no_opinion(self.panel, "it keeps its input order")

    @contextmanager
    def _naming_experts(self) -> Iterator[None]:
        """A decoder knows a faulty preference only by its index."""
        try:
            yield
        except ValueError as error:
            if culprit := re.match(r"preferences\[(\d+)\]", str(error)):
                raise InputError(f"the expert {self.panel.names[int(culprit[1])]} failed: {error}") from None
            raise


def _is_bound_by_origins(problem: Problem, batch: Batch) -> bool:
    """Do dates or source order bind a pair that the records' own constraints leave free?"""
    if problem.must_precede is None or problem.must_precede is batch.before:
        return False
    added = problem.must_precede if batch.before is None else problem.must_precede != batch.before
    return bool(added.any())


def _may_abstain(problem: Problem, order: Tensor, unfamiliar: Tensor) -> Tensor:
    """Mark, as `[B]` bool, the familiar extracts that may have kept their input order for want of any opinion."""
    in_place = (order == torch.arange(problem.width, device=problem.device)) | (order < 0)
    is_suspect = in_place.all(1) & ~unfamiliar
    first = problem.preferences[0]
    if isinstance(first, Pairwise) and problem.width > 1:  # one pair rules out nearly all
        is_suspect = is_suspect & ((first.matrix[:, 0, 1] == first.matrix[:, 1, 0]) | (problem.weights[0] == 0))
    return is_suspect & (problem.lengths > 1)


def _any_abstention(problem: Problem, order: Tensor, is_suspect: Tensor) -> bool:
    suspects = is_suspect.nonzero()[:, 0]
    part = problem.select(suspects)
    return bool(abstain(part.preferences, part.weights, order[suspects], part.lengths).any())
