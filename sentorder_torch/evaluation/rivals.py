"""The permutations that an original text is set against."""

import math
import random
from collections import Counter
from collections.abc import Sequence

from ..errors import InputError
from ..records.extract import Extract
from .identity import identities, right_texts, texts_of

DEFAULT_COUNT = 20


def drawn_rivals(extract: Extract, count: int, chance: random.Random) -> list[tuple[int, ...]]:
    """Up to `count` random orders. As texts, they differ from each other and from every reference."""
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
    """The record's `permutations`, less any that reads the same as a reference."""
    right, texts = right_texts(extract), texts_of(extract, extract.permutations)
    return [order for order, text in zip(extract.permutations, texts, strict=True) if text not in right]
