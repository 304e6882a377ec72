"""Reaching the user's fields by a path with dots, and giving them our names."""

from collections.abc import Mapping
from typing import Any

from ..data.fields import SENTENCE_KEYS, as_documents, as_rows
from ..errors import InputError

MISSING: Any = object()

Columns = tuple[tuple[str, str], ...]
"""Pairs of our name and the user's; "" where their field of our name means something else."""


def found(value: Any, path: str, default: Any = None) -> Any:
    """A dot reaches into an object, or into each object of a list. A number picks one item of a list."""
    if isinstance(value, Mapping) and path in value:
        return value[path]
    outer, _, inner = path.partition(".")
    if isinstance(value, list):
        if outer.isdecimal() and len(outer) < 10 and int(outer) < len(value):
            return found(value[int(outer)], inner, default) if inner else value[int(outer)]
        each = [found(item, path, MISSING) for item in value]
        return default if all(one is MISSING for one in each) else [None if one is MISSING else one for one in each]
    if not isinstance(value, Mapping):
        return default
    keys = (key for key in value if isinstance(key, str) and path.startswith(f"{key}."))  # a key may hold a dot too
    reached = (found(value[key], path[len(key) + 1 :], MISSING) for key in keys)
    return next((each for each in reached if each is not MISSING), default)


def with_record_names(fields: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    """Add the record's own fields under our names."""
    named = {ours: found(fields, theirs) if theirs else None for ours, theirs in columns if ours not in SENTENCE_KEYS}
    return {**fields, **named}


def with_item_names(fields: Mapping[str, Any], columns: Columns) -> tuple[dict[str, Any], set[str]]:
    """Add the keys of each sentence and document under our names. Also returns those of our names that were found.

    A key is looked for in the items, and then as a list of the record's with a value for each item.
    """
    named = dict(fields)
    used = set()
    stated = dict(columns)
    lists = {"documents": as_documents(fields.get("documents")), "sentences": as_rows(fields.get("sentences"))}
    lists = {field: items for field, items in lists.items() if isinstance(items, list)}
    for ours in sorted(SENTENCE_KEYS.intersection(stated)):
        path = stated[ours]
        takers = [field for field in lists if field == "sentences" or ours != "index"]
        values = {field: own for field in takers if (own := _within(lists[field], path, stated.get(field, field)))}
        if not values and isinstance(beside := found(fields, path), list):
            values = {field: beside for field in takers if len(lists[field]) == len(beside)}
            if len(values) > 1:
                raise InputError(f"{path} has a value for each sentence and for each document; put it in the one meant")
        for field, own in values.items():
            key = "id" if (field, ours) == ("documents", "doc") else ours
            if path or key != "id":
                named[field] = lists[field] = [_with(*pair, key) for pair in zip(lists[field], own, strict=True)]
                used.add(ours)
    return named, used


def _within(items: list[Any], path: str, items_path: str) -> list[Any] | None:
    """Return each item's value, if any has the key. The path may start from the item or from the record."""
    if not path:
        return [None] * len(items)
    for inner in (path, path.removeprefix(f"{items_path}.")):
        values = [found(item, inner, MISSING) if isinstance(item, Mapping) else MISSING for item in items]
        if any(value is not MISSING for value in values):
            return [None if value is MISSING else value for value in values]
    return None


def _with(item: Any, value: Any, key: str) -> Any:
    if isinstance(item, Mapping):
        return item if value is None and item.get(key) is None and key != "date" else {**item, key: value}
    return {"text": item, key: value} if isinstance(item, str) and value is not None else item
