"""Made-up texts whose order a network can learn in a second."""

import random

from sentorder_torch import Extract, bench

NAMES = ["Ada", "Bram", "Chen", "Dara", "Emil", "Fay", "Gus", "Hana"]
THINGS = ["kite", "boat", "lamp", "drum", "clock", "ladder", "basket", "radio"]
PLACES = ["attic", "harbour", "market", "garden", "cellar", "school"]


def stories(count, seed=0):
    chance = random.Random(seed)

    def story():
        name, thing, place, other = chance.choice(NAMES), chance.choice(THINGS), *chance.sample(PLACES, 2)
        sentences = [
            f"One morning {name} found a {thing} in the {place}.",
            f"But the {thing} was broken.",
            f"So {name} carried it to the {other}.",
            f"There a neighbour mended it in {chance.randint(2, 99)} minutes.",
            f"At last {name} took the {thing} home.",
        ]
        return sentences[: chance.randint(3, 5)]

    return [story() for _ in range(count)]


def shuffled(texts, seed=0):
    chance = random.Random(seed)
    return [Extract(text).rearranged(chance.sample(range(len(text)), len(text))) for text in texts]


def tau(orderer, texts):
    return bench.ordering(texts, orderer).results["system"]["kendall_tau"]["mean"]
