"""Finding sentences and passages in documents: word for word, or else by the nearest sentence."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..runtime.first_run import small_work
from .spelling import squeezed
from .splitting import language_of, split_text
from .tokeniser import STEM, pieces

MIN_SIMILARITY = 0.35
_SENTENCES_AT_ONCE = 64
_LEAST_LETTERS = 20  # a shorter text may stand inside a sentence by chance


class Match(NamedTuple):
    """Where a text begins."""

    document: int
    position: int
    similarity: float = 1.0
    offset: int = 0
    """The characters of the `squeezed` sentence that come before it."""


class Matcher:
    """Documents, each a list of sentences. Of equally good places, the first is taken."""

    def __init__(self, documents: Sequence[Sequence[str]], min_similarity: float = MIN_SIMILARITY) -> None:
        self.min_similarity = min_similarity
        self.documents = documents
        self._places = [(number, at) for number, each in enumerate(documents) for at in range(len(each))]
        self._texts = [text for each in documents for text in each]
        keys = list(map(squeezed, self._texts))
        self._rows = {key: row for row, key in reversed(list(enumerate(keys))) if key}
        # No squeezed text holds a space, so none is found across two documents.
        keys = [
            key + " " * (at + 1 == len(documents[number])) for key, (number, at) in zip(keys, self._places, strict=True)
        ]
        self._whole = "".join(keys)
        self._starts = [0, *accumulate(map(len, keys))]

    def find(self, texts: Sequence[str]) -> list[Match | None]:
        """Return where each text begins, or None if nothing is near enough."""
        matches = list(map(self._exact, texts))
        missing = [index for index, match in enumerate(matches) if match is None]
        if missing and self._texts:
            for index, match in zip(missing, self._nearest([texts[at] for at in missing]), strict=True):
                matches[index] = match
        return matches

    def _exact(self, text: str) -> Match | None:
        """Case and spacing apart. A passage may begin and end in mid-sentence."""
        key = squeezed(text)
        if key in self._rows:
            return Match(*self._places[self._rows[key]])
        return self._inside(key, 0, len(self._whole)) if len(key) >= _LEAST_LETTERS else None

    def _inside(self, key: str, begin: int, end: int) -> Match | None:
        at = self._whole.find(key, begin, end)
        if at < 0:
            return None
        row = bisect_right(self._starts, at) - 1
        return Match(*self._places[row], offset=at - self._starts[row])

    def _nearest(self, texts: list[str]) -> list[Match | None]:
        """A passage is placed by its sentence that matches best."""
        parts = [split_text(text, self._language) for text in texts]
        flat = [sentence for each in parts for sentence in each]
        best: list[tuple[int, float]] = []
        stems, weights, by_stem = self._index
        for begin in range(0, len(flat), _SENTENCES_AT_ONCE):
            cosines = _unit_rows(*_stems(flat[begin : begin + _SENTENCES_AT_ONCE]), stems, weights) @ by_stem
            cosines.data = cosines.data.round(9)
            cosines.sort_indices()  # so that the earliest wins a tie
            best += zip(cosines.argmax(1).ravel().tolist(), cosines.max(1).toarray().ravel().tolist(), strict=True)
        waiting = iter(best)
        return [self._best_of(text, [next(waiting) for _ in each]) for text, each in zip(texts, parts, strict=True)]

    def _best_of(self, text: str, nearest: list[tuple[int, float]]) -> Match | None:
        """`nearest` holds a row and its similarity for each sentence of the text."""
        index = max(range(len(nearest)), key=lambda index: nearest[index][1], default=None)
        if index is None or nearest[index][1] < self.min_similarity:
            return None
        row, similarity = nearest[index]
        document, position = self._places[row]
        first = row - min(index, position)
        key = squeezed(text)
        exact = self._inside(key, self._starts[first], self._starts[first + 1] + len(key) - 1)
        return exact or Match(document, self._places[first][1], similarity)

    @cached_property
    def _language(self) -> str:
        return language_of(" ".join(text for each in self.documents[:20] for text in each[:5]))

    @cached_property
    def _index(self) -> tuple[Any, Any, Any]:
        """The V stems, ascending; their inverse frequencies, with one more for any other; `[V + 1, S]` unit vectors."""
        rows, hashes, count = _stems(self._texts)
        stems, frequencies = np.unique(hashes, return_counts=True)
        weights = np.log(1 + count / np.append(frequencies, 1))
        return stems, weights, _unit_rows(rows, hashes, count, stems, weights).T.tocsr()


def parted_at(document: Sequence[str], matches: Sequence[Match]) -> tuple[tuple[str, ...], list[int]]:
    """Cut each sentence in which several of the matches begin, so that they do not tie.

    Returns the document's new sentences, and the position of each match among them.
    """
    offsets: dict[int, set[int]] = {}
    for match in matches:
        offsets.setdefault(match.position, set()).add(match.offset)
    if all(len(each) == 1 for each in offsets.values()):
        return tuple(document), [match.position for match in matches]
    sentences: list[str] = []
    positions = {}
    for position, sentence in enumerate(document):
        own = sorted(offsets.get(position, [0]))
        lengths = list(accumulate(len(squeezed(character)) for character in sentence)) if own[1:] else []
        cuts = [0, *(bisect_right(lengths, offset) for offset in own[1:]), len(sentence)]
        for index, offset in enumerate(own):
            positions[position, offset] = len(sentences)
            sentences.append(sentence[cuts[index] : cuts[index + 1]].strip())
    return tuple(sentences), [positions[match.position, match.offset] for match in matches]


def _stems(sentences: Sequence[str]) -> tuple[Any, Any, int]:
    """Each sentence's row and stems, once each; and the number of rows."""
    with small_work(sum(map(len, sentences))):
        table, counts = pieces(sentences)
    rows = np.arange(len(counts)).repeat(counts)
    hashes = table[:, STEM]
    ascending = np.lexsort((hashes, rows))
    rows = rows[ascending]
    hashes = hashes[ascending]
    kept = (hashes != 0) & ((np.diff(rows, prepend=-1) != 0) | (np.diff(hashes, prepend=0) != 0))
    return rows[kept], hashes[kept], len(counts)


def _unit_rows(rows: Any, hashes: Any, count: int, stems: Any, weights: Any) -> Any:
    from scipy import sparse

    columns = np.searchsorted(stems, hashes)
    columns[np.append(stems, 0)[columns] != hashes] = len(stems)
    norms = np.sqrt(np.bincount(rows, weights[columns] ** 2, count))
    return sparse.csr_array((weights[columns] / norms[rows], (rows, columns)), (count, len(weights)))
