"""Checking a record, the dict that a line of JSON Lines holds, and finding the fields of its extract."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from ..errors import InputError, SentorderWarning
from .dates import settle
from .documents import Documents
from .keys import STRUCTURE_KEYS, record_key_warnings
from .orders import parse_constraints, parse_orders
from .origin import Origin
from .shapes import in_our_shape
from .values import OBJECT_TYPES, as_list, describe, describe_keys

MAX_SENTENCES = 4096


def extract_fields(record: Mapping[str, Any], date_format: str | None) -> dict[str, Any]:
    """Check a record, and return the arguments of its `Extract`.

    Without a `date_format`, the record's own dates settle it; with "", nothing does.
    """
    if not isinstance(record, OBJECT_TYPES):
        raise InputError(f'a record must be an object with "sentences", got {describe(record)}')
    if "sentences" not in record:
        raise InputError(f'the record has no "sentences"; its fields are {describe_keys(record)}')
    keys = tuple(record)
    for message in record_key_warnings(keys):
        warnings.warn(message, SentorderWarning, stacklevel=1)
    is_bare = STRUCTURE_KEYS.isdisjoint(keys)
    if not (is_bare and type(items := record["sentences"]) is list and all(map(isinstance, items, repeat(str)))):
        record = in_our_shape(record)
    items = as_list("sentences", record["sentences"])
    count = len(items)
    if count > MAX_SENTENCES:
        raise InputError(f"the extract has {count} sentences; the limit is {MAX_SENTENCES}")

    fields: dict[str, Any] = {"sentences": items, "id": record.get("id"), "group": record.get("group")}
    are_strings = all(map(isinstance, items, repeat(str)))
    if are_strings and is_bare:
        return fields

    if date_format is None:
        date_format = settle(dates_in(record))
    documents = Documents(record.get("documents"), date_format or None)
    if not are_strings:
        fields["sentences"], fields["origins"] = _resolved(items, documents)
    fields["documents"] = tuple(documents.sentences)
    fields["document_ids"] = tuple(documents.numbers)
    fields["before"] = parse_constraints(record, count)
    fields["ends"] = tuple(None if record.get(end) is None else int(record[end]) for end in ("first", "last"))
    fields["references"] = parse_orders(record, "references", count)
    fields["permutations"] = parse_orders(record, "permutations", count)
    if documents.are_listed:
        fields |= documents.look_up(fields["sentences"], fields.get("origins") or [Origin()] * count)
    return fields


def is_bare_layout(keys: tuple[str, ...]) -> bool:
    """Would `extract_fields` read only the sentences of a record with these keys, and warn of none?"""
    return STRUCTURE_KEYS.isdisjoint(keys) and not record_key_warnings(keys)


def are_bare_texts(texts: Sequence[Any]) -> bool:
    """Would it take each of these as a record's sentences, just as they are?"""
    are_strings = set(map(type, texts)) == {list} and set(map(type, chain.from_iterable(texts))) == {str}
    return are_strings and max(map(len, texts)) <= MAX_SENTENCES


def dates_in(record: Mapping[str, Any]) -> Iterator[object]:
    """Yield the dates of the documents and sentences of a record that has not been checked."""
    for items in (record.get("documents"), record.get("sentences")):
        if isinstance(items, (list, tuple)) or getattr(items, "ndim", 0) == 1:
            yield from (item.get("date") for item in as_list("items", items) if isinstance(item, dict))


def _resolved(items: Sequence[object], documents: Documents) -> tuple[list[str], tuple[Origin, ...]]:
    texts = []
    origins = []
    for index, item in enumerate(items):
        try:
            text, origin = documents.resolve(item)
        except InputError as error:
            raise type(error)(f"sentences[{index}]: {error}") from None
        texts.append(text)
        origins.append(origin)
    return texts, tuple(origins)
