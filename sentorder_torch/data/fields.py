"""The fields that a record may have, misspellings of them, and the other shapes in which tools store them."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sized
from datetime import date
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ..errors import InputError, SentorderWarning
from ..text.separators import articles_in
from .dates import Unsettled, parse_date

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


_TEXT_KEYS = ("text", "content", "page_content", "body", "article")
_METADATA_KEYS = ("metadata", "meta")


def in_our_shape(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the record itself if nothing needs changing. What is wrong with it is left for the checks to name."""
    changed = {}
    sentences = as_rows(record.get("sentences"))
    if isinstance(sentences, list) and not _are_ours(sentences, SENTENCE_KEYS):
        sentences = list(map(_sentence, sentences))
    if _differ(sentences, record.get("sentences")):
        changed["sentences"] = sentences
    documents = as_documents(record.get("documents"))
    if isinstance(documents, list):
        documents = [_document(each, number) for number, each in enumerate(documents)]
    if _differ(documents, record.get("documents")):
        changed["documents"] = documents
    return {**record, **changed} if changed else record


def as_rows(value: Any) -> Any:
    """Turn an object of equally long lists, as `datasets` stores a list of objects, into that list."""
    if not isinstance(value, dict) or not value or any(str(key).isdecimal() for key in value):
        return value
    columns = [each.tolist() if hasattr(each, "tolist") else each for each in value.values()]
    if not all(isinstance(each, list) for each in columns) or len(set(map(len, columns))) > 1:
        return value
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def as_documents(value: Any) -> Any:
    """Make a list of one string of articles, an object of lists, or an object from ids to documents."""
    if isinstance(value, str):
        return articles_in(value)
    if not isinstance(value, dict):
        return value
    is_by_id = value.keys().isdisjoint({*DOCUMENT_KEYS, *_TEXT_KEYS})
    if is_by_id and all(isinstance(each, dict) for each in value.values()):
        return [{"id": name, **each} for name, each in value.items()]
    return as_rows(value)


def _differ(new: Any, old: Any) -> bool:
    if new is old:
        return False
    return not isinstance(old, list) or any(one is not other for one, other in zip(new, old, strict=True))


def _are_ours(items: list[Any], keys: frozenset[str]) -> bool:
    kinds = set(map(type, items))
    return kinds <= {str} or (kinds == {dict} and set().union(*items) <= keys)


def _sentence(item: Any) -> Any:
    if isinstance(item, list) and item and all(isinstance(token, str) and " " not in token.strip() for token in item):
        return " ".join(item)
    return _dated(item, ()) if isinstance(item, dict) else item


def _document(item: Any, number: int) -> Any:
    """One that has a text needs no id, since its sentences are found by their words."""
    if isinstance(item, str):
        return {"id": number, "text": item}
    if isinstance(item, list):
        return {"id": number, "sentences": list(map(_sentence, item))}
    if not isinstance(item, dict) or item.keys() == DOCUMENT_KEYS:
        return item
    if item.get("sentences") is None and "text" not in item:
        item = next(({**item, "text": item[key]} for key in _TEXT_KEYS if isinstance(item.get(key), str)), item)
    if item.get("id") is None and (isinstance(item.get("text"), str) or _is_filled(item.get("sentences"))):
        item = {**item, "id": number}
    return _dated(item, tuple(key for key in item if PUBLISHED.fullmatch(str(key))))


def _is_filled(sentences: object) -> bool:
    return isinstance(sentences, Sized) and len(sentences) > 0


def _dated(item: dict[str, Any], other_keys: tuple[str, ...]) -> dict[str, Any]:
    """Without a `date`, take that of the metadata, or of the only one of `other_keys` that holds a date."""
    if "date" in item:
        return item
    nested = [item[key].get("date") for key in _METADATA_KEYS if isinstance(item.get(key), dict)]
    dates = list(filter(_is_a_date, nested)) or list(filter(_is_a_date, map(item.get, other_keys)))
    return {**item, "date": dates[0]} if len(dates) == 1 else item


def _is_a_date(value: object) -> bool:
    if value is None or (isinstance(value, int | float) and value < 1e7):  # a small number may be a duration
        return False
    try:
        parse_date(value)
    except InputError as error:
        return isinstance(error, Unsettled)
    return True
