"""Between Python's values and PyArrow's columns, for Parquet: errors, nested types, and sizes."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any

from ...errors import RunError, SentorderWarning, need

_ADVICE = "leave it out with --keep, or write .jsonl"


def pyarrow() -> Any:
    arrow = need("pyarrow", "parquet")
    need("pyarrow.parquet", "parquet")
    need("pyarrow.compute", "parquet")
    return arrow


@contextmanager
def explained(failure: str) -> Iterator[Any]:
    """Yield PyArrow, and turn its errors into one line that starts with `failure`."""
    arrow = pyarrow()
    try:
        yield arrow
    except (arrow.ArrowException, OverflowError, UnicodeError, OSError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise RunError(f"{failure}: {' '.join(str(error).split())[:200]}") from None


def retyped(type: Any, change: Callable[[Any], Any]) -> Any:
    """Return the type with each of its innermost types changed."""
    arrow = pyarrow()

    def field(inner: Any) -> Any:
        return inner.with_type(retyped(inner.type, change))

    if arrow.types.is_struct(type):
        return arrow.struct(list(map(field, type)))
    if arrow.types.is_map(type):
        return arrow.map_(field(type.key_field), field(type.item_field), type.keys_sorted)
    if arrow.types.is_list(type):
        return arrow.list_(field(type.value_field))
    if arrow.types.is_large_list(type):
        return arrow.large_list(field(type.value_field))
    if arrow.types.is_fixed_size_list(type):
        return arrow.list_(field(type.value_field), type.list_size)
    return change(type)


def values_of(column: Any) -> Any:
    """Return a column as a list. A time in nanoseconds, or past Python's years, becomes text."""
    arrow = pyarrow()
    exact = retyped(column.type, lambda type: arrow.string() if type == arrow.time64("ns") else type)
    try:
        return (column if exact == column.type else column.cast(exact)).to_pylist()
    except (OverflowError, ValueError):
        as_text = retyped(column.type, lambda type: arrow.string() if arrow.types.is_temporal(type) else type)
        return column.cast(as_text).to_pylist()


def value_sizes(column: Any) -> Any:
    """Return the `[rows]` bytes that each value takes once decoded."""
    import numpy as np  # `--help` should not wait for it

    arrow = pyarrow()
    kinds = arrow.types
    type = column.type
    if isinstance(type, arrow.BaseExtensionType):
        return value_sizes(column.storage)
    if kinds.is_dictionary(type):
        entries = np.append(value_sizes(column.dictionary), 0)
        return entries[column.indices.cast("int64").fill_null(-1).to_numpy()]
    if kinds.is_struct(type):
        return sum(map(value_sizes, column.flatten()), np.zeros(len(column), np.int64))
    if kinds.is_list(type) or kinds.is_large_list(type) or kinds.is_map(type):
        return np.diff(np.append(0, value_sizes(column.values).cumsum())[column.offsets.to_numpy()])
    if type in (arrow.string(), arrow.large_string(), arrow.binary(), arrow.large_binary()):
        return arrow.compute.binary_length(column).fill_null(0).to_numpy().astype(np.int64)
    return np.full(len(column), column.nbytes // max(1, len(column)))


def gathered_types(schema: Any, columns: Mapping[str, str]) -> dict[str, Any]:
    """Return the `types` of the records that are gathered from a table with a sentence a row."""
    arrow = pyarrow()
    cells = {each.name: each.type for each in schema}
    types = {ours: cells[columns[ours]] for ours in ("id", "group") if columns.get(ours) in cells}
    if others := [each.with_nullable(True) for each in schema if each.name not in columns.values()]:
        types["sentences[].columns"] = arrow.struct(others)
    if (date := cells.get(columns.get("date"))) is not None and arrow.types.is_temporal(date):
        types["sentences[].date"] = date
    return types


def columns_of(rows: Sequence[Mapping[str, Any]], types: Mapping[str, Any]) -> dict[str, Any]:
    """Return an array for each field. A value that would change is refused, or warned of."""
    columns = {}
    for name in dict.fromkeys(chain.from_iterable(rows)):
        values = [row.get(name) for row in rows]
        failure = f"Parquet needs one type for each field, and {name!r} has several"
        if name in types:
            failure = f"{name!r} cannot keep its type, {types[name]}, when its records are rebuilt"
        with explained(f"{failure}; {_ADVICE}") as arrow:
            if name in types:
                columns[name] = _typed(arrow, values, types[name])
            elif name == "sentences":
                columns[name] = _sentences(arrow, _as_objects(values), types)
            else:
                columns[name] = arrow.array(_fitted(values, name))
    return columns


def warn_of_fractions(name: str) -> None:
    message = f"Parquet needs one type for each field, so the integers in {name!r} become fractions like the rest"
    warnings.warn(message, SentorderWarning, stacklevel=2)


def _typed(arrow: Any, values: list[Any], type: Any) -> Any:
    def stored(inner: Any) -> Any:
        if isinstance(inner, arrow.BaseExtensionType):
            return inner.storage_type
        return inner.value_type if arrow.types.is_dictionary(inner) else inner

    def as_text(inner: Any) -> Any:
        return arrow.string() if arrow.types.is_temporal(inner) else stored(inner)

    try:
        return arrow.array(values, retyped(type, stored)).cast(type)
    except (arrow.ArrowTypeError, arrow.ArrowInvalid):  # times that Python cannot hold were read as text
        return arrow.array(values, retyped(type, as_text)).cast(type)


def _sentences(arrow: Any, texts: list[Any], types: Mapping[str, Any]) -> Any:
    items = list(_items(texts))
    if not any(name.startswith("sentences[].") for name in types) or not any(isinstance(each, dict) for each in items):
        return arrow.array(_fitted(texts, "sentences"))
    keys = columns_of(items, {name.removeprefix("sentences[]."): type for name, type in types.items()})
    ends = accumulate((len(text or ()) for text in texts), initial=0)
    objects = arrow.StructArray.from_arrays(list(keys.values()), list(keys))
    return arrow.ListArray.from_arrays(list(ends), objects, mask=arrow.array([text is None for text in texts]))


def _as_objects(texts: list[Any]) -> list[Any]:
    """If some sentences are objects, all must be."""
    if not any(isinstance(item, dict) for item in _items(texts)):
        return texts
    return [
        [{"text": item} if isinstance(item, str) else item for item in text] if isinstance(text, list) else text
        for text in texts
    ]


def _fitted(values: list[Any], path: str) -> list[Any]:
    """Check the values at every depth, since PyArrow would make numbers of booleans in silence."""
    kinds = set(map(type, values))
    if bool in kinds and not kinds.isdisjoint((int, float)):
        raise RunError(f"Parquet needs one type for each field, and {path!r} holds booleans and numbers; {_ADVICE}")
    if {int, float} <= kinds:
        warn_of_fractions(path)
    if list in kinds:
        _fitted(list(_items(values)), f"{path}[]")
    if dict in kinds:
        objects = [each for each in values if isinstance(each, dict)]
        for key in dict.fromkeys(chain.from_iterable(objects)):
            _fitted([each.get(key) for each in objects], f"{path}.{key}")
        if not any(objects) and "." not in path and "[" not in path:
            message = f"Parquet cannot hold an empty object, so those in {path!r} become null"
            warnings.warn(message, SentorderWarning, stacklevel=2)
            return [None if each == {} else each for each in values]
    return values


def _items(values: list[Any]) -> Iterator[Any]:
    return chain.from_iterable(each for each in values if isinstance(each, list))
