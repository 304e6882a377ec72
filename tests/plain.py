"""The methods, read literally and computed one pair at a time. It shares only the lexicon with the package.

An expert here is a function PREF(u, v, placed).
"""

import math
from collections import Counter
from datetime import UTC, datetime
from fractions import Fraction
from itertools import combinations, pairwise

from sentorder_torch.text.terms import lemma

HALF = Fraction(1, 2)


def sign(mine, theirs):
    return HALF if math.isclose(mine, theirs, rel_tol=1e-12) else int(mine > theirs)


def pairwise_expert(matrix):
    return lambda u, v, placed: matrix[u][v]


def contextual_expert(table, carry, compare, start):
    def score(u, placed):
        initial = start[u] if start else 0
        if not placed:
            return initial
        said = [table[q][u] for q in placed]
        return {"last": said[-1], "max": max(said), "sum": initial + sum(said)}[carry]

    def prefer(u, v, placed):
        mine, theirs = score(u, placed), score(v, placed)
        return sign(mine, theirs) if compare == "sign" else (1 + mine - theirs) * HALF

    return prefer


def pi(experts, weights, u, left, placed):
    return sum(
        weight * (prefer(u, v, placed) - prefer(v, u, placed))
        for prefer, weight in zip(experts, weights, strict=True)
        for v in left
        if v != u
    )


def greedy(experts, weights, count, before=()):
    placed, left = [], list(range(count))
    while left:
        candidates = [u for u in left if not any((v, u) in before for v in left)]
        values = [pi(experts, weights, u, left, placed) for u in candidates]
        placed.append(next(u for u, value in zip(candidates, values, strict=True) if value >= max(values) - 1e-12))
        left.remove(placed[-1])
    return placed


def objectives(experts, weights, order, before=(), temperature=1):
    """The order's agreement and log-likelihood; None if it breaks a constraint."""
    totals = {"agreement": 0, "likelihood": 0}
    for step, chosen in enumerate(order):
        placed, left = order[:step], order[step:]
        values = {u: pi(experts, weights, u, left, placed) for u in left if not any((v, u) in before for v in left)}
        if chosen not in values:
            return None
        odds = {u: math.exp(value / len(left) / temperature) for u, value in values.items()}
        totals["agreement"] += values[chosen]
        totals["likelihood"] += math.log(odds[chosen] / sum(odds.values()))
    return totals


def loss(prefer, reference):
    agreements = [prefer(reference[i], reference[j], reference[:i]) for i, j in combinations(range(len(reference)), 2)]
    return 1 - float(sum(agreements)) / len(agreements)


def hedge(losses_by_example, beta):
    weights = [1 / len(losses_by_example[0])] * len(losses_by_example[0])
    for losses in losses_by_example:
        weights = [weight * beta**each for weight, each in zip(weights, losses, strict=True)]
        weights = [weight / sum(weights) for weight in weights]
    return weights


def terms(text):
    return {lemma(word) for word in text.lower().replace(".", " ").split()} - {None}


def similarity(one, other):
    one, other = terms(one), terms(other)
    return len(one & other) / math.sqrt(len(one) * len(other)) if one and other else 0


def is_earlier(one, other):
    if one is None or other is None:
        return False
    moments = [datetime.fromisoformat(text) for text in (one, other)]
    first, second = (each.astimezone(UTC) if each.tzinfo else each.replace(tzinfo=UTC) for each in moments)
    return first < second if "T" in one and "T" in other else first.date() < second.date()


class Background:
    START, UNKNOWN = "<start>", "<unknown>"

    def __init__(self, texts, discount=0.75):
        self.discount, self.pairs, self.singles = discount, Counter(), Counter()
        for text in texts:
            for previous, current in pairwise([{self.START}, *map(terms, text)]):
                self.singles.update(current)
                self.pairs.update((a, b) for a in previous for b in current)

    def unigram(self, b):
        return (self.singles[b] + 1) / (self.singles.total() + len(self.singles) + 1)

    def conditional(self, b, a):
        followers = {second: count for (first, second), count in self.pairs.items() if first == a}
        total = sum(followers.values())
        if not followers:
            return self.unigram(b)
        if b in followers:
            return (followers[b] - self.discount) / total
        return self.discount * len(followers) / total * self.unigram(b) / (1 - sum(map(self.unigram, followers)))

    def geometric_mean(self, text, previous):
        given = {self.START} if previous is None else terms(previous) or {self.UNKNOWN}
        logs = [math.log(self.conditional(b, a)) for a in given for b in terms(text) or {self.UNKNOWN}]
        return math.exp(sum(logs) / len(logs))


class Paper:
    """The five experts on one record, whose sentences are all objects."""

    def __init__(self, record, background):
        documents = {document["id"]: document for document in record.get("documents", [])}
        self.background, self.items = background, record["sentences"]
        homes = [documents.get(item.get("doc"), {}) for item in self.items]
        self.sources = [home.get("sentences", []) for home in homes]
        self.dates = [item.get("date", home.get("date")) for item, home in zip(self.items, homes, strict=True)]
        self.texts = [
            item["text"] if "text" in item else source[item["index"]]
            for item, source in zip(self.items, self.sources, strict=True)
        ]
        self.experts = [self.chronological, self.probabilistic, self.topical, self.precedent, self.succedent]

    def share_a_document(self, u, v):
        one, other = self.items[u], self.items[v]
        return "index" in one and "index" in other and one["doc"] == other["doc"]

    def source_order(self):
        everyone = range(len(self.items))
        pairs = ((u, v) for u in everyone for v in everyone if self.share_a_document(u, v))
        return {(u, v) for u, v in pairs if self.items[u]["index"] < self.items[v]["index"]}

    def chronological(self, u, v, placed):
        if self.share_a_document(u, v):
            return sign(self.items[v]["index"], self.items[u]["index"])
        return (
            1 if is_earlier(self.dates[u], self.dates[v]) else 0 if is_earlier(self.dates[v], self.dates[u]) else HALF
        )

    def probabilistic(self, u, v, placed):
        previous = self.texts[placed[-1]] if placed else None
        chances = {
            index: self.background.geometric_mean(text, previous)
            for index, text in enumerate(self.texts)
            if [index] != placed[-1:]
        }
        return (1 + (chances[u] - chances[v]) / sum(chances.values())) / 2

    def topical(self, u, v, placed):
        return sign(*(max((similarity(self.texts[x], self.texts[q]) for q in placed), default=0) for x in (u, v)))

    def precedent(self, u, v, placed):
        def score(x):
            earlier = self.sources[x][: self.items[x].get("index", 0)]
            return max((similarity(p, self.texts[q]) for p in earlier for q in placed), default=0)

        return sign(score(u), score(v))

    def succedent(self, u, v, placed):
        if not placed:
            return HALF
        later = self.sources[placed[-1]][self.items[placed[-1]].get("index", 0) + 1 :]
        return sign(*(max((similarity(self.texts[x], k) for k in later), default=0) for x in (u, v)))


def _pairs(order, reference):
    """(distance in the reference, is it discordant) for every pair."""
    places = combinations(range(len(reference)), 2)
    return [(j - i, order.index(reference[i]) > order.index(reference[j])) for i, j in places]


def weighted_kendall(order, reference):
    pairs = _pairs(order, reference)
    return 1 - 2 * sum(math.exp(1 - d) for d, wrong in pairs if wrong) / sum(math.exp(1 - d) for d, _ in pairs)


def rouge_s(order, reference):
    return len(set(combinations(order, 2)) & set(combinations(reference, 2))) / math.comb(len(order), 2)


def continuity(order, reference):
    return (len(set(pairwise(order)) & set(pairwise(reference))) + (order[0] == reference[0])) / len(order)


def ngram_precision(order, reference, k):
    ours, theirs = ({tuple(each[i : i + k]) for i in range(len(each) - k + 1)} for each in (order, reference))
    return (len(ours & theirs) + 0.01) / (len(ours) + 0.01) if ours else math.nan


def average_continuity(order, reference):
    precisions = [ngram_precision(order, reference, k) for k in range(2, min(4, len(order)) + 1)]
    return math.prod(precisions) ** (1 / len(precisions))


def lcs(order, reference):
    table = Counter()
    for i, ours in enumerate(order):
        for j, theirs in enumerate(reference):
            table[i, j] = table[i - 1, j - 1] + 1 if ours == theirs else max(table[i - 1, j], table[i, j - 1])
    return max(table.values()) / len(order)


def displacement_within(order, reference, window):
    return sum(abs(order.index(each) - reference.index(each)) <= window for each in order) / len(order)


def position_accuracy(order, reference):
    return sum(ours == theirs for ours, theirs in zip(order, reference, strict=True)) / len(order)


def perfect_match(order, reference):
    return float(order == reference)


def first_accuracy(order, reference):
    return float(order[0] == reference[0])


def last_accuracy(order, reference):
    return float(order[-1] == reference[-1])
