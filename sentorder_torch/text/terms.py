"""Words and terms, as the experts with counts read them. A term is the lemma of a noun or a verb.

English lemmas come from LemmInflect's lexicon. `lemma` defines them, and a kernel applies it to whole batches.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from ..runtime.jit import inlined, interpretable_kernel
from ..runtime.lookup import END_KEYS, bits_for, directory_of, first_not_below
from ..runtime.simd import data
from . import japanese
from .japanese import Analyser
from .spelling import normalise
from .tokeniser import WORD, Ids, code, find_words, hash_of, is_digit, word_ids

# The lexicon covers open word classes only, so these would otherwise pass for names.
_FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither no all both such another other others
    much many more most few fewer less least several enough own same
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself it its
    itself we us our ours ourselves they them their theirs themselves oneself
    someone somebody something anyone anybody anything everyone everybody everything nobody nothing none
    who whom whose which what whoever whichever whatever when whenever where wherever why how
    about above across after against along alongside amid amidst among amongst around as at atop before behind
    below beneath beside besides between beyond by despite down during except for from in inside into like
    near of off on onto out outside over past per since than through throughout till to toward towards under
    underneath unlike until up upon versus via vs with within without
    and or but nor so yet if unless because although though while whilst whereas whether lest
    not there here then now just only still even well back very too also yes cannot ought etc
    am is are was were be been being have has had having do does did doing done
    can could may might must shall should will would
    zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy
    eighty ninety hundred thousand million billion first second third last next ll re ve
    """.split()  # noqa: SIM905
)
_CLITIC = re.compile(r"'(s|d|m|ll|re|ve)$")
_NO_TERM = 0
_APOSTROPHE, _D, _E, _L, _M, _N, _R, _S, _T, _V = map(ord, "'delmnrstv")
_DOCUMENT_OVERHEAD, _SENTENCE_OVERHEAD = 1024, 64  # bytes of Python objects
_DOCUMENTS_AT_ONCE = 192  # so that the tokeniser's scratch is small, and a worker needs fewer new pages

_Key = tuple[Analyser | None, int, tuple[str, ...], tuple[str, ...]]


class _Document(NamedTuple):
    sentences: tuple[str, ...]
    arrays: list[Ids]  # the fields of `TokenArrays`


class TokenArrays(NamedTuple):
    """The first four fields of `data.sentences.Tokens`, in NumPy."""

    words: Ids
    word_counts: Ids
    terms: Ids
    term_counts: Ids


def tokenise(sentences: Sequence[str], analyser: Analyser | None = None) -> TokenArrays:
    """Return the hashes of each sentence's words, and those of its terms, once each."""
    words = find_words([text if text.isascii() else normalise(text) for text in sentences])
    if analyser is None:
        return TokenArrays(words.ids, words.counts, *_find_terms(*words, *_lemma_table()))
    lemmas = [japanese.lemmas(normalise(sentence)) for sentence in sentences]
    counts = np.fromiter(map(len, lemmas), np.int64, len(lemmas))
    return TokenArrays(words.ids, words.counts, word_ids(list(chain.from_iterable(lemmas))), counts)


def tokenise_documents(documents: Sequence[tuple[str, ...]], analyser: Analyser | None = None) -> TokenArrays:
    """Do as `tokenise` does for the sentences of one document after another, reusing recent results."""
    found, new = [], []
    met: dict[_Key, _Document] = {}
    for sentences in documents:
        key = (analyser, len(sentences), sentences[:1], sentences[-1:])  # far quicker to hash than the whole
        document = met.get(key) or _cache.documents.get(key)
        if document is None or document.sentences != sentences:
            document = met[key] = _Document(sentences, [])
            new.append(document)
        found.append(document.arrays)
    if new:
        parts = (new[at : at + _DOCUMENTS_AT_ONCE] for at in range(0, len(new), _DOCUMENTS_AT_ONCE))
        _cache.add(met, sum(_fill(part, analyser) for part in parts))
    nothing = [np.empty(0, np.int64)] * len(TokenArrays._fields)
    return TokenArrays(*map(np.concatenate, zip(nothing, *found, strict=True)))


def _fill(documents: Sequence[_Document], analyser: Analyser | None) -> int:
    """Fill the documents' `arrays`, and return how many bytes keeping them would take."""
    sentences = list(chain.from_iterable(each.sentences for each in documents))
    size = sum(map(len, sentences)) + _SENTENCE_OVERHEAD * len(sentences) + _DOCUMENT_OVERHEAD * len(documents)
    tokens = tokenise(sentences, analyser)
    for each, arrays in zip(documents, _by_document(tokens, [len(each.sentences) for each in documents]), strict=True):
        each.arrays.extend(arrays)
    return size + sum(array.nbytes for array in tokens)


def _by_document(tokens: TokenArrays, sizes: list[int]) -> Iterator[tuple[Ids, ...]]:
    """Slice the four arrays for each document, given how many sentences each has."""
    rows = np.cumsum([0, *sizes])
    words, terms = (np.append(0, counts.cumsum())[rows] for counts in (tokens.word_counts, tokens.term_counts))
    cuts = (starmap(slice, pairwise(each.tolist())) for each in (words, rows, terms, rows))
    return zip(*(map(array.__getitem__, own) for array, own in zip(tokens, cuts, strict=True)), strict=True)


class _DocumentCache:
    """Tokenised documents, by their content. It is emptied when full, and so needs no lock for threads or forks."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.size = capacity, 0  # bytes
        self.documents: dict[_Key, _Document] = {}

    def add(self, documents: dict[_Key, _Document], size: int) -> None:
        if self.size + size > self.capacity:
            self.documents, self.size = {}, 0
        if size <= self.capacity:
            self.documents |= documents
            self.size += size


_cache = _DocumentCache(32 << 20)


def is_content_word(word: str) -> bool:
    """Return False if a normalised word is a function word, an auxiliary, a number or a lone letter."""
    if word.endswith("n't"):
        return False
    word = _without_clitics(word)
    return not (word in _FUNCTION_WORDS or word[0].isdigit() or (len(word) == 1 and word.isascii()))


def _without_clitics(word: str) -> str:
    return max(_CLITIC.sub("", word).split("'"), key=len) if "'" in word else word


def lemma(word: str) -> str | None:
    """Return the lemma of a normalised word that can be a noun or a verb, else None.

    A word that the lexicon lacks is taken for a name, and so is every word of another language.

    >>> [lemma(word) for word in ["the", "children", "fell", "quickly", "oslo's", "2024", "was"]]
    [None, 'child', 'fall', None, 'oslo', None, None]
    """
    if not is_content_word(word):
        return None
    word = _without_clitics(word)
    if not word.isascii():
        return word
    return _lemmas().get(word, word)


def is_in_lexicon(word: str) -> bool:
    """Is a normalised word a function word or a common English one, and so perhaps no name?"""
    return word in _FUNCTION_WORDS or word in _lemmas()


@cache
def _lemmas() -> dict[str, str | None]:
    """Return what `lemminflect.getAllLemmas` gives, but from its tables: a call spends most of its time copying."""
    from lemminflect import Lemmatizer

    entries, overrides = Lemmatizer()._getLemmaDict(), Lemmatizer()._getOverridesDict()
    merged = entries | {word: entries.get(word, {}) | readings for word, readings in overrides.items()}
    found = ((word, readings.get("VERB") or readings.get("NOUN")) for word, readings in merged.items() if readings)
    return {word: lemmas[0].lower() if lemmas else None for word, lemmas in found}


@cache
def _lemma_table() -> tuple[Ids, Any, Ids]:
    """Return the ascending `[V]` hashes of the words that are not their own lemma, their directory, and their terms."""
    words = _FUNCTION_WORDS | {word for word in _lemmas() if word.isascii() and word.isalnum() and word.islower()}
    lemmas = {word: found for word in words if (found := lemma(word)) != word}
    keys, terms = word_ids(list(lemmas)), word_ids([each or "" for each in lemmas.values()])
    terms[[each is None for each in lemmas.values()]] = _NO_TERM
    ascending = keys.argsort()
    return np.append(keys[ascending], END_KEYS), directory_of(keys[ascending]), np.append(terms[ascending], _NO_TERM)


@inlined
def _span_without_clitics(text: Any, begin: int, end: int) -> tuple[int, int]:
    """Do as `_without_clitics` does, to a word with an apostrophe. The span of a negation is empty."""
    third, second, last = code(text[end - 3]), code(text[end - 2]), code(text[end - 1])
    if second == _APOSTROPHE and third == _N and last == _T:
        return begin, begin
    if second == _APOSTROPHE and last in (_S, _D, _M):
        end -= 2
    elif third == _APOSTROPHE and ((second == _L and last == _L) or (second in (_R, _V) and last == _E)):
        end -= 3
    start = longest_begin = longest_end = begin
    for at in range(begin, end + 1):
        if at == end or code(text[at]) == _APOSTROPHE:
            if at - start > longest_end - longest_begin:
                longest_begin, longest_end = start, at
            start = at + 1
    return longest_begin, longest_end


@interpretable_kernel
def _find_terms(characters: Any, spans: Any, ids: Any, counts: Any, keys: Any, directory: Any, lemmas: Any) -> Any:
    """Take the fields of `WordSpans` and the lemma table. A small hash set, `slots`, drops a sentence's repeats."""
    terms, term_counts = np.empty(len(ids) + 1, np.int64), np.zeros(len(counts), np.int64)
    bits, text = bits_for(2 * counts.max() if len(counts) else 0, 10), data(characters)
    slots, mask = np.full(1 << bits, -1), (1 << bits) - 1  # places in `terms`; those of earlier sentences are free
    fields, words, kept, places = data(spans), data(ids), data(terms), data(slots)
    stop = found = 0
    for sentence, count in enumerate(counts):
        start, stop, first, listed = stop, stop + count, found, found
        for token in range(start, stop):  # no branch depends on a look-up, so many are under way at once
            begin, end, term = fields[3 * token], fields[3 * token + 1], words[token]
            if fields[3 * token + 2]:
                begin, end = _span_without_clitics(text, begin, end)
                term = hash_of(text, begin, end, WORD, 0)
                if begin == end:
                    continue
            row = first_not_below(keys, directory, term)
            has_lemma = -np.int64(data(keys)[row] == term)
            term = kept[listed] = (data(lemmas)[row & has_lemma] & has_lemma) | (term & ~has_lemma)
            listed += (term != _NO_TERM) & ~is_digit(text[begin]) & ((end - begin > 1) | (code(text[begin]) > 127))
        for at in range(first, listed):
            term = kept[at]
            slot = (term >> (64 - bits)) & mask
            while places[slot] >= first and kept[places[slot]] != term:
                slot = (slot + 1) & mask
            if places[slot] < first:
                kept[found], places[slot] = term, found
                found += 1
        term_counts[sentence] = found - first
    return terms[:found], term_counts
