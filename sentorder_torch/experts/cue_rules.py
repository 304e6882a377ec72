"""What the comparison of cues shares with its kernel."""

from typing import NamedTuple

from torch import Tensor

from ..text import cues

TRAITS = 8
PERIODS = {cues.MONTH: 12, cues.WEEKDAY: 7, cues.DIAL: 12 * cues.HOUR, cues.CLOCK: 24 * cues.HOUR}
GAP_OF_TWO, GAP_OF_MORE = 0.7, 0.55
HIGHEST = 2**31 - 1
OF_THE_BODY = {cues.GREETING: 2, cues.CLOSING: 0}


class CuePairs(NamedTuple):
    kind: Tensor
    """`[B, n, n]`: the kind of cue that tells u from v."""
    precedes: Tensor
    """`[B, n, n]` bool: by that cue, u comes before v."""
    binds: Tensor
    """`[B, n, n]` bool: that cue is a numbering without a doubt."""
    traits: Tensor
    """`[B, n, KINDS, TRAITS]`: how a sentence bears each kind of cue, and how much of its text does."""
