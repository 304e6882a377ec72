"""What reading and writing Parquet share: PyArrow's errors as ours, and walking its nested types."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import RunError
from ..runtime.extras import need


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
