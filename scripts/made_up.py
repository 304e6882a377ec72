"""Made-up records, for benchmarks that must run with no outside data."""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import accumulate, cycle, islice
from pathlib import Path
from typing import Any

_COMMON = "the of and to in we a is that for on this with".split()  # noqa: SIM905


class Writer:
    """Writes words with Zipf's frequencies. With `new_words`, a tenth of them have never been seen before."""

    def __init__(self, new_words: bool = False) -> None:
        self.chance, self.new_words = random.Random(0), new_words
        self.words = _COMMON + [self._word(6) for _ in range(20_000)]
        self.frequencies = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def texts(self, count: int, length: int = 6) -> Iterator[dict[str, Any]]:
        return ({"id": number, "sentences": [self._sentence(24) for _ in range(length)]} for number in range(count))

    def extracts(self, count: int) -> Iterator[dict[str, Any]]:
        """Eight sentences from four dated documents of fifteen."""
        for _ in range(count):
            documents = [
                {
                    "id": name,
                    "date": f"2024-03-{self.chance.randint(1, 9):02}",
                    "sentences": [self._sentence(12) for _ in range(15)],
                }
                for name in range(4)
            ]
            places = [{"doc": row // 15, "index": row % 15} for row in self.chance.sample(range(60), 8)]
            yield {"documents": documents, "sentences": places}

    def _sentence(self, length: int) -> str:
        fresh = [self._word(9) for _ in range(length // 10 * self.new_words)]
        return (
            " ".join(self.chance.choices(self.words, cum_weights=self.frequencies, k=length - len(fresh)) + fresh) + "."
        )

    def _word(self, length: int) -> str:
        return "".join(self.chance.choices("abcdefghijklmnopqrstuvwxyz", k=length))


def like_abstracts(count: int, length: int | None = None) -> Iterator[dict[str, Any]]:
    """Yield English that the built-in models know, as long as abstracts: 2 to 30 sentences of about 150 characters.

    Each sentence joins two of one model-written summary.
    """
    chance = random.Random(0)
    files = sorted(Path(__file__).with_name("written").glob("summaries-*.txt"))
    texts = [line.split(" | ") for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    for number in range(count):
        text = chance.choice(texts)
        size = length or min(max(round(chance.lognormvariate(1.7, 0.35)), 2), 30)
        sentences = [f"{each[:-1]}, and {chance.choice(text).lower()}" for each in islice(cycle(text), size)]
        yield {"id": number, "sentences": chance.sample(sentences, size)}


def save(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path
