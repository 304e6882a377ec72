"""What the path from text to order is measured against, in plain Python."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sentorder_torch.experts import Probabilistic
from sentorder_torch.text.spelling import normalise
from sentorder_torch.text.terms import lemma
from sentorder_torch.text.tokeniser import word_ids

WORD = re.compile(r"\w+")
_WORD_WITH_CLITICS = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def only_tokenise(path: Path, vocabulary: Mapping[str, int]) -> None:
    """`json.loads`, a word regex and a look-up for each token. It orders nothing and writes nothing."""
    look_up = vocabulary.get
    with path.open(encoding="utf-8") as file:
        for line in file:
            for sentence in json.loads(line)["sentences"]:
                list(map(look_up, WORD.findall(sentence)))


cached_lemma = cache(lemma)


@cache
def terms(sentence: str) -> frozenset[str]:
    return frozenset(filter(None, map(cached_lemma, _WORD_WITH_CLITICS.findall(normalise(sentence)))))


def _similarity(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other)) if one and other else 0.0


def _compare(mine: Any, theirs: Any) -> float:
    return 1.0 if mine > theirs else 0.0 if mine < theirs else 0.5


class FiveExperts:
    """The 2005 method one pair at a time, with cached word sets, for sentences given by `doc` and `index`.

    If it `remembers`, each sentence's scores are worked out once for a step, and not for each of its pairs.
    """

    def __init__(self, fitted: Probabilistic, texts: Iterable[str], weights: Sequence[float], remembers: bool) -> None:
        self.weights, self.remembers, self.unknown = weights, remembers, len(fitted.terms)
        lemmas = list(frozenset[str]().union(*map(terms, texts)))
        by_id = dict(zip(word_ids(lemmas).tolist(), lemmas, strict=True))
        self.numbers = {by_id.get(term): number for number, term in enumerate(fitted.terms.tolist())}
        self.unigrams = fitted.log_unigram.tolist()
        self.lifts = dict(zip(fitted.pairs.tolist(), fitted.log_lift.tolist(), strict=True))

    def order_lines(self, lines: Sequence[str]) -> list[list[int]]:
        return [self.order(json.loads(line)) for line in lines]

    def order(self, record: Mapping[str, Any]) -> list[int]:
        documents = {each["id"]: each for each in record["documents"]}
        homes, places = [documents[each["doc"]] for each in record["sentences"]], record["sentences"]
        sources = [list(map(terms, home["sentences"])) for home in homes]
        at = [place["index"] for place in places]
        own = [source[index] for source, index in zip(sources, at, strict=True)]
        left, placed = list(range(len(own))), list[int]()

        def scores(u: int) -> tuple[float, float, float]:
            if not placed:
                return 0, 0, 0
            topic = max(_similarity(own[u], own[q]) for q in placed)
            lead_up = max((_similarity(p, own[q]) for p in sources[u][: at[u]] for q in placed), default=0)
            sequel = sources[placed[-1]][at[placed[-1]] + 1 :]
            return topic, lead_up, max((_similarity(s, own[u]) for s in sequel), default=0)

        remembered = cache(scores)
        score = remembered if self.remembers else scores

        def prefer(u: int, v: int) -> float:
            is_shared = homes[u] is homes[v]
            earlier = _compare(at[v], at[u]) if is_shared else _compare(homes[v]["date"], homes[u]["date"])
            votes = (earlier, (1 + chances[u] - chances[v]) / 2, *map(_compare, score(u), score(v)))
            return sum(weight * vote for weight, vote in zip(self.weights, votes, strict=True))

        while left:
            chances = self._chances(own, placed[-1] if placed else None)
            remembered.cache_clear()
            free = [u for u in left if not any(homes[v] is homes[u] and at[v] < at[u] for v in left)]
            placed.append(max(free, key=lambda u: sum(2 * prefer(u, v) - 1 for v in left if v != u)))
            left.remove(placed[-1])
        return placed

    def _chances(self, own: Sequence[frozenset[str]], last: int | None) -> list[float]:
        numbered = [[self.numbers.get(term, self.unknown) for term in each] or [self.unknown] for each in own]
        given = [a * (self.unknown + 1) for a in ([self.unknown + 1] if last is None else numbered[last])]
        odds = [
            math.exp(
                sum(self.unigrams[b] + self.lifts.get(a + b, 0) for a in given for b in each) / len(given) / len(each)
            )
            if u != last
            else 0
            for u, each in enumerate(numbered)
        ]
        return [each / (sum(odds) or 1) for each in odds]
