"""Putting a long list in its stated order at once, by the fewest moves."""

from bisect import bisect_right
from collections.abc import Sequence

from torch import Tensor

UNRANKED = -1


def ranks_in(precedes: Tensor) -> tuple[Tensor, Tensor]:
    """Take `[B, n, n]` bool, and return each sentence's number of predecessors: `UNRANKED` if it is in no pair.

    Also return `[B]` bool: those `[B, n]` ranks say all that the pairs do, as they do for a numbering or for dates.
    """
    is_ranked = precedes.any(1) | precedes.any(2)
    ranks = precedes.sum(1).where(is_ranked, UNRANKED)
    by_rank = (ranks[:, :, None] < ranks[:, None]) & is_ranked[:, :, None]
    return ranks, (by_rank == precedes).flatten(1).all(1)


def sorting_moves(ranks: Sequence[int]) -> tuple[list[int], list[tuple[int, int, int]]]:
    """Return the places in an order in which the ranks ascend, and the moves to it as (place, source, target).

    A longest ascending subsequence stays, and so do the unranked. Each other place moves once, no farther than it must.

    >>> sorting_moves([UNRANKED, 2, 1, 0])
    ([0, 3, 2, 1], [(2, 2, 3), (1, 1, 3)])
    """
    settled = _longest_ascending(ranks)
    order = list(range(len(ranks)))
    moves = []
    for place in sorted(set(order).difference(settled), key=lambda place: (ranks[place], place)):
        if ranks[place] == UNRANKED:
            continue
        source = order.index(place)
        del order[source]
        slot = bisect_right(settled, ranks[place], key=ranks.__getitem__)
        lower = bisect_right(settled, ranks[place] - 1, key=ranks.__getitem__)
        earliest = order.index(settled[lower - 1]) + 1 if lower else 0
        latest = order.index(settled[slot]) if slot < len(settled) else len(order)
        target = min(max(source, earliest), latest)
        order.insert(target, place)
        settled.insert(lower if target == earliest else slot, place)
        moves.append((place, source, target))
    return order, moves


def _longest_ascending(ranks: Sequence[int]) -> list[int]:
    """Return the places of a longest subsequence of the ranked in which no rank falls."""
    ends: list[int] = []  # for each length, the place with the lowest rank that ends a subsequence so long
    earlier: dict[int, int] = {}
    for place, rank in enumerate(ranks):
        if rank != UNRANKED:
            length = bisect_right(ends, rank, key=ranks.__getitem__)
            if length:
                earlier[place] = ends[length - 1]
            ends[length : length + 1] = [place]
    places = ends[-1:]
    while places and places[-1] in earlier:
        places.append(earlier[places[-1]])
    return places[::-1]
