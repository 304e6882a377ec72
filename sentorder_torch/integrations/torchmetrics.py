"""Every metric as a `torchmetrics.Metric`, whose state is two numbers however many texts it has seen."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, get_args

import torch
from torch import Tensor
from torchmetrics import Metric

from .. import metrics
from ..errors import check_choice
from ..ops.padding import Lengths, as_mask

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

Average = Literal["text", "sentence"]

_ONE = 1 << 24


class _Mean(Metric):
    """The mean over the texts for which the function is not NaN; NaN if there are none.

    Args:
        average: `"sentence"` weighs each text by its length.
        check_values: as for the function.
        options: the function's own, such as `window`, and those of `torchmetrics.Metric`.
    """

    is_differentiable, higher_is_better, full_state_update = False, True, False
    function: ClassVar[Callable[..., Tensor]]

    def __init_subclass__(cls, function: Callable[..., Tensor]) -> None:
        super().__init_subclass__()
        cls.function = staticmethod(function)
        cls.__doc__ = f"`metrics.{function.__name__}`. {_Mean.__doc__}"

    def __init__(self, *, average: Average = "text", check_values: bool = True, **options: Any) -> None:
        own = {name: options.pop(name) for name in ("k", "alpha", "window") if name in options}
        super().__init__(**options)
        check_choice("average", average, get_args(Average))
        self.average, self.options = average, own | {"check_values": check_values}
        none = torch.zeros(0, 2, dtype=torch.int64)
        type(self).function(none, none, **self.options)  # refuses wrong options now
        # A `MetricCollection` merges metrics whose states are alike after one batch, so each has a name of its own.
        self.state_name = "_".join(map(str, [type(self).__name__, average, *own.values()])).replace(".", "_")
        # In fixed point, so that sums are exact in any order and survive a module's `.half()`.
        self.add_state(self.state_name, torch.zeros(2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, order: Tensor, reference: Tensor, lengths: Lengths = None) -> None:
        """`[B, n]`, `[B, n]`, and `[B]` or a `[B, n]` mask."""
        values = type(self).function(order, reference, lengths, **self.options).double()
        weights = (~values.isnan()).long()
        if self.average == "sentence":
            live = order >= 0 if lengths is None else as_mask(lengths, len(order), order.shape[1], order.device)
            weights = weights * live.sum(1)
        units = (values.nan_to_num() * _ONE).round().long()
        setattr(
            self,
            self.state_name,
            getattr(self, self.state_name) + torch.stack([(units * weights).sum(), weights.sum()]),
        )

    def compute(self) -> Tensor:
        total, count = getattr(self, self.state_name).double()
        mean: Tensor = total / count / _ONE
        return mean.to(torch.get_default_dtype())


class KendallTau(_Mean, function=metrics.kendall_tau):
    pass


class SpearmanRho(_Mean, function=metrics.spearman_rho):
    pass


class WeightedKendall(_Mean, function=metrics.weighted_kendall):
    pass


class RougeS(_Mean, function=metrics.rouge_s):
    pass


class Continuity(_Mean, function=metrics.continuity):
    pass


class NgramPrecision(_Mean, function=metrics.ngram_precision):
    pass


class AverageContinuity(_Mean, function=metrics.average_continuity):
    pass


class LCS(_Mean, function=metrics.lcs):
    pass


class PerfectMatch(_Mean, function=metrics.perfect_match):
    pass


class PositionAccuracy(_Mean, function=metrics.position_accuracy):
    pass


class DisplacementWithin(_Mean, function=metrics.displacement_within):
    pass


class FirstAccuracy(_Mean, function=metrics.first_accuracy):
    pass


class LastAccuracy(_Mean, function=metrics.last_accuracy):
    pass
