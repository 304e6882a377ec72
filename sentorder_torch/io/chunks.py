"""A chunk's records, behind one face whether they were read in bulk or one by one."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ..data.extract import Extract
from .inputs import Chunk, read_in_bulk
from .record import Record


class Parsed:
    """The records of a chunk, by index.

    Args:
        tries_bulk: read the chunk in bulk if it allows. That saves time only if `records` is then seldom asked for.
    """

    fields: list[dict[str, Any]]
    """Each record's fields, under the user's names."""
    extract: Callable[[int], Extract]
    """Gives the extract of a record, or raises an `InputError` with the cause and not the place."""
    lines: list[bytes] | None = None
    """Each record's JSON as it was written, if the chunk was read in bulk."""

    def __init__(self, chunk: Chunk, tries_bulk: bool) -> None:
        self.chunk = chunk
        if tries_bulk and (bare := read_in_bulk(chunk)) is not None:
            self.fields = bare.fields
            self.extract = bare.extracts.__getitem__
            self.lines = bare.lines
        else:
            records = self.records  # a closure over `self` would be a cycle, and jobs seldom collect those
            self.fields = [record.fields for record in records]
            self.extract = lambda index: records[index].unplaced_extract()

    @cached_property
    def records(self) -> list[Record]:
        """The records with their places in the file. A chunk that was read in bulk is parsed again for them."""
        return list(self.chunk.records())
