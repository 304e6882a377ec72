"""Small corpora for the examples to run on when none is named: each summary draws on two dated articles."""

import random
from typing import Any

TOWNS = ["Arlby", "Dunmere", "Eastwick", "Harrow Bay", "Kelsey", "Norholt", "Port Ember", "Stanfell"]
PLACES = ["bridge", "library", "school", "station", "harbour wall", "market hall"]
CAUSES = ["fire", "flood", "storm", "landslide"]
ASIDES = [
    "Tomorrow will be cloudy.",
    "Our offices are closed on Sunday.",
    "Readers can send us their photographs.",
    "The football results are on page nine.",
]


def made_up_news(count: int, seed: int) -> list[dict[str, Any]]:
    chance = random.Random(seed)

    def record() -> dict[str, Any]:
        town, place, cause = chance.choice(TOWNS), chance.choice(PLACES), chance.choice(CAUSES)
        story = [
            f"A {cause} badly damaged a {place} in {town} on Monday.",
            f"The {cause} began shortly after midnight, police said.",
            f"They later closed the {place} and {chance.randint(2, 9)} nearby streets.",
            "It is expected to reopen next year.",
        ]
        mixed = chance.sample(story + ASIDES, 8)
        documents = [{"id": n, "date": f"2024-03-0{n + 1}", "sentences": mixed[4 * n : 4 * n + 4]} for n in (0, 1)]
        places = [divmod(mixed.index(sentence), 4) for sentence in story]
        return {"documents": documents, "sentences": [{"doc": doc, "index": index} for doc, index in places]}

    return [record() for _ in range(count)]
