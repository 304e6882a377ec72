"""When two sentences, or two texts, count as the same."""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from ..records.extract import Extract
from ..records.orders import inverse

Text = tuple[str, ...]


def identities(extract: Extract) -> Sequence[str]:
    """Sentences with the same text are interchangeable. One without text is known by its origin."""
    if all(extract.sentences) or not extract.origins:
        return extract.sentences
    names = [*extract.document_ids, None]
    return [
        text or f"\0{names[document], position, date}"
        for text, (document, position, date) in zip(extract.sentences, extract.origins, strict=True)
    ]


def id_text(value: object) -> str | None:
    """1, 1.0 and "1" are one id."""
    return None if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def texts_of(extract: Extract, orders: Iterable[Sequence[int]]) -> list[Text]:
    known = identities(extract)
    return [tuple(map(known.__getitem__, order)) for order in orders]


def right_texts(extract: Extract) -> list[Text]:
    return texts_of(extract, extract.right_orders)


class Task(NamedTuple):
    """One text of a benchmark, however it is stored."""

    group: object
    texts: bytes  # a hash of its references and rivals
    context: bytes  # a hash of all else that a system or the statistics may use


def task_of(extract: Extract, rivals: Iterable[Text] = ()) -> Task:
    right = extract.right_orders[0]
    names, ranks = [*extract.document_ids, None], inverse(right)
    origins = [extract.origins[index] for index in right] if extract.origins else []
    context = [
        [(names[document], position, date) for document, position, date in origins],
        sorted(filter(None, extract.documents)),
        sorted((ranks[u], ranks[v]) for u, v in extract.before),
        str(extract.group),
    ]
    return Task(extract.group, digest(sorted([*right_texts(extract), *rivals])), digest(context))


def digest(value: object) -> bytes:
    return blake2b(json.dumps(value).encode(), digest_size=8).digest()
