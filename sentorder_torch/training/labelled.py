"""Sound texts to learn coherence from, and sentences that carry the truth about themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..text.tokeniser import STEM, pieces

_COMPARED_AT_ONCE = 1000
_STEM_BUCKETS = 1 << 18


class Sentence(NamedTuple):
    """A sentence and its labels. None stands for what is not known, or does not apply."""

    text: str
    source: int = 0
    """0 for the text's own sentences; each other text that lent one has its own number."""
    place: int | None = None
    """Its index in its source. A sentence without one fits nowhere in the text."""
    opens: bool | None = None
    """It was written to open a text."""
    fluent: bool | None = True
    """Its words are in a writer's order."""
    apt: bool | None = True
    """Its content words make sense, and say something."""
    natural: float | None = None
    """From 0 to 1: how likely a language model finds it after the sentence before, for words as rare as its own."""
    repeats: int | None = None
    contradicts: int | None = None
    """The place of the sentence that it says again, and of the one that it denies."""


class Text(NamedTuple):
    """A sound text, and what is at hand to damage it with."""

    sentences: Sequence[str]
    corpus: str = ""
    group: str = ""
    opens: bool | None = None
    """Its first sentence opens a document."""
    most_similar: Sequence[str] = ()
    """The sentences of the text of another group that shares most words with it."""
    elsewhere: Sequence[str] = ()
    """Sentences from another part of its document."""
    planted: Sequence[tuple[int, Sentence]] = ()
    """Faulty sentences that were written for it, each with the index to insert it at."""

    def labelled(self, source: int = 0) -> list[Sentence]:
        return [
            Sentence(each, source, place, False if place else self.opens) for place, each in enumerate(self.sentences)
        ]


def with_most_similar(texts: Sequence[Text]) -> list[Text]:
    """Set each text's `most_similar`, by the TF-IDF of the stems in its first sentences."""
    if not texts:
        return []
    values, counts = pieces([" ".join(text.sentences[:6]) for text in texts])
    cells = np.arange(len(texts)).repeat(counts), values[:, STEM] % _STEM_BUCKETS
    has_stem = sparse.csr_array((np.ones(len(values), np.float32), cells), (len(texts), _STEM_BUCKETS)).sign()
    spread = has_stem.sum(0)
    rarity = np.log(len(texts) / (spread + 1)) * (spread < min(3 + len(texts) / 20, 600))
    weighted = sparse.csr_array(has_stem * rarity.astype(np.float32))
    weighted.eliminate_zeros()
    by_stem = sparse.csr_array(weighted.T / np.sqrt((weighted * weighted).sum(1) + 1))
    groups = np.unique([text.group for text in texts], return_inverse=True)[1]
    nearest = []
    for begin in range(0, len(texts), _COMPARED_AT_ONCE):
        shared = weighted[begin : begin + _COMPARED_AT_ONCE] @ by_stem
        shared.data[groups[begin:][shared.tocoo().row] == groups[shared.indices]] = 0
        rows = zip(shared.indptr, shared.indptr[1:], strict=False)
        nearest += [shared.indices[at + shared.data[at:end].argmax()] if end > at else None for at, end in rows]
    return [
        text if at is None or texts[at].group == text.group else text._replace(most_similar=texts[at].sentences)
        for text, at in zip(texts, nearest, strict=True)
    ]
