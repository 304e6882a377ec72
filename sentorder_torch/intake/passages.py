"""The text and date of a retrieved passage, such as LangChain's `Document` or LlamaIndex's node, by its attributes."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InputError
from ..records.keys import DATE_LIKE
from ..records.values import describe

Key = str | Callable[[Any], Any]
"""The name of a passage's attribute, key or metadata; or a function of the passage."""

_TEXT_NAMES = ("page_content", "text", "content")
_METADATA_NAMES = ("metadata", "meta")
_DATE_NAMES = ("date", "datetime", "datepublished", "seendate")
_OF_THE_FILE = ("creation_date", "last_modified_date", "last_accessed_date")  # LlamaIndex takes them from the disk
_PUBLISHED = re.compile(r"published(_?(at|on))?|pub\w*(date|time|year)")
_ABSENT = object()


def is_passage(item: object) -> bool:
    """Is it neither a string nor the dict that a record has for a sentence?"""
    if isinstance(item, Mapping):
        return "page_content" in item and "text" not in item
    return not isinstance(item, str)


def text_and_date(item: object, key: Key | None, date_key: Key | None) -> tuple[str, object]:
    """Return a passage's text, and its date or None. `key` may lead to a passage inside it, as in (document, score)."""
    inner = item if key is None else _pick("key", item, key)
    text = inner if isinstance(inner, str) else _first_of(inner, _TEXT_NAMES)
    if not isinstance(text, str):
        if key is not None:
            raise InputError(f"key must give a string, got {describe(inner)}")
        advice = "" if item is None or isinstance(item, float) else "; say how to get its text with key="
        raise InputError(f"must be a string or a passage, got {describe(item)}{advice}")
    if date_key is not None:
        return text, _pick("dates", item, date_key, is_optional=True)
    date = _date_of(inner)
    return text, _date_of(item) if date is None and inner is not item else date


def _pick(argument: str, item: object, key: Key, is_optional: bool = False) -> object:
    if callable(key):
        return key(item)
    for holder in (item, _first_of(item, _METADATA_NAMES)):
        if (value := _member(holder, key)) is not _ABSENT:
            return value
    if is_optional:
        return None
    raise InputError(f"{argument} names {key!r}, which {describe(item)} does not have")


def _date_of(item: object) -> object:
    if isinstance(item, str):
        return None
    metadata = _first_of(item, _METADATA_NAMES)
    own = item if isinstance(item, Mapping) else {"date": getattr(item, "date", None)}
    for holder in (own, metadata) if isinstance(metadata, Mapping) else (own,):
        stated = {str(name).lower(): value for name, value in holder.items() if value is not None}
        names = [name for name in stated if name in _DATE_NAMES or _is_of_publication(name)]
        if names:
            return stated["date" if "date" in names else names[0]]
    return None


def _is_of_publication(name: str) -> bool:
    """`publication` and `published_by` are no dates, and a date of indexing or of a change says nothing of events."""
    if name in _OF_THE_FILE or not DATE_LIKE.fullmatch(name):
        return False
    if name.startswith("pub"):
        return _PUBLISHED.fullmatch(name) is not None
    return not any(word in name for word in ("modif", "updat", "access", "index", "ingest", "crawl", "retriev"))


def _first_of(item: object, names: tuple[str, ...]) -> object:
    return next((value for name in names if (value := _member(item, name)) is not _ABSENT), None)


def _member(item: object, name: str) -> object:
    return item.get(name, _ABSENT) if isinstance(item, Mapping) else getattr(item, name, _ABSENT)
