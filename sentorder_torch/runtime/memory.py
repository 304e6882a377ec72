"""How much memory a batch may take, and how much a model needs for it."""

from typing import NamedTuple


class Cost(NamedTuple):
    """The bytes that a model works with."""

    cell: int = 128
    """The bytes for each pair of sentences."""
    character: int = 32
    """The bytes for each character of text."""


class Budget(NamedTuple):
    """The bytes that one batch may use, and the rates at which a model uses them."""

    total: int = 128 << 20
    cost: Cost = Cost()
