"""Pairing each prediction with the record that states its right order."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from ..data.extract import Extract
from ..data.permutations import id_text, identities
from ..data.values import describe_keys
from .record import Record


class BareOrder(Record):
    """An order from Python, with no id. It is for the reference in the same place."""


class Pair(NamedTuple):
    prediction: Record
    given: Extract  # what the prediction's indices count in
    right: Extract


def paired(predictions: Iterable[Record], corpus: Iterable[Record] | None) -> Iterator[Pair]:
    """Pair each prediction with the corpus's record of the same id, or without ids of the same place.

    Without a corpus, a prediction must state its own `references`.
    """
    if corpus is None:
        for prediction in predictions:
            if not prediction.fields.get("references"):
                raise prediction.error(
                    "the right order is not stated: give the corpus as --reference, "
                    'or order the output of "sentorder convert --shuffle"'
                )
            extract = prediction.extract()
            yield Pair(prediction, extract, extract)
        return
    for prediction, truth in _joined(predictions, corpus):
        right = truth.extract()
        can_go_by_place = right.id is None or "sentences" in prediction.fields or isinstance(prediction, BareOrder)
        if prediction.fields.get("id") is None and not can_go_by_place:
            raise prediction.error(
                f'the record has no "id" to match it by; its fields are {describe_keys(prediction.fields)}'
            )
        given = prediction.extract() if "sentences" in prediction.fields else right
        if sorted(identities(given)) != sorted(identities(right)):
            raise prediction.error(f"its sentences are not those of its reference, {truth.place}")
        yield Pair(prediction, given, right)


def _joined(predictions: Iterable[Record], corpus: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield each prediction with its reference. Only references that come before their turn are held in memory."""
    ours, theirs = iter(predictions), iter(corpus)
    our_head, their_head = list(islice(ours, 1)), list(islice(theirs, 1))
    if their_head and their_head[0].plain_text:  # a system may answer its empty lines, or not
        ours = filterfalse(_is_empty, chain(our_head, ours))
        theirs = filterfalse(_is_empty, chain(their_head, theirs))
        our_head, their_head = list(islice(ours, 1)), list(islice(theirs, 1))
    by_id = all(record.fields.get("id") is not None for record in our_head + their_head)
    references = _keyed(chain(their_head, theirs), by_id)
    waiting: dict[str, Record] = {}
    for key, prediction in _keyed(chain(our_head, ours), by_id):
        while key not in waiting:
            found = next(references, None)
            if found is None:
                raise prediction.error(f"the reference corpus has no record {key}")
            waiting[found[0]] = found[1]
        yield prediction, waiting.pop(key)
    for key, record in chain(waiting.items(), references):
        raise record.error(f"there is no prediction for the record {key}")


def _is_empty(record: Record) -> bool:
    held = record.fields.get("sentences", record.fields.get("order"))
    return record.fields.get("id") is None and isinstance(held, list) and not held


def _keyed(records: Iterable[Record], by_id: bool) -> Iterator[tuple[str, Record]]:
    seen = set()
    for number, record in enumerate(records, 1):
        if not by_id:
            yield f"number {number}", record
            continue
        if record.fields.get("id") is None:
            raise record.error('the record has no "id" to match it by, though the first one has')
        key = f"with id {id_text(record.fields['id'])!r}"
        if key in seen:
            raise record.error(f"this is the second record {key}")
        seen.add(key)
        yield key, record
