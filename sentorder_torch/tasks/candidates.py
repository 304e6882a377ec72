"""Which of a cluster's sentences a summary might take, and what each is worth.

This is the part of summarising that reads strings. It leaves a shortlist of a few times the budget, so that the tables
of selection and order stay small however large the cluster is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.extract import Extract
from ..data.relative_dates import may_mislead, relative_dates, with_dates
from ..data.sentences import MIXER
from ..networks.base import MAX_SENTENCES
from ..runtime.first_run import small_work
from ..text.languages import language_of
from ..text.newswire import dateline_end, is_prose
from ..text.references import full_name, gives_in_full, leans, short_names, vague_subject
from ..text.spacing import count_words, unwrapped
from ..text.terms import TokenArrays, is_content_word, tokenise
from ..text.tokeniser import STEM, pieces, split_words

# These, and the redundancy in `summarize`, were chosen on two corpora; `scripts/measure_summaries.py` varies them.
POSITION_DECAY = 0.4
BIGRAM_WEIGHT = 0.75
MISLEADING_DATE_FACTOR = 0.5
SHORTLIST = 1.5  # budgets of text that says something new

_FEWEST_WORDS = 5
_LONGEST_CHAIN = 2  # of sentences that each lean on the one before
_SMOOTHING = 0.25  # so that position decides where little is said twice

Floats = NDArray[np.float64]


class Candidate(NamedTuple):
    """A sentence on the shortlist.

    Attributes:
        text: as a summary would have it.
        cost: its words, or 1 if the budget is in sentences.
        relevance: at most 1.
        leans: it makes sense only after the sentence before it in its document, which is on the shortlist too.
        surnames: those that it has without the first name that its document gives.
        subject: the noun of a subject such as "The agency", which another sentence must have brought up.
    """

    text: str
    cost: int
    relevance: float
    is_lead: bool
    leans: bool
    surnames: tuple[str, ...]
    subject: str | None

    @property
    def needs_introducing(self) -> bool:
        return bool(self.surnames or self.subject)

    def introducers(self, texts: Sequence[str]) -> list[int]:
        """Return the indices of the texts that give all its names in full, and bring up its subject."""
        found = [at for at, text in enumerate(texts) if (self.subject or self.surnames[0]) in text]
        return [at for at in found if all(gives_in_full(texts[at], name) for name in self.surnames)]


class Budget(NamedTuple):
    """The length of a summary, in words or else in sentences."""

    limit: int
    counts_words: bool


class Ranking(NamedTuple):
    """What is known of all S sentences of a cluster without reading each. The lists are by sentence."""

    best_first: list[int]
    """The sentences that have any relevance."""
    relevance: list[float]
    is_lead: list[bool]
    is_whole: list[bool]
    """It ends in a sign and has several words, as a headline or a credit seldom does."""
    terms: list[int]
    term_starts: list[int]
    """`[S + 1]`: where each sentence's `terms` are."""
    answers_query: bool


def rank(cluster: Extract, query: str | None) -> Ranking:
    """A sentence is relevant if the others say what it says, if it comes early, and above all if it matches a query."""
    sentences = cluster.sentences
    with small_work(sum(map(len, sentences))):
        tokens = tokenise(sentences)
    document = np.arange(len(cluster.documents)).repeat(list(map(len, cluster.documents)))
    is_whole = np.array([not each[-1:].isalnum() for each in sentences], bool) & (tokens.word_counts >= _FEWEST_WORDS)
    earlier = is_whole.cumsum() - is_whole
    place = earlier - earlier[np.searchsorted(document, document)]
    relevance = _centrality(tokens) * (1.0 + place) ** -POSITION_DECAY
    match = None if query is None else _match(query, sentences, document)
    if answers_query := match is not None and bool(match.any()):
        relevance = match * relevance**0.25
    elif leads := np.flatnonzero(is_whole & (place == 0)).tolist():
        # The first report says what happened, and later ones take that as known.
        relevance[min(leads, key=lambda at: (cluster.origins[at].date.latest, -relevance[at]))] = relevance.max()
    return Ranking(
        best_first=(-relevance).argsort(kind="stable")[: np.count_nonzero(relevance)].tolist(),
        relevance=(relevance / relevance.max(initial=1e-9)).tolist(),
        is_lead=(place == 0).tolist(),
        is_whole=is_whole.tolist(),
        terms=tokens.terms.tolist(),
        term_starts=[0, *tokens.term_counts.cumsum().tolist()],
        answers_query=answers_query,
    )


def shortlist(cluster: Extract, ranking: Ranking, budget: Budget, resolves_dates: bool) -> dict[int, Candidate]:
    """Read the best sentences until they hold enough that is new. Returns them by index in the cluster, ascending."""
    reader = _Reader(cluster, ranking, budget.counts_words, resolves_dates)
    read = reader.with_neighbours if any(map(reader.with_neighbours, ranking.best_first)) else reader.as_a_fragment
    found: dict[int, Candidate] = {}
    texts, seen = set[str](), set[int]()
    room = SHORTLIST * budget.limit
    for index in ranking.best_first:
        if room <= 0 or len(found) + _LONGEST_CHAIN >= MAX_SENTENCES:
            break
        chain = [] if index in found else read(index)
        if not chain or chain[0].text in texts or sum(each.cost for each in chain) > budget.limit:
            continue
        for back, candidate in enumerate(chain):
            found.setdefault(index - back, candidate)
        texts.add(chain[0].text)
        terms, known = ranking.terms[ranking.term_starts[index] : ranking.term_starts[index + 1]], len(seen)
        seen.update(terms)
        room -= chain[0].cost * (len(seen) - known) / max(1, len(terms))
    return dict(sorted(found.items()))


class _Reader:
    """Makes candidates of a cluster's sentences."""

    def __init__(self, cluster: Extract, ranking: Ranking, counts_words: bool, resolves_dates: bool) -> None:
        self._cluster = cluster
        self._ranking = ranking
        self._counts_words = counts_words
        self._resolves_dates = resolves_dates
        self._language = language_of(cluster.sentences[:: len(cluster) // 8 + 1])
        self._is_cased = any(each[:1].isupper() for each in cluster.sentences)
        self._articles = [" ".join(document) for document in cluster.documents]
        self._full_names: dict[tuple[int, str], bool] = {}

    def with_neighbours(self, index: int, reach: int = _LONGEST_CHAIN) -> list[Candidate]:
        """Return a sentence and then those that it leans on; or nothing, if one of them is not fit for a summary."""
        document, position, _ = self._cluster.origins[index]
        text = self._text(index) if self._ranking.is_whole[index] else ""
        if not is_prose(text) or (self._is_cased and text[0].islower()):
            return []
        surnames: tuple[str, ...] = ()
        subject = None
        if self._language == "en":
            surnames = tuple([name for name in short_names(text) if self._has_full_name(document, name)])
            subject = None if self._ranking.is_lead[index] else vague_subject(text)
        candidate = self._candidate(index, text, leans(text), surnames, subject)
        if not candidate.leans:
            return [candidate]
        if not (position and reach and (neighbours := self.with_neighbours(index - 1, reach - 1))):
            return []
        # A neighbour is the way to the sentence that leans on it, and so shares in its worth.
        lent = (
            each._replace(relevance=max(each.relevance, (each.relevance + candidate.relevance) / 2))
            for each in neighbours
        )
        return [candidate, *lent]

    def as_a_fragment(self, index: int) -> list[Candidate]:
        """Take it whatever it is, for a cluster in which nothing is fit."""
        text = self._text(index)
        return [self._candidate(index, text, False, (), None)] if text else []

    def _text(self, index: int) -> str:
        text = unwrapped(self._cluster.sentences[index].strip())
        return text[dateline_end(text) :]

    def _candidate(
        self, index: int, text: str, leans: bool, surnames: tuple[str, ...], subject: str | None
    ) -> Candidate:
        relevance = self._ranking.relevance[index]
        if self._resolves_dates or may_mislead(text, self._language):
            dates = relative_dates(text, self._cluster.origins[index].date, self._language)
            text = with_dates(text, dates) if self._resolves_dates else text
            if any(each.misleads and not (each.is_certain and self._resolves_dates) for each in dates):
                relevance *= MISLEADING_DATE_FACTOR
        cost = count_words(text) if self._counts_words else 1
        return Candidate(text, cost, relevance, self._ranking.is_lead[index], leans, surnames, subject)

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
    centrality: Floats = (shared + _SMOOTHING) / np.sqrt(tokens.word_counts.clip(1))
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
    asked = " ".join(word for word in split_words([query])[0] if word[0].isdigit() or is_content_word(word))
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
