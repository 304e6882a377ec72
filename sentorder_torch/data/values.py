"""Checking the plain values of a record, such as lists, indices, orders and constraints."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import repeat
from numbers import Integral
from typing import Any

from ..errors import InputError

OBJECT_TYPES = (dict, Mapping)  # dict comes first, because asking the abstract class is slow


def as_list(name: str, value: Any) -> Sequence[Any]:
    """Return a list or tuple as it is, and an array of NumPy, pandas or PyTorch as a list."""
    if isinstance(value, (list, tuple)):
        return value
    if hasattr(value, "tolist") and isinstance(listed := value.tolist(), list):
        return listed
    raise InputError(f"{name} must be a list, got {describe(value)}")


def are_strings(items: Iterable[Any]) -> bool:
    return all(map(isinstance, items, repeat(str)))


def as_texts(sentences: object) -> tuple[str, ...]:
    """Check that `sentences` is a list of strings."""
    texts = tuple(sentences if type(sentences) is list else as_list("sentences", sentences))
    try:
        "".join(texts)  # the fastest test, and every record takes it
    except TypeError:
        index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(f"sentences[{index}] must be a string, got {describe(texts[index])}") from None
    return texts


def as_index(name: str, value: Any, count: int) -> int:
    """Check that `value` indexes one of `count` things. It may be written as text, as a table has it."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 12:
        value = int(value)
    if not is_integer(value) or not 0 <= value < count:
        raise InputError(f"{name} must be an integer from 0 to {count - 1}, got {describe(value)}")
    return int(value)


def is_integer(value: object) -> bool:
    if isinstance(value, float):  # pandas writes a column of integers with gaps as 1.0, 2.0
        return value.is_integer() and abs(value) < 2**53
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def describe(value: object) -> str:
    return "null" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"


def describe_keys(record: Mapping[str, Any]) -> str:
    return ", ".join(map(repr, list(record)[:12])) or "none"


def parse_order(name: str, value: object, count: int) -> tuple[int, ...]:
    """Check that `value` is an order of `count` sentences."""
    order = as_list(name, value)
    if not all(map(is_integer, order)) or sorted(order) != list(range(count)):
        raise InputError(f"{name} must hold each of the {count} sentence indices, from 0, once; got {describe(order)}")
    return tuple(map(int, order))


def stated_order(record: Mapping[str, Any], count: int, prefix: str = "") -> tuple[int, ...] | None:
    """Return a record's `order`, if it has one. With a prefix, a plain `order` that is no list is the user's own."""
    if (stated := record.get(f"{prefix}order")) is not None:
        return parse_order(f"{prefix}order", stated, count)
    return parse_order("order", stated, count) if isinstance(stated := record.get("order"), list) else None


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
