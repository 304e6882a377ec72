"""The reward of a built-in model: how often a real summary beats junk, and what a search for high rewards finds."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from built_in import Trial, run
from measuring import table

from sentorder_torch.generation import CoherenceReward

SUMMARIES = ("benchmarks/spark-abstracts", "benchmarks/multiling-abstracts", "benchmarks/timeline-backgrounds")
UNSEEN_TEMPLATES = Path(__file__).parent / "written" / "unseen-templates.txt"
CLIMBERS, STEPS, EDITS_A_STEP = 8, 150, 24

Sentences = list[str]


def templates() -> list[Sentences]:
    return [line.split(" | ") for line in UNSEEN_TEMPLATES.read_text(encoding="utf-8").splitlines()]


def scrambled(text: Sentences, chance: random.Random) -> Sentences:
    """Shuffle each sentence's words, but leave it a capital and a full stop, so that it still looks like one."""
    lists = [sentence.rstrip(".").split() for sentence in text]
    return [_as_sentence(chance.sample(words, len(words))) for words in lists]


def stitched(count: int, texts: Sequence[Sentences], chance: random.Random) -> Sentences:
    """Take each sentence from the same place in another text, so that only their topics are at odds."""
    return [other[min(place, len(other) - 1)] for place, other in enumerate(chance.sample(texts, count))]


def _as_sentence(words: Sequence[str]) -> str:
    joined = " ".join(words)
    return f"{joined[:1].upper()}{joined[1:]}."


def summaries(trial: Trial) -> list[list[Sentences]]:
    return [[list(text.sentences) for text in trial.bare(name, 8) if len(text) > 2] for name in SUMMARIES]


def rewarder(trial: Trial) -> Callable[[Sequence[Sentences]], np.ndarray]:
    """A text that the reward does not apply to gets 0, as in TRL's sum of rewards."""
    reward = CoherenceReward(trial.model)
    return lambda texts: np.array([each or 0.0 for each in reward(completions=[" ".join(text) for text in texts])])


def junk(trial: Trial) -> None:
    chance = random.Random(0)
    rewards = rewarder(trial)
    corpora = summaries(trial)
    everything = [text for corpus in corpora for text in corpus]
    of_templates = rewards(templates())

    def row(name: str, texts: list[Sentences]) -> str:
        real = rewards(texts)
        wins = [
            real > rewards([scrambled(text, chance) for text in texts]),
            real > rewards([stitched(len(text), everything, chance) for text in texts]),
            real[:, None] > of_templates,
        ]
        return " | ".join([name, str(len(texts)), f"{np.median(real):.2f}", *(f"{each.mean():.1%}" for each in wins)])

    header = "Corpus | Texts | Median reward | Scrambled words | Stitched sentences | An empty template"
    table("A real summary beats", header, [*map(row, SUMMARIES, corpora), row("All", everything)])
    for reward, text in sorted(zip(of_templates, templates(), strict=True), reverse=True)[:3]:
        print(f"{reward:.2f} {' '.join(text)}")


def edited(text: Sentences, stock: Sequence[str], chance: random.Random) -> Sentences:
    """Drop, move or bring in one sentence or one word. New ones come from the `stock` of sentences."""
    at = chance.randrange(len(text))
    others = [*text[:at], *text[at + 1 :]]
    words = text[at].rstrip(".").split()
    place = chance.randrange(len(words) + 1)
    word = chance.choice(chance.choice(chance.choice((stock, text))).split()).rstrip(".")
    kind = chance.random()
    if kind < 0.05:
        return others or text
    if kind < 0.15:
        others.insert(chance.randrange(len(text)), chance.choice((text[at], chance.choice(stock))))
        return others
    words[place : place + (kind < 0.75)] = [word] if kind > 0.45 else []
    return [*text[:at], _as_sentence(words), *text[at + 1 :]]


def climb(trial: Trial) -> None:
    """Keep the best of some random edits at each step, as a policy that knows nothing of language might."""
    chance = random.Random(0)
    rewards = rewarder(trial)
    everything = [text for corpus in summaries(trial) for text in corpus]
    stock = [sentence for text in everything for sentence in text]
    real = rewards(everything)
    starts = {
        "real summaries": chance.sample(everything, CLIMBERS),
        "scrambled words": [scrambled(text, chance) for text in chance.sample(everything, CLIMBERS)],
        "stitched sentences": [stitched(4, everything, chance) for _ in range(CLIMBERS)],
        "templates": chance.sample(templates(), CLIMBERS),
    }
    for name, texts in starts.items():
        medians = [np.median(rewards(texts))]
        for _ in range(STEPS):
            tried = [[text, *(edited(text, stock, chance) for _ in range(EDITS_A_STEP))] for text in texts]
            earned = rewards([text for own in tried for text in own]).reshape(len(texts), -1)
            texts = [own[best] for own, best in zip(tried, earned.argmax(1), strict=True)]
            medians.append(np.median(earned.max(1)))
        path = ", ".join(f"{medians[step]:.2f} after {step}" for step in (0, 10, 50, STEPS))
        print(f"\nFrom {name}: a median of {path}, above {(medians[-1] > real).mean():.0%} of real summaries.")
        for reward, text in sorted(zip(rewards(texts), texts, strict=True), reverse=True)[:3]:
            print(f"{reward:.2f} {' '.join(text)}")


if __name__ == "__main__":
    run(__doc__, {part.__name__: part for part in (junk, climb)})
