"""A corpus that can be read many times, in flat memory, from an iterable that can be read once."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from ..batches.buckets import chunked
from ..io.output import temporary_file
from ..records.extract import Extract, ExtractLike, as_extracts


class Corpus:
    """Iterate it as often as needed, one pass at a time."""

    def __init__(self, file: IO[bytes], chunks: int) -> None:
        self._file, self._chunks = file, chunks

    def __iter__(self) -> Iterator[Extract]:
        self._file.seek(0)
        for _ in range(self._chunks):
            yield from pickle.load(self._file)


@contextmanager
def spooled(extracts: Iterable[ExtractLike]) -> Iterator[Corpus]:
    with temporary_file() as (output, file):
        chunks = 0
        for chunk in chunked(as_extracts(extracts)):
            pickle.dump(chunk, output, pickle.HIGHEST_PROTOCOL)
            chunks += 1
        yield Corpus(file, chunks)
