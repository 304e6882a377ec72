"""`compare_cues` on a CPU. A text has few of the kinds of cue, and the others cost next to nothing here."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.jit import called, kernel
from ..text import cue_kinds as cues
from ..text.cue_kinds import CLOSING, DAY, FLAG_BITS, GREETING, KINDS, MONTH, TAG, VALUE
from ..text.cue_words import STEP
from . import cue_pairs as rules
from .cue_pairs import HIGHEST, TRAITS, CuePairs, Traits

_PERIODS = np.array([rules.PERIODS.get(kind, 0) for kind in range(KINDS)])
_BODY_VALUES = np.array([rules.BODY_VALUES.get(kind, -1) for kind in range(KINDS)])
_COLUMN = Traits(*range(TRAITS))


def compare_cues(found: Tensor, mask: Tensor) -> CuePairs:
    """Compute `cue_pairs.CUE_PAIRS`."""
    size, width = mask.shape
    kind = np.zeros((size, width, width), np.int64)
    precedes, binds = np.zeros((2, size, width, width), bool)
    traits = np.zeros((size, width, KINDS, TRAITS), np.float32)
    scratch = (np.empty((2, KINDS, width), np.int64), np.empty((width + 1, width), bool))
    _compare(found.contiguous().numpy(), mask.contiguous().numpy(), *scratch, kind, precedes, binds, traits)
    return CuePairs(*map(torch.from_numpy, (kind, precedes, binds, traits)))


@called
def _spread(found: Any, row: int) -> int:
    """Return how much a field of numeric dates varies, or far more if it cannot be a month."""
    highest, lowest = -1, HIGHEST
    for u in range(len(found)):
        highest = max(highest, found[u, row, VALUE])
        if found[u, cues.FIRST_FIELD, VALUE] >= 0:
            lowest = min(lowest, found[u, row, VALUE])
    return highest - lowest + 100 * (highest > 12)


@called
def _read(found: Any, values: Any, tags: Any, flags: Any) -> None:
    """Fill `[KINDS, n]` values and tags, with numeric dates settled, and without the cues that nothing confirms."""
    is_day_first = _spread(found, cues.FIRST_FIELD) > _spread(found, cues.SECOND_FIELD)
    has_farewell = has_salutation = False
    for u in range(len(found)):
        for kind in range(KINDS):
            values[kind, u], tags[kind, u] = found[u, kind, VALUE], found[u, kind, TAG]
        first, second = found[u, cues.FIRST_FIELD, VALUE], found[u, cues.SECOND_FIELD, VALUE]
        if first >= 0:
            month, tag = second if is_day_first else first, found[u, cues.FIRST_FIELD, TAG]
            values[MONTH, u], tags[MONTH, u] = month - 1, tag
            values[DAY, u], tags[DAY, u] = first if is_day_first else second, tag | month << FLAG_BITS
    for kind in range(KINDS):
        if _count(values[kind]):
            _drop_doubtful(values[kind], tags[kind], kind, flags[0], flags[1])
    _drop_unclear_dates(values, tags)
    for u in range(len(found)):
        has_farewell |= values[CLOSING, u] == cues.FAREWELL
        has_salutation |= values[GREETING, u] == cues.SALUTATION
    for u in range(len(found)):
        if values[CLOSING, u] in (cues.SIGNATURE, cues.PARTING) and not has_farewell:
            values[CLOSING, u] = -1
        if not has_salutation:
            values[GREETING, u] = -1


@called
def _count(values: Any) -> int:
    count = 0
    for u in range(len(values)):
        count += values[u] >= 0
    return count


@called
def _unwrap(values: Any, period: int) -> bool:
    """Add a period to those of the `[n]` values that are before a wide enough gap. Returns whether there is one."""
    widest = after = 0
    for u in range(len(values)):
        below = -1
        for v in range(len(values)):
            if values[v] < values[u]:
                below = max(below, values[v])
        gap = values[u] - below if below >= 0 else 0
        if gap > widest or (gap == widest and values[u] < after):
            widest, after = gap, values[u]
    if np.float32(widest) < np.float32(period) * np.float32(
        rules.GAP_OF_MORE if _count(values) > 2 else rules.GAP_OF_TWO
    ):
        return False
    for u in range(len(values)):
        if 0 <= values[u] < after:
            values[u] += period
    return True


@called
def _are_peers(values: Any, tags: Any, u: int, v: int) -> Any:
    return values[u] >= 0 and values[v] >= 0 and tags[u] >> FLAG_BITS == tags[v] >> FLAG_BITS


@called
def _peers(values: Any, tags: Any, u: int) -> tuple[int, int, int, int]:
    """Return how many peers cue u has, how many of them have its value, and their lowest and highest values."""
    peers = equals = 0
    lowest = highest = values[u]
    for v in range(len(values) if values[u] >= 0 else 0):
        if _are_peers(values, tags, u, v):
            peers, equals = peers + 1, equals + (values[v] == values[u])
            lowest, highest = min(lowest, values[v]), max(highest, values[v])
    return peers, equals, lowest, highest


@called
def _drop_doubtful(values: Any, tags: Any, kind: int, is_repeated: Any, stands: Any) -> None:
    """Do as `cue_pairs._confirmed` does, to one kind's `[n]` values. The last two arguments are `[n]` scratch."""
    is_marker = cues.NUMBER <= kind <= cues.LETTER
    is_list = is_marker or kind == cues.LABEL
    for u in range(len(values)):
        is_repeated[u] = _peers(values, tags, u)[1] > 1 and (is_list or tags[u] & cues.DOUBT == cues.SURE)
    for u in range(len(values)):
        peers, _, lowest, highest = _peers(values, tags, u)
        sure = plausible = repeats = 0
        for v in range(len(values) if peers else 0):
            if _are_peers(values, tags, u, v):
                sure += tags[v] & cues.DOUBT == cues.SURE
                plausible += tags[v] & cues.DOUBT == cues.PLAUSIBLE
                repeats += is_repeated[v]
        is_run = not repeats and highest - lowest + 1 == peers
        are_enough = (
            2 * plausible > peers and peers >= rules.FEWEST_PLAUSIBLE and (not is_list or lowest <= rules.HIGHEST_START)
        )
        is_confirmed = (sure > 0 or are_enough) and (is_run or not is_list)
        must_be_unique = is_marker or kind == cues.ORDINAL or (is_list and tags[u] >> FLAG_BITS == STEP)
        stands[u] = (is_confirmed or tags[u] & cues.DOUBT == cues.SURE) and not (repeats and must_be_unique)
    for u in range(len(values)):
        if not stands[u]:
            values[u] = -1


@called
def _drop_unclear_dates(values: Any, tags: Any) -> None:
    """Do as `cue_pairs._drop_unclear_dates` does, to `[KINDS, n]` values."""
    years, earliest, latest = values[cues.YEAR], HIGHEST, -1
    for u in range(len(years)):
        if years[u] >= 0:
            earliest, latest = min(earliest, years[u]), max(latest, years[u])
    for u in range(len(years)):
        if years[u] < 0 and latest > earliest + 1:
            values[MONTH, u] = -1
        if values[MONTH, u] < 0:
            values[DAY, u] = -1
        is_near = earliest < cues.YEAR_ZERO and abs(years[u] + earliest - 2 * cues.YEAR_ZERO) < rules.ERA_REACH
        if is_near and not tags[cues.YEAR, u] & cues.HAS_ERA:
            years[u] = -1


@called
def _describe(values: Any, tags: Any, length: int, traits: Any) -> None:
    """Fill the `[n, TRAITS]` traits that compare a cue with its peers."""
    is_unique = True
    for u in range(len(values)):
        peers, equals, lowest, highest = _peers(values, tags, u)
        is_unique &= equals <= 1
        traits[u, _COLUMN.share] = peers / max(length, 1)
        traits[u, _COLUMN.log_peers] = np.log(min(max(peers, 1), 8))
        traits[u, _COLUMN.rarity] = 1 / max(equals, 1)
        traits[u, _COLUMN.is_consecutive] = highest - lowest + 1 == peers
    for u in range(len(values)):
        traits[u, _COLUMN.is_consecutive] *= is_unique


@kernel
def _compare(
    found: Any, mask: Any, columns: Any, is_told: Any, kinds: Any, precedes: Any, binds: Any, traits: Any
) -> None:
    """Fill the last four arguments. `columns` and `is_told`, the pairs that a cue has decided, are scratch."""
    width = mask.shape[1]
    for text in range(len(found)):
        _read(found[text], columns[0], columns[1], is_told)
        length, counts_down = 0, False
        for u in range(width):
            length += mask[text, u]
            counts_down |= found[text, u, cues.COUNTS_DOWN, VALUE] >= 0
            for v in range(width):
                is_told[u, v] = False
        for kind in range(KINDS):
            values, tags, own = columns[0, kind], columns[1, kind], traits[text, :, kind]
            stated, leading = _count(values), 0
            for u in range(width):
                if counts_down and kind in (cues.NUMBER, cues.ORDINAL) and 0 < values[u] < rules.COUNTDOWN_FROM:
                    values[u] = rules.COUNTDOWN_FROM - values[u]
                has_rival = values[u] >= 0 and tags[u] & cues.HAS_RIVAL > 0
                is_leading = values[u] >= 0 and tags[u] & cues.LEADS > 0
                leading += is_leading
                own[u, _COLUMN.leads], own[u, _COLUMN.has_rival], own[u, _COLUMN.rarity] = is_leading, has_rival, 1
            if not stated and _BODY_VALUES[kind] < 0:
                continue

            may_wrap = _PERIODS[kind] > 0 and (kind != MONTH or _count(columns[0, cues.YEAR]) < 2)
            is_wrapped = may_wrap and _unwrap(values, _PERIODS[kind])
            for u in range(width):
                own[u, _COLUMN.is_wrapped], own[u, _COLUMN.share_leading] = is_wrapped, leading / max(stated, 1)
                if mask[text, u] and values[u] < 0:
                    values[u] = _BODY_VALUES[kind]
            _describe(values, tags, length, own)

            for u in range(width):
                is_lettered = cues.ROMAN <= kind <= cues.LETTER and own[u, _COLUMN.is_consecutive] > 0
                for v in range(width):
                    if not is_told[u, v] and _are_peers(values, tags, u, v) and values[u] != values[v]:
                        is_told[u, v], kinds[text, u, v], precedes[text, u, v] = True, kind, values[u] < values[v]
                        binds[text, u, v] = is_lettered or (kind == cues.NUMBER and not counts_down)
