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
from ..runtime.lookup import bits_for, directory_of, find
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

_Key = tuple[Analyser | None, tuple[str, ...]]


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
    keys = [(analyser, document) for document in documents]
    found = list(map(_cache.documents.get, keys))
    if new := list(dict.fromkeys(key for key, entry in zip(keys, found, strict=True) if entry is None)):
        sentences = list(chain.from_iterable(document for _, document in new))
        tokens = tokenise(sentences, analyser)
        added = dict(zip(new, _by_document(tokens, [len(document) for _, document in new]), strict=True))
        size = sum(map(len, sentences)) + _SENTENCE_OVERHEAD * len(sentences) + _DOCUMENT_OVERHEAD * len(new)
        _cache.add(added, size + sum(array.nbytes for array in tokens))
        found = [entry or added[key] for key, entry in zip(keys, found, strict=True)]
    nothing = [np.empty(0, np.int64)] * len(TokenArrays._fields)
    return TokenArrays(*map(np.concatenate, zip(nothing, *filter(None, found), strict=True)))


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
        self.documents: dict[_Key, tuple[Ids, ...]] = {}

    def add(self, documents: dict[_Key, tuple[Ids, ...]], size: int) -> None:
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
    return keys[ascending], directory_of(keys[ascending]), np.append(terms[ascending], _NO_TERM)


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
    token = found = 0
    for sentence, count in enumerate(counts):
        first = found
        for _ in range(count):
            begin, end, term = spans[token, 0], spans[token, 1], ids[token]
            token += 1
            if spans[token - 1, 2]:
                begin, end = _span_without_clitics(text, begin, end)
                term = hash_of(text, begin, end, WORD, 0)
                if begin == end:
                    continue
            row = find(keys, directory, term)
            listed = -np.int64(row < len(keys))
            term = (lemmas[row] & listed) | (term & ~listed)
            is_term = (term != _NO_TERM) & ~is_digit(text[begin]) & ((end - begin > 1) | (code(text[begin]) > 127))
            slot = (term >> (64 - bits)) & mask
            while slots[slot] >= first and terms[slots[slot]] != term:
                slot = (slot + 1) & mask
            is_new = is_term & (slots[slot] < first)
            terms[found], slots[slot] = term, slots[slot] + (found - slots[slot]) * is_new
            found += is_new
        term_counts[sentence] = found - first
    return terms[:found], term_counts
