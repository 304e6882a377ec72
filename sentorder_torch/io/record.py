"""A record as it came from a file."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from ..errors import InputError
from ..extract import Extract
from ..record import parse_record


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, Any]
    place: str  # FILE:LINE
    line: str | None = None  # the JSON as it was written
    plain_text: bool = False  # from a format that has only sentences

    def extract(self, read: Callable[[dict[str, Any]], Extract] = parse_record) -> Extract:
        try:
            return read(self.fields)
        except InputError as error:
            raise self.error(error) from None

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def exact_fields(self) -> dict[str, Any]:
        """A copy of the fields to change and write, in which fractions and NaN stay as they were written."""
        if self.line is None:
            return dict(self.fields)
        fields: dict[str, Any] = json.loads(self.line, parse_float=msgspec.Raw, parse_constant=msgspec.Raw)
        return fields
