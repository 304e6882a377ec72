"""From a record in the user's fields to an extract: `--field`, and the language and date format of a file."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from ..data.clusters import parse_cluster
from ..data.dates import settle
from ..data.extract import Extract, dates_in, parse_record
from ..data.fields import CONSTRAINT_KEYS, INDEX_KEYS, MISSING, NULLS, RECORD_KEYS, SENTENCE_KEYS, Columns, found
from ..data.shapes import as_documents, as_rows, in_our_shape
from ..data.values import describe_keys
from ..drafts.judged import judged_sentences
from ..errors import InputError, RunError, SentorderWarning
from ..text.endings import ends_sentence
from ..text.splitting import holds_several, language_of, split_text
from .hints import hint, unsplit_items, unused_sources

_GLANCE = 8
_ADDED_PROSE = ("ordered", "explanation", "error")
"""Fields that a job adds, so that its output can be read as its input was."""
_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,18})([.,]0*)?")


@dataclass(frozen=True)
class Schema:
    """How the records of one file are read.

    Attributes:
        judges: running text is read as a generation, to be scored or checked.
        clusters: a record's extract is the cluster of its documents, to be summarised.
        taken: the user's fields that are read under our names, and so are no misspellings of others.
    """

    columns: Columns = ()
    language: str | None = None
    date_format: str | None = None
    judges: bool = False
    clusters: bool = False
    taken: frozenset[str] = frozenset()

    def extract(self, fields: dict[str, Any]) -> Extract:
        """Return the extract of a record, or raise `InputError` with the option that may help."""
        try:
            ours = self._under_our_names(fields) if self.columns or self.taken else fields
            for name in self.taken:
                ours.pop(name, None)
            if self.clusters:
                return parse_cluster(ours, self.date_format or "", self.language)
            return parse_record(ours, self.date_format or "")
        except InputError as error:
            raise type(error)(f"{error}{hint(str(error), fields)}") from None

    def renamed(self, fields: dict[str, Any]) -> Mapping[str, Any]:
        """Return the record under our names and in our shape; the same object if it is so already."""
        return in_our_shape(self._under_our_names(fields) if self.columns else fields)

    @cached_property
    def after_renaming(self) -> "Schema":
        return replace(self, columns=())

    def settled(self, start: Sequence[Mapping[str, Any]]) -> "Schema":
        """Check `columns` against a file's first records, and take the language and date format from those."""
        for theirs in self._record_columns.values():
            if theirs and start and all(found(fields, theirs, MISSING) is MISSING for fields in start):
                raise RunError(
                    f"no record at the start has the field {theirs!r}; the first has {describe_keys(start[0])}"
                )
        mapped = list(map(self._with_record_names, start))
        language = self.language
        if language is None and "sentences" in self._record_columns and not self.clusters:
            texts = [text for each in mapped[:100] if isinstance(text := each["sentences"], str)]
            language = language_of(" ".join(texts)) if texts else None
        schema = replace(self, language=language, taken=frozenset(dict(self.columns).values()) - RECORD_KEYS)
        if self._names_items:
            mapped = schema._checked_items(start)
        glance = [] if self.clusters else mapped[:_GLANCE]
        for message in chain(unused_sources(glance, self.columns), unsplit_items(glance, self.columns)):
            warnings.warn(message, SentorderWarning, stacklevel=2)
        dates = chain.from_iterable(dates_in(in_our_shape(each)) for each in mapped)
        return replace(schema, date_format=self.date_format or settle(dates))

    @cached_property
    def _record_columns(self) -> dict[str, str]:
        return {ours: theirs for ours, theirs in self.columns if ours not in SENTENCE_KEYS}

    @cached_property
    def _names_items(self) -> bool:
        return len(self._record_columns) < len(self.columns)

    def _under_our_names(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        mapped = self._with_lists(fields)
        return _with_item_names(mapped, self.columns)[0] if self._names_items else mapped

    def _with_record_names(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        mapped = {**fields}
        for ours, theirs in self._record_columns.items():
            mapped[ours] = found(fields, theirs) if theirs else None
        return mapped

    def _with_lists(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the record under our names, with running text split and lists taken out of their cells."""
        mapped = self._with_record_names(fields)
        for ours, theirs in self._record_columns.items():
            value = mapped[ours]
            if ours == "sentences" and value is None:
                raise InputError(f"the field {theirs!r} is missing or null")
            if ours == "sentences" and isinstance(value, str) and self.clusters:
                mapped |= {"documents": _listed(value) or value, "sentences": None}
            elif ours == "sentences" and isinstance(value, str):
                split = judged_sentences if self.judges and not self._has_indices(fields) else split_text
                mapped[ours] = _listed(value) or split(value, self.language or "en")
            elif ours == "documents" and isinstance(value, str):
                mapped[ours] = _listed(value) or value
            elif ours in CONSTRAINT_KEYS:
                mapped[ours] = indices_in(value)
        return mapped

    def _has_indices(self, fields: Mapping[str, Any]) -> bool:
        """Does the record number its sentences, as an `order` does? Then none of them may be left out."""
        return (
            any(ours in INDEX_KEYS or ours in SENTENCE_KEYS for ours, theirs in self.columns if theirs)
            or any(value is not None for name, value in fields.items() if name in INDEX_KEYS)
            or any(isinstance(value, list) for name, value in fields.items() if str(name).endswith("order"))
        )

    def _checked_items(self, start: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Return the records that can be read, under our names. A key that the user named must be in one of them."""
        named = []
        for fields in start:
            with suppress(InputError):
                named.append(_with_item_names(self._with_lists(fields), self.columns))
        used = set[str]().union(*(each for _, each in named))
        for ours, theirs in self.columns:
            if ours in SENTENCE_KEYS - used and theirs and named:
                raise RunError(
                    f"--field {ours}={theirs} names no key of the sentences or documents at the start, and no list "
                    "with a value for each; for a sentence a row, give --field text=NAME and no --field sentences="
                )
        return [fields for fields, _ in named]


def has_only_text(records: Sequence[Mapping[str, Any]], columns: Columns) -> bool:
    """Is `text` the only field that mostly holds prose, with no `--field` or `sentences` to say otherwise?"""
    is_stated = any(ours == "sentences" or "text" in (ours, theirs) for ours, theirs in columns)
    if is_stated or any("sentences" in fields or "sentence" in fields for fields in records):
        return False
    glance = [fields for fields in records if isinstance(fields.get("text"), (str, list))][:_GLANCE]
    others = {name for fields in glance for name in fields} - {"text", *_ADDED_PROSE}
    return bool(glance) and all(
        2 * sum(_is_prose(fields.get(name)) for fields in glance) <= len(glance) for name in others
    )


def _is_prose(value: Any) -> bool:
    text = value[0] if isinstance(value, list) and value else value
    return isinstance(text, str) and (holds_several(text) or ends_sentence(text))


def _with_item_names(fields: Mapping[str, Any], columns: Columns) -> tuple[dict[str, Any], set[str]]:
    """Add the keys of each sentence and document under our names. Also returns those of our names that were found.

    A key is looked for in the items, and then as a list of the record's with a value for each item.
    """
    named = dict(fields)
    used = set()
    stated = dict(columns)
    lists = {"documents": as_documents(fields.get("documents")), "sentences": as_rows(fields.get("sentences"))}
    lists = {field: items for field, items in lists.items() if isinstance(items, list)}
    for ours in sorted(SENTENCE_KEYS.intersection(stated)):
        path = stated[ours]
        takers = [field for field in lists if field == "sentences" or ours != "index"]
        values = {field: own for field in takers if (own := _within(lists[field], path, stated.get(field, field)))}
        if not values and isinstance(beside := found(fields, path), list):
            values = {field: beside for field in takers if len(lists[field]) == len(beside)}
            if len(values) > 1:
                raise InputError(f"{path} has a value for each sentence and for each document; put it in the one meant")
        for field, own in values.items():
            key = "id" if (field, ours) == ("documents", "doc") else ours
            if path or key != "id":
                named[field] = lists[field] = [_with(*pair, key) for pair in zip(lists[field], own, strict=True)]
                used.add(ours)
    return named, used


def _within(items: list[Any], path: str, items_path: str) -> list[Any] | None:
    """Return each item's value, if any has the key. The path may start from the item or from the record."""
    if not path:
        return [None] * len(items)
    for inner in (path, path.removeprefix(f"{items_path}.")):
        values = [found(item, inner, MISSING) if isinstance(item, Mapping) else MISSING for item in items]
        if any(value is not MISSING for value in values):
            return [None if value is MISSING else value for value in values]
    return None


def _with(item: Any, value: Any, key: str) -> Any:
    if isinstance(item, Mapping):
        return item if value is None and item.get(key) is None and key != "date" else {**item, key: value}
    return {"text": item, key: value} if isinstance(item, str) and value is not None else item


def indices_in(cell: Any) -> Any:
    """Return the index, the list of pairs or the null that a table's cell spells. Any other value stays as it is."""
    if not isinstance(cell, str | float):
        return cell
    text = str(cell).strip()
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return int(whole[1])
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None if text.lower() in NULLS else cell


def _listed(text: str) -> Any:
    """Return the list that was saved in one cell, as JSON or as Python or NumPy prints it; or None if it is not one."""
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
