"""Checking the plain values that a record holds, and naming them in messages."""

import reprlib
from collections.abc import Mapping, Sequence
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


def as_texts(sentences: object) -> tuple[str, ...]:
    """Check that `sentences` is a list of strings."""
    texts = tuple(as_list("sentences", sentences))
    if not all(map(isinstance, texts, repeat(str))):
        index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(f"sentences[{index}] must be a string, got {describe(texts[index])}")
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
