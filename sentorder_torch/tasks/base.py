"""What all tasks share: the steps from a text to its result, for one text or for many.

    text --read--> extract --prepare--> request --compute, a batch at a time--> output --result--> result

A job takes the same steps, but `prepare`s the records of a file, and writes `columns` in place of results.
"""

import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, Literal, TypeVar, get_args

from ..data.batch import Batch
from ..data.batching import in_batches
from ..data.extract import Extract
from ..errors import InputError, RunError, SentorderWarning, WarnOnce, check_choice, in_python_terms, python_terms
from ..io.objects import beside_dates, rows_of
from ..io.texts import Fields, TextReader
from ..models.ensemble import Ensemble

OnError = Literal["fail", "skip", "keep"]
Request = TypeVar("Request")
"""What `compute` must know of a text, beside its tensors."""
Output = TypeVar("Output")
"""What `compute` gives for a text. It must be cheap to pass to another process."""
Answer = TypeVar("Answer")
"""What a Python caller gets for a text."""


class Task(ABC, Generic[Request, Output, Answer]):
    """One thing that a model does with texts. An instance serves one call or job, and gives each warning once.

    Attributes:
        added: the fields that a job adds to each record.
        reads_words: a batch must hold words, even if no expert reads them.
        reads_generations: a string is read without its markup, code, greeting and sign-off.
        returns_text: a result holds the text, and so gives it back in the form that it came in.
    """

    added: tuple[str, ...] = ()
    reads_words = False
    reads_generations = False
    returns_text = False

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble

    @abstractmethod
    def prepare(self, extract: Extract, record: Mapping[str, Any]) -> tuple[Extract, Request]:
        """Return the extract to compute on and its request, or raise `InputError`. `record` has the text's fields."""

    @abstractmethod
    def compute(self, batch: Batch, requests: Sequence[Request]) -> Iterable[Output]:
        """Return an output for each extract of a batch. Only this step uses the model's device."""

    @abstractmethod
    def result(self, extract: Extract, request: Request, output: Output) -> Answer: ...

    @abstractmethod
    def unread_result(self, reader: TextReader, text: Any, error: str) -> Answer:
        """Return what `on_error="keep"` gives for a text that cannot be read."""

    def columns(self, extracts: Sequence[Extract], outputs: Sequence[Output]) -> dict[str, Sequence[Any]]:
        """Return the values of each of the `added` fields."""
        return {}

    def read(self, reader: TextReader, text: Any, dates: Any) -> tuple[tuple[Extract, Request], Fields]:
        """Read and prepare a text as a Python caller holds it. Also return the fields that its result gains."""
        # Dates are given for the sentences as they were written.
        extract, fields = reader.take(
            reader.as_judged(text) if self.reads_generations and dates is None else text, dates
        )
        record = text if isinstance(text, Mapping) else {}
        return self.prepare(extract, record), fields if self.returns_text else None

    def run_batch(self, prepared: Sequence[tuple[Extract, Request]]) -> list[Answer]:
        """Return the results of prepared texts, which are computed as one batch."""
        extracts, requests = zip(*prepared, strict=True)
        outputs = self.ensemble.on_device(self.compute, self.ensemble.batch(extracts, self.reads_words), requests)
        return list(map(self.result, extracts, requests, outputs))

    def run(self, prepared: Iterable[tuple[Extract, Request]], batch_memory: float | None = None) -> Iterator[Answer]:
        """Yield the results of any number of prepared texts: lazily, within the memory budget, and in input order."""
        return in_batches(self.run_batch, prepared, lambda each: each[0], self.ensemble.budget(batch_memory))

    def call(self, reader: TextReader, text: Any) -> Answer:
        """Return the result for one text of a Python caller."""
        with in_python_terms():
            prepared, fields = self.read(reader, text, reader.dates)
        return _with_fields(self.run_batch([prepared])[0], fields)

    def call_many(
        self, reader: TextReader, name: str, texts: Iterable[Any], on_error: OnError, batch_memory: float | None = None
    ) -> Iterator[Answer]:
        """Yield the result for each of a Python caller's texts. `name` is that of the caller's argument."""
        check_choice("on_error", on_error, get_args(OnError))
        rows = rows_of(name, texts)
        if reader.dates is None:
            dated: Iterator[tuple[Any, Any]] = ((text, None) for text in rows)
        else:
            dated = beside_dates(rows, rows_of("lists of dates", reader.dates))
        # Texts are read a chunk ahead of their results. Each leaves here its result's fields, or its kept result.
        waiting = deque[tuple[Fields, Answer | None]]()

        def prepared() -> Iterator[tuple[Extract, Request]]:
            has_warned = False
            for number, (text, dates) in enumerate(dated):
                try:
                    request, fields = self.read(reader, text, dates)
                except InputError as error:
                    reason = python_terms(str(error))
                    if on_error == "fail" or isinstance(error, RunError):
                        raise type(error)(f"extract {number}: {reason}") from None
                    if not has_warned:
                        _warn_of_unread(number, reason, on_error)
                        has_warned = True
                    if on_error == "keep":
                        waiting.append((None, self.unread_result(reader, text, reason)))
                else:
                    waiting.append((fields, None))
                    yield request

        return _in_input_order(self.run(prepared(), batch_memory), waiting)


AnyTask = Task[Any, Any, Any]


def _in_input_order(results: Iterator[Answer], waiting: deque[tuple[Fields, Answer | None]]) -> Iterator[Answer]:
    """Give each result its fields, and put the results of the kept texts back among them."""
    for result in results:
        fields, kept = waiting.popleft()
        while kept is not None:
            yield kept
            fields, kept = waiting.popleft()
        yield _with_fields(result, fields)
    yield from (kept for _, kept in waiting if kept is not None)


def _with_fields(result: Answer, fields: Fields) -> Answer:
    return replace(result, **fields) if fields else result  # type: ignore[type-var]


def _warn_of_unread(number: int, reason: str, on_error: OnError) -> None:
    fate = "left out" if on_error == "skip" else "given no answer"
    message = f"extract {number}: {reason}; it is {fate}, as any later faulty one will be"
    warnings.warn(message, SentorderWarning, stacklevel=2)


def unfamiliar_text_warning(consequence: str) -> WarnOnce:
    return WarnOnce(
        f"at least one text is unlike those that the model was trained on (another language?), so {consequence}; "
        "fit one on texts like yours, with the recipe lexical"
    )


def another_language_warning(consequence: str) -> WarnOnce:
    return WarnOnce(
        f"at least one text is in a language that the model does not know, so {consequence}; "
        "fit one on texts like yours, with the recipe lexical"
    )


def no_opinion_warning(ensemble: Ensemble, consequence: str) -> WarnOnce:
    needs = "; ".join(
        f"{expert.name} needs {expert.needs}" if weight else f"{expert.name} has weight 0"
        for expert, weight in zip(ensemble.experts, ensemble.weights.tolist(), strict=True)
    )
    return WarnOnce(f"no expert had an opinion on at least one extract, so {consequence}: {needs}")
