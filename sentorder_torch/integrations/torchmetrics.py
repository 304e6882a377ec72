"""Every metric as a `torchmetrics.Metric`, whose state is two numbers however many texts it has seen."""

from .. import metrics
from ..metrics.running_mean import RunningMean

__all__ = [
    "LCS",
    "AverageContinuity",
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
