"""A built-in model's judgement: its coherence against people's ratings, its repairs, insertions and findings."""

import gzip
import json
import random
from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np
from built_in import Trial, run
from corpora import interval, mean
from measuring import table

from sentorder_torch import Extract, bench
from sentorder_torch.records.results import Fault

GENRES = {
    "News": ("open/wikinews.dev",),
    "Stories": ("benchmarks/rocstories.dev",),
    "Summaries": ("benchmarks/spark-abstracts", "benchmarks/multiling-abstracts", "benchmarks/timeline-backgrounds"),
}
BOLDNESSES = (0.1, 0.3, 0.7, 0.9)
CORRELATIONS = ("within_group", "length_fixed", "within_system", "between_systems")

Sentences = list[str]
Harm = Callable[[Sentences, Sentences, int], Sentences]
"""Takes a text, an unrelated one and a place after the first, and gives the text with one fault."""


def ratings(trial: Trial) -> None:
    report = bench.ratings(trial.path("ratings/summeval.dev"), {"system": trial.model}, columns="rivals")
    rows = (
        " | ".join([name, *(interval(report, f"spearman_{each}", name) for each in CORRELATIONS)])
        for name in report.results
    )
    table("SummEval, Spearman", " | ".join(["Measure", *CORRELATIONS]), rows)

    with gzip.open(trial.path("ratings/insted-wiki-pairs")) as lines:
        records = list(map(json.loads, lines))
    groups = list(dict.fromkeys(record["group"] for record in records))
    kept = set(random.Random(0).sample(groups, len(groups))[: trial.most])
    report = bench.ratings([record for record in records if record["group"] in kept], trial.model)
    print(f"\nINSteD, {len(kept)} pairs; the original is preferred in {interval(report, 'pair_accuracy')}.")


def repair(trial: Trial) -> None:
    corpora = {genre: trial.paragraphs(*names)[:1000] for genre, names in GENRES.items()}
    measures = ("left_alone", "restored", "worse")

    def shares(texts: Sequence[Extract], boldness: float | None) -> list[float]:
        report = bench.repair(texts, {"system": trial.model}, boldness=boldness)
        return [mean(report, each, next(iter(report.results))) for each in measures]

    by_row = {genre: shares(texts, None) for genre, texts in corpora.items()}
    for boldness in (None, *BOLDNESSES):
        each_genre = [shares(texts, boldness) for texts in corpora.values()]
        by_row[f"Mean at {boldness or trial.model.notes['boldness']}"] = np.mean(each_genre, 0).tolist()
    rows = (" | ".join([label, *(f"{share:.1%}" for share in own)]) for label, own in by_row.items())
    table("Repair", " | ".join(["Texts", *measures]), rows)


def insertion(trial: Trial) -> None:
    def row(genre: str) -> str:
        report = bench.insertion(trial.paragraphs(*GENRES[genre])[:1000], trial.model)
        return " | ".join(
            [genre, *(f"{mean(report, 'accuracy_per_sentence', each):.1%}" for each in ("system", "random"))]
        )

    table("A sentence is put back in its place", "Texts | Model | Chance", map(row, GENRES))


def with_one_moved(text: Sentences, at: int) -> Sentences:
    others = [*text[:at], *text[at + 1 :]]
    place = random.Random(text[at]).choice([each for each in range(len(text)) if each != at])
    return [*others[:place], text[at], *others[place:]]


HARMS: dict[Fault, Harm] = {
    "misplaced": lambda text, _, at: with_one_moved(text, at),
    "foreign": lambda text, other, at: [*text[:at], other[at % len(other)], *text[at + 1 :]],
    "repeat": lambda text, _, at: [*text, text[at - 1]],
    "opening": lambda text, _, at: text[min(at, 2) :],
    "join": lambda text, other, _: [*text[:3], *other[1:4]],
}


def findings(trial: Trial) -> None:
    chance = random.Random(0)
    genres = [[list(each.sentences) for each in trial.paragraphs(*names)[:400]] for names in GENRES.values()]
    texts = [(text, own[index - 1]) for own in genres for index, text in enumerate(own)]
    clean = [{each.kind for each in checked.findings} for checked in trial.model.check_many(text for text, _ in texts)]

    def row(kind: Fault) -> str:
        harmed = [HARMS[kind](text, other, chance.randrange(1, len(text))) for text, other in texts]
        found = [checked.findings for checked in trial.model.check_many(harmed)]
        is_named = [any(each.kind == kind for each in own) for own in found]
        shares = [np.mean([kind in own for own in clean]), np.mean(is_named), np.mean(list(map(bool, found)))]
        return " | ".join([kind, *(f"{share:.1%}" for share in shares)])

    header = "Fault | Named in clean texts | Named in texts that have it | Anything named in those"
    table(f"Findings in {len(texts)} paragraphs", header, map(row, get_args(Fault)))
    print(f"\n{np.mean(list(map(bool, clean))):.1%} of the clean ones have a finding of any kind.")


if __name__ == "__main__":
    run(__doc__, {part.__name__: part for part in (ratings, repair, insertion, findings)})
