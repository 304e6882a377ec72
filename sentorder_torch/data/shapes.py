"""The other shapes in which tools store a record's sentences and documents, turned into ours."""

from collections.abc import Mapping, Sized
from typing import Any

from ..errors import InputError
from ..text.separators import articles_in
from .dates import Unsettled, parse_date
from .fields import DOCUMENT_KEYS, DOCUMENT_TEXT_KEYS, METADATA_KEYS, SENTENCE_KEYS, is_publication_date


def in_our_shape(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the record itself if nothing needs changing. What is wrong with it is left for the checks to name."""
    changed = {}
    sentences = as_rows(record.get("sentences"))
    if isinstance(sentences, list) and not _are_ours(sentences):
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


def objects_in(value: object) -> list[dict[str, Any]]:
    """Return the objects in a list, or in an object of lists. Any other value has none."""
    rows = as_rows(value)
    return [each for each in rows if isinstance(each, dict)] if isinstance(rows, list) else []


def as_documents(value: Any) -> Any:
    """Make a list of one string of articles, an object of lists, or an object from ids to documents."""
    if isinstance(value, str):
        return articles_in(value)
    if not isinstance(value, dict):
        return value
    is_by_id = value.keys().isdisjoint({*DOCUMENT_KEYS, *DOCUMENT_TEXT_KEYS})
    if is_by_id and all(isinstance(each, dict) for each in value.values()):
        return [{"id": name, **each} for name, each in value.items()]
    return as_rows(value)


def _differ(new: Any, old: Any) -> bool:
    if new is old:
        return False
    return not isinstance(old, list) or any(one is not other for one, other in zip(new, old, strict=True))


def _are_ours(items: list[Any]) -> bool:
    kinds = set(map(type, items))
    return kinds <= {str} or (kinds == {dict} and set().union(*items) <= SENTENCE_KEYS)


def _sentence(item: Any) -> Any:
    if isinstance(item, list) and item and all(isinstance(token, str) and " " not in token.strip() for token in item):
        return " ".join(item)
    return _dated(item, ()) if isinstance(item, dict) else item


def _document(item: Any, number: int) -> Any:
    """Return a document as an object. One with a text but no id gets its `number` as that."""
    if isinstance(item, str):
        return {"id": number, "text": item}
    if isinstance(item, list):
        return {"id": number, "sentences": list(map(_sentence, item))}
    if not isinstance(item, dict) or item.keys() == DOCUMENT_KEYS:
        return item
    if item.get("sentences") is None and "text" not in item:
        item = next(({**item, "text": item[key]} for key in DOCUMENT_TEXT_KEYS if isinstance(item.get(key), str)), item)
    if item.get("id") is None and (isinstance(item.get("text"), str) or _is_filled(item.get("sentences"))):
        item = {**item, "id": number}
    return _dated(item, tuple(key for key in item if is_publication_date(str(key))))


def _is_filled(sentences: object) -> bool:
    return isinstance(sentences, Sized) and len(sentences) > 0


def _dated(item: dict[str, Any], other_keys: tuple[str, ...]) -> dict[str, Any]:
    """Without a `date`, take that of the metadata, or of the only one of `other_keys` that holds a date."""
    if "date" in item:
        return item
    nested = [item[key].get("date") for key in METADATA_KEYS if isinstance(item.get(key), dict)]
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
