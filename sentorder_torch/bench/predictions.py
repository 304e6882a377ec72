"""Scoring the orders that another system wrote."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..data.permutations import Text, id_text, own_rivals, right_texts, texts_of
from ..data.results import Result
from ..data.values import as_list, describe, describe_keys, inverse, parse_order
from ..errors import InputError, SentorderWarning, in_python_terms, located
from ..io.pairing import BareOrder, Pair, paired
from ..io.record import Record
from .corpora import Corpus, Fields, Task, place_in, records_of, rows_of, task_of
from .outcomes import Ordered, Outcome, Scored, discrimination_outcome, ordering_outcome
from .report import Report, make_report


@dataclass
class _File:
    """Reads one system's predictions, and keeps what it takes to line them up with another's."""

    name: str
    prefix: str
    tasks: list[Task] = field(default_factory=list)
    keys: list[tuple[bytes, str | None]] = field(default_factory=list)  # a hash of the texts, and the id
    usable: int = 0
    unshuffled: int = 0
    unshuffled_by_chance: float = 0
    plain_text: bool = False
    indexes_the_reference: bool = False

    def ordered(self, pair: Pair) -> Ordered:
        prediction, given, right = pair
        self.plain_text = prediction.plain_text
        self.indexes_the_reference = "sentences" not in prediction.fields
        stored = range(len(given))
        order = stored if prediction.plain_text else self._order(pair)
        (text, as_stored), references = texts_of(given, [order, stored]), right_texts(right)
        self._note(pair)
        if len(given) > 1:
            self.usable += 1
            self.unshuffled += as_stored in references
            self.unshuffled_by_chance += min(1, len(references) / math.factorial(min(len(set(text)), 20)))
        return Ordered(text, references)

    def scored(self, pair: Pair) -> Scored:
        prediction, given, right = pair
        listing = given if given.permutations else right
        texts, references = texts_of(listing, listing.permutations), right_texts(right)
        with located(prediction.place):
            scores = as_list(f"{self.prefix}scores", self._field(pair, "scores"))
        if len(scores) != len(texts):
            raise prediction.error(f"it has {len(scores)} scores for {len(texts)} permutations")
        rivals = [(text, score) for text, score in zip(texts, scores, strict=True) if text not in references]
        rival_texts = [text for text, _ in rivals]
        if right.permutations and sorted(rival_texts) != sorted(texts_of(right, own_rivals(right))):
            raise prediction.error("its permutations are not those of its reference")
        self._note(pair, rival_texts)
        if not rivals:
            return Scored(0, [])
        original = self._original_score(pair, dict(zip(texts, scores, strict=True)), references)
        return Scored(_number(pair, original), [_number(pair, score) for _, score in rivals])

    def warn_of_a_leak(self) -> None:
        """Ties fall back on input order, so input that is already right gives the answer away."""
        expected = self.unshuffled_by_chance
        suspicious = 0.9 * self.usable if self.plain_text else min(self.usable, expected + 4 * math.sqrt(expected) + 2)
        if self.usable and self.unshuffled >= suspicious:
            advice = (
                "the orders index the reference's sentences, so if they answer a blind file, give its key instead"
                if self.indexes_the_reference
                else 'these scores may be inflated; order the output of "sentorder convert --shuffle"'
            )
            message = f"{self.name}: {self.unshuffled} of {self.usable} texts are stored in their right order: {advice}"
            warnings.warn(message, SentorderWarning, stacklevel=2)

    def _original_score(self, pair: Pair, by_text: dict[Text, object], references: Sequence[Text]) -> object:
        fields = pair.prediction.fields
        if fields.get(f"{self.prefix}score") is not None:
            has_order = fields.get(f"{self.prefix}order") is not None
            (text,) = texts_of(pair.given, [self._order(pair) if has_order else range(len(pair.given))])
            by_text = {text: fields[f"{self.prefix}score"]} | by_text
        for reference in references:
            if reference in by_text:
                return by_text[reference]
        raise pair.prediction.error('the original has no score: give it as "score", or among the permutations')

    def _order(self, pair: Pair) -> Sequence[int]:
        with located(pair.prediction.place):
            return parse_order(f"{self.prefix}order", self._field(pair, "order"), len(pair.given))

    def _field(self, pair: Pair, name: str) -> object:
        fields = pair.prediction.fields
        if self.prefix + name not in fields:
            raise InputError(f'the record has no "{self.prefix}{name}"; its fields are {describe_keys(fields)}')
        return fields[self.prefix + name]

    def _note(self, pair: Pair, rivals: Sequence[Text] = ()) -> None:
        self.tasks.append(task_of(pair.right, rivals))
        self.keys.append((self.tasks[-1].texts, id_text(pair.right.id)))


def evaluate_files(files: Mapping[str, Iterable[Pair]], prefix: str, seed: int) -> Report:
    """Files whose first record has `scores` are judged on discrimination, and others on ordering."""
    outcomes: dict[str, Outcome] = {}
    first: _File | None = None
    protocol = ""
    for name, pairs in files.items():
        file = _File(name, prefix)
        kind, outcome = _judge(file, iter(pairs))
        if first is None:
            first, protocol = file, kind
        elif kind != protocol:
            raise InputError(f"one of {first.name} and {name} holds orders and the other scores; evaluate them apart")
        outcomes[name] = _lined_up(outcome, file, first)
    assert first is not None
    return make_report(protocol, outcomes, first.tasks, seed, {})


def _judge(file: _File, pairs: Iterator[Pair]) -> tuple[str, Outcome]:
    head = next(pairs, None)
    if head is None:
        raise InputError(f"{file.name} has no records")
    # A record to be ordered may carry "scores" of the user's own, such as an extractor's.
    has_scores, has_order = (file.prefix + name in head.prediction.fields for name in ("scores", "order"))
    if has_scores and (head.right.permutations or head.given.permutations or not has_order):
        return "discrimination", discrimination_outcome(map(file.scored, chain([head], pairs)))
    if not has_order and f"{file.prefix}score" in head.prediction.fields:
        raise head.prediction.error('it has one "score", but no "order" and no "scores" for its permutations')
    outcome = ordering_outcome(map(file.ordered, chain([head], pairs)))
    file.warn_of_a_leak()
    return "ordering", outcome


def _lined_up(outcome: Outcome, file: _File, first: _File) -> Outcome:
    """The outcome with its texts in the order of the first file's, as paired tests need."""
    if file.keys == first.keys:
        return outcome
    waiting: dict[tuple[bytes, str | None], list[int]] = {}
    for index, key in enumerate(file.keys):
        waiting.setdefault(key, []).append(index)
    rows = []
    for number, key in enumerate(first.keys, 1):
        if not waiting.get(key):
            raise InputError(f"{file.name} has no record with the id and texts of record {number} of {first.name}")
        rows.append(waiting[key].pop(0))
    if len(rows) < len(file.keys):
        raise InputError(f"{file.name} has {len(file.keys)} records, but {first.name} has {len(rows)}")
    return Outcome({name: each.of_texts(rows) for name, each in outcome.measures.items()}, outcome.details)


def _number(pair: Pair, score: object) -> float:
    if isinstance(score, bool) or not isinstance(score, int | float) or score != score:
        raise pair.prediction.error(f"a score must be a number, got {describe(score)}")
    try:
        return float(score)
    except OverflowError:
        raise pair.prediction.error("a score is too large for a 64-bit float") from None


Predictions = str | os.PathLike[str] | Iterable[Result | Mapping[str, Any] | Sequence[int] | Sequence[str]]


@in_python_terms()
def evaluate(
    predictions: Predictions | Mapping[str, Predictions],
    reference: Corpus | None = None,
    *,
    prefix: str = "",
    fields: Fields | None = None,
    seed: int = 0,
) -> Report:
    """Compare systems by the orders that they gave, or by their scores for permutations.

    Args:
        predictions: one system's, or each system's by name. They are a path; or records with `order` or `scores`,
            `Result`s, lists of sentences in the predicted order, or lists of indices into the reference's sentences.
        reference: the corpus or key, unless the predictions are records with `references`.
        prefix: what the names of the fields `order`, `score` and `scores` begin with.
        fields: as for `read_corpus`.

    >>> evaluate([["a", "c", "b"]], [["a", "b", "c"]]).results["system"]["first_accuracy"]["mean"]
    1.0
    """
    systems = predictions if isinstance(predictions, Mapping) else {"system": predictions}
    if not systems:
        raise InputError("no predictions were given")
    right = None if reference is None else list(records_of(reference, "reference", fields))
    files = {str(name): paired(_records(each, str(name), prefix, fields), right) for name, each in systems.items()}
    return evaluate_files(files, prefix, seed)


def _records(predictions: Predictions, name: str, prefix: str, fields: Fields | None) -> Iterator[Record]:
    if isinstance(predictions, str | os.PathLike):
        return records_of(predictions, name, fields)
    given = enumerate(rows_of(predictions, name))
    return records_of((_as_record(value, name, index, prefix) for index, value in given), name, fields)


def _as_record(value: Any, name: str, index: int, prefix: str) -> Any:
    """Leave a mapping or a paragraph as it is."""
    place = place_in(name, index)
    if isinstance(value, Mapping | str):
        return value
    if isinstance(value, Result):
        given = [value.sentences[each] for each in inverse(value.order)]
        return Record({"sentences": given, f"{prefix}order": value.order}, place)
    with located(place):
        items = as_list("a prediction", value)
    return items if items and isinstance(items[0], str) else BareOrder({f"{prefix}order": items}, place)
