"""Model-written texts in their right order, which no built-in model was trained on."""

import random

ABSTRACT = [
    "Summaries drawn from several articles are often hard to follow.",
    "In this paper, we propose a method that learns the order of their sentences.",
    "The method compares each pair of sentences with a small network.",
    "Experiments show that it outperforms strong baselines.",
    "Our code is publicly available.",
]
FIRE = [
    "A fire destroyed a furniture warehouse in Leeds on Monday night, officials said.",
    "Sixty firefighters fought the fire at the warehouse until dawn.",
    "They also moved the residents of two nearby streets to a school.",
    "The cause of the fire is still under investigation.",
]
MATCH = [
    "Brazil beat Chile 3-1 on Saturday to reach the final of the football tournament.",
    "Chile had led the match at half time, before Brazil scored three goals in twenty minutes.",
    "The team will now play Argentina in the final next week.",
]
GERMAN = [
    "Am Montagabend ist in der Altstadt ein Dachstuhl in Brand geraten.",
    "Die Bewohner konnten sich rechtzeitig ins Freie retten.",
    "Warum das Feuer ausbrach, ist bislang noch unklar.",
]
GREEK = [
    "Το βράδυ της Δευτέρας έπιασε φωτιά μια στέγη στην παλιά πόλη.",
    "Οι ένοικοι πρόλαβαν να βγουν έξω εγκαίρως.",
    "Τα αίτια της πυρκαγιάς παραμένουν άγνωστα μέχρι στιγμής.",
]
"""No built-in model knows its language."""


def shuffles(text, count=4):
    chance = random.Random(0)
    return [text[::-1], *(chance.sample(text, len(text)) for _ in range(count - 1))]
