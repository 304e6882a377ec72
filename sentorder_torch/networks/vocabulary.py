"""A vector for each word, word ending and pair of neighbouring words that was seen often enough."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from ..component import Component
from ..data.sentences import index_in
from ..runtime.lookup import directory_of
from ..runtime.simd import aligned

_INITIAL_SPREAD = 0.02


class WordVectors(NamedTuple):
    words: Tensor
    """`[W]` hashes, all different."""
    vectors: Tensor
    """`[W, e]`, with a mean square of about 1."""


class Vocabulary(Component, name="vocabulary"):
    """An embedding table of V rows, looked up by hash. One more row stands for all that is unknown, and stays zero.

    Args:
        is_multilingual: it holds English and other languages, and marks the words that are `foreign` to English.
    """

    keys: Tensor  # [V] hashes, ascending; never empty
    common: Tensor  # [V + 1] bool: the most frequent words and punctuation marks, which say nothing of a topic
    foreign: Tensor | None  # [V + 1] bool

    def __init__(self, dimensions: int, is_multilingual: bool = False) -> None:
        super().__init__()
        self.dimensions = dimensions
        self.is_multilingual = is_multilingual
        self.register_buffer("foreign", torch.zeros(2, dtype=torch.bool) if is_multilingual else None)
        self.register_buffer("keys", torch.zeros(1, dtype=torch.int64))
        self.register_buffer("common", torch.zeros(2, dtype=torch.bool))
        self.table = nn.Parameter(torch.zeros(2, dimensions))
        self.prior: _Prior | None = None
        self._is_frozen = False
        self._indexed: tuple[Any, Any] | None = None  # a copy of the keys, and their directory

    def freeze(self) -> None:
        """Keep the `directory` without checking it again. The keys must not change afterwards."""
        if not self._is_frozen:
            self._is_frozen, self._indexed = True, None

    def directory(self) -> Any:
        """Return the index of hash buckets through which a CPU kernel searches the `keys`."""
        keys, indexed = self.keys.numpy(), self._indexed
        if indexed is None or not (self._is_frozen or np.array_equal(indexed[0], keys)):
            indexed = self._indexed = keys.copy(), directory_of(keys)
        return indexed[1]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any) -> None:
        stored = state_dict.get(prefix + "table")
        if stored is not None and len(stored) != len(self.table):
            self.table = nn.Parameter(_table_like(self.table, len(stored)))
        super()._load_from_state_dict(state_dict, prefix, *arguments)

    @property
    def unknown(self) -> int:
        return len(self.keys)

    def rows(self, hashes: Tensor) -> Tensor:
        return index_in(self.keys, hashes.contiguous())

    def forward(self, rows: Tensor) -> Tensor:
        """`[T]` -> `[T, dimensions]`"""
        if not self.training and self.prior is None:
            return embedding(rows, self.table, self.unknown)
        distinct, inverse = rows.unique(return_inverse=True)
        # On a CPU, a dense gradient for the whole table would cost more than the rest of a step; DDP needs one.
        is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        vectors = embedding(distinct, self.table, self.unknown, sparse=self.table.is_cpu and not is_distributed)
        return (vectors if self.prior is None else vectors + self.prior(distinct)).index_select(0, inverse)

    @torch.no_grad()
    def extend(self, hashes: Tensor, common: Tensor, pretrained: WordVectors | None = None) -> None:
        """Add rows for new words. Those in `common` are marked so.

        The vectors of `pretrained` are added to their words' rows through a learned projection, until `absorb_prior`.
        """
        old_keys = self.keys
        old_table = self.table[:-1]
        old_common = self.common[:-1]
        self.keys = torch.cat([old_keys, hashes, common, *([] if pretrained is None else [pretrained.words])]).unique()
        is_fresh = pretrained is None and not old_table.any()
        table = torch.randn(self.unknown + 1, self.dimensions) * _INITIAL_SPREAD * is_fresh
        table[self.rows(old_keys)] = old_table
        table[-1] = 0
        self.table = nn.Parameter(table)
        self.common = torch.zeros(len(table), dtype=torch.bool)
        self.common[self.rows(torch.cat([old_keys[old_common], common]))] = True
        if self.foreign is not None:
            self.foreign = torch.zeros_like(self.common).index_copy(0, self.rows(old_keys), self.foreign[:-1])
        if pretrained is not None:
            self.prior = _Prior(self.rows(pretrained.words), pretrained.vectors, *table.shape)

    @torch.no_grad()
    def absorb_prior(self) -> None:
        """Fold the projected pretrained vectors into the table, once training is over."""
        if self.prior is not None:
            self.table.add_(self.prior(torch.arange(len(self.table), device=self.table.device)))
            self.prior = None


def _table_like(table: Tensor, rows: int) -> Tensor:
    if table.is_cpu and table.dtype == torch.float32:
        # NumPy asks for huge pages, which make scattered look-ups faster.
        return torch.from_numpy(aligned(rows, table.shape[1], "float32"))
    return table.new_empty(rows, table.shape[1])


class _Prior(nn.Module):
    """Frozen pretrained vectors behind a learned projection, so that words unseen in training get a useful one."""

    slots: Tensor
    vectors: Tensor

    def __init__(self, rows: Tensor, vectors: Tensor, size: int, dimensions: int) -> None:
        super().__init__()
        slots = torch.full((size,), len(rows)).index_copy(0, rows, torch.arange(len(rows)))
        self.register_buffer("slots", slots, persistent=False)
        self.register_buffer("vectors", 0.3 * vectors, persistent=False)
        self.project = nn.Linear(vectors.shape[1], dimensions, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        slots = self.slots[rows]
        with_one = (slots < len(self.vectors)).nonzero()[:, 0]
        projected: Tensor = self.project(self.vectors[slots[with_one]])
        return projected.new_zeros(len(rows), projected.shape[1]).index_copy_(0, with_one, projected)
