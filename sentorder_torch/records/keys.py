"""The keys that a record may have, and catching those that are misspelt."""

import re
import warnings
from collections.abc import Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ..errors import InputError, SentorderWarning

SENTENCE_KEYS = frozenset({"text", "doc", "index", "date"})
DOCUMENT_KEYS = frozenset({"id", "date", "sentences"})
STRUCTURE_KEYS = frozenset({"documents", "references", "permutations", "first", "last", "before"})
RECORD_KEYS = STRUCTURE_KEYS | {"id", "sentences", "group"}
PUBLISHED = re.compile(r"(?i)(date_?)?publish(ed)?(_?(at|on|date|time))?|pub(lication)?_?date|seen_?date|time(stamp)?")
DATE_LIKE = re.compile(
    r"(?i:publi(shed|cation)\w*|(pub|seen|sql)_?date|\w+[_ ]dates?|dates?([_ ]\w+)?|(date_?time|time_?stamp)s?|"
    r"(created|posted)_?(at|utc))|date[A-Z]\w+|\w+[a-z]Date"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_VALUE = re.compile(
    rf"(?i)(\w+,? )?(\d{{4}}([-/])\d\d?\3\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d{{8}}(?=T\d)|"
    rf"(\d\d? {_MONTH}|{_MONTH} \d\d?,?) \d{{4}})([T ,]+(at )?\d\d?:?\d\d.{{0,24}})?"
)
_DEEPEST = 4
_OTHER_NAMES = {"doc_id": "doc", "document": "doc", "document_id": "doc", "idx": "index", "datetime": "date"}


@lru_cache(maxsize=256)
def record_key_warnings(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Return a message for each field of a record that seems to be meant for us, but is not used."""
    messages = [
        f"the field {key!r} is not used; did you mean {meant!r}?" for key, meant in _near_misses(keys, RECORD_KEYS)
    ]
    if "dates" in keys:
        messages.append('the field "dates" is not used; a sentence is dated as {"text": ..., "date": ...}')
    return tuple(messages)


def check_keys(item: Mapping[str, Any], known: frozenset[str]) -> None:
    """Users may add keys of their own, but one that looks like a missing one of ours would be lost silently."""
    if not item.keys() <= known:
        for key, meant in _near_misses(tuple(item), known):
            raise InputError(f"unknown key {key!r}; did you mean {meant!r}?")
        if "date" not in item and (path := next(date_paths(item), None)):
            message = f"the key {path!r} is not used; did you mean 'date'? In a file, give --field date={path}"
            warnings.warn(message, SentorderWarning, stacklevel=1)


def date_paths(item: Mapping[str, Any], depth: int = _DEEPEST) -> Iterator[str]:
    """Yield the path to each value that seems to be a date, by its key or by how it is written."""
    for key, value in item.items():
        if isinstance(value, dict):
            if depth and key != "columns":  # a table's reader has spoken of those
                yield from (f"{key}.{inner}" for inner in date_paths(value, depth - 1))
        elif seems_a_date(str(key), value):
            yield str(key)


def seems_a_date(key: str, value: object) -> bool:
    if isinstance(value, str) and len(value) < 64 and key not in RECORD_KEYS | {"doc", "text"}:
        return bool(value) and bool(DATE_LIKE.fullmatch(key) or _DATE_VALUE.fullmatch(value.strip()))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return bool(DATE_LIKE.fullmatch(key) or (PUBLISHED.fullmatch(key) and value > 1e7))
    return isinstance(value, date)


@lru_cache(maxsize=256)
def _near_misses(keys: tuple[str, ...], known: frozenset[str]) -> list[tuple[str, str]]:
    pairs = ((key, _meant(str(key).lower(), known)) for key in keys if key not in known)
    return [(key, meant) for key, meant in pairs if meant in known and meant not in keys]


@lru_cache(maxsize=256)
def _meant(key: str, known: frozenset[str]) -> str:
    swapped = [each for each in known if sorted(each) == sorted(key)]
    return next(iter(swapped + get_close_matches(key, sorted(known), 1, 0.81)), _OTHER_NAMES.get(key, ""))
