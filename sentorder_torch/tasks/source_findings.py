"""What extraction does to sentences, which only their documents can show."""

import re
from collections.abc import Iterator, Sequence

from ..data.documents import UNKNOWN
from ..data.extract import Extract
from ..data.relative_dates import relative_dates
from ..data.results import Finding
from ..drafts.remarks import shortened
from ..text.newswire import dateline_end
from ..text.references import full_name, leans, short_names
from ..text.terms import is_content_word, lemma
from ..text.tokeniser import split_words

_SHARED_TERMS = 2  # by two sentences on one matter
_REACH = 3  # sentences, within which a pronoun finds what it points to
_FOLLOWS_ANYTHING = re.compile("Meanwhile|In the meantime|Another|Plus|Other|Also|In addition|Additionally|Further")
_PERSON = re.compile(r"(?i)\b(?:s?he|his|her)\b")
_SURNAME = re.compile(r"\b[A-Z][a-z]{2,}")
_LONGEST_SUBJECT = 40  # characters


def source_findings(extract: Extract, language: str, opens: bool) -> list[Finding]:
    """Find the datelines, relative dates, early surnames and parted sentences of a text, if it has documents.

    Args:
        opens: the text opens its document. If not, an earlier paragraph may have introduced anyone or anything.
    """
    if not any(extract.documents):
        return []
    found = []
    for index, (sentence, origin) in enumerate(zip(extract.sentences, extract.origins, strict=False)):
        if end := dateline_end(sentence):
            found.append(Finding("dateline", index, f'it keeps the dateline or byline "{sentence[:end].strip()}"'))
        if origin.position == UNKNOWN or not extract.documents[origin.document]:
            continue
        found += _dates(extract, index, language)
        if language == "en":
            found += _names(extract, index) if opens else ()
            found += _parted(extract, index) if opens or index else ()
    return found


def _dates(extract: Extract, index: int, language: str) -> Iterator[Finding]:
    sentence = extract.sentences[index]
    document, position, published = extract.origins[index]
    for each in relative_dates(sentence, published, language):
        words = sentence[each.begin : each.end]
        if words.lower() not in extract.documents[document][position].lower():  # they are the summariser's own
            continue
        if each.meant is not None:
            meaning = f"which {'meant' if each.is_certain else 'probably meant'} {each.meant}"
            yield Finding("relative-date", index, f'it says "{words}", {meaning}')
        elif each.misleads:
            yield Finding("relative-date", index, f'it says "{words}", and its document does not give the day')


def _names(extract: Extract, index: int) -> Iterator[Finding]:
    """Only a name's first mention is a fault."""
    earlier = " ".join(extract.sentences[:index])
    article = " ".join(extract.documents[extract.origins[index].document])
    for surname in dict.fromkeys(short_names(extract.sentences[index])):
        if surname not in earlier and (name := full_name(surname, article)):
            yield Finding("short-name", index, f'it says "{surname}" before the full name, "{name}"')


def _parted(extract: Extract, index: int) -> Iterator[Finding]:
    sentence, (document, position, _) = extract.sentences[index], extract.origins[index]
    is_exact = not extract.similarities or extract.similarities[index] == 1
    if not (position and is_exact and leans(sentence)):
        return
    if index and extract.origins[index - 1].document == document and extract.origins[index - 1].position <= position:
        return  # an earlier sentence of the same document does as well too often
    context = extract.documents[document][max(0, position - _REACH) : position]
    if not index or not _stands_in(extract.sentences[index - 1], context, sentence):
        yield Finding("parted", index, f'it leans on what came before it in its document: "{shortened(context[-1])}"')


def _terms(sentence: str) -> set[str]:
    return set(filter(None, map(lemma, split_words([sentence])[0])))


def _stands_in(previous: str, context: Sequence[str], sentence: str) -> bool:
    """May the summary's previous sentence do for those that came before in the document?"""
    if _FOLLOWS_ANYTHING.match(sentence) or len(_terms(previous) & _terms(context[-1])) >= _SHARED_TERMS:
        return True
    is_about_someone = _PERSON.search(sentence[:_LONGEST_SUBJECT]) or sentence[0] in '"“'
    names = {name for each in context for name in _SURNAME.findall(each) if is_content_word(name.lower())}
    return bool(is_about_someone and (_PERSON.search(previous) or any(name in previous for name in names)))
