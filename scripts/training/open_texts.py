"""The texts that the built-in models learn from, and how often each corpus is drawn on."""

import gzip
import json
import random
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sentorder_torch.text.tokeniser import STEM, pieces

WRITTEN = Path(__file__).parents[1] / "written"

# Thousands of texts in an epoch. Wikipedia is over half of the open texts, and users mostly bring other kinds.
MIX: dict[str, dict[str, float]] = {
    "news": {
        "wikinews.train": 10,
        "wikinews-full": 22,
        "wikinews-gaps": 7,
        "wikipedia-current-events": 4,
        "senate-press-releases": 6,
        "congress-press-releases": 2,
        "written/summaries": 1.6,
    },
    "abstracts": {"acl-abstracts.train": 17, "arxiv-abstracts": 9},
    "stories": {
        "wikipedia-plots": 9,
        "gutenberg-narrative": 10,
        "tinystories": 6,
        "fairytales": 2,
        "storybooks": 2,
        "gsm8k-stories": 2,
        "squality-summaries": 1.5,
        "written/stories": 5.5,
        "written/captions": 0.8,
    },
    "reference": {
        "wikipedia-leads": 3,
        "wikipedia-leads-other": 16,
        "wikipedia-leads-people": 6,
        "wikipedia-short-articles": 3,
        "wikipedia-biographies": 8,
        "wikipedia-events": 12,
        "wikipedia-explanations": 5,
        "wikipedia-paragraphs": 4,
        "crs-bill-summaries": 1,
    },
    "advice": {
        "oanc": 5,
        "openstax": 3,
        "nih-health": 2,
        "dolly-answers": 3,
        "stackexchange": 1.5,
        "software-howto": 2.5,
        "procedures-small": 2.5,
        "written/howto": 0.5,
        "written/cued": 0.5,
    },
}
GENRE = {corpus: genre for genre, corpora in MIX.items() for corpus in corpora}
PASSAGES = frozenset(
    {
        "gutenberg-narrative",
        "fairytales",
        "wikipedia-biographies",
        "wikipedia-events",
        "wikipedia-explanations",
        "wikipedia-paragraphs",
        "oanc",
        "openstax",
    }
)
"""Their texts are cut from longer ones, so a first sentence need not stand alone."""

_HELD_BACK_ONE_IN = {"written": 6, "open": 25}
_COMPARED_AT_ONCE = 1000
_STEM_BUCKETS = 1 << 18


class CorpusText(NamedTuple):
    corpus: str
    group: str
    sentences: list[str]
    most_similar: list[str]
    """The sentences of the text of another group that shares most with it."""


Corpora = dict[str, list[CorpusText]]


def read_corpora(folder: Path) -> tuple[Corpora, Corpora]:
    """Return the texts to train on, and those held back for the parts that are fitted to a network's results."""
    train: Corpora = {}
    held_back: Corpora = {}
    for name in GENRE:
        texts = [
            CorpusText(name, group, sentences, []) for group, sentences in _read(folder, name) if len(sentences) > 1
        ]
        is_held = [is_held_back(name, text.group) for text in texts]
        train[name] = _with_most_similar([text for text, held in zip(texts, is_held, strict=True) if not held])
        held_back[name] = [text for text, held in zip(_with_most_similar(texts), is_held, strict=True) if held]
    return train, held_back


def is_held_back(corpus: str, group: str) -> bool:
    return zlib.crc32(group.encode()) % _HELD_BACK_ONE_IN["written" if corpus.startswith("written/") else "open"] == 0


def drawn(corpora: Corpora, count: int, rng: random.Random, emphasis: Mapping[str, float] = {}) -> list[CorpusText]:
    """Draw about `count` texts in the proportions of `MIX`, times the `emphasis` on a corpus or else its genre."""
    shares = {
        name: MIX[genre][name] * emphasis.get(name, emphasis.get(genre, 1))
        for name, genre in GENRE.items()
        if corpora[name]
    }
    texts = []
    for name, share in shares.items():
        rounds, rest = divmod(round(count * share / sum(shares.values())), len(corpora[name]))
        texts += corpora[name] * rounds + rng.sample(corpora[name], rest)
    rng.shuffle(texts)
    return texts


def written(kind: str) -> list[list[str]]:
    """Return the model-written texts of one kind."""
    paths = sorted(WRITTEN.glob(f"{kind}*.txt"))
    return [line.split(" | ") for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def _read(folder: Path, name: str) -> Iterator[tuple[str, list[str]]]:
    if name.startswith("written/"):
        yield from ((" | ".join(sentences), sentences) for sentences in written(name.removeprefix("written/")))
        return
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        for number, record in enumerate(map(json.loads, lines)):
            yield str(record.get("group", number)), record["sentences"]


def _with_most_similar(texts: list[CorpusText]) -> list[CorpusText]:
    if not texts:
        return []
    values, counts = pieces([" ".join(text.sentences[:6]) for text in texts])
    cells = np.arange(len(texts)).repeat(counts), values[:, STEM] % _STEM_BUCKETS
    has_stem = sparse.csr_array((np.ones(len(values), np.float32), cells), (len(texts), _STEM_BUCKETS)).sign()
    spread = has_stem.sum(0)
    rarity = np.log(len(texts) / (spread + 1)) * (spread < min(3 + len(texts) / 20, 600))
    weighted = sparse.csr_array(has_stem * rarity.astype(np.float32))
    weighted.eliminate_zeros()
    by_stem = sparse.csr_array(weighted.T / np.sqrt((weighted * weighted).sum(1) + 1))
    groups = np.unique([text.group for text in texts], return_inverse=True)[1]
    nearest = []
    for begin in range(0, len(texts), _COMPARED_AT_ONCE):
        own = slice(begin, begin + _COMPARED_AT_ONCE)
        shared = (weighted[own] @ by_stem).toarray()
        shared[groups[own, None] == groups] = -1
        nearest += shared.argmax(1).tolist()
    return [
        text._replace(most_similar=texts[most_similar].sentences)
        for text, most_similar in zip(texts, nearest, strict=True)
    ]
