"""An extract: the sentences to order and where they came from. Also how a record is checked and becomes one."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, TypeVar

from ..errors import InputError, SentorderWarning
from .dates import settle
from .documents import Documents, Origin, read_usual
from .fields import INDEX_KEYS, STRUCTURE_KEYS, record_key_warnings
from .shapes import in_our_shape
from .values import (
    OBJECT_TYPES,
    are_strings,
    as_list,
    as_texts,
    describe,
    describe_keys,
    parse_constraints,
    parse_orders,
    stated_order,
)

MAX_SENTENCES = 4096


def parse_record(record: Mapping[str, Any], date_format: str | None = None) -> "Extract":
    """Check a record, and return its extract. Every text becomes one here, whether it came from a file or Python.

    Without a `date_format`, the record's own dates settle it; with "", nothing does.
    """
    if not isinstance(record, OBJECT_TYPES):
        raise InputError(f'a record must be an object with "sentences", got {describe(record)}')
    if "sentences" not in record:
        raise InputError(f'the record has no "sentences"; its fields are {describe_keys(record)}')
    for message in record_key_warnings(tuple(record)):
        warnings.warn(message, SentorderWarning, stacklevel=1)
    items = record["sentences"]
    is_listed = type(items) is list and 0 < len(items) <= MAX_SENTENCES
    if (
        is_listed and type(items[0]) is str and STRUCTURE_KEYS.isdisjoint(record)
    ):  # most records, which need none of the work below
        try:
            return Extract(items, record.get("id"), record.get("group"))
        except InputError:
            pass  # a later sentence is not a string
    if is_listed and date_format is not None and type(record.get("documents")) is list:
        usual = INDEX_KEYS.isdisjoint(record) and read_usual(items, record["documents"], date_format or None)
        if usual:
            return Extract(id=record.get("id"), group=record.get("group"), **usual)
    record = in_our_shape(record)
    items = as_list("sentences", record["sentences"])
    count = len(items)
    if count > MAX_SENTENCES:
        raise InputError(f"the extract has {count} sentences; the limit is {MAX_SENTENCES}")
    if date_format is None:
        date_format = settle(dates_in(record))
    documents = Documents(record.get("documents"), date_format or None)
    texts, origins = (items, ()) if are_strings(items) else _resolved(items, documents)
    extract = Extract(
        texts,
        origins=origins,
        documents=tuple(documents.sentences),
        document_ids=tuple(documents.numbers),
        before=parse_constraints(record, count),
        ends=(_index(record.get("first")), _index(record.get("last"))),
        references=parse_orders(record, "references", count),
        permutations=parse_orders(record, "permutations", count),
        id=record.get("id"),
        group=record.get("group"),
    )
    located = documents.are_listed and documents.look_up(texts, origins or [Origin()] * count)
    return replace(extract, **located) if located else extract


def _index(value: Any) -> int | None:
    return None if value is None else int(value)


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


Given = TypeVar("Given")
Read = TypeVar("Read")


# It is never changed in place. It is not frozen only because that is slow to make, and a job makes millions.
@dataclass(slots=True, unsafe_hash=True)
class Extract:
    """`Extract(["One.", "Two."])` holds bare sentences. Set the other fields through `from_record`, which checks them.

    Attributes:
        sentences: the texts to order.
        origins: one for each sentence, or empty if nothing is known.
        documents: the sentences of each source document; empty for one whose text was not given.
        before: pairs (u, v) that force u before v, with `first` and `last` spelt out.
        ends: the record's `first` and `last`, which also hold against sentences that are inserted.
        references: the acceptable orders, if stated.
        permutations: other orders, to tell the right one from.
        similarities: how like each sentence is to the one that its origin names; empty if all are word for word.
    """

    sentences: Sequence[str]
    id: Any = None
    group: Any = None
    origins: tuple[Origin, ...] = ()
    documents: tuple[tuple[str, ...], ...] = ()
    document_ids: tuple[str, ...] = ()
    before: tuple[tuple[int, int], ...] = ()
    ends: tuple[int | None, int | None] = (None, None)
    references: tuple[tuple[int, ...], ...] = ()
    permutations: tuple[tuple[int, ...], ...] = ()
    similarities: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        self.sentences = as_texts(self.sentences)

    def __len__(self) -> int:
        return len(self.sentences)

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "Extract":
        """Check a record, as in a line of JSON Lines, and find its sentences in their documents."""
        return parse_record(record)

    @property
    def right_orders(self) -> tuple[tuple[int, ...], ...]:
        """The orders that count as right in a corpus: the references, or else the order that it is stored in."""
        return self.references or (tuple(range(len(self))),)

    @property
    def right_text(self) -> list[str]:
        """The sentences in the first of `right_orders`."""
        return [self.sentences[index] for index in self.right_orders[0]]

    def as_stated(self, record: Mapping[str, Any]) -> "Extract":
        """Return it in the `order` of its record, if that has a list by that name."""
        order = None if isinstance(record.get("order"), str | int | float) else stated_order(record, len(self))
        return self if order is None else self.rearranged(order)

    def rearranged(self, order: Sequence[int]) -> "Extract":
        """Return a copy with only the sentences in `order`, stored in that order. Its `references` keep the answer."""
        new_index: dict[int | None, int] = {old: new for new, old in enumerate(order)}

        def renumbered(orders: Iterable[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
            return tuple(tuple(new_index[old] for old in each if old in new_index) for each in orders)

        return replace(
            self,
            sentences=[self.sentences[old] for old in order],
            origins=tuple(self.origins[old] for old in order) if self.origins else (),
            similarities=tuple(self.similarities[old] for old in order) if self.similarities else (),
            before=tuple((pair[0], pair[1]) for pair in renumbered(self.before) if len(pair) == 2),
            ends=(new_index.get(self.ends[0]), new_index.get(self.ends[1])),
            references=renumbered(self.right_orders),
            permutations=renumbered(self.permutations),
        )


ExtractLike = Extract | Mapping[str, Any] | Sequence[str]


def as_extract(value: ExtractLike, date_format: str | None = None) -> Extract:
    """Check a record or a list of sentences. An extract is returned as it is."""
    if isinstance(value, Extract):
        return value
    return parse_record(value if isinstance(value, OBJECT_TYPES) else {"sentences": value}, date_format)


def as_extracts(values: Iterable[ExtractLike]) -> Iterator[Extract]:
    return numbered(as_extract, values)


def numbered(read: Callable[[Given], Read], values: Iterable[Given]) -> Iterator[Read]:
    """Apply `read` to each value lazily, with the extract's number in any error."""
    if isinstance(values, str | bytes | os.PathLike | Mapping | Extract):
        raise InputError(f"expected an iterable of extracts, got one {type(values).__name__}")

    def read_one(number: int, value: Given) -> Read:
        try:
            return read(value)
        except InputError as error:
            raise type(error)(f"extract {number}: {error}") from None

    return starmap(read_one, enumerate(values))
