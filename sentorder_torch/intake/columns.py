"""The containers of pandas, Polars, Arrow, NumPy and `datasets` as plain Python, importing none of them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from ..errors import InputError, RunError
from ..records.extract import Extract
from ..records.values import describe

_ROWS_AT_ONCE = 2048
_ENDED = object()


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
    for number, pair in enumerate(zip_longest(texts, dates, fillvalue=_ENDED)):
        if pair[0] is _ENDED or pair[1] is _ENDED:
            shorter = "texts" if pair[0] is _ENDED else "dates"
            raise RunError(f"dates must hold a list for each text, but the {shorter} end after {number}")
        yield pair


def is_null(value: object) -> bool:
    """Is it None, NaN, or the missing value of pandas?"""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def is_table(value: object) -> bool:
    """Going through a table gives its columns or their names, which must not be taken for texts."""
    return hasattr(type(value), "columns") and hasattr(value, "shape")
