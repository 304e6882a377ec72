"""Finding a summary's sentences in the articles that it was made from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, located
from ..records.dates import UNDATED, Span, check_date_format, parse_date, settle
from ..records.extract import Extract
from ..records.origin import UNKNOWN, Origin
from ..records.results import Found
from ..records.values import as_list, as_texts, describe
from ..text.pieces import STEM, pieces
from ..text.spelling import squeezed
from ..text.splitting import language_of, split_text
from .articles import Article, read_articles

MIN_SIMILARITY = 0.35
_SENTENCES_AT_ONCE = 64

SourceTexts = str | os.PathLike[str] | Mapping[Any, str | Sequence[str]] | Sequence[str | Sequence[str]]
Dates = Mapping[Any, Any] | Sequence[Any]


class _Match(NamedTuple):
    row: int
    similarity: float


class Library:
    """Articles, held earliest first, so that the first match is the one to take."""

    def __init__(self, articles: Sequence[Article], min_similarity: float | None = None) -> None:
        self.min_similarity = MIN_SIMILARITY if min_similarity is None else min_similarity
        if not 0 < self.min_similarity <= 1:
            raise InputError(f"the least similarity must be above 0 and at most 1, got {min_similarity}")
        self.articles = sorted(articles, key=lambda each: (each.date == UNDATED, each.date))
        self.language = language_of(" ".join(text for each in self.articles[:20] for text in each.sentences[:5]))
        self.places = [(number, at) for number, each in enumerate(self.articles) for at in range(len(each.sentences))]
        self.texts = [text for each in self.articles for text in each.sentences]
        self.rows: dict[str, list[int]] = {}
        self.keys = list(map(squeezed, self.texts))
        for row, key in enumerate(self.keys):
            self.rows.setdefault(key, []).append(row)

    def locate(self, extract: Extract) -> tuple[Extract, list[Found | None]]:
        """The extract with its documents, and where each sentence or passage begins in them."""
        if extract.documents:
            raise InputError("the record names its own documents, so it cannot also be looked for in the sources")
        matches = list(map(self._exact, extract.sentences))
        if missing := [index for index, match in enumerate(matches) if match is None]:
            for index, match in zip(missing, self._nearest([extract.sentences[at] for at in missing]), strict=True):
                matches[index] = match
        numbers: dict[int, int] = {}
        origins: list[Origin] = []
        found: list[Found | None] = []
        for match, own in zip(matches, extract.origins or [Origin()] * len(matches), strict=True):
            if match is None:
                origins.append(own)
                found.append(None)
                continue
            number, position = self.places[match.row]
            name, _, date = self.articles[number]
            origins.append(
                Origin(numbers.setdefault(number, len(numbers)), position, date if own.date == UNDATED else own.date)
            )
            found.append(Found(name, position, round(match.similarity, 3)))
        names, documents = (tuple(self.articles[number][field] for number in numbers) for field in (0, 1))
        placed = replace(extract, origins=tuple(origins), documents=documents, document_ids=names)  # type: ignore[arg-type]
        return replace(placed, similarities=_similarities(extract, found)), found

    def _exact(self, text: str) -> _Match | None:
        """Case and spacing apart. A passage must go on as its article does, for as long as both last."""
        key = squeezed(text)
        if key in self.rows:
            return _Match(self.rows[key][0], 1.0)
        for row in self.rows.get(squeezed("".join(split_text(text, self.language)[:1])), ()):
            number, position = self.places[row]
            if "".join(self.keys[row : row - position + len(self.articles[number].sentences)]).startswith(key):
                return _Match(row, 1.0)
        return None

    def _nearest(self, texts: list[str]) -> list[_Match | None]:
        """A passage is placed by its sentence that matches best."""
        parts = [split_text(text, self.language) for text in texts]
        flat = [sentence for each in parts for sentence in each]
        best = list[_Match]()
        stems, weights, by_stem = self._index
        for begin in range(0, len(flat), _SENTENCES_AT_ONCE):
            cosines = _unit_rows(*_stems(flat[begin : begin + _SENTENCES_AT_ONCE]), stems, weights) @ by_stem
            cosines.data = cosines.data.round(9)
            cosines.sort_indices()  # so that the earliest wins a tie
            best += map(_Match, cosines.argmax(1).ravel().tolist(), cosines.max(1).toarray().ravel().tolist())
        waiting = iter(best)
        matches = []
        for each in parts:
            own = [(next(waiting), offset) for offset in range(len(each))]
            match, offset = max(own, key=lambda pair: pair[0].similarity, default=(_Match(UNKNOWN, 0), 0))
            is_near = match.similarity >= self.min_similarity
            matches.append(match._replace(row=match.row - min(offset, self.places[match.row][1])) if is_near else None)
        return matches

    @cached_property
    def _index(self) -> tuple[Any, Any, Any]:
        """The V stems, ascending; their inverse frequencies, with one more for any other; `[V + 1, S]` unit vectors."""
        rows, hashes, count = _stems(self.texts)
        stems, frequencies = np.unique(hashes, return_counts=True)
        weights = np.log(1 + count / np.append(frequencies, 1))
        return stems, weights, _unit_rows(rows, hashes, count, stems, weights).T.tocsr()


def _similarities(extract: Extract, found: Sequence[Found | None]) -> tuple[float, ...]:
    """Say how sure each sentence's origin is. A date that came with the sentence owes nothing to a match."""
    origins = extract.origins or [Origin()] * len(found)
    each = [
        1.0 if place is None or own.date != UNDATED else place.similarity
        for place, own in zip(found, origins, strict=True)
    ]
    return tuple(each) if min(each, default=1) < 1 else ()


def _stems(sentences: Sequence[str]) -> tuple[Any, Any, int]:
    """Each sentence's row and stems, once each; and the number of rows."""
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


def library_of(
    sources: SourceTexts, dates: Dates | None, date_format: str | None, min_similarity: float | None
) -> Library:
    """From what `Orderer.order` takes."""
    if isinstance(sources, str | os.PathLike):
        if dates is not None and not hasattr(dates, "items"):
            raise InputError("for a folder, dates must be a mapping from file names")
        stated = None if dates is None else dict(dates.items())
        return Library(read_articles(os.fspath(sources), stated, date_format=date_format), min_similarity)
    named = dict(sources.items() if hasattr(sources, "items") else enumerate(as_list("sources", sources)))
    if dates is not None and (isinstance(dates, Mapping) or (hasattr(dates, "items") and hasattr(sources, "items"))):
        by_name = dict(dates.items())
        if strays := [name for name in by_name if name not in named]:
            raise InputError(f"dates names {strays[0]!r}, which is not one of the sources")
        dates = list(map(by_name.get, named))
    for name, text in named.items():
        if isinstance(text, os.PathLike | Mapping) or (isinstance(text, str) and os.path.isfile(text)):  # noqa: PTH113
            raise InputError(
                f"sources[{name!r}] must be an article's text, got {describe(text)}; for files, give their folder"
            )
    spans = [UNDATED] * len(named) if dates is None else _spans(dates, len(named), "sources", date_format)
    language = language_of(" ".join(each[:500] for each in named.values() if isinstance(each, str)) or "the")
    articles = []
    for (name, text), span in zip(named.items(), spans, strict=True):
        with located(f"sources[{name!r}]"):
            sentences = split_text(text, language) if isinstance(text, str) else as_texts(text)
        articles.append(Article(str(name), tuple(sentences), span))
    if not any(each.sentences for each in articles):
        raise InputError(f"sources must hold the articles' texts, got {describe(sources)}")
    return Library(articles, min_similarity)


def dated(extract: Extract, dates: Dates, date_format: str | None) -> Extract:
    """With a date for each sentence or passage."""
    spans = _spans(dates, len(extract), "texts", date_format)
    origins = extract.origins or [Origin()] * len(extract)
    pairs = zip(origins, spans, strict=True)
    return replace(extract, origins=tuple(own if span == UNDATED else own._replace(date=span) for own, span in pairs))


def _spans(dates: Any, count: int, name: str, date_format: str | None) -> list[Span]:
    check_date_format(date_format)
    # `tolist` would turn NumPy's days and nanoseconds into different things.
    listed = (
        list(dates)
        if getattr(dates, "ndim", 0) == 1 and getattr(dates.dtype, "kind", "") == "M"
        else as_list("dates", dates)
    )
    if len(listed) != count:
        raise InputError(f"there are {len(listed)} dates for {count} {name}")
    settled = date_format or settle(listed)
    return [parse_date(each, settled) for each in listed]
