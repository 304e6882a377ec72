"""Judging predictions that were made elsewhere, from Python."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError, in_python_terms, located
from ..io.record import Record
from ..records.orders import inverse
from ..records.results import Result
from ..records.values import as_list
from .corpora import Corpus, Fields, place_in, records_of, rows_of
from .pairing import BareOrder, paired
from .predictions import evaluate_files
from .reports.report import Report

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
