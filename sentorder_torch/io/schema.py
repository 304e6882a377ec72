"""What the user says of a file, and what its start settles: which field is which, its language and its dates."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from ..errors import InputError, RunError, check_choice
from ..records.dates import settle
from ..records.extract import Extract, parse_record
from ..records.keys import RECORD_KEYS, SENTENCE_KEYS
from ..records.parsing import dates_in
from ..records.values import describe_keys
from ..text.splitting import language_of, split_text

_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")

Columns = tuple[tuple[str, str], ...]
"""Pairs of our name and the user's; "" where their field of our name means something else."""


class Schema(NamedTuple):
    columns: Columns = ()
    language: str | None = None
    date_format: str | None = None

    def settled(self, start: Sequence[Mapping[str, Any]]) -> "Schema":
        """With what was not stated taken from the records at the start of the file."""
        if misplaced := SENTENCE_KEYS.intersection(dict(self.columns)):
            raise RunError(f"--field {min(misplaced)}= is for a table with a sentence a row; try --field sentences=")
        for _, theirs in self.columns:
            if theirs and start and all(_found(fields, theirs, self) is self for fields in start):
                raise RunError(
                    f"no record at the start has the field {theirs!r}; the first has {describe_keys(start[0])}"
                )
        mapped, language = list(map(self._mapped, start)), self.language
        if language is None and "sentences" in dict(self.columns):
            texts = [text for each in mapped[:100] if isinstance(text := each.get("sentences"), str)]
            language = language_of(" ".join(texts))
        return Schema(self.columns, language, self.date_format or settle(chain.from_iterable(map(dates_in, mapped))))

    def renamed(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        mapped, column = self._mapped(fields), dict(self.columns).get("sentences")
        if column and mapped["sentences"] is None:
            raise InputError(f"the field {column!r} is missing or null")
        if column and isinstance(text := mapped["sentences"], str):
            mapped["sentences"] = _listed(text) or split_text(text, self.language or "en")
        return mapped

    def extract(self, fields: Mapping[str, Any]) -> Extract:
        try:
            return parse_record(self.renamed(fields) if self.columns else fields, self.date_format or "")
        except InputError as error:
            raise type(error)(f"{error}{_hint(str(error), fields)}") from None

    def _mapped(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        mapped = dict(fields)
        for ours, theirs in self.columns:
            mapped[ours] = _found(fields, theirs) if theirs else None
        return mapped


def parse_columns(options: Iterable[str]) -> Columns:
    """Each is `OURS=THEIRS`, or just the field that holds the sentences."""
    columns = {}
    for option in options:
        ours, theirs = option.split("=", 1) if "=" in option else ("sentences", option)
        check_choice("the name before = in --field", ours, sorted(RECORD_KEYS | SENTENCE_KEYS))
        if ours in columns or (ours in ("sentences", "text") and not theirs):
            raise InputError(f"--field must name one field for {ours}")
        columns[ours] = theirs
    return tuple(columns.items())


def _found(fields: Any, name: str, default: Any = None) -> Any:
    """A dot reaches into an object."""
    if not isinstance(fields, Mapping):
        return default
    outer, _, inner = name.partition(".")
    return fields[name] if name in fields else _found(fields.get(outer), inner, default) if inner else default


def _listed(text: str) -> Any:
    """A list that was saved in one cell: as JSON, or as Python or NumPy prints it."""
    if not (text.startswith(("['", '["', '[{"', "[{'")) and text.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if _LITERAL.sub("", text).strip(", \n[]"):
            return ast.literal_eval(text)
        return list(map(ast.literal_eval, _LITERAL.findall(text)))  # NumPy has no commas, and Python would join them
    raise InputError("the sentences look like a list, but it cannot be read; save it as JSON")


def _hint(cause: str, fields: Mapping[str, Any]) -> str:
    if "sentences" not in fields and cause.startswith("the record has no"):
        wraps = any(isinstance(each, list) and each and isinstance(each[0], dict) for each in fields.values())
        return "; if it wraps the records, save their list alone" if wraps else "; name the right one with --field"
    if cause.startswith("sentences must be a list, got dict"):
        return '; from pandas, write it with orient="records"'
    if cause.startswith("sentences must be a list, got str"):
        return "; to split it into sentences, give --field sentences"
    name = cause.partition(" ")[0].partition("[")[0]
    is_own = name in RECORD_KEYS - {"sentences"} and "got str" in cause
    return f"; if that field means something else, give --field {name}=" if is_own else ""
