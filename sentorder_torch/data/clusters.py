"""A cluster of documents to summarise, as an extract that has every one of their sentences."""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby, repeat
from typing import Any

from ..errors import InputError
from ..text.splitting import holds_several, language_of, split_text
from .dates import Span, settle
from .documents import UNKNOWN, Documents, Origin
from .extract import Extract, dates_in, parse_record
from .shapes import in_our_shape
from .values import describe_keys

_ITEMS_LOOKED_AT = 16


def cluster_of(names: Sequence[str], documents: Sequence[tuple[str, ...]], dates: Sequence[Span]) -> Extract:
    """Return the extract of documents with these ids, sentences and dates."""
    places = (
        zip(repeat(number), range(len(sentences)), repeat(date))
        for number, (sentences, date) in enumerate(zip(documents, dates, strict=True))
    )
    origins = map(tuple.__new__, repeat(Origin), chain.from_iterable(places))  # with no step in Python for each
    return Extract(
        list(chain.from_iterable(documents)),
        origins=tuple(origins),
        documents=tuple(documents),
        document_ids=tuple(names),
    )


def parse_cluster(record: Mapping[str, Any], date_format: str | None = None, language: str | None = None) -> Extract:
    """Check a record, and return the cluster of its `documents`. If those hold no text, its `sentences` stand in.

    Without a `date_format`, the record's own dates settle that; with "", nothing does.
    """
    sources = in_our_shape({"documents": record.get("documents")})
    documents = Documents(
        sources["documents"], settle(dates_in(sources)) if date_format is None else date_format or None
    )
    texts = documents.split(language)
    if not any(texts) and record.get("sentences") is not None:
        return regrouped(parse_record(record, date_format), language)
    if sources["documents"] is None:
        raise InputError(f'the record has no "documents"; its fields are {describe_keys(record)}')
    if documents.are_listed and not any(texts) and not documents.unsplit:
        raise InputError('none of the documents has a "text" or "sentences"')
    return cluster_of(list(documents.numbers), texts, documents.dates)


def regrouped(extract: Extract, language: str | None = None) -> Extract:
    """Make a cluster of an extract's items: passages are a document each, and sentences one for each source or date."""
    origins = extract.origins or [Origin()] * len(extract)
    are_passages = any(map(holds_several, extract.sentences[:_ITEMS_LOOKED_AT]))
    language = language or language_of(" ".join(text[:500] for text in extract.sentences[:_ITEMS_LOOKED_AT]))

    def source(index: int) -> object:
        document, _, date = origins[index]
        return index if are_passages and document == UNKNOWN else (document, date)

    runs = [list(run) for _, run in groupby(range(len(extract)), source)]
    firsts = [origins[run[0]] for run in runs]
    names = [
        str(at) if each.document == UNKNOWN else extract.document_ids[each.document] for at, each in enumerate(firsts)
    ]
    texts = [[extract.sentences[index] for index in run] for run in runs]
    if are_passages:
        texts = [[sentence for text in own for sentence in split_text(text, language)] for own in texts]
    return cluster_of(names, list(map(tuple, texts)), [each.date for each in firsts])
