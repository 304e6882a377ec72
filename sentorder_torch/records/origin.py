"""Where a sentence came from."""

from typing import NamedTuple

from .dates import UNDATED, Span

UNKNOWN = -1


class Origin(NamedTuple):
    """A sentence's document, its place there and its date, as far as they are known."""

    document: int = UNKNOWN  # index into `Extract.documents`
    position: int = UNKNOWN  # in that document, from 0
    date: Span = UNDATED
