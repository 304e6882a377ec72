"""`compare_cues` on a CPU. A text has few of the kinds of cue, and the others cost next to nothing here."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.jit import called, kernel
from ..text import cues
from ..text.cues import CLOSING, DAY, FLAG_BITS, GREETING, KINDS, MONTH, TAG, VALUE
from .cue_rules import GAP_OF_MORE, GAP_OF_TWO, HIGHEST, OF_THE_BODY, PERIODS, TRAITS, CuePairs

_PERIODS = np.array([PERIODS.get(kind, 0) for kind in range(KINDS)])
_OF_THE_BODY = np.array([OF_THE_BODY.get(kind, -1) for kind in range(KINDS)])
_LEADS, _HAS_RIVAL, _SHARE, _LOG_PEERS, _RARITY, _IS_CONSECUTIVE, _IS_WRAPPED, _SHARE_LEADING = range(TRAITS)


def compare_cues(found: Tensor, mask: Tensor) -> CuePairs:
    """Compute `cue_pairs.CUE_PAIRS`."""
    size, width = mask.shape
    kind = np.zeros((size, width, width), np.int64)
    precedes, binds = np.zeros((2, size, width, width), bool)
    traits = np.zeros((size, width, KINDS, TRAITS), np.float32)
    scratch = (np.empty((2, KINDS, width), np.int64), np.empty((width, width), bool))
    _compare(found.contiguous().numpy(), mask.contiguous().numpy(), *scratch, kind, precedes, binds, traits)
    return CuePairs(*map(torch.from_numpy, (kind, precedes, binds, traits)))


@called
def _spread(found: Any, row: int) -> int:
    highest, lowest = -1, HIGHEST
    for u in range(len(found)):
        highest = max(highest, found[u, row, VALUE])
        if found[u, cues.FIRST_FIELD, VALUE] >= 0:
            lowest = min(lowest, found[u, row, VALUE])
    return highest - lowest + 100 * (highest > 12)


@called
def _read(found: Any, values: Any, tags: Any) -> None:
    """Fill `[KINDS, n]` values and tags, with numeric dates settled, and without what only a letter has."""
    is_day_first = _spread(found, cues.FIRST_FIELD) > _spread(found, cues.SECOND_FIELD)
    has_farewell = has_salutation = False
    for u in range(len(found)):
        for kind in range(KINDS):
            values[kind, u], tags[kind, u] = found[u, kind, VALUE], found[u, kind, TAG]
        first, second = found[u, cues.FIRST_FIELD, VALUE], found[u, cues.SECOND_FIELD, VALUE]
        if first >= 0:
            month, flags = second if is_day_first else first, found[u, cues.FIRST_FIELD, TAG]
            values[MONTH, u], tags[MONTH, u] = month - 1, flags
            values[DAY, u], tags[DAY, u] = first if is_day_first else second, flags | month << FLAG_BITS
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
    if np.float32(widest) < np.float32(period) * np.float32(GAP_OF_MORE if _count(values) > 2 else GAP_OF_TWO):
        return False
    for u in range(len(values)):
        if 0 <= values[u] < after:
            values[u] += period
    return True


@called
def _are_peers(values: Any, tags: Any, u: int, v: int) -> Any:
    return values[u] >= 0 and values[v] >= 0 and tags[u] >> FLAG_BITS == tags[v] >> FLAG_BITS


@called
def _describe(values: Any, tags: Any, length: int, traits: Any) -> bool:
    """Fill the `[n, TRAITS]` traits that compare a cue with its peers. Returns whether no two peers are equal."""
    is_unique = True
    for u in range(len(values)):
        peers = equals = 0
        lowest = highest = values[u]
        for v in range(len(values)):
            if _are_peers(values, tags, u, v):
                peers, equals = peers + 1, equals + (values[v] == values[u])
                lowest, highest = min(lowest, values[v]), max(highest, values[v])
        is_unique &= equals <= 1
        traits[u, _SHARE] = peers / max(length, 1)
        traits[u, _LOG_PEERS] = np.log(min(max(peers, 1), 8))
        traits[u, _RARITY] = 1 / max(equals, 1)
        traits[u, _IS_CONSECUTIVE] = highest - lowest + 1 == peers
    for u in range(len(values)):
        traits[u, _IS_CONSECUTIVE] *= is_unique
    return is_unique


@kernel
def _compare(
    found: Any, mask: Any, columns: Any, is_told: Any, kinds: Any, precedes: Any, binds: Any, traits: Any
) -> None:
    width = mask.shape[1]
    for text in range(len(found)):
        _read(found[text], columns[0], columns[1])
        length = 0
        for u in range(width):
            length += mask[text, u]
            for v in range(width):
                is_told[u, v] = False
        for kind in range(KINDS):
            values, tags, own = columns[0, kind], columns[1, kind], traits[text, :, kind]
            stated, leading = _count(values), 0
            for u in range(width):
                is_leading = values[u] >= 0 and tags[u] & cues.LEADS > 0
                leading += is_leading
                own[u, _LEADS], own[u, _HAS_RIVAL], own[u, _RARITY] = is_leading, tags[u] & cues.HAS_RIVAL > 0, 1
            if not stated and _OF_THE_BODY[kind] < 0:
                continue

            may_wrap = _PERIODS[kind] > 0 and (kind != MONTH or _count(columns[0, cues.YEAR]) < 2)
            is_wrapped = may_wrap and _unwrap(values, _PERIODS[kind])
            for u in range(width):
                own[u, _IS_WRAPPED], own[u, _SHARE_LEADING] = is_wrapped, leading / max(stated, 1)
                if mask[text, u] and values[u] < 0:
                    values[u] = _OF_THE_BODY[kind]
            is_unique = _describe(values, tags, length, own)

            for u in range(width):
                is_lettered = cues.ROMAN <= kind <= cues.LETTER and own[u, _IS_CONSECUTIVE] > 0
                for v in range(width):
                    if not is_told[u, v] and _are_peers(values, tags, u, v) and values[u] != values[v]:
                        is_told[u, v], kinds[text, u, v], precedes[text, u, v] = True, kind, values[u] < values[v]
                        binds[text, u, v] = is_lettered or (kind == cues.NUMBER and is_unique)
