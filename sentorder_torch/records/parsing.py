"""Checking a record, the dict that a line of JSON Lines holds, and turning it into an `Extract`."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import chain, repeat
from numbers import Integral
from operator import itemgetter
from typing import Any

from ..errors import InputError, SentorderWarning
from ..text.spelling import squeezed
from .dates import UNDATED, Span, parse_date, settle
from .extract import UNKNOWN, Extract, Origin, as_list, as_texts, describe

MAX_SENTENCES = 4096
_MAX_POSITION = 2**31 - 1
SENTENCE_KEYS = frozenset({"text", "doc", "index", "date"})
DOCUMENT_KEYS = frozenset({"id", "date", "sentences"})
_STRUCTURE_KEYS = frozenset({"documents", "references", "permutations", "first", "last", "before"})
RECORD_KEYS = _STRUCTURE_KEYS | {"id", "sentences", "group"}
DATE_LIKE = re.compile(r"(?i)publi(shed|cation)\w*|pub_?date|\w+[_ ]date|date_\w+|created_at|timestamp")
_OBJECTS = (dict, Mapping)  # asking the abstract class is slow
_OTHER_NAMES = {"doc_id": "doc", "document": "doc", "document_id": "doc", "idx": "index", "datetime": "date"}


def parse_record(record: Mapping[str, Any], date_format: str | None = None) -> Extract:
    """Without a `date_format`, the record's own dates settle it; with "", nothing does."""
    if not isinstance(record, _OBJECTS):
        raise InputError(f'a record must be an object with "sentences", got {describe(record)}')
    if "sentences" not in record:
        raise InputError(f'the record has no "sentences"; its fields are {describe_keys(record)}')
    keys = tuple(record)
    for key, meant in _near_misses(keys, RECORD_KEYS):
        warnings.warn(f"the field {key!r} is not used; did you mean {meant!r}?", SentorderWarning, stacklevel=1)
    if "dates" in record:
        warnings.warn(
            'the field "dates" is not used; a sentence is dated as {"text": ..., "date": ...}',
            SentorderWarning,
            stacklevel=1,
        )
    items = as_list("sentences", record["sentences"])
    count = len(items)
    if count > MAX_SENTENCES:
        raise InputError(f"the extract has {count} sentences; the limit is {MAX_SENTENCES}")
    are_texts = all(map(isinstance, items, repeat(str)))
    if are_texts and _STRUCTURE_KEYS.isdisjoint(keys):
        return Extract(items, id=record.get("id"), group=record.get("group"))
    sources = _Sources(
        record.get("documents"), settle(dates_in(record)) if date_format is None else date_format or None
    )
    texts, origins = items, []
    if not are_texts:
        texts = []
        for index, item in enumerate(items):
            try:
                text, origin = sources.resolve(item)
            except InputError as error:
                raise type(error)(f"sentences[{index}]: {error}") from None
            texts.append(text)
            origins.append(origin)
    return Extract(
        texts,
        origins=tuple(origins),
        documents=tuple(sources.sentences),
        document_ids=tuple(sources.numbers),
        before=_constraints(record, count),
        references=_parse_orders(record, "references", count),
        permutations=_parse_orders(record, "permutations", count),
        id=record.get("id"),
        group=record.get("group"),
    )


def bare_extracts(records: Sequence[dict[str, Any]], keys: Iterable[tuple[str, ...]]) -> list[Extract] | None:
    """`parse_record` in bulk, without ids, if each record is a list of strings and fields of the user's own."""
    if not all(
        "sentences" in each
        and "dates" not in each
        and _STRUCTURE_KEYS.isdisjoint(each)
        and not _near_misses(each, RECORD_KEYS)
        for each in keys
    ):
        return None
    texts = list(map(itemgetter("sentences"), records))
    if set(map(type, texts)) != {list} or set(map(type, chain.from_iterable(texts))) != {str}:
        return None
    return Extract._many(texts) if max(map(len, texts)) <= MAX_SENTENCES else None


def dates_in(record: Mapping[str, Any]) -> Iterator[object]:
    """Of a record that has not been checked."""
    for items in (record.get("documents"), record.get("sentences")):
        if isinstance(items, (list, tuple)) or getattr(items, "ndim", 0) == 1:
            yield from (item.get("date") for item in as_list("items", items) if isinstance(item, dict))


def _parse_orders(record: Mapping[str, Any], field: str, count: int) -> tuple[tuple[int, ...], ...]:
    if record.get(field) is None:
        return ()
    orders = as_list(field, record[field])
    return tuple(parse_order(f"{field}[{index}]", order, count) for index, order in enumerate(orders))


def parse_order(name: str, value: object, count: int) -> tuple[int, ...]:
    order = as_list(name, value)
    if not all(map(_is_integer, order)) or sorted(order) != list(range(count)):
        raise InputError(f"{name} must hold each of the {count} sentence indices, from 0, once; got {describe(order)}")
    return tuple(map(int, order))


def describe_keys(record: Mapping[str, Any]) -> str:
    return ", ".join(map(repr, list(record)[:12])) or "none"


class _Sources:
    """A record's documents. Without `documents`, each `doc` that a sentence names is one with no text."""

    def __init__(self, documents: object, date_format: str | None) -> None:
        self.date_format = date_format
        self.numbers: dict[str, int] = {}
        self.sentences: list[tuple[str, ...]] = []
        self.dates: list[Span] = []
        self.found: dict[tuple[int, str], int] = {}
        listed = () if documents is None else as_list("documents", documents)
        self.closed = bool(listed)
        for index, document in enumerate(listed):
            try:
                self._read(document)
            except InputError as error:
                raise type(error)(f"documents[{index}]: {error}") from None

    def resolve(self, item: object) -> tuple[str, Origin]:
        if isinstance(item, str):
            return item, Origin()
        if not isinstance(item, _OBJECTS):
            raise InputError(f"must be a string or an object, got {describe(item)}")
        name, index = item.get("doc"), item.get("index")
        if len(item) == 2 and type(index) is int and type(name) is str and name in self.numbers:  # the usual way
            document = self.numbers[name]
            if 0 <= index < len(source := self.sentences[document]):
                return source[index], Origin(document, index, self.dates[document])
        _check_keys(item, SENTENCE_KEYS)
        text = item.get("text")
        date = parse_date(item.get("date"), self.date_format)
        if text is not None and not isinstance(text, str):
            raise InputError(f"text must be a string, got {describe(text)}")
        if name is None:
            if index is not None:
                raise InputError('"index" needs a "doc" to count in')
            return _no_text(item, date != UNDATED) if text is None else text, Origin(date=date)
        document = self._number(name)
        source = self.sentences[document]
        if index is not None:
            position = _index("index", index, len(source) or _MAX_POSITION)
            if text is not None and source and text != source[position] and text in source:
                raise InputError(f"its text is at index {source.index(text)} of document {name!r}, not {position}")
        elif text is None:
            raise InputError(f'needs an "index" or a "text" to say which sentence of document {name!r} it is')
        else:
            position = self._find(text, document, name) if source else UNKNOWN
        if text is None:
            if self.closed and not source:
                raise InputError(f'has no "text", and document {name!r} has no "sentences" to take it from')
            text = source[position] if source else _no_text(item, True)
        return text, Origin(document, position, self.dates[document] if date == UNDATED else date)

    def _find(self, text: str, document: int, name: object) -> int:
        """A text that its document repeats is taken to be the next copy each time it is extracted."""
        source = self.sentences[document]
        places = [place for place, sentence in enumerate(source) if sentence == text]
        if not places:
            wanted = squeezed(text)
            places = [place for place, sentence in enumerate(source) if squeezed(sentence) == wanted]
        if not places:
            raise InputError(
                f'its text is not a sentence of document {name!r}; give its "index", or a "date" and no "doc"'
            )
        self.found[document, text] = self.found.get((document, text), 0) + 1
        return places[min(self.found[document, text], len(places)) - 1]

    def _read(self, document: object) -> None:
        if not isinstance(document, _OBJECTS):
            raise InputError(f"must be an object, got {describe(document)}")
        _check_keys(document, DOCUMENT_KEYS)
        name = _document_name("id", document.get("id"))
        if name in self.numbers:
            raise InputError(f"the id {name!r} is used twice")
        sentences = document.get("sentences")
        date = parse_date(document.get("date"), self.date_format)
        self._add(name, () if sentences is None else as_texts(sentences), date)

    def _add(self, name: str, sentences: tuple[str, ...], date: Span) -> None:
        self.numbers[name] = len(self.sentences)
        self.sentences.append(sentences)
        self.dates.append(date)

    def _number(self, value: object) -> int:
        name = _document_name("doc", value)
        if name not in self.numbers:
            if self.closed:
                raise InputError(f"unknown document {name!r}; the record has {describe_keys(self.numbers)}")
            self._add(name, (), UNDATED)
        return self.numbers[name]


def _no_text(item: Mapping[str, Any], can_be_placed: bool) -> str:
    """A sentence may be known by its origin alone, unless another key may be holding its text."""
    if not can_be_placed or not item.keys() <= SENTENCE_KEYS:
        raise InputError(f'has no "text"; its fields are {describe_keys(item)}')
    return ""


def _constraints(record: Mapping[str, Any], count: int) -> tuple[tuple[int, int], ...]:
    pairs = []
    if record.get("before") is not None:
        for number, value in enumerate(as_list("before", record["before"])):
            name = f"before[{number}]"
            pair = as_list(name, value)
            if len(pair) != 2:
                raise InputError(f"{name} must be a pair of indices, got {describe(value)}")
            pairs.append((_index(name, pair[0], count), _index(name, pair[1], count)))
    if record.get("first") is not None:
        first = _index("first", record["first"], count)
        pairs += [(first, other) for other in range(count) if other != first]
    if record.get("last") is not None:
        last = _index("last", record["last"], count)
        pairs += [(other, last) for other in range(count) if other != last]
    if pairs:
        _check_no_circle(pairs)
    return tuple(pairs)


def _check_no_circle(pairs: list[tuple[int, int]]) -> None:
    graph: TopologicalSorter[int] = TopologicalSorter()
    for earlier, later in pairs:
        graph.add(later, earlier)
    try:
        graph.prepare()
    except CycleError as error:
        circle = " before ".join(map(str, error.args[1]))
        raise InputError(f"the constraints (first, last, before) are circular: {circle}") from None


def _check_keys(item: Mapping[str, Any], known: frozenset[str]) -> None:
    """Users may add keys of their own, but one that looks like a missing one of ours would be lost silently."""
    if not item.keys() <= known:
        for key, meant in _near_misses(tuple(item), known):
            raise InputError(f"unknown key {key!r}; did you mean {meant!r}?")
        if "date" not in item and (unused := [key for key in item if DATE_LIKE.fullmatch(str(key))]):
            warnings.warn(f"the key {unused[0]!r} is not used; did you mean 'date'?", SentorderWarning, stacklevel=1)


@lru_cache(maxsize=256)
def _near_misses(keys: tuple[str, ...], known: frozenset[str]) -> list[tuple[str, str]]:
    pairs = ((key, _meant(str(key).lower(), known)) for key in keys if key not in known)
    return [(key, meant) for key, meant in pairs if meant in known and meant not in keys]


@lru_cache(maxsize=256)
def _meant(key: str, known: frozenset[str]) -> str:
    swapped = [each for each in known if sorted(each) == sorted(key)]
    return next(iter(swapped + get_close_matches(key, sorted(known), 1, 0.81)), _OTHER_NAMES.get(key, ""))


def _document_name(field: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if not _is_integer(value):
        raise InputError(f"{field} must be a string or an integer, got {describe(value)}")
    return str(int(value))


def _index(name: str, value: Any, count: int) -> int:
    if not _is_integer(value) or not 0 <= value < count:
        raise InputError(f"{name} must be an integer from 0 to {count - 1}, got {describe(value)}")
    return int(value)


def _is_integer(value: object) -> bool:
    if isinstance(value, float):  # pandas writes a column of integers with gaps as 1.0, 2.0
        return value.is_integer() and abs(value) < 2**53
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
