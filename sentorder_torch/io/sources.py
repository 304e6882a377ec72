"""Finding a summary's sentences in the articles that it was made from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..data.dates import UNDATED, Span, check_date_format, parse_date, settle
from ..data.documents import Origin, placed
from ..data.extract import Extract
from ..data.results import Found
from ..data.values import as_list, as_texts, describe
from ..errors import InputError, located
from ..text.matching import MIN_SIMILARITY, Matcher
from ..text.splitting import language_of, split_text
from .articles import Article, read_articles
from .inputs import ReadOptions

SourceTexts = str | os.PathLike[str] | Mapping[Any, str | Sequence[str]] | Sequence[str | Sequence[str]]
Dates = Mapping[Any, Any] | Sequence[Any]


class Library:
    """Articles, held earliest first, so that the first match is the one to take."""

    def __init__(self, articles: Sequence[Article], min_similarity: float | None = None) -> None:
        if min_similarity is not None and not 0 < min_similarity <= 1:
            raise InputError(f"the least similarity must be above 0 and at most 1, got {min_similarity}")
        self.articles = sorted(articles, key=lambda each: (each.date == UNDATED, each.date))
        self._matcher = Matcher([each.sentences for each in self.articles], min_similarity or MIN_SIMILARITY)

    def locate(self, extract: Extract) -> tuple[Extract, list[Found | None]]:
        """Return the extract with its documents, and where each sentence or passage begins in them."""
        if extract.documents:
            raise InputError("the record names its own documents, so it cannot also be looked for in the sources")
        matches = self._matcher.find(extract.sentences)
        found = [
            match and Found(self.articles[match.document].name, match.position, round(match.similarity, 3))
            for match in matches
        ]
        numbers = list(dict.fromkeys(match.document for match in matches if match))
        used = [self.articles[number] for number in numbers]
        changed = placed(
            extract.origins or [Origin()] * len(matches),
            [match and match._replace(document=numbers.index(match.document)) for match in matches],
            [each.sentences for each in used],
            [each.date for each in used],
        )
        return replace(extract, **changed._asdict(), document_ids=tuple(each.name for each in used)), found


def read_library(
    folder: str | None, options: ReadOptions, inputs: Sequence[str], min_similarity: float | None = None
) -> Library | None:
    """Read a command's `--sources`, if it has any. Its `inputs` may be in that folder, and are no articles."""
    if folder is None:
        return None
    date_format, encoding, language = options.date_format, options.encoding, options.language
    articles = read_articles(
        folder, date_format=date_format, encoding=encoding, language=language, others=tuple(inputs)
    )
    return Library(articles, min_similarity)


def articles_of(
    sources: SourceTexts, dates: Dates | None, date_format: str | None, language: str | None = None
) -> list[Article]:
    """Read the `sources` and `dates` that `Orderer.order` takes."""
    if isinstance(sources, str | os.PathLike):
        if dates is not None and not hasattr(dates, "items"):
            raise InputError("for a folder, dates must be a mapping from file names")
        stated = None if dates is None else dict(dates.items())
        return read_articles(os.fspath(sources), stated, date_format=date_format, language=language)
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
    language = language or language_of(
        " ".join(each[:500] for each in named.values() if isinstance(each, str)) or "the"
    )
    articles = []
    for (name, text), span in zip(named.items(), spans, strict=True):
        with located(f"sources[{name!r}]"):
            sentences = split_text(text, language) if isinstance(text, str) else as_texts(text)
        articles.append(Article(str(name), tuple(sentences), span))
    if not any(each.sentences for each in articles):
        raise InputError(f"sources must hold the articles' texts, got {describe(sources)}")
    return articles


def dated(extract: Extract, dates: Dates, date_format: str | None) -> Extract:
    """Return the extract with a date for each sentence or passage."""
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
