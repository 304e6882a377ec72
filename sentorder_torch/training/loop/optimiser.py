"""AdamW for a network, with row-wise Adagrad for its table of words."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_FIRST_SQUARE = 1e-4


class TableAdamW(torch.optim.AdamW):
    """A group marked `"rows": True` may have sparse gradients, and only the rows that they touch are updated.

    Adam would move the vector of a word seen once as far as that of a common one, and so learn the corpus by heart.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            for table in group["params"] if group.get("rows") else ():
                if table.grad is not None:
                    self._update_rows(table, table.grad, group["lr"])
                    table.grad = None
        super().step()
        return loss

    @torch.no_grad()
    def _update_rows(self, table: Tensor, gradient: Tensor, rate: float) -> None:
        if not self.state[table]:
            self.state[table] = {"step": torch.tensor(0.0), "squares": table.new_full((len(table),), _FIRST_SQUARE)}
        squares = self.state[table]["squares"]
        if gradient.is_sparse:
            gradient = gradient.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
            squares[rows] += values.square().mean(1)
            table.index_add_(0, rows, values * squares[rows, None].rsqrt(), alpha=-rate)
        else:
            squares += gradient.square().mean(1)
            table.addcmul_(gradient, squares[:, None].rsqrt(), value=-rate)
