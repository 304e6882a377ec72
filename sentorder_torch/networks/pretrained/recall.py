"""Keeping a frozen encoder's results, for training that meets the same pairs in every epoch."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...ops.hashes import index_in


class Recall:
    """Holds up to `capacity` rows in the host's memory, by their 64-bit keys. Later ones are computed each time."""

    def __init__(self, capacity: int = 1 << 17) -> None:
        self.capacity = capacity
        self.keys = torch.zeros(0, dtype=torch.int64)
        self.rows: Tensor | None = None

    @classmethod
    def of(cls, keys: Tensor, rows: Tensor) -> "Recall":
        """Make one that holds what another's `held` gave."""
        recall = cls()
        recall.rows_for(keys, rows.__getitem__)
        return recall

    def held(self) -> tuple[Tensor, Tensor]:
        """Return the `[K]` keys and a copy of their rows."""
        assert self.rows is not None
        return self.keys, self.rows[: len(self.keys)].clone()

    def rows_for(self, keys: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """Return a row for each of the `[P]` keys. `compute` gives the rows at the indices that it is passed."""
        held = len(self.keys)
        ascending, slots = self.keys.sort()
        found = index_in(ascending, keys.cpu()) if held else torch.zeros(len(keys), dtype=torch.int64)
        is_new = found == held
        fresh = compute(is_new.nonzero()[:, 0].to(keys.device)).cpu()
        if self.rows is None:
            self.rows = fresh.new_empty(self.capacity, *fresh.shape[1:])
        rows = fresh.new_empty(len(keys), *fresh.shape[1:])
        rows[is_new] = fresh
        rows[~is_new] = self.rows[slots[found[~is_new]]]
        kept = fresh[: self.capacity - held]
        self.rows[held : held + len(kept)] = kept
        self.keys = torch.cat([self.keys, keys.cpu()[is_new][: len(kept)]])
        return rows.to(keys.device)
