"""What a network gives for a batch."""

from typing import NamedTuple

from torch import Tensor


class Judgement(NamedTuple):
    """Logits that say whether sentences make a text, whatever their best order is."""

    together: Tensor
    """`[B, n, n]`, symmetric: u and v are of one text."""
    joins: Tensor
    """`[B, n, n]`: v was written straight after u. Unlike `Tables.follows`, it is not a choice among the others."""
    stands_alone: Tensor
    """`[B, n]`: u was written to open a text."""
    fluent: Tensor
    """`[B, n]`: u's words are in a writer's order."""
    apt: Tensor
    """`[B, n]`: u's content words belong in it."""


class Tables(NamedTuple):
    """The logits that a network gives for a batch, from which the learned experts make their preferences."""

    before: Tensor
    """`[B, n, n]`: u comes somewhere before v."""
    follows: Tensor
    """`[B, n, n]`: v comes straight after u."""
    opens: Tensor
    """`[B, n]`: u comes first."""
    covers: Tensor
    """`[B, n, n]`: once u is placed, v is ready."""
    unfamiliar: Tensor | None = None
    """`[B]` bool: the text is unlike any that the network was trained on."""
    judgement: Judgement | None = None
    """Only the networks of the built-in models have learned one."""

    def of_extracts(self, extracts: Tensor) -> "Tables":
        """Return the tables of order for the extracts at these `[P]` indices."""
        unfamiliar = None if self.unfamiliar is None else self.unfamiliar[extracts]
        return Tables(
            self.before[extracts], self.follows[extracts], self.opens[extracts], self.covers[extracts], unfamiliar
        )
