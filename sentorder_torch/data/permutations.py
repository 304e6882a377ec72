"""When two sentences or texts count as the same, and the permutations that an original text is set against."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence

from ..errors import InputError
from .extract import Extract

Text = tuple[str, ...]


def identities(extract: Extract) -> Sequence[str]:
    """Return what tells each sentence from the others: its text, or if it has none, its origin."""
    if all(extract.sentences) or not extract.origins:
        return extract.sentences
    names = [*extract.document_ids, None]
    return [
        text or f"\0{names[document], position, date}"
        for text, (document, position, date) in zip(extract.sentences, extract.origins, strict=True)
    ]


def id_text(value: object) -> str | None:
    """Return an id as text, so that 1, 1.0 and "1" are the same."""
    return None if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def texts_of(extract: Extract, orders: Iterable[Sequence[int]]) -> list[Text]:
    known = identities(extract)
    return [tuple(map(known.__getitem__, order)) for order in orders]


def right_texts(extract: Extract) -> list[Text]:
    return texts_of(extract, extract.right_orders)


DEFAULT_COUNT = 20


def drawn_rivals(extract: Extract, count: int, chance: random.Random) -> list[tuple[int, ...]]:
    """Return up to `count` random orders. As texts, they differ from each other and from every reference."""
    if count < 1:
        raise InputError(f"the number of permutations must be 1 or more, got {count}")
    size, seen = len(extract), set(right_texts(extract))
    possible = math.factorial(size) // math.prod(map(math.factorial, Counter(identities(extract)).values()))
    wanted = min(count, possible - len(seen))
    rivals: list[tuple[int, ...]] = []
    while len(rivals) < wanted:
        order = tuple(chance.sample(extract.right_orders[0], size))
        (text,) = texts_of(extract, [order])
        if text not in seen:
            seen.add(text)
            rivals.append(order)
    return rivals


def own_rivals(extract: Extract) -> list[Sequence[int]]:
    """Return the record's `permutations`, less any that reads the same as a reference."""
    right, texts = right_texts(extract), texts_of(extract, extract.permutations)
    return [order for order, text in zip(extract.permutations, texts, strict=True) if text not in right]
