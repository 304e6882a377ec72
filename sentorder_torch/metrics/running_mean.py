"""The base of the `torchmetrics` classes. `metrics` does not import it, because torchmetrics is slow to load."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, get_args

import torch
from torch import Tensor
from torchmetrics import Metric

from ..errors import check_choice
from ..ops.padding import Lengths, as_mask
from .alignment import Orders, as_batch

Average = Literal["text", "sentence"]

UNIT = 1 << 24


class RunningMean(Metric):
    """The mean over the texts for which the function is not NaN; NaN if there are none.

    Args:
        average: `"sentence"` weighs each text by its length.
        check_values: as for the function.
        options: the function's own, such as `window`, and those of `torchmetrics.Metric`.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    function: ClassVar[Callable[..., Tensor]]

    def __init_subclass__(cls, function: Callable[..., Tensor]) -> None:
        super().__init_subclass__()
        cls.function = staticmethod(function)
        cls.__doc__ = f"`metrics.{function.__name__}`. {RunningMean.__doc__}"

    def __init__(self, *, average: Average = "text", check_values: bool = True, **options: Any) -> None:
        own = {name: options.pop(name) for name in ("k", "alpha", "window") if name in options}
        super().__init__(**options)
        check_choice("average", average, get_args(Average))
        self.average = average
        self.options = own | {"check_values": check_values}
        none = torch.zeros(0, 2, dtype=torch.int64)
        type(self).function(none, none, **self.options)  # refuses wrong options now
        # A `MetricCollection` merges metrics whose states are alike after one batch, so each has a name of its own.
        self.state_name = "_".join(map(str, [type(self).__name__, average, *own.values()])).replace(".", "_")
        # In fixed point, so that sums are exact in any order and survive a module's `.half()`.
        self.add_state(self.state_name, torch.zeros(2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, order: Orders, reference: Orders, lengths: Lengths = None) -> None:
        """`[B, n]`, `[B, n]`, and `[B]` or a `[B, n]` mask."""
        order = as_batch("order", order, reference)
        values = type(self).function(order, reference, lengths, **self.options).double()
        weights = (~values.isnan()).long()
        if self.average == "sentence":
            live = order >= 0 if lengths is None else as_mask(lengths, len(order), order.shape[1], order.device)
            weights = weights * live.sum(1)
        units = (values.nan_to_num() * UNIT).round().long()
        setattr(
            self,
            self.state_name,
            getattr(self, self.state_name) + torch.stack([(units * weights).sum(), weights.sum()]),
        )

    def _apply(self, fn: Callable[[Tensor], Tensor], exclude_state: Sequence[str] = "") -> torch.nn.Module:
        """Follow a move, but keep the state's type: `set_dtype` casts integers too, and these overflow in halves."""
        if fn(state := getattr(self, self.state_name)).dtype != state.dtype:
            exclude_state = [*exclude_state, self.state_name]
        return super()._apply(fn, exclude_state)

    def compute(self) -> Tensor:
        total, count = getattr(self, self.state_name).double()
        mean: Tensor = total / count / UNIT
        return mean.to(torch.get_default_dtype())
