"""Every metric, and the coherence score, as a `torchmetrics.Metric` with two numbers of state."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from .. import metrics
from ..io.texts import TextLike
from ..metrics.running_mean import UNIT, RunningMean
from ..orderer import ModelLike, Orderer, as_orderer

__all__ = [
    "LCS",
    "AverageContinuity",
    "Coherence",
    "Continuity",
    "DisplacementWithin",
    "FirstAccuracy",
    "KendallTau",
    "LastAccuracy",
    "NgramPrecision",
    "PerfectMatch",
    "PositionAccuracy",
    "RougeS",
    "SpearmanRho",
    "WeightedKendall",
]


class Coherence(Metric):
    """The mean coherence score, from 0 to 1, of the texts that have words; NaN if there are none.

    Args:
        model: an `Orderer`, or what `Orderer.load` takes. It is no submodule, so it stays out of your checkpoints and
            optimiser, and on its own device.
        language: for splitting strings; detected if not given.
        options: those of `torchmetrics.Metric`.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0
    coherence: Tensor
    """The sum, in fixed point as in `RunningMean`, and the count."""

    def __init__(self, model: ModelLike = "default", *, language: str | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._model: tuple[Orderer] = (as_orderer(model),)
        self._model[0].ensemble.require_coherence_network("the score coherence")
        self.language = language
        self.add_state("coherence", torch.zeros(2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, texts: str | Iterable[TextLike]) -> None:
        """Take one string, or any number of texts as `Orderer.score_many` does."""
        listed = [texts] if isinstance(texts, str) else texts
        scores = self._model[0].score_many(listed, method="coherence", language=self.language)
        units = [round(score * UNIT) for score in scores if not math.isnan(score)]
        self.coherence = self.coherence + self.coherence.new_tensor([sum(units), len(units)])

    def compute(self) -> Tensor:
        total, count = self.coherence.double()
        mean: Tensor = total / count / UNIT
        return mean.to(torch.get_default_dtype())


class KendallTau(RunningMean, function=metrics.kendall_tau):
    pass


class SpearmanRho(RunningMean, function=metrics.spearman_rho):
    pass


class WeightedKendall(RunningMean, function=metrics.weighted_kendall):
    pass


class RougeS(RunningMean, function=metrics.rouge_s):
    pass


class Continuity(RunningMean, function=metrics.continuity):
    pass


class NgramPrecision(RunningMean, function=metrics.ngram_precision):
    pass


class AverageContinuity(RunningMean, function=metrics.average_continuity):
    pass


class LCS(RunningMean, function=metrics.lcs):
    pass


class PerfectMatch(RunningMean, function=metrics.perfect_match):
    pass


class PositionAccuracy(RunningMean, function=metrics.position_accuracy):
    pass


class DisplacementWithin(RunningMean, function=metrics.displacement_within):
    pass


class FirstAccuracy(RunningMean, function=metrics.first_accuracy):
    pass


class LastAccuracy(RunningMean, function=metrics.last_accuracy):
    pass
