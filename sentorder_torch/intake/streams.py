"""Passing a stream of texts through a model, and setting aside those that it cannot take."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from ..errors import InputError, RunError, SentorderWarning, check_choice, python_terms
from .texts import Fields

OnError = Literal["fail", "skip", "keep"]
Request = TypeVar("Request")
Answer = TypeVar("Answer")


class _Note(NamedTuple):
    """Something to do when the answers reach a place. A plain list of sentences needs none."""

    place: int
    fields: Fields
    stand_in: Any = None
    """Without fields, it comes before the answer at that place."""


def answers(
    values: Iterable[Any],
    read: Callable[[Any], tuple[Request, Fields]],
    work: Callable[[Iterator[Request]], Iterator[Answer]],
    stand_in: Callable[[Any, str], Answer],
    on_error: OnError,
) -> Iterator[Answer]:
    """Read each value, and give what `work` makes of it, with the fields that reading found: lazily, and in order.

    Args:
        stand_in: makes the answer that `"keep"` gives, from a value that cannot be read and the reason.
    """
    check_choice("on_error", on_error, get_args(OnError))
    notes = deque[_Note]()

    def requests() -> Iterator[Request]:
        failures = 0
        for number, value in enumerate(values):
            try:
                request, fields = read(value)
            except InputError as error:
                reason = python_terms(str(error))
                if on_error == "fail" or isinstance(error, RunError):
                    raise type(error)(f"extract {number}: {reason}") from None
                if not failures:
                    _warn_of_first(number, reason, on_error)
                if on_error == "keep":
                    notes.append(_Note(number - failures, None, stand_in(value, reason)))
                failures += 1
                continue
            if fields:
                notes.append(_Note(number - failures, fields))
            yield request

    return _with_notes(work(requests()), notes)


def with_fields(answer: Any, fields: Fields) -> Any:
    return replace(answer, **fields) if fields else answer


def _with_notes(answers: Iterator[Answer], notes: deque[_Note]) -> Iterator[Answer]:
    for place, answer in enumerate(answers):
        while notes and notes[0].place == place:
            note = notes.popleft()
            if note.fields is None:
                yield note.stand_in
            answer = with_fields(answer, note.fields)
        yield answer
    yield from (note.stand_in for note in notes)


def _warn_of_first(number: int, reason: str, on_error: OnError) -> None:
    fate = "left out" if on_error == "skip" else "given no answer"
    message = f"extract {number}: {reason}; it is {fate}, as any later faulty one will be"
    warnings.warn(message, SentorderWarning, stacklevel=2)
