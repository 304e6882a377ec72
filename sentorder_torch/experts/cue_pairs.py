"""From the cues of a text's sentences to what they say of each pair, and how far they can be trusted."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..runtime.backends import Computation
from ..text import cue_kinds as cues
from ..text.cue_words import STEP


class Traits(NamedTuple):
    """Features of each sentence's cue of each kind, `[B, n, KINDS]` each. Saved weights depend on their order.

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
"""The share of a period that two cues, or more, must leave empty to show that the text has passed its end."""
HIGHEST = 2**31 - 1
BODY_VALUES = {cues.GREETING: 2, cues.CLOSING: 0}
"""The values of a sentence that is no greeting, and of one that is no closing."""
FEWEST_PLAUSIBLE, HIGHEST_START = 3, 2
"""Cues that are only plausible must be this many, and as a list must start no higher than this."""
COUNTDOWN_FROM = 1000
"""In a countdown, each number is taken from this one."""
ERA_REACH = 300
"""A year without an era may be a year BC if the text's earliest year BC is this near to it."""


class CuePairs(NamedTuple):
    """What the cues of B texts say of each pair of sentences, u and v."""

    kind: Tensor
    """`[B, n, n]`: the kind of cue that tells u from v."""
    precedes: Tensor
    """`[B, n, n]` bool: by that cue, u comes before v."""
    binds: Tensor
    """`[B, n, n]` bool: that cue is a sure numbering, which the order must follow."""
    traits: Tensor
    """`[B, n, KINDS, TRAITS]`: the fields of `Traits`."""


def has_cues(counts: Tensor) -> Tensor:
    """Take `[B, ROWS]` counts of cues, and return `[B]` bool: could they tell two sentences apart?"""
    return (counts > 1).any(1) | (counts[:, list(BODY_VALUES)] > 0).any(1)


def compare_cues(found: Tensor, mask: Tensor) -> CuePairs:
    """Compare `[B, n, ROWS, 2]` cues, which are -1 where the `[B, n]` mask is False."""
    return CUE_PAIRS.run("auto", mask.device, found, mask)


def _compare_cues(found: Tensor, mask: Tensor) -> CuePairs:
    values, tags = _with_numeric_dates(*found.long().unbind(3))
    values = _confirmed(values, tags)
    _drop_unclear_dates(values, tags)
    counts_down = (found[:, :, cues.COUNTS_DOWN, cues.VALUE] >= 0).any(1)[:, None]
    _reverse_countdowns(values, counts_down)
    closings = values[:, :, cues.CLOSING]
    is_letter = (closings == cues.FAREWELL).any(1, keepdim=True)
    closings.masked_fill_(((closings == cues.SIGNATURE) | (closings == cues.PARTING)) & ~is_letter, -1)
    greetings = values[:, :, cues.GREETING]
    greetings.masked_fill_(~(greetings == cues.SALUTATION).any(1, keepdim=True), -1)
    is_stated = values >= 0
    values, is_wrapped = _unwrapped(values)
    for row, value in BODY_VALUES.items():
        values[:, :, row] = values[:, :, row].masked_fill(mask & ~is_stated[:, :, row], value)

    family = (tags >> cues.FLAG_BITS).where(values >= 0, -1)
    comparable = (family[:, :, None] == family[:, None]) & (values >= 0)[:, None]
    differences = (values[:, None] - values[:, :, None]) * comparable
    kind = (differences != 0).byte().argmax(3)
    precedes = differences.gather(3, kind[..., None])[..., 0] > 0

    peers = comparable.sum(2)
    equals = peers - (differences != 0).sum(2)
    is_unique = (equals <= 1).all(1, keepdim=True).expand_as(values)
    is_consecutive = is_unique & (differences.amax(2) - differences.amin(2) + 1 == peers)
    leads = (tags & cues.LEADS > 0) & is_stated
    traits = Traits(
        leads=leads,
        has_rival=(tags & cues.HAS_RIVAL > 0) & is_stated,
        share=peers / mask.sum(1).clamp(min=1)[:, None, None],
        log_peers=peers.clamp(min=1, max=8).log(),
        rarity=1 / equals.clamp(min=1),
        is_consecutive=is_consecutive,
        is_wrapped=is_wrapped[:, None].expand_as(values),
        share_leading=(leads.sum(1) / is_stated.sum(1).clamp(min=1))[:, None].expand_as(values),
    )
    is_numbering = torch.zeros_like(is_unique)
    is_numbering[:, :, cues.NUMBER] = ~counts_down
    is_numbering[:, :, cues.ROMAN : cues.LETTER + 1] = is_consecutive[:, :, cues.ROMAN : cues.LETTER + 1]
    return CuePairs(kind, precedes, is_numbering.gather(2, kind), torch.stack([each.float() for each in traits], 3))


def _confirmed(values: Tensor, tags: Tensor) -> Tensor:
    """Take `[B, n, KINDS]` values and tags, and return the values with -1 for each cue that its text leaves in doubt.

    A cue that is not sure needs a sure peer, or enough peers of which most are plausible. In a list, they must also be
    consecutive. A marker that comes twice shows two lists, and nothing says which item is of which.
    """
    kinds = torch.arange(cues.KINDS, device=values.device)
    is_marker = (kinds >= cues.NUMBER) & (kinds <= cues.LETTER)
    is_list = is_marker | (kinds == cues.LABEL)
    family, doubt = tags >> cues.FLAG_BITS, tags & cues.DOUBT
    is_peer = (family[:, :, None] == family[:, None]) & (values >= 0)[:, None]
    peers, of_peers = is_peer.sum(2), values[:, None]
    lowest, highest = of_peers.where(is_peer, HIGHEST).amin(2), of_peers.where(is_peer, -1).amax(2)
    has_sure_peer = (is_peer & (doubt == cues.SURE)[:, None]).any(2)
    plausible = (is_peer & (doubt == cues.PLAUSIBLE)[:, None]).sum(2)
    is_repeated = ((of_peers == values[:, :, None]) & is_peer).sum(2) > 1
    is_repeated &= (doubt == cues.SURE) | is_list
    has_repeat = (is_repeated[:, None] & is_peer).any(2)

    is_run = ~has_repeat & (highest - lowest + 1 == peers)
    are_enough = (2 * plausible > peers) & (peers >= FEWEST_PLAUSIBLE) & (~is_list | (lowest <= HIGHEST_START))
    stands = (doubt == cues.SURE) | ((has_sure_peer | are_enough) & (is_run | ~is_list))
    is_step = (kinds == cues.LABEL) & (family == STEP)
    stands &= ~(has_repeat & (is_marker | is_step | (kinds == cues.ORDINAL)))
    return values.where(stands, -1)


def _drop_unclear_dates(values: Tensor, tags: Tensor) -> None:
    """Take `[B, n, KINDS]` each, and set to -1 the years whose era, and the dates whose year, the text leaves open."""
    years, months, days = (values[:, :, kind] for kind in (cues.YEAR, cues.MONTH, cues.DAY))
    earliest = years.where(years >= 0, HIGHEST).amin(1, keepdim=True)
    months.masked_fill_((years < 0) & (years.amax(1, keepdim=True) > earliest + 1), -1)
    days.masked_fill_(months < 0, -1)
    is_near = (earliest < cues.YEAR_ZERO) & ((years + earliest - 2 * cues.YEAR_ZERO).abs() < ERA_REACH)
    years.masked_fill_(is_near & (tags[:, :, cues.YEAR] & cues.HAS_ERA == 0), -1)


def _reverse_countdowns(values: Tensor, counts_down: Tensor) -> None:
    """Reverse the list numbers and ordinals of `[B, n, KINDS]` values, in the texts that `[B, 1]` bool marks."""
    for kind in (cues.NUMBER, cues.ORDINAL):
        numbers = values[:, :, kind]
        is_counted = counts_down & (numbers > 0) & (numbers < COUNTDOWN_FROM)
        numbers.copy_((COUNTDOWN_FROM - numbers).where(is_counted, numbers))


def _with_numeric_dates(values: Tensor, tags: Tensor) -> tuple[Tensor, Tensor]:
    """`[B, n, ROWS]` each -> `[B, n, KINDS]` each. The month is the field that stays within 12, or else varies less."""
    first, second = values[:, :, cues.FIRST_FIELD], values[:, :, cues.SECOND_FIELD]
    is_numeric = first >= 0

    def spread(field: Tensor) -> Tensor:
        return field.amax(1) - field.where(is_numeric, HIGHEST).amin(1) + 100 * (field.amax(1) > 12)

    is_day_first = (spread(first) > spread(second))[:, None]
    month, day = second.where(is_day_first, first), first.where(is_day_first, second)
    flags = tags[:, :, cues.FIRST_FIELD]
    values, tags = values[:, :, : cues.KINDS].clone(), tags[:, :, : cues.KINDS].clone()
    for kind, value, tag in ((cues.MONTH, month - 1, flags), (cues.DAY, day, flags | month << cues.FLAG_BITS)):
        values[:, :, kind] = value.where(is_numeric, values[:, :, kind])
        tags[:, :, kind] = tag.where(is_numeric, tags[:, :, kind])
    return values, tags


def _unwrapped(values: Tensor) -> tuple[Tensor, Tensor]:
    """Take `[B, n, KINDS]`, and add a period to those that have passed midnight, Sunday or December.

    They have if the text leaves most of the period empty between them and the rest. It also returns `[B, KINDS]` bool:
    whether any has.
    """
    periods = values.new_tensor([PERIODS.get(kind, 0) for kind in range(cues.KINDS)])
    ascending = values.sort(1).values
    gaps = ascending.diff(dim=1, prepend=ascending[:, :1]).where(ascending.roll(1, 1) >= 0, 0)
    widest, after = gaps.max(1)
    counts = (values >= 0).sum(1)
    is_wrapped = (periods > 0) & (widest >= periods * torch.where(counts > 2, GAP_OF_MORE, GAP_OF_TWO))
    is_wrapped[:, cues.MONTH] &= counts[:, cues.YEAR] < 2
    has_passed = is_wrapped[:, None] & (values >= 0) & (values < ascending.gather(1, after[:, None]))
    return values + periods * has_passed, is_wrapped


def _example(like: Tensor, _: Tensor) -> tuple[Tensor, Tensor]:
    found = torch.randint(-9, 13, (8, 4, cues.ROWS, 2), generator=torch.Generator().manual_seed(0)).clamp(min=-1)
    found[..., cues.TAG] = found[..., cues.TAG].clamp(min=0) * 3
    first, second = found[:, :, cues.FIRST_FIELD, cues.VALUE], found[:, :, cues.SECOND_FIELD, cues.VALUE]
    second.copy_(second.clamp(min=1).where(first >= 0, -1))  # a numeric date has both of its fields, or neither
    return found.to(like), torch.ones(8, 4, dtype=torch.bool, device=like.device)


CUE_PAIRS = Computation("the comparison of cues", _compare_cues, _example, tolerance=1e-6)
CUE_PAIRS.register("numba", "sentorder_torch.experts.cue_pairs_numba:compare_cues")
