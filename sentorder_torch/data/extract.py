"""An extract: the sentences to order and where they came from. Also how a record is checked and becomes one."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from itertools import chain, repeat, starmap
from typing import Any, TypeVar

from ..errors import InputError, SentorderWarning
from .dates import settle
from .documents import Documents, Origin
from .fields import STRUCTURE_KEYS, in_our_shape, record_key_warnings
from .values import (
    OBJECT_TYPES,
    as_list,
    as_texts,
    describe,
    describe_keys,
    parse_constraints,
    parse_orders,
    stated_order,
)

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


Given = TypeVar("Given")
Read = TypeVar("Read")


@dataclass(frozen=True, slots=True)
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
    _: KW_ONLY
    origins: tuple[Origin, ...] = ()
    documents: tuple[tuple[str, ...], ...] = ()
    document_ids: tuple[str, ...] = ()
    before: tuple[tuple[int, int], ...] = ()
    ends: tuple[int | None, int | None] = (None, None)
    references: tuple[tuple[int, ...], ...] = ()
    permutations: tuple[tuple[int, ...], ...] = ()
    id: Any = None
    group: Any = None
    similarities: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "sentences", as_texts(self.sentences))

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


def parse_record(record: Mapping[str, Any], date_format: str | None = None) -> Extract:
    """Check a record. Without a `date_format`, its own dates settle that; with "", nothing does."""
    return Extract(**extract_fields(record, date_format))


def as_extract(value: ExtractLike, date_format: str | None = None) -> Extract:
    """Check a record or a list of sentences. An extract is returned as it is."""
    if isinstance(value, Extract):
        return value
    return parse_record(value if isinstance(value, Mapping) else {"sentences": value}, date_format)


def as_extracts(values: Iterable[ExtractLike]) -> Iterator[Extract]:
    return numbered(as_extract, values)


def bare_extracts(texts: Sequence[Sequence[str]]) -> list[Extract]:
    """Make an extract of each list of sentences, which must already be known to be strings.

    They are filled a field at a time, with no step in Python for each, which is several times as fast.
    """
    extracts = list(map(object.__new__, repeat(Extract, len(texts))))
    for field in fields(Extract):
        values = map(tuple, texts) if field.name == "sentences" else repeat(field.default)
        deque(map(getattr(Extract, field.name).__set__, extracts, values), maxlen=0)
    return extracts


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
