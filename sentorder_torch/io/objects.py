"""Other libraries' objects as plain Python, importing none of them: columns of tables, and retrieved passages."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from ..data.dates import UNDATED, Unsettled, parse_date, settle
from ..data.extract import Extract
from ..data.fields import METADATA_KEYS, MISSING, PASSAGE_TEXT_KEYS, date_rank
from ..data.values import describe
from ..errors import InputError, RunError

_ROWS_AT_ONCE = 2048


def plain(value: Any) -> Any:
    """Return a cell or a short column of Arrow, Polars or `datasets` as Python values, and anything else as it is."""
    if hasattr(value, "tolist") or isinstance(value, str | bytes | list | tuple | Mapping) or is_table(value):
        return value
    for method in ("as_py", "to_pylist", "to_list"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, Sequence) else value


def rows_of(name: str, values: Any) -> Iterator[Any]:
    """Go through any iterable lazily. A column of Arrow or Polars is converted a slice at a time, which is faster."""
    if isinstance(values, str | bytes | os.PathLike | Mapping | Extract):
        raise InputError(f"expected an iterable of {name}, got one {type(values).__name__}")
    if is_table(values):
        raise InputError(f'{name} is a whole {type(values).__name__}; give one of its columns, as in table["summary"]')
    if hasattr(values, "slice") and (hasattr(values, "to_pylist") or hasattr(values, "to_list")):
        slices = (values.slice(begin, _ROWS_AT_ONCE) for begin in range(0, len(values), _ROWS_AT_ONCE))
        return chain.from_iterable(
            each.to_pylist() if hasattr(each, "to_pylist") else each.to_list() for each in slices
        )
    try:
        items: Iterator[Any] = iter(values)
    except TypeError:
        raise InputError(f"expected an iterable of {name}, got {describe(values)}") from None
    return items


def beside_dates(texts: Iterable[Any], dates: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Pair each text with its own dates."""
    for number, pair in enumerate(zip_longest(texts, dates, fillvalue=MISSING)):
        if pair[0] is MISSING or pair[1] is MISSING:
            shorter = "texts" if pair[0] is MISSING else "dates"
            raise RunError(f"dates must hold a list for each text, but the {shorter} end after {number}")
        yield pair


def is_null(value: object) -> bool:
    """Is it None, NaN, or the missing value of pandas?"""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def is_table(value: object) -> bool:
    """Going through a table gives its columns or their names, which must not be taken for texts."""
    return hasattr(type(value), "columns") and hasattr(value, "shape")


Key = str | Callable[[Any], Any]
"""The name of a passage's attribute, key or metadata; or a function of the passage."""


def is_passage(item: object) -> bool:
    """Is it neither a string nor the dict that a record has for a sentence?"""
    if isinstance(item, Mapping):
        return "text" not in item and any(key in item for key in PASSAGE_TEXT_KEYS)
    return not isinstance(item, str)


def text_of(item: object, key: Key | None) -> tuple[str, object]:
    """Return a passage's text, and what holds it: `key` may lead to a passage inside it, as in (document, score)."""
    inner = item if key is None else _pick("key", item, key)
    text = inner if isinstance(inner, str) else _first_of(inner, PASSAGE_TEXT_KEYS)
    if not isinstance(text, str):
        if key is not None:
            raise InputError(f"key must give a string, got {describe(inner)}")
        advice = "" if item is None or isinstance(item, float) else "; say how to get its text with key="
        raise InputError(f"must be a string or a passage, got {describe(item)}{advice}")
    return text, inner


def named_date(item: object, date_key: Key) -> object:
    return _pick("dates", item, date_key, is_optional=True)


def possible_dates(*holders: object) -> list[object]:
    """Return the values whose names suggest that they date a passage, the likeliest first."""
    named = []
    for holder in holders:
        own = holder if isinstance(holder, Mapping) else {"date": _first_of(holder, ("date",))}
        metadata = _first_of(holder, METADATA_KEYS)
        named += [*own.items(), *(metadata.items() if isinstance(metadata, Mapping) else ())]
    ranked = [(rank, value) for name, value in named if (rank := date_rank(str(name), value)) is not None]
    return [value for _, value in sorted(ranked, key=lambda pair: pair[0])]


def readable_dates(possible: Sequence[Sequence[object]], date_format: str | None) -> tuple[list[object], str | None]:
    """Return the first of each passage's possible dates that can be read, or None; and the format to read them in."""
    if date_format is None:
        values = [value for own in possible for value in own]
        date_format = settle(values)
        if date_format is not None and any(is_ambiguous(value, date_format) for value in values):
            date_format = None  # they disagree on the order of day and month
    return [next((value for value in own if _is_a_date(value, date_format)), None) for own in possible], date_format


def is_ambiguous(value: object, date_format: str | None) -> bool:
    return isinstance(_failure(value, date_format), Unsettled)


def _is_a_date(value: object, date_format: str | None) -> bool:
    return _failure(value, date_format) is None and parse_date(value, date_format) != UNDATED


def _failure(value: object, date_format: str | None) -> InputError | None:
    try:
        parse_date(value, date_format)
    except InputError as error:
        return error
    return None


def _pick(argument: str, item: object, key: Key, is_optional: bool = False) -> object:
    if callable(key):
        return key(item)
    for holder in (item, _first_of(item, METADATA_KEYS)):
        if (value := _member(holder, key)) is not MISSING:
            return value
    if is_optional:
        return None
    raise InputError(f"{argument} names {key!r}, which {describe(item)} does not have")


def _first_of(item: object, names: tuple[str, ...]) -> object:
    return next((value for name in names if (value := _member(item, name)) is not MISSING), None)


def _member(item: object, name: str) -> object:
    try:
        return item.get(name, MISSING) if isinstance(item, Mapping) else getattr(item, name, MISSING)
    except ValueError:  # as the `text` of LlamaIndex's `NodeWithScore` does, for a node that has none
        return MISSING
