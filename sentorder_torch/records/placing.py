"""Giving sentences the origins of the places where they were found."""

from collections.abc import Sequence
from typing import NamedTuple

from ..text.matching import Match, parted_at
from .dates import UNDATED, Span
from .origin import Origin


class Placed(NamedTuple):
    """The fields of an `Extract` that change."""

    origins: tuple[Origin, ...]
    documents: tuple[tuple[str, ...], ...]
    similarities: tuple[float, ...]


def placed(
    origins: Sequence[Origin],
    matches: Sequence[Match | None],
    documents: Sequence[tuple[str, ...]],
    dates: Sequence[Span],
) -> Placed:
    """Replace each origin that has a match. A date that came with a sentence stands, and owes nothing to the match."""
    new_origins = list(origins)
    new_documents = list(documents)
    similarities = [1.0] * len(origins)
    for number in {match.document for match in matches if match}:
        own = {index: match for index, match in enumerate(matches) if match and match.document == number}
        if any(origin.document == number and not match for origin, match in zip(origins, matches, strict=True)):
            positions = [match.position for match in own.values()]  # a stated index counts the sentences as they are
        else:
            new_documents[number], positions = parted_at(documents[number], list(own.values()))
        for (index, match), position in zip(own.items(), positions, strict=True):
            is_dated = origins[index].date != UNDATED
            new_origins[index] = Origin(number, position, origins[index].date if is_dated else dates[number])
            similarities[index] = 1.0 if is_dated else round(match.similarity, 3)
    are_exact = min(similarities, default=1) == 1
    return Placed(tuple(new_origins), tuple(new_documents), () if are_exact else tuple(similarities))
