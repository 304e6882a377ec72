"""When two sentences, or two texts, count as the same."""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from ..extract import Extract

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


def texts_of(extract: Extract, orders: Iterable[Sequence[int]]) -> list[Text]:
    known = identities(extract)
    return [tuple(map(known.__getitem__, order)) for order in orders]


def right_texts(extract: Extract) -> list[Text]:
    return texts_of(extract, extract.right_orders)


def digest(texts: Iterable[Text]) -> int:
    """64 bits that depend on the texts, and not on the order they are listed in."""
    return int.from_bytes(blake2b(json.dumps(sorted(texts)).encode(), digest_size=8).digest())
