"""Pairing each predicted order with its stated references."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..errors import located
from ..extract import Extract
from ..io.reader import Record
from ..record import describe_keys, parse_order


class Comparison(NamedTuple):
    orders: list[list[int]]
    """The prediction, once for each reference, in that reference's indices."""
    references: Sequence[Sequence[int]]
    unshuffled: bool
    """Was the system's input already in a right order?"""


def compare(predictions: Iterable[Record], corpus: Iterable[Record] | None, order_field: str) -> Iterator[Comparison]:
    """Against the corpus's record with the same id (or place, without ids); else against its own `references`."""
    if corpus is None:
        for prediction in predictions:
            extract = prediction.extract()
            if not extract.references:
                raise prediction.error(
                    "the right order is not stated: give --reference CORPUS, "
                    'or order the output of "sentorder convert --shuffle"'
                )
            yield _comparison(prediction, extract, extract, order_field)
    else:
        for prediction, truth in _joined(predictions, corpus):
            right = truth.extract()
            yield _comparison(
                prediction,
                prediction.extract() if "sentences" in prediction.fields else right,
                right,
                order_field,
            )


def _comparison(prediction: Record, given: Extract, right: Extract, order_field: str) -> Comparison:
    is_plain_text = prediction.line is None
    if is_plain_text:
        order: Sequence[int] = range(len(given))
    elif order_field not in prediction.fields:
        raise prediction.error(f'the record has no "{order_field}"; its fields are {describe_keys(prediction.fields)}')
    else:
        with located(prediction.place):
            order = parse_order(order_field, prediction.fields[order_field], len(given))
    ours, theirs = _identities(given), _identities(right)
    if ours != theirs and sorted(ours) != sorted(theirs):
        raise prediction.error("its sentences are not those of its reference")
    predicted = [ours[index] for index in order]
    references = right.right_orders
    unshuffled = not is_plain_text and any(ours == [theirs[index] for index in each] for each in references)
    return Comparison([_as_indices(predicted, theirs, each) for each in references], references, unshuffled)


def _identities(extract: Extract) -> list[str]:
    """Sentences with the same text are interchangeable. One without text is known by its origin."""
    if all(extract.sentences) or not extract.origins:
        return list(extract.sentences)
    names = [*extract.document_ids, None]
    return [
        text or f"\0{names[document], position, date}"
        for text, (document, position, date) in zip(extract.sentences, extract.origins, strict=True)
    ]


def _as_indices(predicted: list[str], stored: list[str], reference: Sequence[int]) -> list[int]:
    """The k-th copy of a sentence in the prediction stands for its k-th copy in the reference."""
    waiting = defaultdict(list)
    for index in reversed(reference):
        waiting[stored[index]].append(index)
    return [waiting[sentence].pop() for sentence in predicted]


def _joined(predictions: Iterable[Record], corpus: Iterable[Record]) -> Iterator[tuple[Record, Record]]:
    """Files in the same order stream; a reference is held only while its prediction is still to come."""
    ours, theirs = iter(predictions), iter(corpus)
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


def _keyed(records: Iterable[Record], by_id: bool) -> Iterator[tuple[str, Record]]:
    seen = set()
    for number, record in enumerate(records, 1):
        if not by_id:
            yield f"number {number}", record
            continue
        if record.fields.get("id") is None:
            raise record.error('the record has no "id" to match it by, though the first one has')
        key = f"with id {str(record.fields['id'])!r}"
        if key in seen:
            raise record.error(f"this is the second record {key}")
        seen.add(key)
        yield key, record
