"""Which of a cluster's sentences a summary might take, and what each is worth.

This is the part of summarising that reads strings. It leaves a shortlist of a few times the budget, so that the tables
of selection and order stay small however large the cluster is.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.extract import Extract
from ..data.relative_dates import misleads, relative_dates, with_dates
from ..data.sentences import MIXER
from ..networks.base import MAX_SENTENCES
from ..runtime.first_run import has_allowance, small_work
from ..runtime.jit import interpretable_kernel, kernel
from ..runtime.lookup import bits_for
from ..text.boundaries import runs_on
from ..text.languages import language_of
from ..text.newswire import dateline_end, is_prose
from ..text.references import full_name, gives_in_full, leans, short_names, vague_subject
from ..text.spacing import count_words, unwrapped
from ..text.terms import TokenArrays, is_content_word, tokenise
from ..text.tokeniser import STEM, Ids, pieces, split_words

# These, and the redundancy in `summarize`, were chosen on two corpora; `scripts/measure_summaries.py` varies them.
POSITION_DECAY = 0.4
BIGRAM_WEIGHT = 0.75
MISLEADING_DATE_FACTOR = 0.5
OWN_ARTICLE_WEIGHT = 0.25  # of a word that an article repeats, against one that another article has too
LENGTH_DECAY = 0.7
SHORTLIST = 1.25  # budgets of text that says something new

_SPARE_SENTENCES, _WORDS_A_SENTENCE = 4, 25  # beyond those budgets, so that a small one has a choice too
_NEW_SHARE = 0.3  # of its terms, with which a sentence counts in full
_ASIDE_FACTOR = 0.3  # a question is often a heading, and a summary has no "I" or "you"
_FEWEST_WORDS = 5
_NOT_WHOLE = -1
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
        word = self.subject or self.surnames[0]
        in_a_name = word[0].upper() + word[1:]  # "Flight 447" brings up "the flight"
        found = [at for at, text in enumerate(texts) if word in text or in_a_name in text]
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
    places: list[int]
    """Among its article's sentences that end in a sign and have several words, as headlines seldom do; or else -1."""
    terms: Ids
    term_starts: list[int]
    """`[S + 1]`: where each sentence's `terms` are."""
    answers_query: bool
    language: str


def rank(cluster: Extract, query: str | None) -> Ranking:
    """A sentence is relevant if the others say what it says, if it comes early, and above all if it matches a query."""
    sentences = cluster.sentences
    document = np.arange(len(cluster.documents)).repeat(list(map(len, cluster.documents)))
    ends_in_a_sign = np.array([not each[-1:].isalnum() for each in sentences], bool)
    weights = tuple(map(float, (OWN_ARTICLE_WEIGHT, BIGRAM_WEIGHT, LENGTH_DECAY, POSITION_DECAY)))
    with small_work(sum(map(len, sentences)) if has_allowance() else 0):
        tokens = tokenise(sentences)
        relevance, places = _relevance(tokens, document, ends_in_a_sign, weights)
    match = None if query is None else _match(query, sentences, document)
    if answers_query := match is not None and bool(match.any()):
        relevance = match * relevance**0.25
    elif leads := (places == 0).nonzero()[0].tolist():
        # The first report says what happened, and later ones take that as known.
        relevance[min(leads, key=lambda at: (cluster.origins[at].date.latest, -relevance[at]))] = relevance.max()
    return Ranking(
        best_first=(-relevance).argsort(kind="stable")[: np.count_nonzero(relevance)].tolist(),
        relevance=(relevance / relevance.max(initial=1e-9)).tolist(),
        places=places.tolist(),
        terms=tokens.terms,
        term_starts=[0, *tokens.term_counts.cumsum().tolist()],
        answers_query=answers_query,
        language=language_of(sentences[:: len(sentences) // 8 + 1]),
    )


def shortlist(cluster: Extract, ranking: Ranking, budget: Budget, resolves_dates: bool) -> dict[int, Candidate]:
    """Read the best sentences until they hold enough that is new. Returns them by index in the cluster, ascending."""
    reader = _Reader(cluster, ranking, budget.counts_words, resolves_dates)
    read = reader.with_neighbours if any(map(reader.with_neighbours, ranking.best_first)) else reader.as_a_fragment
    found: dict[int, Candidate] = {}
    texts, seen = set[str](), set[int]()
    room = SHORTLIST * budget.limit + _SPARE_SENTENCES * (_WORDS_A_SENTENCE if budget.counts_words else 1)
    for index in ranking.best_first:
        if room <= 0 or len(found) + _LONGEST_CHAIN >= MAX_SENTENCES:
            break
        chain = [] if index in found else read(index)
        if not chain or chain[0].text in texts or sum([each.cost for each in chain]) > budget.limit:
            continue
        for back, candidate in enumerate(chain):
            found.setdefault(index - back, candidate)
        texts.add(chain[0].text)
        terms, known = ranking.terms[ranking.term_starts[index] : ranking.term_starts[index + 1]], len(seen)
        seen.update(terms.tolist())
        new = min(1, (len(seen) - known) / max(1, _NEW_SHARE * len(terms)))
        room -= chain[0].cost * new / (1 + chain[0].needs_introducing)  # its introduction may not be listed
    return dict(sorted(found.items()))


class _Reader:
    """Makes candidates of a cluster's sentences."""

    def __init__(self, cluster: Extract, ranking: Ranking, counts_words: bool, resolves_dates: bool) -> None:
        self._cluster = cluster
        self._ranking = ranking
        self._counts_words = counts_words
        self._resolves_dates = resolves_dates
        self._is_cased = any(each[:1].isupper() for each in cluster.sentences)
        self._articles = list(map(" ".join, cluster.documents))
        self._full_names: dict[tuple[int, str], bool] = {}

    def with_neighbours(self, index: int, reach: int = _LONGEST_CHAIN) -> list[Candidate]:
        """Return a sentence and then those that it leans on; or nothing, if one of them is not fit for a summary."""
        if (place := self._ranking.places[index]) == _NOT_WHOLE:
            return []
        document, position, _ = self._cluster.origins[index]
        text = self._text(index)
        if not is_prose(text) or (self._is_cased and text[0].islower()):
            return []
        neighbours: list[Candidate] = []
        if leans(text) and not (position and reach and (neighbours := self.with_neighbours(index - 1, reach - 1))):
            return []
        surnames: tuple[str, ...] = ()
        subject = None
        if self._ranking.language == "en":
            around = self._cluster.documents[document][max(0, position - 1) : position + 2]
            if any(map(runs_on, around, around[1:])):
                return []
            surnames = tuple([name for name in short_names(text) if self._has_full_name(document, name)])
            subject = vague_subject(text) if place else None
        candidate = self._candidate(index, text, bool(neighbours), surnames, subject)
        if not neighbours:
            return [candidate]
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
        if self._resolves_dates:
            text = with_dates(text, relative_dates(text, self._cluster.origins[index].date, self._ranking.language))
        if misleads(text, self._ranking.language):  # a date that is followed by its day no longer does
            relevance *= MISLEADING_DATE_FACTOR
        if (text[-1] == "?" or text.startswith(("You ", "I ", "We "))) and not self._ranking.answers_query:
            relevance *= _ASIDE_FACTOR
        cost = count_words(text) if self._counts_words else 1
        return Candidate(text, cost, relevance, self._ranking.places[index] == 0, leans, surnames, subject)

    def _has_full_name(self, document: int, surname: str) -> bool:
        if (key := (document, surname)) not in self._full_names:
            self._full_names[key] = full_name(surname, self._articles[document]) is not None
        return self._full_names[key]


@interpretable_kernel
def _relevance(tokens: TokenArrays, document: Any, ends_in_a_sign: Any, weights: tuple[float, ...]) -> Any:
    """Return, as `[S]` each, how central and early the sentences are, and `Ranking.places`."""
    own_weight, bigram_weight, length_decay, position_decay = weights
    relevance = _shared(tokens.terms, tokens.term_counts, document, np.int64(0), own_weight)
    of_bigrams = _shared(tokens.words, tokens.word_counts, document, np.int64(1), own_weight)
    places, place = np.empty(len(document), np.int64), 0
    for at, words in enumerate(tokens.word_counts):
        place *= document[at] == document[at - 1]
        relevance[at] += bigram_weight * of_bigrams[at] + _SMOOTHING
        relevance[at] /= max(1.0, words) ** length_decay * (1.0 + place) ** position_decay
        is_whole = ends_in_a_sign[at] and words >= _FEWEST_WORDS
        places[at] = place if is_whole else _NOT_WHOLE
        place += is_whole
    return relevance, places


@kernel
def _shared(ids: Any, counts: Any, document: Any, in_pairs: int, own_weight: float) -> Any:
    """Sum, for each sentence, how often each of its ids, or pairs of them, comes again, to the power of 3/4.

    Takes `[T]` ids, and the `[S]` sentences' counts of them and documents. Returns `[S]`, with a mean of about 1.
    """
    bits = bits_for(2 * len(ids))
    keys, slots = np.zeros(1 << bits, np.int64), np.empty(len(ids), np.int64)  # a hash table, and each id's place in it
    repeats, last_document = np.zeros(1 << bits, np.float32), np.zeros(1 << bits, np.int32)
    begin = 0
    for sentence, count in enumerate(counts):
        for at in range(begin + in_pairs, begin + count):
            key = ids[at] + in_pairs * MIXER * ids[at - 1]
            slot = (key >> (64 - bits)) & (len(keys) - 1)
            while (keys[slot] != key) & (keys[slot] != 0):
                slot = (slot + 1) & (len(keys) - 1)
            weight = 1 - (1 - own_weight) * (last_document[slot] == document[sentence])
            repeats[slot] += weight * (keys[slot] == key)
            keys[slot], last_document[slot], slots[at] = key, document[sentence], slot
        begin += count
    sums, begin, total = np.zeros(len(counts), np.float64), 0, 0.0
    for sentence, count in enumerate(counts):
        for at in range(begin + in_pairs, begin + count):
            sums[sentence] += np.sqrt(repeats[slots[at]] * np.sqrt(repeats[slots[at]]))
        begin, total = begin + count, total + sums[sentence]
    for sentence in range(len(sums)):
        sums[sentence] *= len(sums) / max(1.0, total)
    return sums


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
