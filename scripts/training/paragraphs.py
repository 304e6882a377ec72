"""Right paragraphs as an editor meets them: short and long, from the start of a document and from its middle."""

import gzip
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from open_texts import PASSAGES, is_held_back, written

from sentorder_torch.drafts.reading import read_draft

# How many of each hundred paragraphs come from each corpus. The networks never saw the first two.
SHARES = {
    "technical-prose.train": 24,
    "assistant-answers.train": 14,
    "wikinews-full": 20,
    "wikinews.train": 3,
    "senate-press-releases": 3,
    "wikipedia-current-events": 2,
    "wikipedia-events": 5,
    "wikipedia-biographies": 4,
    "wikipedia-leads-people": 2,
    "wikipedia-plots": 3,
    "tinystories": 3,
    "gutenberg-narrative": 3,
    "written/stories": 7,
    "written/summaries": 1,
    "acl-abstracts.train": 3,
    "procedures-small": 1,
    "dolly-answers": 2,
}
_UNSEEN = ("technical-prose.train", "assistant-answers.train")
_LONGEST = 8


class Paragraph(NamedTuple):
    corpus: str
    sentences: list[str]
    opens: bool
    """It is known to begin its document."""


def right_paragraphs(folder: Path, count: int) -> list[Paragraph]:
    """Draw up to `count` from texts that the networks never saw. A smaller draw is part of a larger one."""
    drawn = []
    for corpus, share in SHARES.items():
        rng = random.Random(corpus)
        wanted = count * share // sum(SHARES.values())
        found = list(_paragraphs(folder, corpus, rng))
        drawn += rng.sample(found, len(found))[:wanted]
    return drawn


def _paragraphs(folder: Path, corpus: str, rng: random.Random) -> Iterator[Paragraph]:
    if corpus.startswith("written/"):
        texts = written(corpus.removeprefix("written/"))
        yield from (
            Paragraph(corpus, each[:_LONGEST], True) for each in texts if is_held_back(corpus, " | ".join(each))
        )
        return
    with gzip.open(folder / f"{corpus}.jsonl.gz") as lines:
        for number, record in enumerate(map(json.loads, lines)):
            if "text" in record:
                passages = read_draft(record["text"], "markdown", language="en").passages
                texts = [[piece.reading for piece in each.pieces] for each in passages]
                yield from (Paragraph(corpus, each, False) for each in texts if 1 < len(each) <= _LONGEST)
            elif corpus in _UNSEEN:
                yield Paragraph(corpus, record["sentences"][:_LONGEST], bool(record.get("opens")))
            elif is_held_back(corpus, str(record.get("group", number))):
                yield from _cut(corpus, record["sentences"], rng)


def _cut(corpus: str, sentences: Sequence[str], rng: random.Random) -> Iterator[Paragraph]:
    """Yield a text's opening, and the rest of its first 20 sentences in runs."""
    end = rng.choice((2, 3, 4, 5, 6, 7, 8))
    if len(sentences) > 1:
        yield Paragraph(corpus, list(sentences[:end]), corpus not in PASSAGES)
    while end + 1 < min(len(sentences), 20):
        begin, end = end, end + rng.choice((2, 2, 3, 3, 4, 5, 6))
        yield Paragraph(corpus, list(sentences[begin:end]), False)
