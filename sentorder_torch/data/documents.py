"""A record's source documents, and where in them each sentence came from."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError, SentorderWarning
from ..text.spelling import squeezed
from ..text.splitting import language_of, split_text
from .dates import UNDATED, Span, parse_date
from .fields import DOCUMENT_KEYS, SENTENCE_KEYS, check_keys
from .values import OBJECT_TYPES, as_index, as_list, as_texts, describe, describe_keys, is_integer

if TYPE_CHECKING:
    from ..text.matching import Match

UNKNOWN = -1


class Origin(NamedTuple):
    """A sentence's document, its place there and its date, as far as they are known."""

    document: int = UNKNOWN  # index into `Extract.documents`
    position: int = UNKNOWN  # in that document, from 0
    date: Span = UNDATED


class Placed(NamedTuple):
    """The fields of an `Extract` that change."""

    origins: tuple[Origin, ...]
    documents: tuple[tuple[str, ...], ...]
    similarities: tuple[float, ...]


def placed(
    origins: Sequence[Origin],
    matches: Sequence["Match | None"],
    documents: Sequence[tuple[str, ...]],
    dates: Sequence[Span],
) -> Placed:
    """Replace each origin that has a match. A date that came with a sentence stands, and owes nothing to the match."""
    from ..text.matching import parted_at  # `--help` should not wait for Numba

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


_MAX_POSITION = 2**31 - 1


def read_usual(items: Any, documents: Any, date_format: str | None) -> dict[str, Any] | None:
    """Return the fields of the extract, if its record is sound and in the usual form; that takes few of the checks.

    In that form a document has just an `id`, a `date` and `sentences`, and a sentence just a `doc` and an `index`.
    """
    sources, texts, origins = {}, [], []
    try:
        for number, document in enumerate(documents):
            if type(document) is not dict or document.keys() != DOCUMENT_KEYS or type(document["id"]) is not str:
                return None
            sources[document["id"]] = number, as_texts(document["sentences"]), parse_date(document["date"], date_format)
        for item in items:
            if type(item) is not dict or len(item) != 2 or type(index := item["index"]) is not int or index < 0:
                return None
            number, sentences, date = sources[item["doc"]]
            texts.append(sentences[index])
            origins.append(Origin(number, index, date))
    except (LookupError, TypeError, InputError):
        return None
    if len(sources) < len(documents):
        return None
    listed = tuple([sentences for _, sentences, _ in sources.values()])
    return {"sentences": texts, "origins": tuple(origins), "documents": listed, "document_ids": tuple(sources)}


class Documents:
    """A record's documents. Without `documents`, each `doc` that a sentence names is one with no text."""

    def __init__(self, documents: object, date_format: str | None) -> None:
        self.date_format = date_format
        self.numbers: dict[str, int] = {}
        self.sentences: list[tuple[str, ...]] = []
        self.dates: list[Span] = []
        self.unsplit: dict[int, str] = {}
        self.times_extracted: dict[tuple[int, str], int] = {}
        listed = () if documents is None else as_list("documents", documents)
        self.are_listed = bool(listed)
        for index, document in enumerate(listed):
            try:
                self._read(document)
            except InputError as error:
                raise type(error)(f"documents[{index}]: {error}") from None

    def resolve(self, item: object) -> tuple[str, Origin]:
        """Return the text and the origin of one item of the record's `sentences`."""
        if isinstance(item, str):
            return item, Origin()
        if not isinstance(item, OBJECT_TYPES):
            raise InputError(f"must be a string or an object, got {describe(item)}")
        name = item.get("doc")
        index = item.get("index")
        if len(item) == 2 and type(index) is int and type(name) is str and name in self.numbers:  # the usual way
            document = self.numbers[name]
            if 0 <= index < len(source := self.sentences[document]):
                return source[index], Origin(document, index, self.dates[document])
        check_keys(item, SENTENCE_KEYS)
        text = item.get("text")
        date = parse_date(item.get("date"), self.date_format)
        if text is not None and not isinstance(text, str):
            raise InputError(f"text must be a string, got {describe(text)}")
        if name is None:
            if index is not None:
                raise InputError('"index" needs a "doc" to count in')
            if text is None:
                text = _no_text(item, can_be_placed=date != UNDATED)
            return text, Origin(date=date)
        document = self._number(name)
        source = self.sentences[document]
        if index is not None:
            position = as_index("index", index, len(source) or _MAX_POSITION)
            if text is not None and source and text != source[position] and text in source:
                raise InputError(f"its text is at index {source.index(text)} of document {name!r}, not {position}")
        elif text is None:
            raise InputError(f'needs an "index" or a "text" to say which sentence of document {name!r} it is')
        else:
            position = self._find(text, document, name) if source else UNKNOWN
        if text is None:
            if self.are_listed and not source:
                raise InputError(f'has no "text", and document {name!r} has no "sentences" to take it from')
            text = source[position] if source else _no_text(item, can_be_placed=True)
        return text, Origin(document, position, self.dates[document] if date == UNDATED else date)

    def look_up(self, texts: Sequence[str], origins: Sequence[Origin]) -> dict[str, Any]:
        """Find the sentences that name no place. Returns the fields of the extract that this changes."""
        wanted = [index for index, origin in enumerate(origins) if self._can_be_sought(origin) and texts[index]]
        if not wanted or not (self.unsplit or any(self.sentences)):
            return {}
        # These load Numba, which a record that states its places need not wait for.
        from ..text.matching import Match, Matcher

        documents = self.split()
        by_date = sorted(range(len(documents)), key=lambda number: (self.dates[number] == UNDATED, self.dates[number]))
        matches: list[Match | None] = [None] * len(texts)
        for named in {origins[index].document for index in wanted}:
            numbers = by_date if named == UNKNOWN else [named]
            own = [index for index in wanted if origins[index].document == named]
            found = Matcher([documents[number] for number in numbers]).find([texts[index] for index in own])
            for index, match in zip(own, found, strict=True):
                matches[index] = match and match._replace(document=numbers[match.document])
        if any(matches):
            return placed(origins, matches, documents, self.dates)._asdict()
        if set(origins) == {Origin()} and set(self.dates) != {UNDATED}:
            message = "none of a record's sentences is like any in its documents, so their dates are not used"
            warnings.warn(message, SentorderWarning, stacklevel=1)
        return {}

    def split(self, language: str | None = None) -> list[tuple[str, ...]]:
        """Return the sentences of every document, including those that came as running text."""
        documents = list(self.sentences)
        for number, text in self.unsplit.items():
            language = language or language_of(" ".join(each[:500] for each in self.unsplit.values()))
            documents[number] = tuple(split_text(text, language))
        return documents

    def _can_be_sought(self, origin: Origin) -> bool:
        return origin.position == UNKNOWN and (origin.document == UNKNOWN or origin.document in self.unsplit)

    def _find(self, text: str, document: int, name: object) -> int:
        """A text that its document repeats is taken to be the next copy each time it is extracted."""
        source = self.sentences[document]
        places = [place for place, sentence in enumerate(source) if sentence == text]
        if not places:
            wanted = squeezed(text)
            places = [place for place, sentence in enumerate(source) if squeezed(sentence) == wanted]
        if not places:
            raise InputError(
                f'its text is not a sentence of document {name!r}; give its "index", or a "date" and no "doc"'
            )
        self.times_extracted[document, text] = self.times_extracted.get((document, text), 0) + 1
        return places[min(self.times_extracted[document, text], len(places)) - 1]

    def _read(self, document: object) -> None:
        if not isinstance(document, OBJECT_TYPES):
            raise InputError(f"must be an object, got {describe(document)}")
        check_keys(document, DOCUMENT_KEYS)
        name = _document_name("id", document.get("id"))
        if name in self.numbers:
            raise InputError(f"the id {name!r} is used twice")
        sentences = document.get("sentences")
        date = parse_date(document.get("date"), self.date_format)
        if sentences is None and isinstance(text := document.get("text"), str):
            self.unsplit[len(self.sentences)] = text
        self._add(name, () if sentences is None else as_texts(sentences), date)

    def _add(self, name: str, sentences: tuple[str, ...], date: Span) -> None:
        self.numbers[name] = len(self.sentences)
        self.sentences.append(sentences)
        self.dates.append(date)

    def _number(self, value: object) -> int:
        name = _document_name("doc", value)
        if name not in self.numbers:
            if self.are_listed:
                raise InputError(f"unknown document {name!r}; the record has {describe_keys(self.numbers)}")
            self._add(name, (), UNDATED)
        return self.numbers[name]


def _no_text(item: Mapping[str, Any], can_be_placed: bool) -> str:
    """A sentence may be known by its origin alone, unless another key may be holding its text."""
    if not can_be_placed or not item.keys() <= SENTENCE_KEYS:
        raise InputError(f'has no "text"; its fields are {describe_keys(item)}')
    return ""


def _document_name(field: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if not is_integer(value):
        raise InputError(f"{field} must be a string or an integer, got {describe(value)}")
    return str(int(value))
