"""Other forms of a text that have the same right order, so that a network learns order and not its corpus."""

import random
from dataclasses import dataclass

from ...records.extract import Extract


@dataclass(frozen=True)
class Vary:
    """
    Attributes:
        longest: a longer text gives a run of this many sentences, most often from its start.
        thinned: the share of texts that lose some sentences.
        lower_cased: the share that lose their capitals.
    """

    longest: int = 32
    thinned: float = 0.0
    lower_cased: float = 0.0

    def __call__(self, text: Extract, chance: random.Random) -> Extract:
        order = chance.choice(text.right_orders)
        sentences = [text.sentences[index] for index in order]
        if len(sentences) > self.longest:
            begin = 0 if chance.random() < 0.6 else chance.randint(0, len(sentences) - self.longest)
            sentences = sentences[begin : begin + self.longest]
        if len(sentences) > 4 and chance.random() < self.thinned:
            kept = chance.sample(range(len(sentences)), chance.randint(max(3, len(sentences) // 2), len(sentences) - 1))
            sentences = [sentences[index] for index in sorted(kept)]
        if chance.random() < self.lower_cased:
            sentences = [each.lower() for each in sentences]
        return Extract(sentences, id=text.id)
