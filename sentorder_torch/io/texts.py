"""Texts as a Python caller holds them, read into extracts."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import Any

from ..data.clusters import cluster_of, parse_cluster, regrouped
from ..data.dates import check_date_format
from ..data.extract import Extract, ExtractLike, as_extract
from ..data.results import Found, Given
from ..data.values import are_strings, as_list, describe
from ..drafts.judged import judged_sentences
from ..errors import InputError, SentorderWarning, WarnOnce, in_python_terms, located
from ..text.endings import ends_sentence
from ..text.separators import articles_in
from ..text.splitting import check_language, holds_several, language_of, text_spans
from .corpora import read_corpus
from .objects import (
    Key,
    is_ambiguous,
    is_null,
    is_passage,
    named_date,
    plain,
    possible_dates,
    readable_dates,
    rows_of,
    text_of,
)
from .sources import Dates, Library, SourceTexts, articles_of, dated

TextLike = ExtractLike | str | Sequence[Any]
"""A string to split, a list of sentences or passages, a record or an `Extract`."""
Fields = dict[str, Any] | None
"""What a text's result gets besides the model's answer."""

_MAY_HOLD_SEVERAL = re.compile(r"[.!?]\S*\s+\S|[。！？].|\n")


class TextReader:
    """Reads any number of texts with the options that `Orderer.order` describes. Each warning comes once.

    Attributes:
        dates: what is left of that argument for the texts, once the sources or the passages have taken theirs.
    """

    def __init__(
        self,
        key: Key | None = None,
        language: str | None = None,
        sources: SourceTexts | None = None,
        dates: Dates | Key | None = None,
        date_format: str | None = None,
        min_similarity: float | None = None,
    ) -> None:
        if key is not None and not isinstance(key, str) and not callable(key):
            raise InputError(f"key must be a name or a function, got {describe(key)}")
        check_language(language)
        self._key = key
        self._language = language
        self._date_format = date_format
        self._date_key: Key | None = None
        self._library = None
        self.dates: Any = None
        with in_python_terms():
            check_date_format(date_format)
            if sources is not None:
                self._library = Library(articles_of(plain(sources), plain(dates), date_format), min_similarity)
            elif isinstance(dates, str) or callable(dates):
                self._date_key = dates
            else:
                self.dates = dates
        self._reads_lists_as_they_are = key is None and self._date_key is None and self._library is None
        self._unsplit = WarnOnce(
            "a list is never split, and this one's only item holds several sentences; give the string itself"
        )
        self._no_dates = (
            WarnOnce(f"dates names {dates!r}, which no passage of at least one text has")
            if isinstance(dates, str)
            else None
        )
        self._ambiguous = WarnOnce(
            "a date in a passage's metadata has several readings, as 01/02/2024 does, so is unused; give date_format="
        )
        self._has_missed = False

    def take(self, value: TextLike, dates: Any = None) -> tuple[Extract, Fields]:
        """Return a text's extract, and the fields for its result. `dates` has one for each sentence or passage."""
        is_usual = dates is None and self._reads_lists_as_they_are
        if is_usual and type(value) is list and len(value) > 1 and are_strings(value):
            return as_extract(value), None
        extract, given = self._read(value)
        fields: dict[str, Any] = {} if given is None else {"given": given}
        if given is None and len(extract) == 1 and not isinstance(value, Mapping | Extract):
            self._unsplit.warn_if(lambda: _holds_several(extract.sentences[0]))
        if not is_null(dates):
            extract = dated(extract, plain(dates), self._date_format)
        if self._library is not None:
            extract, fields["found_in"] = self._library.locate(extract)
            self._warn_of_missing(fields["found_in"])
        return extract, fields

    def as_judged(self, value: TextLike) -> TextLike:
        """Turn a string into the sentences that `score` and `check` judge it by. Any other text stays as it is."""
        text = value if isinstance(value, list | dict | Extract) else plain(value)
        if isinstance(text, str) and self._key is None and self._date_key is None:
            return as_extract(judged_sentences(text, self._language or language_of(text)))
        return value

    def take_cluster(self, value: Any, dates: Any, is_record: bool) -> Extract:
        """Read the documents that `Orderer.summarize` takes. `dates` has one for each document."""
        value = plain(value)
        if is_null(value):
            raise InputError("the documents are null")
        if isinstance(value, str) and not _is_a_path(value):
            value = articles_in(value)
        date_format = self._date_format
        if not isinstance(value, str | os.PathLike | Mapping | Extract):
            value = as_list("documents", value)
            has_keys = self._key is not None or self._date_key is not None
            are_passages = [has_keys or not isinstance(each, str | list | tuple | dict) for each in value]
            value, date_format = self._sentences(value, are_passages)
            if not value or any(isinstance(each, dict) for each in value):
                value, is_record = {"documents": value}, True
        if not is_record and not isinstance(value, Extract):
            articles = articles_of(value, None if is_null(dates) else plain(dates), date_format, self._language)
            return cluster_of(*zip(*articles, strict=True))
        if not is_null(dates):
            raise InputError("dates is for a folder or for plain texts; other documents carry their own")
        if isinstance(value, Extract):
            return regrouped(value, self._language)
        return parse_cluster(value, date_format, self._language)

    def take_new(self, value: TextLike) -> tuple[Extract, Given | None]:
        """Read the sentences that are to be inserted. One item of several sentences is ordinary here."""
        with located("new_sentences"):
            return self._read(value)

    def as_it_came(self, value: Any) -> tuple[list[str], Given | None]:
        """Return what can be saved of a text that cannot be taken. A sentence that cannot be read is empty."""
        value = plain(value)
        if isinstance(value, str):
            return [value], None
        if isinstance(value, Extract):
            return list(value.sentences), None
        try:
            items = as_list("sentences", value.get("sentences") if isinstance(value, Mapping) else value)
        except InputError:
            return [], None
        return list(map(self._text_or_nothing, items)), Given(items=tuple(items))

    def _read(self, value: Any) -> tuple[Extract, Given | None]:
        if not isinstance(value, dict | Extract):
            value = plain(value)
        if isinstance(value, str | Mapping | Extract):
            if self._key is not None or self._date_key is not None:
                argument = "a name or function in dates" if self._key is None else "key"
                raise InputError(f"{argument} is for a list of passages, got {describe(value)}")
            return self._split(value) if isinstance(value, str) else (as_extract(value, self._date_format), None)
        if is_null(value):
            raise InputError("the text is null")
        try:
            items = as_list("sentences", value)
        except InputError:
            raise InputError(f"a text must be a string, a list or a record, got {describe(value)}") from None
        has_keys = self._key is not None or self._date_key is not None
        if not has_keys and are_strings(items):
            return as_extract(list(items)), None
        are_passages = [has_keys or is_passage(item) for item in items]
        sentences, date_format = self._sentences(items, are_passages)
        if self._no_dates is not None and sentences and are_strings(sentences):
            self._no_dates.warn()
        gaps = ("\n\n",) * (len(items) - 1) if any(are_passages) else None
        return as_extract({"sentences": sentences}, date_format), Given(tuple(items), gaps)

    def _split(self, text: str) -> tuple[Extract, Given]:
        spans = text_spans(text, self._language or language_of(text))
        gaps = tuple(_only_space(text[end:begin]) for (_, end), (begin, _) in pairwise(spans))
        return as_extract([text[begin:end] for begin, end in spans]), Given(gaps=gaps)

    def _sentences(self, items: Sequence[Any], are_passages: list[bool]) -> tuple[list[Any], str | None]:
        """Write the passages as a record writes its sentences. Returns them with the format of their dates."""
        sentences = list(items)
        possible: dict[int, list[object]] = {}
        for index in compress(range(len(items)), are_passages):
            with located(f"sentences[{index}]"):
                sentences[index], inner = text_of(items[index], self._key)
            if self._date_key is not None:
                sentences[index] = _dated(sentences[index], named_date(items[index], self._date_key))
            elif self.dates is None:
                possible[index] = possible_dates(inner, items[index])
        dates, date_format = readable_dates(list(possible.values()), self._date_format)
        for (index, values), date in zip(possible.items(), dates, strict=True):
            sentences[index] = _dated(sentences[index], date)
            if date is None and any(is_ambiguous(value, date_format) for value in values):
                self._ambiguous.warn()
        return sentences, date_format

    def _text_or_nothing(self, item: object) -> str:
        try:
            return text_of(item, self._key)[0]
        except InputError:
            return ""

    def _warn_of_missing(self, found_in: list[Found | None]) -> None:
        if None in found_in and not self._has_missed:
            self._has_missed = True
            missing = [index for index, place in enumerate(found_in) if place is None]
            message = (
                f"not found in the sources, so placed by their text alone: the sentences at {missing}; see found_in"
            )
            warnings.warn(message, SentorderWarning, stacklevel=2)


def _is_a_path(text: str) -> bool:
    """A folder's name that is misspelt must not be summarised as if it were an article."""
    return os.path.isdir(text) or (len(text.split(None, 1)) == 1 and not ends_sentence(text))  # noqa: PTH112


def _dated(text: str, date: object) -> str | dict[str, object]:
    return text if date is None else {"text": text, "date": date}


def _only_space(gap: str) -> str:
    """A summariser's marker between two sentences is left out."""
    if not gap or gap.isspace():
        return gap
    return "\n" if "\n" in gap else " "


def _holds_several(item: str) -> bool:
    return _MAY_HOLD_SEVERAL.search(item[:4000]) is not None and holds_several(item)


CorpusLike = str | os.PathLike[str] | Iterable[ExtractLike | str]
"""A path, a glob or a published corpus's name; or any iterable or column of texts."""


def texts_of(name: str, corpus: CorpusLike) -> Iterator[ExtractLike]:
    """Go through a corpus lazily, and split each text that is a string. `name` is that of the caller's argument."""
    if isinstance(corpus, str | os.PathLike):
        return read_corpus(corpus)
    reader = TextReader()
    rows = map(plain, rows_of(f"texts in {name}", corpus))
    return (reader.take(row)[0] if isinstance(row, str) else row for row in rows)
