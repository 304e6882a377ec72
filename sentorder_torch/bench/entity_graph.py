"""The entity graph of Guinaudeau and Strube (2013), "Graph-based Local Coherence Modeling", without a parser."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np

from ..errors import check_choice, in_python_terms
from ..text.spelling import untokenised
from ..text.terms import is_content_word
from .baseline import Baseline, Order
from .corpora import digest
from .statistics import Floats

Projection = Literal["syntactic", "weighted", "unweighted"]

SUBJECT, OBJECT, OTHER = 3, 2, 1
"""The paper's weights for the roles of an entity."""

_Tag = Literal["noun", "verb", "preposition", "modifier", "pronoun", "break", "other"]
_TOKEN = re.compile(r"n't|'\w+|\w+?(?=n't)|\w+|[^\w\s]")
_CLOSED_CLASSES: dict[_Tag, str] = {
    "modifier": "a an the this these those some any each every no another my your his her its our their 's",
    "pronoun": "i you he she it we they who there",
    "verb": "am is are was were be been being has have had do does did can could may might must should will would",
    "preposition": "about above across after against along among around as at before behind below beneath between "
    "beyond by despite during for from in inside into near of off on onto outside over per since than through "
    "throughout to toward towards under until upon via with within without",
    "break": "that which when while because although though if but where , ; :",
}
_TAG_OF = {word: tag for tag, words in _CLOSED_CLASSES.items() for word in words.split()}
_BEFORE_A_VERB = frozenset(("to", "not", "n't"))


class EntityGraph(Baseline):
    """Scores a text by the mean out-degree of a graph that links each sentence to later ones that share an entity.

    A text and its reverse have one score, so it cannot tell which end is the start.

    Args:
        projection: the weight of a link. `"unweighted"` is 1, `"weighted"` the number of shared entities, and
            `"syntactic"` the sum of the products of their roles' weights. The paper calls them P_U, P_W and P_Acc.
        distance: divide each weight by how many sentences apart the two are.

    >>> EntityGraph()(["A storm hit the bridge.", "Nobody was hurt.", "The bridge fell."])
    1.0
    """

    @in_python_terms()
    def __init__(self, projection: Projection = "syntactic", *, distance: bool = True, beam: int = 32) -> None:
        super().__init__(beam)
        check_choice("projection", projection, get_args(Projection))
        self.projection, self.distance = projection, distance

    def score_orders(self, sentences: Sequence[str], orders: Sequence[Order]) -> Floats:
        size = len(orders[0]) if orders else 0
        links, placed = self._links(sentences), np.array(orders, np.int64).reshape(len(orders), size)
        totals = np.zeros(len(orders))
        for apart in range(1, size):
            totals += links[placed[:, :-apart], placed[:, apart:]].sum(1) / (apart if self.distance else 1)
        return totals / max(size, 1)

    def score_texts(self, texts: Sequence[Sequence[str]]) -> Floats:
        has_words = [any(character.isalnum() for each in text for character in each) for text in texts]
        return np.where(has_words, [self.score_orders(text, [range(len(text))])[0] for text in texts], np.nan)

    def details(self) -> dict[str, Any]:
        settings = {"name": "entity-graph", "projection": self.projection, "distance": self.distance, "beam": self.beam}
        return {"baseline": settings, "fingerprint": digest(list(settings.values())).hex()[:12]}

    def _links(self, sentences: Sequence[str]) -> Floats:
        """Project the graph of sentences and entities onto the sentences: `[n, n]`."""
        roles = list(map(entities, sentences))
        columns = {name: column for column, name in enumerate(dict.fromkeys(name for each in roles for name in each))}
        grid = np.zeros((len(sentences), len(columns)))
        for row, each in zip(grid, roles, strict=True):
            row[[columns[name] for name in each]] = list(each.values()) if self.projection == "syntactic" else 1
        links: Floats = grid @ grid.T
        return links.clip(max=1) if self.projection == "unweighted" else links


@lru_cache(maxsize=4096)
def entities(sentence: str) -> dict[str, int]:
    """Return the lemma of each noun of an English sentence, with the weight of its highest role.

    A noun is a subject before its clause's verb, and an object after it, unless a preposition governs it.

    >>> entities("The storms closed a bridge near Oslo.")
    {'storm': 3, 'bridge': 2, 'oslo': 1}
    """
    found: dict[str, int] = {}
    role, is_governed = SUBJECT, False
    for tag, lemma in _tagged(sentence):
        if tag == "noun":
            found[lemma] = max(found.get(lemma, 0), OTHER if is_governed else role)
        elif tag == "preposition":
            is_governed = True
        elif tag == "verb":
            role, is_governed = OBJECT, False
        elif tag == "break":
            role, is_governed = SUBJECT if lemma != "," else role, lemma == "," and role == OBJECT
    return found


def _tagged(sentence: str) -> Iterator[tuple[_Tag, str]]:
    """Tag each word by a lexicon. One that may be a noun or a verb goes by its neighbours."""
    last: _Tag = "break"
    last_word, has_verb = "", False
    for at, (written, following) in enumerate(pairwise([*_TOKEN.findall(untokenised(sentence)), "."])):
        word = written.lower()
        readings = _readings(word) if _is_open(word) else None
        tag: _Tag
        if word in _TAG_OF or readings is None:
            tag = _TAG_OF.get(word, "modifier" if word[0].isdigit() else "other")
        elif not readings or (at and written[0].isupper()):  # a name
            tag = "noun"
        elif "ADJ" in readings and last != "noun" and _is_open(following.lower()):
            tag = "modifier"
        elif "VERB" in readings and "NOUN" in readings:
            has_object = following in ("a", "an", "the")
            may_agree = word != readings["VERB"][0] or last_word.endswith("s")
            is_finite = last == "noun" and not has_verb and (may_agree or has_object)
            follows_auxiliary = last_word in _BEFORE_A_VERB or _TAG_OF.get(last_word) == "verb"
            tag = "verb" if last == "pronoun" or follows_auxiliary or is_finite else "noun"
        elif "VERB" in readings:
            tag = "modifier" if last == "modifier" else "verb"
        else:
            tag = "noun" if "NOUN" in readings else "modifier" if "ADJ" in readings else "other"
        yield tag, readings["NOUN"][0] if tag == "noun" and readings and "NOUN" in readings else word
        has_verb = tag == "verb" or (has_verb and (tag != "break" or word == ","))
        last, last_word = tag, word


def _is_open(word: str) -> bool:
    return word[0].isalpha() and is_content_word(word)


@lru_cache(maxsize=1 << 16)
def _readings(word: str) -> dict[str, tuple[str, ...]]:
    """Return its lemmas by part of speech, which are none if the lexicon lacks it."""
    from lemminflect import getAllLemmas

    readings: dict[str, tuple[str, ...]] = getAllLemmas(word)
    return readings
