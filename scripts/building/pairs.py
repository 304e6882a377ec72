"""Sound and damaged pairs of sentences, which the language model labels and the encoder of `accurate` reads."""

import random
from collections.abc import Callable, Sequence
from itertools import pairwise

from sentorder_torch.training.damage import Damage, Fault
from sentorder_torch.training.labelled import Sentence, Text

Pair = list[Sentence]
"""Two sentences, or now and then one, in the order in which they are to be read."""


def sound_pair(text: Text, damage: Damage, neighbours: float) -> Pair:
    """Draw two sentences in their order. `neighbours` is the least chance that one follows the other."""
    rng = damage.rng
    sentences = text.labelled()[: rng.choice((5, 8, 12))]
    if len(sentences) < 2 or rng.random() >= neighbours:
        return damage.thinned(sentences, 2)
    begin = min(rng.randrange(len(sentences) - 1), rng.randrange(len(sentences) - 1))
    return sentences[begin : begin + 2]


def damaged_pair(text: Text, damage: Damage, fault: Fault) -> Pair:
    """Draw two neighbours of a damaged text, of which one at least has the fault. Empty if the text cannot have it."""
    sound = text.labelled()[:5]
    pairs = [list(pair) for pair in pairwise(damage.damaged(text, sound, fault))]
    return damage.rng.choice([pair for pair in pairs if not all(map(sound.__contains__, pair))] or [[]])


def characters(sentences: Sequence[Sentence]) -> int:
    return sum(len(each.text) for each in sentences)


def recased(sentences: Sequence[Sentence], rng: random.Random, lower: float = 0.12) -> list[Sentence]:
    """Benchmarks and summarisers often lose capitals, or all but a sentence's first."""
    draw = rng.random()
    recase: Callable[[str], str] | None = str.lower if draw < lower else str.capitalize if draw > 0.94 else None
    return [each._replace(text=recase(each.text)) for each in sentences] if recase else list(sentences)
