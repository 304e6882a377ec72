"""Ordering: the best order of each text, whatever order it came in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import ops
from ..data.batch import Batch
from ..data.constraints import may_have_origins
from ..data.extract import Extract
from ..data.results import Move, Result, Step
from ..errors import InputError, WarnOnce, check_choice
from ..experts.dates import Dates
from ..io.texts import TextReader
from ..models.confidence import calibrated, expected_share
from ..models.ensemble import Ensemble, ExpertOutputs
from ..models.settings import Decoder
from ..ops.agreement import abstain
from ..ops.consensus_search import net_precedence, order_by
from ..ops.exact_search import check_length
from ..ops.greedy_search import greedy_of
from ..ops.padding import can_read
from ..ops.preferences import Pairwise
from ..ops.problem import Problem
from ..runtime.backends import Backend, resolve_backend
from ..runtime.devices import fetched
from ..runtime.first_run import compile_from_now_on
from .base import Task, no_opinion_warning, unfamiliar_text_warning
from .explanations import explain_orders

OrderOutput = tuple[list[int], float | None, list[Step] | None, list[Move] | None]
"""An extract's order, confidence, explanation and moves."""


@dataclass(frozen=True)
class OrderOutputs:
    """The outputs for B extracts, as arrays that are cheap to pass to a worker. Iterating gives plain values."""

    orders: NDArray[np.int32]
    """`[B, n]`, padded with -1."""
    confidences: NDArray[np.float64] | None
    """`[B]`"""
    explanations: Sequence[list[Step] | None] | None
    moves: Sequence[list[Move] | None] | None = None

    def __iter__(self) -> Iterator[OrderOutput]:
        is_placed = self.orders >= 0
        placed = self.orders[is_placed].tolist()
        ends = is_placed.sum(1).cumsum().tolist()
        orders = [placed[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]
        nothing = [None] * len(orders)
        confidences = nothing if self.confidences is None else self.confidences.tolist()
        return zip(orders, confidences, self.explanations or nothing, self.moves or nothing, strict=True)


class OrderTask(Task[Any, OrderOutput, Result]):
    """Orders texts, with the options that `Orderer.order` describes."""

    returns_text = True

    def __init__(
        self,
        ensemble: Ensemble,
        decoder: Decoder | None = None,
        seed: int = 0,
        backend: Backend = "auto",
        explain: bool = False,
        min_confidence: float | None = None,
    ) -> None:
        super().__init__(ensemble)
        self.decoder = decoder or ensemble.settings.decoder
        self.seed = seed
        self.backend = resolve_backend(backend, ensemble.device)
        if backend == "numba":
            compile_from_now_on()
        self.explain = explain
        self.min_confidence = min_confidence
        is_calibrated = ensemble.settings.calibration is not None
        self.added = ("order", "ordered", *["confidence"] * is_calibrated, *["explanation"] * explain)
        check_choice("decoder", self.decoder, get_args(Decoder))
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence must be from 0 to 1, got {min_confidence}")
        if min_confidence is not None and not is_calibrated:
            raise InputError("this model gives no confidence; use the default one, or one fitted by gradient")
        self._unfamiliar = unfamiliar_text_warning("it keeps its input order, but for numbering, dates and constraints")

    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, Any]:
        self.ensemble.check(extract)
        if self.decoder == "exact":
            check_length(len(extract))
        return extract, None

    @torch.no_grad()
    def compute(self, batch: Batch, requests: Sequence[Any] = ()) -> OrderOutputs:
        """On a GPU the host waits twice: for the decoder's check of its values, and for the results."""
        if not batch.width:
            return self._of_empty_extracts(len(batch))
        with self.ensemble.without_dropout():
            outputs = self.ensemble.run_experts(batch)
        problem = self.ensemble.problem(batch, outputs)
        unfamiliar = outputs.unfamiliar(batch)
        order, precedence = self.decode(problem)
        may_be_tied = _may_be_tied(problem, order, unfamiliar)
        order = self.unless_unfamiliar(order, batch, outputs)
        estimate = self._estimate(batch, problem, order, precedence)

        orders, estimates, are_unfamiliar, may_any_be_tied = fetched(order, estimate, unfamiliar, may_be_tied)
        self._unfamiliar.warn_if(are_unfamiliar.any)
        if may_any_be_tied.any():
            self._no_opinion.warn_if(lambda: _is_any_tied(problem, order, may_be_tied))
        confidences = self._confidences(estimates, are_unfamiliar > 0, orders)
        is_unsure = np.zeros(len(batch), bool)
        if confidences is not None and self.min_confidence is not None:
            is_unsure = confidences < self.min_confidence
        if is_unsure.any():
            is_kept = torch.as_tensor(is_unsure, device=batch.device)
            order = torch.where(is_kept[:, None], self._input_order(batch, batch.before), order)
            (orders,) = fetched(order)

        explanations = None
        if self.explain:
            was_kept = torch.from_numpy(is_unsure | (are_unfamiliar > 0))
            explanations = explain_orders(problem, order, self.ensemble.names, was_kept, is_repair=False)
        return OrderOutputs(orders.astype(np.int32), confidences, explanations)

    def result(self, extract: Extract, request: Any, output: OrderOutput) -> Result:
        order, confidence, explanation, moves = output
        return Result(order, list(map(extract.sentences.__getitem__, order)), confidence, explanation, None, moves)

    def unread_result(self, reader: TextReader, text: Any, error: str) -> Result:
        sentences, given = reader.as_it_came(text)
        return Result(list(range(len(sentences))), sentences, error=error, given=given)

    def columns(self, extracts: Sequence[Extract], outputs: Sequence[OrderOutput]) -> dict[str, Sequence[Any]]:
        orders, confidences, steps, moves = zip(*outputs, strict=True) if outputs else ((), (), (), ())
        ordered = [[each.sentences[at] for at in order] for each, order in zip(extracts, orders, strict=True)]
        return {"order": orders, "ordered": ordered, "confidence": confidences, "explanation": steps, "moves": moves}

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
                objective="likelihood" if self.ensemble.settings.score_method == "likelihood" else "agreement",
                check_values=check_values,
            )
            return order, None

    def unless_unfamiliar(self, order: Tensor, batch: Batch, outputs: ExpertOutputs) -> Tensor:
        """Put back the input order in those of the `[B, n]` orders that are of a language the model does not know."""
        if not outputs.can_find_unfamiliar:
            return order
        unfamiliar = outputs.unfamiliar(batch)
        if unfamiliar.is_cpu and can_read(unfamiliar) and not unfamiliar.any():  # asking would make a GPU's host wait
            return order
        kept = self._input_order(batch, self.ensemble.explicit_order(batch, outputs))
        return torch.where(unfamiliar[:, None], kept, order)

    def _of_empty_extracts(self, count: int) -> OrderOutputs:
        return OrderOutputs(
            orders=np.empty((count, 0), np.int32),
            confidences=None if self.ensemble.settings.calibration is None else np.ones(count),
            explanations=[[] for _ in range(count)] if self.explain else None,
        )

    def _input_order(self, batch: Batch, must_precede: Tensor | None) -> Tensor:
        """Return orders, `[B, n]`, as near to the input's as the `[B, n, n]` constraints allow."""
        no_opinion = torch.zeros(len(batch), batch.width, batch.width, device=batch.device)
        return ops.greedy(
            no_opinion, batch.lengths, must_precede=must_precede, backend=self.backend, check_values=False
        )

    def _estimate(self, batch: Batch, problem: Problem, order: Tensor, precedence: Tensor | None) -> Tensor:
        """Return the model's own estimates of its `[B, n]` orders, as `[B]`; NaN if it has no calibration for them."""
        if self.ensemble.settings.calibration is None:
            return problem.weights.new_full((problem.size,), torch.nan)
        if _is_bound_by_origins(problem, batch):
            # Writers often depart from dates and source order, so these must not count as certain.
            problem = replace(problem, must_precede=batch.before)
            precedence = None
        if precedence is None:
            precedence = net_precedence(problem, self.backend, seed=self.seed)
        are_dates = [isinstance(expert, Dates) for expert in self.ensemble.experts]
        if any(are_dates) and may_have_origins(batch):
            # Their costs are set to win, and overstate how often they are right. So the text alone has half the say.
            weights = problem.weights.masked_fill(torch.tensor(are_dates, device=problem.device), 0)
            of_text = net_precedence(replace(problem, weights=weights), self.backend, seed=self.seed)
            precedence = (precedence + of_text) / 2
        return expected_share(precedence, order, problem.lengths)

    def _confidences(
        self, estimates: NDArray[np.float64], unfamiliar: NDArray[np.bool_], orders: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        """Calibrate the `[B]` estimates of `[B, n]` orders. Unfamiliar text, which it says nothing of, gets chance."""
        if (calibration := self.ensemble.settings.calibration) is None:
            return None
        return np.select([(orders >= 0).sum(1) < 2, unfamiliar], [1, 0.5], calibrated(calibration, estimates)).round(3)

    @cached_property
    def _no_opinion(self) -> WarnOnce:
        """It is made late, because reading the weights makes the host wait for a GPU."""
        return no_opinion_warning(self.ensemble, "it keeps its input order")

    @contextmanager
    def _naming_experts(self) -> Iterator[None]:
        """A decoder knows a faulty preference only by its index."""
        try:
            yield
        except ValueError as error:
            if culprit := re.match(r"preferences\[(\d+)\]", str(error)):
                raise InputError(f"the expert {self.ensemble.names[int(culprit[1])]} failed: {error}") from None
            raise


def _is_bound_by_origins(problem: Problem, batch: Batch) -> bool:
    """Do dates or source order bind a pair that the records' own constraints leave free?"""
    if problem.must_precede is None or problem.must_precede is batch.before:
        return False
    added = problem.must_precede if batch.before is None else problem.must_precede != batch.before
    return bool(added.any())


def _may_be_tied(problem: Problem, order: Tensor, unfamiliar: Tensor) -> Tensor:
    """Mark, as `[B]` bool, the familiar extracts that may have kept their input order for want of any opinion."""
    in_place = (order == torch.arange(problem.width, device=problem.device)) | (order < 0)
    may_be_tied = in_place.all(1) & ~unfamiliar
    first = problem.preferences[0]
    if isinstance(first, Pairwise) and problem.width > 1:  # one pair rules out nearly all
        may_be_tied = may_be_tied & ((first.matrix[:, 0, 1] == first.matrix[:, 1, 0]) | (problem.weights[0] == 0))
    return may_be_tied & (problem.lengths > 1)


def _is_any_tied(problem: Problem, order: Tensor, may_be_tied: Tensor) -> bool:
    extracts = may_be_tied.nonzero()[:, 0]
    part = problem.select(extracts)
    return bool(abstain(part.preferences, part.weights, order[extracts], part.lengths).any())
