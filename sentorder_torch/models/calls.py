"""Each of `Orderer`'s tasks as a call on what a user holds: an `Intake` reads the texts, and a run answers them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic

from ..errors import InputError, in_python_terms
from ..intake.columns import beside_dates, plain, rows_of
from ..intake.streams import Answer, OnError, Request, answers, with_fields
from ..intake.texts import Fields, Intake, stated_order
from ..records.extract import Extract
from ..records.results import Checked, Given, Insertion, Result
from ..records.values import describe
from . import checking, inserting
from .ordering import OrderingRun
from .scoring import Candidates, ScoringRun


class Call(ABC, Generic[Request, Answer]):
    """Answers one text or many. A subclass says how a text becomes a request, and who answers the requests."""

    def __init__(self, intake: Intake) -> None:
        self.intake = intake

    def one(self, value: Any) -> Answer:
        with in_python_terms():
            request, fields = self.read(value, self.intake.dates)
        answer: Answer = with_fields(self.work_on_one(request), fields)
        return answer

    def many(self, name: str, values: Iterable[Any], on_error: OnError) -> Iterator[Answer]:
        """`name` is that of the argument that holds the values."""
        rows = rows_of(name, values)
        if self.intake.dates is None:
            return answers(rows, self.read, self.work, self.stand_in, on_error)
        pairs = beside_dates(rows, rows_of("lists of dates", self.intake.dates))
        return answers(
            pairs, lambda pair: self.read(*pair), self.work, lambda pair, why: self.stand_in(pair[0], why), on_error
        )

    def work_on_one(self, request: Request) -> Answer:
        return next(self.work(iter([request])))

    @abstractmethod
    def read(self, value: Any, dates: Any = None) -> tuple[Request, Fields]: ...

    @abstractmethod
    def work(self, requests: Iterator[Request]) -> Iterator[Answer]: ...

    @abstractmethod
    def stand_in(self, value: Any, error: str) -> Answer:
        """Return what `on_error="keep"` gives for a text that cannot be read."""


class Ordering(Call[Extract, Result]):
    def __init__(self, run: OrderingRun, intake: Intake, batch_memory: float | None = None) -> None:
        super().__init__(intake)
        self.run = run
        self.batch_memory = batch_memory

    def read(self, value: Any, dates: Any = None) -> tuple[Extract, Fields]:
        extract, fields = self.intake.take(value, dates)
        return self.run.check(extract), fields

    def work(self, requests: Iterator[Extract]) -> Iterator[Result]:
        return self.run.results_in_batches(requests, self.batch_memory)

    def work_on_one(self, request: Extract) -> Result:
        return self.run.results([request])[0]

    def stand_in(self, value: Any, error: str) -> Result:
        sentences, given = self.intake.as_it_came(value)
        return Result(list(range(len(sentences))), sentences, error=error, given=given)


class Scoring(Call[Candidates, float]):
    """With `judges`, a string is read as a generation."""

    def __init__(self, run: ScoringRun, intake: Intake, judges: bool) -> None:
        super().__init__(intake)
        self.run = run
        self.judges = judges

    def read(self, value: Any, dates: Any = None) -> tuple[Candidates, Fields]:
        # Dates are given for the sentences as they were written.
        extract, _ = self.intake.take(self.intake.as_judged(value) if self.judges and dates is None else value, dates)
        return (self.run.panel.check(extract), [stated_order(value, len(extract))]), None

    def work(self, requests: Iterator[Candidates]) -> Iterator[float]:
        return (scores[0] for scores in self.run.scores_in_batches(requests))

    def stand_in(self, value: Any, error: str) -> float:
        return math.nan


class Checking(Call[checking.Request, Checked]):
    def __init__(self, run: checking.CheckingRun, intake: Intake, opens: bool) -> None:
        super().__init__(intake)
        self.run = run
        self.opens = opens

    def read(self, value: Any, dates: Any = None) -> tuple[checking.Request, Fields]:
        extract, _ = self.intake.take(self.intake.as_judged(value), dates)
        return (self.run.panel.check(_as_stated(value, extract)), self.opens), None

    def work(self, requests: Iterator[checking.Request]) -> Iterator[Checked]:
        return self.run.results_in_batches(requests)

    def stand_in(self, value: Any, error: str) -> Checked:
        sentences, _ = self.intake.as_it_came(value)
        return Checked(sentences, [], list(range(len(sentences))), [], math.nan, error)


class Inserting(Call[inserting.Request, Insertion]):
    """Its values are pairs of a text and its new sentences."""

    def __init__(self, run: inserting.InsertingRun, intake: Intake) -> None:
        super().__init__(intake)
        self.run = run

    def read(self, value: Any, dates: Any = None) -> tuple[inserting.Request, Fields]:
        text, new_sentences = _as_pair(value)
        old, fields = self.intake.take(text)
        old = _as_stated(text, old)
        new, of_new = self.intake.take_new(new_sentences)
        of_old = (fields or {}).get("given")
        request = self.run.check(old, new)
        if not any(given is not None and given.items is not None for given in (of_old, of_new)):
            return request, fields
        items = (*_items(old, of_old), *_items(new, of_new))
        return request, {"given": Given(items, of_old and of_old.gaps)}

    def work(self, requests: Iterator[inserting.Request]) -> Iterator[Insertion]:
        return self.run.results_in_batches(requests)

    def stand_in(self, value: Any, error: str) -> Insertion:
        sentences, given = self.intake.as_it_came(value[0] if isinstance(value, list | tuple) and value else None)
        return Insertion(list(range(len(sentences))), sentences, [], [], error, given)


def _as_stated(value: Any, extract: Extract) -> Extract:
    """Put a record's sentences in its `order`, if it has one."""
    order = stated_order(value, len(extract))
    return extract if isinstance(order, range) else extract.rearranged(order)


def _as_pair(value: Any) -> tuple[Any, Any]:
    pair = plain(value)
    if isinstance(pair, str | Mapping) or not hasattr(pair, "__len__") or len(pair) != 2:
        raise InputError(f"expected a pair of a text and its new sentences, got {describe(value)}")
    text, new_sentences = pair
    return text, new_sentences


def _items(extract: Extract, given: Given | None) -> tuple[Any, ...]:
    return tuple(extract.sentences) if given is None or given.items is None else given.items
