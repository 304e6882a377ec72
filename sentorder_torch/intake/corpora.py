"""A corpus to learn from, as a caller holds it."""

import os
from collections.abc import Iterable, Iterator

from ..io.readers.inputs import read_corpus
from ..records.extract import ExtractLike
from .columns import plain, rows_of
from .texts import Intake

CorpusLike = str | os.PathLike[str] | Iterable[ExtractLike | str]
"""A path, a glob or a published corpus's name; or any iterable or column of texts."""


def texts_of(name: str, corpus: CorpusLike) -> Iterator[ExtractLike]:
    """Go through a corpus lazily, and split each text that is a string. `name` is that of the caller's argument."""
    if isinstance(corpus, str | os.PathLike):
        return read_corpus(corpus)
    intake = Intake()
    rows = map(plain, rows_of(f"texts in {name}", corpus))
    return (intake.take(row)[0] if isinstance(row, str) else row for row in rows)
