"""Any value that a reader gives, as JSON."""

import json
import math
import warnings
from collections.abc import Mapping
from typing import Any

import msgspec

from ..errors import SentorderWarning


def encode_json(value: Any) -> bytes:
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:  # half a surrogate pair, which only an escape can spell
        return json.dumps(value, separators=(",", ":"), default=_as_built_in).encode()


def encode_fields(fields: Mapping[str, Any]) -> bytes:
    """Encode the user's own fields."""
    encoded = encode_json(fields)
    if b"null" in encoded:
        warn_of_lost_numbers(fields)
    return encoded


def warn_of_lost_numbers(fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        if _has_no_number(value):
            message = f"JSON has no infinity or NaN, so those in {name!r} become null; Parquet keeps them"
            warnings.warn(message, SentorderWarning, stacklevel=2)


def _has_no_number(value: object) -> bool:
    if isinstance(value, float):
        return not math.isfinite(value)
    if isinstance(value, dict):
        return any(map(_has_no_number, value.values()))
    return isinstance(value, list | tuple) and any(map(_has_no_number, value))


def _as_text(value: Any) -> Any:
    """What only Parquet holds, such as a time in nanoseconds."""
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_encoder = msgspec.json.Encoder(enc_hook=_as_text)


def _as_built_in(value: object) -> Any:
    return float(bytes(value)) if isinstance(value, msgspec.Raw) else msgspec.to_builtins(value, enc_hook=_as_text)
