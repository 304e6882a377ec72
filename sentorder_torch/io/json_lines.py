"""JSON Lines, in our own fields or Re-BART's."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from ..errors import InputError, located
from ..extract import as_list, describe
from ..record import parse_order
from .lines import Lines, is_blank
from .record import Record


def json_records(lines: Lines, name: str) -> Iterator[Record]:
    for number, line in lines:
        if is_blank(line):
            continue
        try:
            fields = _parse_json(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{number}: {_why_not_json(line, error)}") from None
        if not isinstance(fields, dict):
            raise InputError(f'{name}:{number}: each line must be one object with "sentences", got {describe(fields)}')
        record = Record(fields, f"{name}:{number}", line)
        yield _from_rebart(record) if "shuf_sents" in fields and "sentences" not in fields else record


def _from_rebart(record: Record) -> Record:
    fields = record.exact_fields()
    with located(record.place):
        shuffled = as_list("shuf_sents", fields.pop("shuf_sents"))
        answer = as_list("orig_sents", fields.pop("orig_sents", None))
        indices = [int(each) if isinstance(each, str) and each.isdecimal() else each for each in answer]
        order = parse_order("orig_sents", indices, len(shuffled))
    return Record(fields | {"sentences": [shuffled[index] for index in order]}, record.place)


def _parse_json(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        # Python's own writer emits NaN and lone surrogates, which the strict, fast parser refuses.
        return json.loads(line)


def _why_not_json(line: str, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if not isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error})"
    if not re.match(r"""\s*(\{|\[\s*([{"]|$))""", line):
        return "not JSON; for plain text, give --format text"
    if error.pos >= len(line.rstrip()) or error.msg.startswith("Unterminated"):
        return "the JSON stops short: the line is cut off, or a record spans lines (write one object a line)"
    return f"not valid JSON at column {error.colno}: {error.msg}"
