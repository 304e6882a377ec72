"""Weights for any mix of experts, by Hedge (Freund and Schapire 1997) or by gradient."""

import math
import os
import random
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, Literal, get_args

import torch
from torch import Tensor

from ..data.batching import buckets, chunked
from ..data.extract import Extract, ExtractLike
from ..errors import InputError, check_choice
from ..metrics import rouge_s
from ..models.confidence import calibrate, expected_share
from ..models.ensemble import Ensemble
from ..ops.agreement import agreement
from ..ops.consensus_search import net_precedence, order_by
from ..ops.likelihood import step_logits, unplaced
from ..ops.padding import completed, padded
from ..ops.problem import Problem
from ..orderer import ModelLike, Orderer, as_orderer
from .corpus import spooled

Beta = float | Literal["tuned"]
WeighBy = Literal["hedge", "gradient"]

_PRIOR = 0.01  # of a standard normal's log density; keeps weights finite when an expert is never wrong
_TEXTS_FOR_A_NEGATIVE_WEIGHT = 30  # on fewer, an expert that seems to be backwards was probably unlucky
_LEAST_SPREAD = 1e-4  # below it, logits are rounding noise


def hedge_weights(total_losses: Tensor, beta: float) -> Tensor:
    """Return Hedge's `[E]` weights. Multiplying by beta ** loss after each example comes to this softmax."""
    return (total_losses * math.log(beta)).softmax(0)


def tuned_beta(examples: int, experts: int) -> float:
    """Return the beta with the best regret bound when the best expert may lose on every example."""
    return 1 / (1 + math.sqrt(2 * math.log(experts) / examples))


class Weigher:
    """Records how each expert does on texts, and then weighs them. By gradient, it keeps E n^2 floats a text.

    Args:
        as_one: give all the experts one weight, which fewer texts can settle.
    """

    def __init__(self, weigh_by: WeighBy, beta: Beta | None, seed: int, as_one: bool = False) -> None:
        check_choice("weigh_by", weigh_by, get_args(WeighBy))
        if beta is not None and weigh_by != "hedge":
            raise InputError("beta is the rate of Hedge, so it has no use with weights by gradient")
        if beta not in (None, "tuned") and not (isinstance(beta, int | float) and 0 < beta <= 1):
            raise InputError(f'beta must be above 0 and at most 1, or "tuned"; got {beta!r}')
        self.weigh_by = weigh_by
        self.beta = 0.5 if beta is None else beta
        self.shuffler = random.Random(seed)
        self.as_one = as_one
        self.examples = 0
        self.losses: list[Tensor] = []
        self.steps: list[tuple[Tensor, Tensor, Tensor]] = []

    @torch.no_grad()
    def watch(self, ensemble: Ensemble, extracts: Iterable[Extract]) -> None:
        """Run the experts on more texts. One with several references counts once, with its mean over them."""
        for problem, members in _shuffled_problems(ensemble, extracts, self.shuffler):
            self.examples += len(members)
            counts = torch.tensor([len(each.references) for each in members], device=ensemble.device)
            for turn in range(int(counts.max())):
                reference = padded([each.references[turn % len(each.references)] for each in members])
                reference = reference.to(ensemble.device)
                share = (turn < counts) / counts
                if self.weigh_by == "gradient":
                    logits = step_logits(problem, completed(reference, problem.lengths))
                    self.steps.append((logits.sum(3, keepdim=True) if self.as_one else logits, problem.lengths, share))
                else:
                    losses = 1 - agreement(problem.preferences, reference, problem.lengths)
                    _check_range(losses, ensemble)
                    self.losses.append(share.double() @ losses)

    def weigh(self, orderer: Orderer) -> dict[str, Any]:
        """Set the weights of `orderer`, and return notes on them."""
        if not self.examples:
            raise InputError("the corpus has no text of two or more sentences to fit on")
        notes: dict[str, Any] = {"examples": self.examples, "weigh_by": self.weigh_by}
        if self.weigh_by == "gradient":
            weights = self._likeliest()
            orderer.weights.copy_(weights if self.examples >= _TEXTS_FOR_A_NEGATIVE_WEIGHT else weights.clamp(min=0))
            orderer.score_method = "likelihood"
            return notes
        totals = torch.stack(self.losses).sum(0)
        rate = tuned_beta(self.examples, len(totals)) if self.beta == "tuned" else float(self.beta)
        orderer.weights.copy_(hedge_weights(totals, rate))
        losses = dict(zip(orderer.named_weights, (totals / self.examples).tolist(), strict=True))
        return notes | {"beta": rate, "mean_losses": losses}

    @torch.enable_grad()
    def _likeliest(self) -> Tensor:
        """Maximise the likelihood. Each weight is in units of its expert's spread, so that scales do not matter."""
        squares = sum(logits.double().square().mean((0, 1, 2)) for logits, _, _ in self.steps) / len(self.steps)
        spread = torch.as_tensor(squares).sqrt()
        unit = (1 / spread).where(spread > _LEAST_SPREAD, 0)
        weights = torch.zeros_like(unit, requires_grad=True)
        optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> float:
            optimiser.zero_grad()
            total = 0.0
            for logits, lengths, share in self.steps:
                open_ = unplaced(lengths, logits.shape[1]) | torch.eye(logits.shape[1], device=unit.device).bool()
                steps = (logits.double() @ (weights * unit)).where(open_, -torch.inf).log_softmax(2)
                part = -(steps.diagonal(dim1=1, dim2=2).sum(1) * share).sum()
                part = (part + _PRIOR * weights.square().sum() / 2 / len(self.steps)) / self.examples
                part.backward()
                total += part.item()
            return total

        optimiser.step(loss)
        return weights.detach() * unit


@torch.no_grad()
def calibration_on(ensemble: Ensemble, extracts: Iterable[Extract], seed: int) -> tuple[list[list[float]], float]:
    """Return a calibration and the mean tau, from texts that the ensemble's experts were not trained on."""
    estimates = []
    shares = []
    for problem, members in _shuffled_problems(ensemble, extracts, random.Random(seed)):
        precedence = net_precedence(problem, seed=seed)
        order = order_by(precedence, problem, "auto")
        estimates.append(expected_share(precedence, order, problem.lengths))
        shares.append(rouge_s(order, padded([each.references[0] for each in members]).to(ensemble.device)))
    right = torch.cat(shares).cpu()
    return calibrate(torch.cat(estimates).cpu(), right), round(2 * float(right.mean()) - 1, 4)


def _shuffled_problems(
    ensemble: Ensemble, extracts: Iterable[Extract], shuffler: random.Random
) -> Iterator[tuple[Problem, list[Extract]]]:
    """Yield batches without constraints, which a reference may break. No expert may gain from input order."""
    for chunk in chunked(ensemble.check(each) for each in extracts if len(each) > 1):
        shuffled = [each.rearranged(shuffler.sample(range(len(each)), len(each))) for each in chunk]
        for bucket in buckets(shuffled, ensemble.budget()):
            members = [shuffled[index] for index in bucket]
            batch = ensemble.batch(members).to(ensemble.device)
            problem = Problem.of(ensemble.run_experts(batch).preferences, batch.lengths, ensemble.weights)
            problem.check_values()
            yield problem, members


def _check_range(losses: Tensor, ensemble: Ensemble) -> None:
    for name, usable in zip(ensemble.names, ((losses - 0.5).abs() <= 0.501).all(0).tolist(), strict=True):
        if not usable:
            raise InputError(
                f"Hedge needs preferences from 0 to 1, and the expert {name} gave others; weigh by gradient instead"
            )


def fit_weights(
    corpus: Iterable[ExtractLike],
    seed: int,
    device: torch.device,
    *,
    init: ModelLike | Sequence[ModelLike] = (),
    weigh_by: WeighBy = "gradient",
    beta: Beta | None = None,
) -> Orderer:
    """The `weights` recipe: weigh the experts of other models, and leave them as they are."""
    given = [init] if isinstance(init, Orderer | str | os.PathLike) else list(init or ())
    if not given or None in given:
        raise InputError("the recipe weights needs init: one or more models, whose experts it weighs")
    models = deepcopy([as_orderer(each, "init") for each in given])
    analysers = {each.analyser for each in models}
    if len(analysers) > 1:
        raise InputError("the models have different analysers, so their experts cannot be mixed")
    weigher = Weigher(weigh_by, beta, seed)
    orderer = Orderer(
        [expert for model in models for expert in model.ensemble.experts],
        decoder="consensus" if weigh_by == "gradient" else "greedy",
        keep_source_order=any(each.keep_source_order for each in models),
        keep_date_order=any(each.keep_date_order for each in models),
        analyser=analysers.pop(),
    )
    orderer.to(device).eval()
    with spooled(corpus) as texts:
        weigher.watch(orderer.ensemble, texts())
        orderer.notes.update(recipe="weights", seed=seed, **weigher.weigh(orderer))
        if weigh_by == "gradient":
            orderer.calibration, _ = calibration_on(orderer.ensemble, texts(), seed)
    return orderer
