"""One run of an orderer: from a batch of extracts to their results."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import torch
from torch import Tensor

from .. import ops
from ..batches.batch import Batch
from ..batches.constraints import may_have_origins
from ..errors import InputError, Once, check_choice
from ..experts.base import consult
from ..networks import Tables
from ..ops.agreement import abstain
from ..ops.exact_search import check_length
from ..ops.explain import margins
from ..ops.greedy_search import Backend, greedy_of, resolve_backend
from ..ops.preferences import Pairwise
from ..ops.problem import Problem
from ..ops.sampling import leads, order_by
from ..records.extract import Extract
from ..records.results import Result, Step, explanations
from ..runtime.devices import on_device
from .confidence import calibrated, expected_share

if TYPE_CHECKING:
    from .orderer import Orderer

Decoder = Literal["greedy", "beam", "exact", "consensus"]
Decision = tuple[list[int], float | None, list[Step] | None]
"""An extract's order, confidence and explanation."""

UNFAMILIAR = (
    "at least one text is unlike those that the model was trained on (another language?), so the model is guessing; "
    "fit one on texts like yours, with the recipe lexical"
)


class Run:
    """Holds the options, and the warnings that are given once."""

    def __init__(
        self,
        orderer: "Orderer",
        decoder: Decoder | None,
        seed: int,
        backend: Backend,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> None:
        self.orderer, self.seed, self.min_confidence, self.explain = orderer, seed, min_confidence, explain
        self.decoder, self.backend = decoder or orderer.decoder, resolve_backend(backend, orderer.device)
        check_choice("decoder", self.decoder, get_args(Decoder))
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence must be from 0 to 1, got {min_confidence}")
        if min_confidence is not None and orderer.calibration is None:
            raise InputError("this model gives no confidence; use the default one, or one fitted by gradient")
        self.unfamiliar = Once(UNFAMILIAR)

    @cached_property
    def no_opinion(self) -> Once:
        return self.orderer._no_opinion("it keeps its input order")

    def check(self, extract: Extract) -> None:
        if self.decoder == "exact":
            check_length(len(extract))

    def problem(self, batch: Batch) -> tuple[Problem, Tensor]:
        """With `[B]` bool: is the text unfamiliar to a network?"""
        orderer = self.orderer
        orderer._check_device(batch)
        preferences, shared = consult(orderer._experts, batch)
        binding = orderer.must_precede(batch) if may_have_origins(batch) else batch.before
        problem = Problem.of(preferences, batch.lengths, orderer.weights, binding)
        return problem, is_unfamiliar(shared, batch)

    def decode(self, problem: Problem, check_values: bool = True) -> tuple[Tensor, Tensor | None]:
        """The orders, `[B, n]`, and the leads if the decoder needed them."""
        with self._naming_experts():
            if self.decoder == "greedy":
                return greedy_of(problem, self.backend, check_values), None
            if self.decoder == "consensus":
                lead = leads(problem, self.backend, check_values, seed=self.seed)
                return order_by(lead, problem, self.backend), lead
            options: dict[str, Any] = {"weights": problem.weights, "must_precede": problem.must_precede}
            objective = "likelihood" if self.orderer.score_method == "likelihood" else "agreement"
            search = ops.beam if self.decoder == "beam" else ops.exact
            options |= {"backend": self.backend, "objective": objective, "check_values": check_values}
            return search(problem.preferences, problem.lengths, **options), None

    def results(self, extracts: list[Extract]) -> list[Result]:
        batch = self.orderer._lean_batch(extracts)
        decisions = on_device(self.orderer.device, lambda part, _: self.decide(part), batch, extracts)
        return [
            Result(order, list(map(extract.sentences.__getitem__, order)), confidence, steps)
            for extract, (order, confidence, steps) in zip(extracts, decisions, strict=True)
        ]

    @torch.no_grad()
    def decide(self, batch: Batch) -> list[Decision]:
        if not batch.width:
            certain = None if self.orderer.calibration is None else 1.0
            return [([], certain, [] if self.explain else None) for _ in range(len(batch))]
        with self.orderer._without_dropout():
            problem, unfamiliar = self.problem(batch)
        order, lead = self.decode(problem)
        unmoved = ((order == torch.arange(batch.width, device=batch.device)) | (order < 0)).all(1) & ~unfamiliar
        self.no_opinion.warn_if(lambda: _abstains(problem, order, unmoved))
        self.unfamiliar.warn_if(unfamiliar.any)
        confidence = self._confidence(batch, problem, order, lead, unfamiliar)
        unsure = torch.zeros(len(batch), dtype=torch.bool, device="cpu")
        if confidence is not None and self.min_confidence is not None:
            unsure = confidence < self.min_confidence
            order = _input_order(batch, self.backend).where(unsure.to(batch.device)[:, None], order)
        orders = [row[:length] for row, length in zip(order.tolist(), batch.lengths.tolist(), strict=True)]
        steps: Sequence[list[Step] | None] = [None] * len(orders)
        if self.explain:
            steps = explanations(orders, margins(problem, order), list(self.orderer.named_weights), unsure.tolist())
        confidences = [None] * len(orders) if confidence is None else confidence.tolist()
        return list(zip(orders, confidences, steps, strict=True))

    def _confidence(
        self, batch: Batch, problem: Problem, order: Tensor, lead: Tensor | None, unfamiliar: Tensor
    ) -> Tensor | None:
        """`[B]`, on the CPU. Calibration says nothing of unfamiliar text, so that gets chance."""
        if self.orderer.calibration is None:
            return None
        binding = problem.must_precede
        if binding is not None and (binding if batch.before is None else binding != batch.before).any():
            # Writers often depart from dates and source order, so these must not count as certain.
            problem, lead = replace(problem, must_precede=batch.before), None
        lead = leads(problem, self.backend, seed=self.seed) if lead is None else lead
        confidence = calibrated(self.orderer.calibration, expected_share(lead, order, problem.lengths))
        return confidence.masked_fill(unfamiliar.cpu(), 0.5).where(problem.lengths.cpu() > 1, 1).round(decimals=3)

    @contextmanager
    def _naming_experts(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if culprit := re.match(r"preferences\[(\d+)\]", str(error)):
                name = list(self.orderer.named_weights)[int(culprit[1])]
                raise InputError(f"the expert {name} failed: {error}") from None
            raise


def is_unfamiliar(shared: Sequence[object], batch: Batch) -> Tensor:
    """`[B]` bool, from the results of an orderer's encoders and networks."""
    unfamiliar = batch.lengths.new_zeros(batch.lengths.shape[0], dtype=torch.bool)
    for each in shared:
        if isinstance(each, Tables) and each.unfamiliar is not None:
            unfamiliar = unfamiliar | each.unfamiliar
    return unfamiliar & (batch.mask.sum(1) > 1)


def _abstains(problem: Problem, order: Tensor, unmoved: Tensor) -> bool:
    first = problem.preferences[0]
    if isinstance(first, Pairwise) and problem.width > 1:  # one pair rules out nearly all
        unmoved = unmoved & ((first.matrix[:, 0, 1] == first.matrix[:, 1, 0]) | (problem.weights[0] == 0))
    if not len(suspects := unmoved.nonzero()[:, 0]):
        return False
    part = problem.select(suspects)
    return bool(abstain(part.preferences, part.weights, order[suspects], part.lengths).any())


def _input_order(batch: Batch, backend: Backend) -> Tensor:
    """As near to it as the records' own constraints allow."""
    no_opinion = torch.zeros(len(batch), batch.width, batch.width, device=batch.device)
    return ops.greedy(no_opinion, batch.lengths, must_precede=batch.before, backend=backend)
