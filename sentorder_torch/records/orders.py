"""Orders as plain lists of sentence indices, and the constraints that a record puts on them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..errors import InputError
from .values import as_index, as_list, describe, is_integer


def parse_order(name: str, value: object, count: int) -> tuple[int, ...]:
    """Check that `value` is an order of `count` sentences."""
    order = as_list(name, value)
    if not all(map(is_integer, order)) or sorted(order) != list(range(count)):
        raise InputError(f"{name} must hold each of the {count} sentence indices, from 0, once; got {describe(order)}")
    return tuple(map(int, order))


def parse_orders(record: Mapping[str, Any], field: str, count: int) -> tuple[tuple[int, ...], ...]:
    """Check the list of orders in a record's `field`, which may be missing."""
    if record.get(field) is None:
        return ()
    orders = as_list(field, record[field])
    return tuple(parse_order(f"{field}[{index}]", order, count) for index, order in enumerate(orders))


def parse_constraints(record: Mapping[str, Any], count: int) -> tuple[tuple[int, int], ...]:
    """Spell out a record's `before`, `first` and `last` as pairs (u, v) that force u before v."""
    pairs = []
    if record.get("before") is not None:
        for number, value in enumerate(as_list("before", record["before"])):
            name = f"before[{number}]"
            pair = as_list(name, value)
            if len(pair) != 2:
                raise InputError(f"{name} must be a pair of indices, got {describe(value)}")
            pairs.append((as_index(name, pair[0], count), as_index(name, pair[1], count)))
    if record.get("first") is not None:
        first = as_index("first", record["first"], count)
        pairs += [(first, other) for other in range(count) if other != first]
    if record.get("last") is not None:
        last = as_index("last", record["last"], count)
        pairs += [(other, last) for other in range(count) if other != last]
    if pairs:
        _check_no_circle(pairs)
    return tuple(pairs)


def _check_no_circle(pairs: list[tuple[int, int]]) -> None:
    graph: TopologicalSorter[int] = TopologicalSorter()
    for earlier, later in pairs:
        graph.add(later, earlier)
    try:
        graph.prepare()
    except CycleError as error:
        circle = " before ".join(map(str, error.args[1]))
        raise InputError(f"the constraints (first, last, before) are circular: {circle}") from None


def inverse(order: Sequence[int]) -> list[int]:
    """Return the place of each sentence in `order`."""
    return sorted(range(len(order)), key=order.__getitem__)


def places_in(text: Sequence[str], reference: Sequence[str]) -> list[int]:
    """Return `text` as an order of `reference`. The k-th copy of a sentence stands for its k-th copy there."""
    waiting = defaultdict(list)
    for place in reversed(range(len(reference))):
        waiting[reference[place]].append(place)
    return [waiting[sentence].pop() for sentence in text]
