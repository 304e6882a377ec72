"""A built-in model's judgement: its coherence against people's ratings, its repairs, insertions and findings."""

import gzip
import json
import random
import re
from collections.abc import Callable, Sequence
from itertools import compress, starmap

import numpy as np
from building.corpora import is_held_back
from building.written import UNSOUND, unsound, written
from built_in import Trial, run
from corpora import interval, mean
from measuring import table

from sentorder_torch import Extract, bench
from sentorder_torch.data.results import Fault
from sentorder_torch.drafts.judged import judged_sentences
from sentorder_torch.drafts.reading import read_draft
from sentorder_torch.tasks.repair import RepairTask

GENRES = {
    "News": ("open/wikinews.dev",),
    "Stories": ("benchmarks/rocstories.dev",),
    "Summaries": ("benchmarks/spark-abstracts", "benchmarks/multiling-abstracts", "benchmarks/timeline-backgrounds"),
}
BOLDNESSES = (0.3, 0.6)
RATINGS = ("summeval.dev", "cohesentia.dev", "newsroom.dev", "summeval-op")
MARKUP = re.compile(r"^(?:[-*#|]|\d+\. |```)", re.MULTILINE)

Sentences = list[str]
Harm = Callable[[Sentences, Sentences, int], Sentences]
"""Takes a text, an unrelated one and a place after the first, and gives the text with one fault."""


def ratings(trial: Trial) -> None:
    def row(name: str) -> str:
        report = bench.ratings(trial.path(f"ratings/{name}"), {"system": trial.model})
        return " | ".join([name, *(interval(report, f"spearman_{each}") for each in ("within_group", "length_fixed"))])

    table("Spearman with people's ratings", "Ratings | Within a group | With length held fixed", map(row, RATINGS))


def intruders(trial: Trial) -> None:
    with gzip.open(trial.path("ratings/insted-wiki-pairs")) as lines:
        records = list(map(json.loads, lines))
    groups = list(dict.fromkeys(record["group"] for record in records))
    kept = set(random.Random(0).sample(groups, len(groups))[: trial.most])
    report = bench.ratings([record for record in records if record["group"] in kept], trial.model)
    print(f"\nINSteD, {len(kept)} pairs; the original is preferred in {interval(report, 'pair_accuracy')}.")


def sound_scores(trial: Trial) -> None:
    with gzip.open(trial.path("open/assistant-answers.dev")) as lines:
        answers = [json.loads(line)["text"] for line in lines]
    is_marked = [MARKUP.search(text) is not None for text in answers]
    genres = {
        "News": [text.right_text for text in trial.read("open/wikinews.dev")],
        "Summaries": [text.right_text for name in GENRES["Summaries"] for text in trial.read(name)],
        "Answers in prose": [
            judged_sentences(text, "en") for text, has in zip(answers, is_marked, strict=True) if not has
        ],
        "Answers in Markdown": [judged_sentences(text, "en") for text in compress(answers, is_marked)],
    }

    def median(texts: Sequence[Sentences], length: int) -> str:
        cut = [text[:length] for text in texts if len(text) >= length][: trial.most]
        return f"{np.nanmedian(list(trial.model.score_many(cut))):.2f}"

    rows = (" | ".join([genre, *(median(texts, length) for length in (1, 3, 12))]) for genre, texts in genres.items())
    table("The median score of sound texts", "Texts | Of 1 sentence | Of 3 | Of 12", rows)


def unsound_answers(trial: Trial) -> None:
    """No network was trained on these model-written texts, but the head that weighs the networks' logits was."""
    answers = [text for text in written("answers") if text and is_held_back("written/", " | ".join(text))]
    sound = np.array(list(trial.model.score_many(answers)))

    def row(kind: str) -> str:
        texts = [[each.text for each in text] for text in unsound(kind, held_back=True)]
        return f"{kind} | {len(texts)} | {(sound[:, None] > list(trial.model.score_many(texts))).mean():.0%}"

    table(f"One of {len(sound)} sound answers beats an unsound text", "Kind | Texts | Share", map(row, UNSOUND))


def repair(trial: Trial) -> None:
    corpora = {genre: trial.paragraphs(*names)[:1000] for genre, names in GENRES.items()}
    corpora["Technical prose"] = trial.paragraphs("open/technical-prose.dev")
    measures = ("left_alone", "restored", "worse")

    def shares(texts: Sequence[Extract], boldness: float | None) -> list[float]:
        report = bench.repair(texts, {"system": trial.model}, boldness=boldness)
        return [mean(report, each, next(iter(report.results))) for each in measures]

    by_row = {genre: shares(texts, None) for genre, texts in corpora.items()}
    for boldness in (None, *BOLDNESSES):
        each_genre = [shares(texts, boldness) for texts in corpora.values()]
        by_row[f"Mean at {RepairTask(trial.model.ensemble, boldness).boldness}"] = np.mean(each_genre, 0).tolist()
    rows = (" | ".join([label, *(f"{share:.1%}" for share in own)]) for label, own in by_row.items())
    table("Repair", " | ".join(["Texts", *measures]), rows)


def right_paragraphs(trial: Trial) -> dict[str, list[Sentences]]:
    """Return right paragraphs by genre. Those of news are runs of two to six sentences, after an article's start."""
    chance = random.Random(0)
    middles = []
    for article in bench.read_corpus(trial.path("open/wikinews.dev")):
        end = chance.randint(1, 3)
        while end + 1 < len(article):
            begin, end = end, end + chance.choice((2, 2, 3, 3, 4, 5, 6))
            middles.append(article.right_text[begin:end])
    with gzip.open(trial.path("open/assistant-answers.dev")) as lines:
        drafts = [read_draft(json.loads(line)["text"], "markdown", language="en") for line in lines]
    answers = [[piece.reading for piece in each.pieces] for draft in drafts for each in draft.passages]
    answers = [sentences for sentences in answers if len(sentences) > 1]
    genres = {genre: [text.right_text for text in trial.paragraphs(*names)] for genre, names in GENRES.items()}
    return genres | {
        "The middle of news": chance.sample(middles, len(middles))[: trial.most],
        "Technical prose": [text.right_text for text in trial.read("open/technical-prose.dev")],
        "Assistants' answers": chance.sample(answers, len(answers))[: trial.most],
    }


def harm(trial: Trial) -> None:
    def row(genre: str, texts: Sequence[Sentences]) -> str:
        is_changed = np.array([bool(result.moves) for result in trial.model.order_many(texts, repair=True)])
        checked = trial.model.check_many(texts, opens=genre != "The middle of news")
        is_alarm = np.array([bool(each.findings) for each in checked])
        is_short = np.array([len(text) < 4 for text in texts])
        parts = (is_changed, is_changed[is_short], is_changed[~is_short], is_alarm)
        return " | ".join([genre, f"{len(texts):,}", *(f"{each.mean():.1%}" if len(each) else "" for each in parts)])

    header = "Texts | Count | Changed by repair | Of 2 or 3 sentences | Of more | With a finding"
    table("Right paragraphs", header, starmap(row, right_paragraphs(trial).items()))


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
    table(f"Findings in {len(texts)} paragraphs", header, map(row, HARMS))
    print(f"\n{np.mean(list(map(bool, clean))):.1%} of the clean ones have a finding of any kind.")


if __name__ == "__main__":
    run(
        __doc__,
        {
            part.__name__: part
            for part in (ratings, intruders, sound_scores, unsound_answers, harm, repair, insertion, findings)
        },
    )
