"""What the comparison of cues shares with its kernel."""

from typing import Any, NamedTuple

from torch import Tensor

from ..text import cue_kinds as cues


class Traits(NamedTuple):
    """How a sentence bears a kind of cue, `[B, n, KINDS]` each. Saved weights depend on the order of the fields.

    A cue's peers are the cues of its kind and family in its text, itself included.
    """

    leads: Any
    has_rival: Any
    """The sentence has another cue of the kind, with another value."""
    share: Any
    """Its peers, over the text's sentences."""
    log_peers: Any
    rarity: Any
    """One over the number of peers with its value."""
    is_consecutive: Any
    is_wrapped: Any
    """The text passes midnight, Sunday or December."""
    share_leading: Any


TRAITS = len(Traits._fields)
PERIODS = {cues.MONTH: 12, cues.WEEKDAY: 7, cues.DIAL: 12 * cues.HOUR, cues.CLOCK: 24 * cues.HOUR}
GAP_OF_TWO, GAP_OF_MORE = 0.7, 0.55
HIGHEST = 2**31 - 1
OF_THE_BODY = {cues.GREETING: 2, cues.CLOSING: 0}
"""The values of a sentence that is no greeting, and of one that is no closing."""
FEWEST_PLAUSIBLE, HIGHEST_START = 3, 2
"""Cues that are only plausible must be this many, and as a list must start no higher than this."""
COUNTDOWN_FROM = 1000
"""In a countdown, each number is taken from this one."""
ERA_REACH = 300
"""A year without an era may be a year BC if the text's earliest year BC is this near to it."""


class CuePairs(NamedTuple):
    kind: Tensor
    """`[B, n, n]`: the kind of cue that tells u from v."""
    precedes: Tensor
    """`[B, n, n]` bool: by that cue, u comes before v."""
    binds: Tensor
    """`[B, n, n]` bool: that cue is a numbering without a doubt."""
    traits: Tensor
    """`[B, n, KINDS, TRAITS]`: the fields of `Traits`."""
