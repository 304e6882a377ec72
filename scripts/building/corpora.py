"""The texts that the built-in models learn from, and how often each corpus is drawn on."""

import gzip
import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from sentorder_torch.drafts.judged import judged_sentences
from sentorder_torch.training.labelled import Text, with_most_similar

# Thousands of English texts in an epoch. Wikipedia is over half of the open texts, and users mostly bring other kinds.
MIX: dict[str, dict[str, float]] = {
    "news": {
        "wikinews.train": 10,
        "wikinews-full": 25,
        "wikinews-gaps": 7,
        "wikipedia-current-events": 4,
        "senate-press-releases": 6,
        "congress-press-releases": 2,
        "written/summaries": 3,
    },
    "abstracts": {"acl-abstracts.train": 34, "arxiv-abstracts": 15},
    "stories": {
        "wikipedia-plots": 8,
        "gutenberg-narrative": 10,
        "tinystories": 6,
        "fairytales": 2,
        "storybooks": 1.5,
        "gsm8k-stories": 2,
        "squality-summaries": 1.5,
        "written/stories": 22,
        "written/captions": 0.5,
    },
    "reference": {
        "wikipedia-leads": 3,
        "wikipedia-leads-other": 20,
        "wikipedia-leads-people": 7,
        "wikipedia-short-articles": 3,
        "wikipedia-biographies": 8,
        "wikipedia-events": 11,
        "wikipedia-explanations": 6,
        "wikipedia-paragraphs": 4,
        "crs-bill-summaries": 1,
    },
    "technical": {"technical-prose.train": 28, "technical-runs": 4, "software-howto": 2.5, "stackexchange": 1.5},
    "advice": {
        "assistant-answers.train": 10,
        "oanc": 5,
        "openstax": 5,
        "nih-health": 2,
        "dolly-answers": 3,
        "procedures-small": 2.5,
        "written/answers": 5,
        "written/planted": 3,
        "written/howto": 0.3,
        "written/cued": 0.4,
    },
}
GENRE = {corpus: genre for genre, corpora in MIX.items() for corpus in corpora}
_PASSAGES = frozenset(
    {
        *("gutenberg-narrative", "fairytales", "oanc", "openstax", "technical-prose.train", "technical-runs"),
        *("wikipedia-biographies", "wikipedia-events", "wikipedia-explanations", "wikipedia-paragraphs"),
    }
)
"""Their texts are cut from longer ones, so a first sentence need not stand alone."""

JUDGED = ("ar", "de", "es", "fr", "id", "it", "ja", "ko", "pt", "ru", "vi", "zh")
"""The other languages in which the models order, score, repair and check."""
ONLY_ORDERED = ("cs", "hi", "nl", "pl", "sv", "tr", "uk")
"""Those with too few texts, or only novels, to do more than order."""
_PASSES = {"wikinews": 1.5, "wikipedia": 0.8, "novels": 0.2, "written/news": 4}
"""How often an epoch goes through a corpus in another language, by its kind. For other kinds it is 0.7."""
_WHOLE_DOCUMENTS = ("wikinews-ja", "wikinews-ru", "storybooks")

_HELD_BACK_ONE_IN = {"written": 8, "English": 25, "other": 10}

Corpora = dict[str, list[Text]]
"""By name. That of a corpus in another language ends in a colon and the language's code."""


def language_of(corpus: str) -> str:
    return corpus.partition(":")[2] or "en"


def read_open_corpora(folder: Path) -> Corpora:
    corpora = {name: list(_english(folder, name)) for name in GENRE if not name.startswith("written/")}
    for path in [folder / "wikinews-ja.train.jsonl.gz", *sorted(folder.glob("other-languages/*.jsonl.gz"))]:
        name = path.name.partition(".")[0]
        for record in records(path):
            language = record.get("lang", name.rpartition("-")[2])
            if language in JUDGED + ONLY_ORDERED:
                corpus = f"{name}:{language}"
                opens = record.get("opens") or name.startswith(_WHOLE_DOCUMENTS) or None
                corpora.setdefault(corpus, []).append(Text(record["sentences"], corpus, record["group"], opens))
    return {name: _with_elsewhere(texts) for name, texts in corpora.items()}


def split(corpora: Corpora) -> tuple[Corpora, Corpora]:
    """Return the texts to train on, and those held back for the parts that are fitted to a network's results."""
    train: Corpora = {}
    held_back: Corpora = {}
    for name, texts in corpora.items():
        related = with_most_similar(texts)
        held = {id(text.sentences) for text in texts if is_held_back(name, text.group)}
        held_back[name] = [text for text in related if id(text.sentences) in held]
        train[name] = [
            text._replace(most_similar=()) if id(text.most_similar) in held else text
            for text in related
            if id(text.sentences) not in held
        ]
    return train, held_back


def is_held_back(corpus: str, group: str) -> bool:
    kind = "written" if corpus.startswith("written/") else "English" if language_of(corpus) == "en" else "other"
    return zlib.crc32(group.encode()) % _HELD_BACK_ONE_IN[kind] == 0


def drawn(corpora: Corpora, count: float, rng: random.Random, emphasis: Mapping[str, float] = {}) -> list[Text]:
    """Draw about `count` English texts in the proportions of `MIX`, times the `emphasis` on a corpus or its genre."""
    shares = {
        name: MIX[genre][name] * emphasis.get(name, emphasis.get(genre, 1))
        for name, genre in GENRE.items()
        if corpora.get(name)
    }
    total = sum(shares.values())
    return _sample(corpora, {name: count * share / total for name, share in shares.items()}, rng)


def drawn_in_other_languages(corpora: Corpora, rng: random.Random) -> list[Text]:
    """Draw an epoch's texts."""
    others = {name: texts for name, texts in corpora.items() if texts and language_of(name) != "en"}
    counts = {name: len(texts) * _PASSES.get(re.split("[-:]", name)[0], 0.7) for name, texts in others.items()}
    return _sample(corpora, counts, rng)


def records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path) as lines:
        for number, record in enumerate(map(json.loads, lines)):
            yield record | {"group": str(record.get("group", number))}


def _sample(corpora: Corpora, counts: Mapping[str, float], rng: random.Random) -> list[Text]:
    texts = []
    for name, count in counts.items():
        rounds, rest = divmod(round(count), len(corpora[name]))
        texts += corpora[name] * rounds + rng.sample(corpora[name], rest)
    rng.shuffle(texts)
    return texts


def _english(folder: Path, name: str) -> Iterator[Text]:
    if name == "technical-runs":  # each paragraph after the one before it
        for first, second in pairwise(records(folder / "technical-prose.train.jsonl.gz")):
            document, _, number = first["id"].rpartition("#")
            if second["id"] == f"{document}#{int(number) + 1}":
                yield Text(first["sentences"] + second["sentences"], name, first["group"], first.get("opens"))
        return
    for record in records(folder / f"{name}.jsonl.gz"):
        sentences = record.get("sentences") or judged_sentences(record["text"], "en")
        if len(sentences) > 1 or (sentences and "text" in record):
            yield Text(sentences, name, record["group"], record.get("opens") or name not in _PASSAGES or None)


def _with_elsewhere(texts: list[Text]) -> list[Text]:
    """Give each text the sentences of a distant passage of its document, or else its own last ones."""
    documents = defaultdict(list)
    for text in texts:
        documents[text.group].append(text)
    return [
        text._replace(elsewhere=own[(at + len(own) // 2) % len(own)].sentences if own[3:] else text.sentences[12:])
        for own in documents.values()
        for at, text in enumerate(own)
    ]
