"""Which of a cluster's sentences a summary might take, and what each is worth.

This is the part of summarising that reads strings. It leaves a shortlist of a few times the budget, so that the tables
of selection and order stay small however large the cluster is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.extract import Extract
from ..data.relative_dates import may_mislead, relative_dates, with_dates
from ..data.sentences import MIXER
from ..networks.base import MAX_SENTENCES
from ..runtime.first_run import small_work
from ..text.dependence import is_complete
from ..text.languages import language_of
from ..text.newswire import dateline_end, is_prose
from ..text.references import full_name, gives_in_full, leans, short_names, vague_subject
from ..text.spacing import count_words, unwrapped
from ..text.terms import TokenArrays, tokenise
from ..text.tokeniser import STEM, pieces

# These, and the redundancy in `summarize`, were chosen on two corpora; `scripts/measure_summaries.py` varies them.
POSITION_DECAY = 0.4
BIGRAM_WEIGHT = 0.75
MISLEADING_DATE_FACTOR = 0.5

_SHORTLIST = 2.0  # budgets of text that says something new
_FEWEST_WORDS = 5
_LONGEST_CHAIN = 2  # of sentences that each lean on the one before
_FLOOR = 1e-3

Floats = NDArray[np.float64]


class Candidate(NamedTuple):
    """A sentence on the shortlist.

    Attributes:
        text: as a summary would have it.
        relevance: at most 1.
        leans: it makes sense only after the sentence before it in its document, which is on the shortlist too.
        surnames: those that it has without the first name that its document gives.
        subject: the noun of a subject such as "The agency", which another sentence must have brought up.
    """

    text: str
    words: int
    relevance: float
    is_lead: bool
    leans: bool = False
    surnames: tuple[str, ...] = ()
    subject: str | None = None

    @property
    def needs_introducing(self) -> bool:
        return bool(self.surnames or self.subject)

    def introducers(self, texts: Sequence[str]) -> list[int]:
        """Return the indices of the texts that give all its names in full, and bring up its subject."""
        found = [at for at, text in enumerate(texts) if (self.subject or self.surnames[0]) in text]
        return [at for at in found if all(gives_in_full(texts[at], name) for name in self.surnames)]


@dataclass(frozen=True)
class Budget:
    """The length of a summary, in words or else in sentences."""

    limit: int
    counts_words: bool

    def cost(self, candidate: Candidate) -> int:
        return candidate.words if self.counts_words else 1


class Shortlister:
    """Ranks a cluster's sentences at once, and then reads only as many of the best as a budget calls for."""

    def __init__(self, cluster: Extract, query: str | None, resolves_dates: bool) -> None:
        self._cluster = cluster
        self._resolves_dates = resolves_dates
        sentences = cluster.sentences
        self._language = language_of(sentences[:: len(sentences) // 8 + 1])
        self._is_cased = any(each[:1].isupper() for each in sentences)
        self._articles = [" ".join(document) for document in cluster.documents]
        self._full_names: dict[tuple[int, str], bool] = {}
        with small_work(sum(map(len, sentences))):
            tokens = tokenise(sentences)
        self._terms, self._term_ends = tokens.terms, [0, *tokens.term_counts.cumsum().tolist()]
        document = np.arange(len(cluster.documents)).repeat(list(map(len, cluster.documents)))
        is_whole = np.fromiter(map(is_complete, sentences), bool, len(sentences)) & (
            tokens.word_counts >= _FEWEST_WORDS
        )
        # Headlines and credits do not count as places before the lead.
        earlier = is_whole.cumsum() - is_whole
        place = earlier - earlier[np.searchsorted(document, document)]
        self._is_whole, self._place = is_whole.tolist(), place.tolist()
        relevance = _centrality(tokens) * (1.0 + place) ** -POSITION_DECAY
        self.matches_query = query is None
        if query is not None and (match := _match(query, sentences, document)).any():
            self.matches_query = True
            relevance = match * relevance**0.25
        self._relevance = (relevance / relevance.max(initial=_FLOOR)).tolist()
        self._ranking = (-relevance).argsort(kind="stable")[: np.count_nonzero(relevance)].tolist()

    def shortlist(self, budget: Budget) -> dict[int, Candidate]:
        """Return the candidates by their index in the cluster, ascending. Fragments are taken only if all are such."""
        is_strict = any(self._with_neighbours(index, is_strict=True) for index in self._ranking)
        found: dict[int, Candidate] = {}
        texts = set[str]()
        seen = set[int]()
        room = _SHORTLIST * budget.limit
        for index in self._ranking:
            if room <= 0 or len(found) + _LONGEST_CHAIN >= MAX_SENTENCES:
                break
            chain = {} if index in found else self._with_neighbours(index, is_strict)
            if not chain or sum(map(budget.cost, chain.values())) > budget.limit or chain[index].text in texts:
                continue
            found = chain | found
            texts.add(chain[index].text)
            terms = self._terms[self._term_ends[index] : self._term_ends[index + 1]].tolist()
            known = len(seen)
            seen.update(terms)
            room -= budget.cost(chain[index]) * (len(seen) - known) / max(1, len(terms))
        return dict(sorted(found.items()))

    def _with_neighbours(self, index: int, is_strict: bool) -> dict[int, Candidate]:
        """Return a sentence and those that it leans on; or nothing, if one of them cannot be used."""
        chain: dict[int, Candidate] = {}
        for at in range(index, index - _LONGEST_CHAIN - 1, -1):
            if (candidate := self._candidate(at, is_strict)) is None:
                break
            if chain and (lent := chain[at + 1].relevance) > candidate.relevance:  # it is the way to a better one
                candidate = candidate._replace(relevance=(candidate.relevance + lent) / 2)
            chain[at] = candidate
            if not candidate.leans:
                return chain
        return {}

    def _candidate(self, index: int, is_strict: bool) -> Candidate | None:
        document, position, date = self._cluster.origins[index]
        text = unwrapped(self._cluster.sentences[index].strip())
        text = text[dateline_end(text) :]
        if is_strict and not (self._is_whole[index] and is_prose(text) and not (self._is_cased and text[0].islower())):
            return None
        relevance, is_lead, written = self._relevance[index], not self._place[index], text
        if self._resolves_dates or may_mislead(text, self._language):
            dates = relative_dates(text, date, self._language)
            written = with_dates(text, dates) if self._resolves_dates else text
            if any(each.misleads and not (each.is_certain and self._resolves_dates) for each in dates):
                relevance *= MISLEADING_DATE_FACTOR
        plain = written, count_words(written), relevance, is_lead
        if not is_strict:
            return Candidate(*plain) if text else None
        if (is_leaning := leans(text)) and not position:
            return None
        if self._language != "en":
            return Candidate(*plain, is_leaning)
        surnames = tuple(name for name in short_names(text) if self._has_full_name(document, name))
        return Candidate(*plain, is_leaning, surnames, None if is_lead else vague_subject(text))

    def _has_full_name(self, document: int, surname: str) -> bool:
        if (key := (document, surname)) not in self._full_names:
            self._full_names[key] = full_name(surname, self._articles[document]) is not None
        return self._full_names[key]


def _centrality(tokens: TokenArrays) -> Floats:
    """Return `[S]`: how much of each sentence, in terms and in pairs of words, the others say too."""
    count = len(tokens.word_counts)
    rows = np.arange(count).repeat(tokens.word_counts)
    is_pair = rows[1:] == rows[:-1]
    bigrams = (tokens.words[:-1] * MIXER + tokens.words[1:])[is_pair]
    of_terms = _shared(tokens.terms, np.arange(count).repeat(tokens.term_counts), count)
    shared = of_terms + BIGRAM_WEIGHT * _shared(bigrams, rows[1:][is_pair], count)
    centrality: Floats = (shared + _FLOOR) / np.sqrt(tokens.word_counts.clip(1))
    return centrality


def _shared(ids: Any, rows: Any, count: int) -> Floats:
    """Sum, for each of `count` rows, the square root of how often each of its ids comes again. The mean is about 1."""
    bits = count.bit_length()
    keys = np.sort(ids >> bits << bits | rows)  # a row in the low bits of its id spares the slower argsort
    starts = np.flatnonzero(keys[1:] >> bits != keys[:-1] >> bits) + 1
    frequencies = np.diff(np.concatenate([[0], starts, [len(keys)]]))
    sums = np.bincount(keys & (1 << bits) - 1, np.sqrt((frequencies - 1).clip(0)).repeat(frequencies), count)
    scaled: Floats = sums * count / max(1, sums.sum())
    return scaled


def _match(query: str, sentences: Sequence[str], document: Any) -> Floats:
    """Return `[S]`: how much of the query each sentence has, by inverse frequency, plus a share for its document.

    Stems are compared, which also match the forms of a word in languages that have no lexicon.
    """
    asked = " ".join(
        word for word in query.split() if not word.isascii() or tokenise([word]).terms.size or word[0].isdigit()
    )
    with small_work(sum(map(len, sentences))):
        table, counts = pieces([asked, *sentences])
    stems, rows = table[counts[0] :, STEM], np.arange(len(sentences)).repeat(counts[1:])
    wanted = np.setdiff1d(table[: counts[0], STEM], 0)
    has = np.zeros((len(sentences), len(wanted)))
    is_wanted = np.isin(stems, wanted)
    has[rows[is_wanted], np.searchsorted(wanted, stems[is_wanted])] = 1
    own = has @ np.log1p(len(sentences) / has.sum(0).clip(1))
    best_in_document = np.zeros(document.max(initial=0) + 1)
    np.maximum.at(best_in_document, document, own)
    match: Floats = (own + best_in_document[document] / 2) ** 2
    return match
