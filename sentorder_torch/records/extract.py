"""An extract: the sentences to order, and what is known of where they came from."""

import os
import reprlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cache
from itertools import repeat, starmap
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError
from .dates import UNDATED, Span

UNKNOWN = -1

Read = TypeVar("Read")


class Origin(NamedTuple):
    """Where one sentence came from."""

    document: int = UNKNOWN  # index into `Extract.documents`
    position: int = UNKNOWN  # in that document, from 0
    date: Span = UNDATED


@dataclass(frozen=True, slots=True)
class Extract:
    """`Extract(["One.", "Two."])` holds bare sentences. Set the other fields through `from_record`, which checks them.

    Attributes:
        sentences: the texts to order.
        origins: one for each sentence, or empty if nothing is known.
        documents: the sentences of each source document; empty for one whose text was not given.
        before: pairs (u, v) that force u before v, with `first` and `last` spelt out.
        references: the acceptable orders, if stated.
        permutations: other orders, to tell the right one from.
    """

    sentences: Sequence[str]
    _: KW_ONLY
    origins: tuple[Origin, ...] = ()
    documents: tuple[tuple[str, ...], ...] = ()
    document_ids: tuple[str, ...] = ()
    before: tuple[tuple[int, int], ...] = ()
    references: tuple[tuple[int, ...], ...] = ()
    permutations: tuple[tuple[int, ...], ...] = ()
    id: Any = None
    group: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sentences", as_texts(self.sentences))

    def __len__(self) -> int:
        return len(self.sentences)

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "Extract":
        """Check a record, as in a line of JSON Lines, and find its sentences in their documents."""
        return _parser()(record, None)

    @classmethod
    def _many(cls, texts: Sequence[Sequence[str]]) -> list["Extract"]:
        """Of bare sentences that are known to be strings. Filled a field at a time, which is several times as fast."""
        extracts = list(map(object.__new__, repeat(cls, len(texts))))
        for each in fields(cls):
            values = map(tuple, texts) if each.name == "sentences" else repeat(each.default)
            deque(map(getattr(cls, each.name).__set__, extracts, values), 0)
        return extracts

    @property
    def right_orders(self) -> tuple[tuple[int, ...], ...]:
        """As a corpus text: its references, or else the order it is stored in."""
        return self.references or (tuple(range(len(self))),)

    @property
    def right_text(self) -> list[str]:
        """The sentences in the first of `right_orders`."""
        return [self.sentences[index] for index in self.right_orders[0]]

    def rearranged(self, order: Sequence[int]) -> "Extract":
        """The corpus text with only the sentences in `order`, stored in that order; `references` keeps the answer."""
        new_index = {old: new for new, old in enumerate(order)}

        def renumbered(orders: Iterable[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
            return tuple(tuple(new_index[old] for old in each if old in new_index) for each in orders)

        return replace(
            self,
            sentences=[self.sentences[old] for old in order],
            origins=tuple(self.origins[old] for old in order) if self.origins else (),
            before=tuple((pair[0], pair[1]) for pair in renumbered(self.before) if len(pair) == 2),
            references=renumbered(self.right_orders),
            permutations=renumbered(self.permutations),
        )


ExtractLike = Extract | Mapping[str, Any] | Sequence[str]


def as_extract(value: ExtractLike, date_format: str | None = None) -> Extract:
    if isinstance(value, Extract):
        return value
    return _parser()(value if isinstance(value, Mapping) else {"sentences": value}, date_format)


@cache
def _parser() -> Callable[[Mapping[str, Any], str | None], Extract]:
    from .parsing import parse_record

    return parse_record


def as_extracts(values: Iterable[ExtractLike]) -> Iterator[Extract]:
    return numbered(as_extract, values)


def numbered(read: Callable[[ExtractLike], Read], values: Iterable[ExtractLike]) -> Iterator[Read]:
    """Map lazily, with the extract's number in any error."""
    if isinstance(values, str | bytes | os.PathLike | Mapping | Extract):
        raise InputError(f"expected an iterable of extracts, got one {type(values).__name__}")

    def read_one(number: int, value: ExtractLike) -> Read:
        try:
            return read(value)
        except InputError as error:
            raise type(error)(f"extract {number}: {error}") from None

    return starmap(read_one, enumerate(values))


def as_texts(sentences: object) -> tuple[str, ...]:
    texts = tuple(as_list("sentences", sentences))
    if not all(map(isinstance, texts, repeat(str))):
        index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(f"sentences[{index}] must be a string, got {describe(texts[index])}")
    return texts


def as_list(name: str, value: Any) -> Sequence[Any]:
    if isinstance(value, (list, tuple)):
        return value
    if hasattr(value, "tolist") and isinstance(listed := value.tolist(), list):  # NumPy, pandas, torch
        return listed
    raise InputError(f"{name} must be a list, got {describe(value)}")


def describe(value: object) -> str:
    return "null" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"


def inverse(order: Sequence[int]) -> list[int]:
    """The ranks of an order."""
    return sorted(range(len(order)), key=order.__getitem__)


def places_in(text: Sequence[str], reference: Sequence[str]) -> list[int]:
    """`text` as an order of `reference`. The k-th copy of a sentence stands for its k-th copy there."""
    waiting = defaultdict(list)
    for place in reversed(range(len(reference))):
        waiting[reference[place]].append(place)
    return [waiting[sentence].pop() for sentence in text]
