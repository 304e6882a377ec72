"""The model-written texts in `scripts/written`: sound ones, faults planted in them, and fluent unsound ones."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lemminflect import getAllLemmas, getInflection

from sentorder_torch.drafts.judged import judged_sentences
from sentorder_torch.training.labelled import Sentence, Text

from .corpora import GENRE, Corpora, is_held_back

FOLDER = Path(__file__).parents[1] / "written"
UNSOUND = ("loop", "contradiction", "nonsense", "slop", "spam", "boilerplate", "drift")

_MARK = re.compile(r"\{(repeat|contradiction|stray|nonsense) ?(\d*)\} *")
_SLOT = re.compile(r"([@#])(s\b)?")
"""In a frame, each of the two signs stands for a noun."""


def written(kind: str) -> list[list[str]]:
    """Return the sentences of each text of one kind."""
    texts = [line.split(" | ") for line in _lines(f"{kind}*.txt")]
    return texts + [judged_sentences(json.loads(line), "en") for line in _lines(f"{kind}*.jsonl")]


def read_written_corpora() -> Corpora:
    names = (name for name in GENRE if name.startswith("written/"))
    kinds = {name: name.removeprefix("written/") for name in names}
    kinds |= {f"written/news:{path.stem.removeprefix('news-')}": path.stem for path in sorted(FOLDER.glob("news-*"))}
    return {name: [_text(name, each) for each in written(kind) if each] for name, kind in kinds.items()}


def unsound(kind: str, held_back: bool) -> list[list[Sentence]]:
    """Return the texts of one of the `UNSOUND` kinds, with the labels that hold for every sentence of that kind."""
    texts = [each for each in written(f"unsound-{kind}") if is_held_back("written/", each[0]) == held_back]
    if kind == "loop":
        return [[Sentence(first, place=0), *(Sentence(each, repeats=0) for each in rest)] for first, *rest in texts]
    if kind == "drift":
        return [[Sentence(each, source=at) for at, each in enumerate(text)] for text in texts]
    if kind == "contradiction":
        return [
            [Sentence(each, place=at, contradicts=at - 1 if at else None) for at, each in enumerate(text)]
            for text in texts
        ]
    return [[Sentence(each, apt=False) for each in text] for text in texts]


def filled_frames(corpora: Corpora, held_back: bool, rng: random.Random) -> Iterator[list[Sentence]]:
    """Yield empty templates without end: written frames, with any of the corpora's nouns in them."""
    words = {word for name in GENRE for text in corpora[name][:50] for word in text.sentences[0].split()}
    nouns = sorted(word for word in words if word.islower() and getAllLemmas(word).get("NOUN") == (word,))
    frames = [each for each in written("frames") if is_held_back("written/", each[0]) == held_back]

    def fill(slot: re.Match[str]) -> str:
        noun = chosen[slot[1]] if rng.random() < 0.9 else rng.choice(nouns)
        return str(getInflection(noun, "NNS")[0]) if slot[2] else noun

    while True:
        chosen = dict(zip("@#", rng.choices(rng.sample(nouns, 2), k=2), strict=True))
        sentences = [_SLOT.sub(fill, each) for each in rng.choice(frames)]
        yield [Sentence(each[0].upper() + each[1:], apt=False) for each in sentences]


def _lines(pattern: str) -> list[str]:
    return [line for path in sorted(FOLDER.glob(pattern)) for line in path.read_text(encoding="utf-8").splitlines()]


def _text(corpus: str, marked: Sequence[str]) -> Text:
    sentences: list[str] = []
    planted = []
    for each in marked:
        if (mark := _MARK.match(each)) is None:
            sentences.append(each)
            continue
        fault = Sentence(
            each[mark.end() :],
            source=int(mark[1] == "stray"),
            apt=mark[1] != "nonsense",
            repeats=int(mark[2] or len(sentences)) - 1 if mark[1] == "repeat" else None,
            contradicts=len(sentences) - 1 if mark[1] == "contradiction" else None,
        )
        planted.append((len(sentences), fault))
    return Text(sentences, corpus, " | ".join(sentences), True, planted=planted)
