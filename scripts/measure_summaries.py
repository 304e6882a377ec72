"""Measure `summarize` beside sumy's LexRank: its content, its faults, its coherence, its speed and its memory.

pip install rouge-score sumy
python scripts/measure_summaries.py DATA [--only PART]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from corpora import Corpora
from measuring import machine, order_file, table
from rouge_score.rouge_scorer import RougeScorer
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words
from xopen import xopen

from sentorder_torch import Orderer, split_sentences
from sentorder_torch.io.inputs import ReadOptions
from sentorder_torch.jobs.workers import usable_cores
from sentorder_torch.runtime.first_run import compile_from_now_on
from sentorder_torch.tasks import candidates, summarize
from sentorder_torch.text.references import leans

Record = dict[str, Any]
Texts = list[list[str]]

CHOSEN_ON = {"multiling-abstracts": 250, "spark-abstracts": 200}
BUDGETS = CHOSEN_ON | {"timeline-backgrounds": 150}
SETTINGS = [
    (candidates, "POSITION_DECAY", (0.25, 0.6)),
    (candidates, "BIGRAM_WEIGHT", (0, 1.5)),
    (candidates, "OWN_ARTICLE_WEIGHT", (1,)),
    (candidates, "LENGTH_DECAY", (0.5,)),
    (candidates, "MISLEADING_DATE_FACTOR", (1,)),
    (candidates, "SHORTLIST", (4,)),
    (summarize, "REDUNDANCY", (0.6, 1)),
    (summarize, "STRANDED", (0, 0.4)),
    (summarize, "REPEAT", (1,)),
    (summarize, "REPEATED_LEAD", (0.45,)),
]
FAULTS = ("dateline", "relative-date", "short-name", "parted")
POINTS_BACK = {
    "es": "Él|Ella|Sin embargo|Además|Pero|También|Esto|Por eso",
    "fr": "Elle|Ils|Mais|Cependant|Toutefois|Cela|En outre",
    "it": "Ma|Inoltre|Tuttavia|Questo|Lui|Però",
    "ru": "Он|Она|Они|Однако|Но|Это|Также",
}
corpora = Corpora(__doc__, ("memory", "content", "faults", "openers", "settings", "speed", "coherence"))
model = Orderer.load(device=corpora.device)
scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
scorer._tokenizer._stemmer.stem = cache(scorer._tokenizer._stemmer.stem)


class Words:
    """sumy's own tokenizer needs NLTK's data. It gets our sentences, and by its own rule, words without digits."""

    to_words = staticmethod(re.compile(r"[^\W\d_](?:[^\W\d_]|['-])*").findall)


def lexrank(record: Record, words: int) -> list[str]:
    """Take the best sentences that fit the budget, and give them in the documents' order, as sumy does."""
    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    texts = (each.get("sentences") or split_sentences(each["text"], language="en") for each in record["documents"])

    def fitting(ranked: Sequence[Any]) -> list[Any]:
        taken, room = [], words
        for each in ranked:
            if (length := len(str(each.sentence).split())) <= room:
                taken.append(each)
                room -= length
        return taken

    document = ObjectDocumentModel([Paragraph([Sentence(text, Words) for text in own]) for own in texts])
    return list(map(str, summarizer(document, fitting)))


@cache
def records(name: str) -> list[Record]:
    with xopen(corpora.data / "benchmarks" / f"{name}.jsonl.gz") as file:
        return list(map(json.loads, file))[:: 1 if name in CHOSEN_ON else 4]


def ours(name: str, **options: Any) -> Texts:
    return [each.sentences for each in model.summarize_many(records(name), words=BUDGETS[name], **options)]


@cache
def theirs(name: str) -> Texts:
    of_documents = cache(lambda documents: lexrank({"documents": json.loads(documents)}, BUDGETS[name]))
    return [of_documents(json.dumps(each["documents"])) for each in records(name)]


SYSTEMS: dict[str, Callable[[str], Texts]] = {"sumy's LexRank": theirs, "`summarize`": ours}


def rouge(name: str, summaries: Texts) -> str:
    pairs = zip(records(name), summaries, strict=True)
    scores = [scorer.score(" ".join(record["sentences"]), " ".join(summary)) for record, summary in pairs]
    return "; ".join(f"{100 * np.mean([each[kind].recall for each in scores]):.1f}" for kind in scorer.rouge_types)


def content() -> None:
    rows = (" | ".join([system, *(rouge(name, run(name)) for name in BUDGETS)]) for system, run in SYSTEMS.items())
    table("ROUGE-1 and ROUGE-2 recall", " | ".join(["System", *BUDGETS]), rows)


def settings() -> None:
    rows = []
    for module, constant, values in SETTINGS:
        for value in values:
            with patch.object(module, constant, value):
                rows.append(" | ".join([f"{constant} = {value}", *(rouge(name, ours(name)) for name in CHOSEN_ON)]))
    table("With one setting changed", " | ".join(["Setting", *CHOSEN_ON]), rows)


def faults() -> None:
    rows = []
    for system, run in (SYSTEMS | {"With `--resolve-dates`": lambda name: ours(name, resolve_dates=True)}).items():
        texts = [
            {"documents": record["documents"], "sentences": summary}
            for name in CHOSEN_ON
            for record, summary in zip(records(name), run(name), strict=True)
        ]
        counts = Counter[str]()
        for checked in model.check_many(texts):
            counts.update({each.kind for each in checked.findings})
            counts["leaning opener"] += leans(checked.sentences[0])
        rows.append(" | ".join([system, *(str(counts[kind]) for kind in (*FAULTS, "leaning opener"))]))
    table(f"Summaries with each fault, of {len(texts)}", " | ".join(["System", *FAULTS, "leaning opener"]), rows)


def openers() -> None:
    """Summarise an article in two sentences; and a passage of it, which starts with a word that points back."""
    with xopen(corpora.data / "benchmarks" / "ntrex-multilingual.jsonl.gz") as file:
        texts = [each for each in map(json.loads, file) if each["lang"] in POINTS_BACK]
    articles = [[each["sentences"]] for each in texts if each.get("opens")]
    points_back = re.compile(f"(?:{'|'.join(POINTS_BACK.values())})[ ,]").match
    passages = [
        [each["sentences"][at:]]
        for each in texts
        for at, text in enumerate(each["sentences"][:-3])
        if points_back(text)
    ]
    rows = []
    for name, cap in (("By position", -100.0), ("By the logit too", summarize._CLEAR_OPENER)):
        with patch.object(summarize, "_CLEAR_OPENER", cap):
            kept = [each.selected[0].index == 0 for each in model.summarize_many(articles, sentences=2)]
            leaning = [bool(points_back(each.text)) for each in model.summarize_many(passages, sentences=2)]
        rows.append(f"{name} | {sum(kept)} of {len(kept)} | {sum(leaning)} of {len(leaning)}")
    table("Openers in other languages", "Chosen | Articles that keep their lead | Passages that lean", rows)


def coherence() -> None:
    """`accurate` is slow, so it judges one summary of each MultiLing cluster and every fifth of SPARK."""
    judge = Orderer.load("accurate", device=corpora.device)
    steps = dict(zip(CHOSEN_ON, (3, 5), strict=True))
    old, new = (
        np.array(list(judge.score_many(text for name, step in steps.items() for text in run(name)[::step])))
        for run in SYSTEMS.values()
    )
    margin = 1.96 * (new - old).std(ddof=1) / len(new) ** 0.5
    row = f"{old.mean():.2f} | {new.mean():.2f} | {(new - old).mean():.2f} ± {margin:.2f} | {(new > old).sum()}"
    table(f"Coherence by `accurate`, {len(new)} clusters", "LexRank | `summarize` | Difference | Ours higher", [row])


def written(path: Path, name: str, copies: int) -> Path:
    """Write the clusters without their references. The product keeps no result from one cluster to the next."""
    lines = dict.fromkeys(json.dumps({"documents": each["documents"]}) + "\n" for each in records(name))
    path.write_text("".join(lines) * copies)
    return path


def speed() -> None:
    """From file to file, without start-up: in CPU seconds on one core, and by the clock with a job's usual workers."""
    torch.set_num_threads(1)
    rows = []
    for (name, words), copies in zip(CHOSEN_ON.items(), (75, 14), strict=True):  # 16 MB each
        with tempfile.TemporaryDirectory() as folder:
            once, many = (written(Path(folder, f"{each}.jsonl"), name, each) for each in (1, copies))

            def by_sumy(path: Path = once, words: int = words) -> None:
                clusters = map(json.loads, path.read_text().splitlines())
                lines = (json.dumps(each | {"summary": " ".join(lexrank(each, words))}) for each in clusters)
                path.with_suffix(".out").write_text("\n".join(lines))

            task = partial(summarize.SummarizeTask, words=words)
            by_us = partial(order_file, model, task=task, reading=ReadOptions(clusters=True))
            by_us(once)
            on_one_core = partial(by_us, many, workers=1)
            before, slow, after = seconds(on_one_core), copies * seconds(by_sumy), seconds(on_one_core)
            times = (slow, (before + after) / 2, seconds(partial(by_us, many), time.perf_counter))
            count = len(many.read_text().splitlines())
        rows.append(" | ".join([name, *(f"{count / each:.1f} ({slow / each:.0f}x)" for each in times)]))
    header = f"Corpus | LexRank | `summarize` on one core | On {usable_cores()} cores"
    table(f"Clusters a second ({machine(corpora.device)})", header, rows)


def seconds(run: Callable[[], None], clock: Callable[[], float] = time.process_time) -> float:
    began = clock()
    run()
    return clock() - began


def memory() -> None:
    """Run it first, as the peak of a child counts what its parent held."""
    rows = []
    for copies in (20, 200):
        with tempfile.TemporaryDirectory() as folder:
            path = written(Path(folder, "in.jsonl"), "multiling-abstracts", copies)
            command = ["-m", "sentorder_torch", "summarize", path, "-o", path.with_suffix(".out"), "--workers", "1"]
            _, status, usage = os.wait4(subprocess.Popen([sys.executable, *map(str, command)]).pid, 0)
            if status:
                sys.exit("the job failed")
            rows.append(f"{10 * copies:,} | {path.stat().st_size >> 20} | {usage.ru_maxrss >> 10}")
    table("Memory of the command", "Clusters | File, MB | Peak, MB", rows)


if __name__ == "__main__":
    compile_from_now_on()
    for part in corpora.parts:
        globals()[part]()
