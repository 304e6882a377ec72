"""A built-in model's orders: their quality, cues, topics and dates, its confidence, and its decoders."""

from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from built_in import Trial, run, shuffled
from corpora import interval, mean
from measuring import machine, rates, table

from sentorder_torch import Extract, Orderer, bench, metrics, ops
from sentorder_torch.bench.protocols import Title
from sentorder_torch.models.settings import Decoder
from sentorder_torch.ops.padding import padded

Sources = dict[str, tuple[str, int | None]]
"""Each corpus's file, and how many of its texts' first sentences are kept."""

DEV: Sources = {
    "ROCStories": ("benchmarks/rocstories.dev", None),
    "Wikinews, first 12 sentences": ("open/wikinews.dev", 12),
    "Technical prose": ("open/technical-prose.dev", None),
    "Multi-News summaries": ("benchmarks/spark-abstracts", None),
    "MultiLing summaries": ("benchmarks/multiling-abstracts", None),
    "NIPS abstracts": ("benchmarks/nips.dev", None),
}
TEST: Sources = {
    "NIPS abstracts": ("benchmarks/nips.test", None),
    "ACL abstracts": ("open/acl-abstracts.test", None),
    "Wikinews, first 12 sentences": ("open/wikinews.test", 12),
}
LONG: Sources = {
    "Wikinews, dev": ("open/wikinews.dev", None),
    "Wikinews, test": ("open/wikinews.test", None),
    "Earthquakes, test": ("benchmarks/earthquakes.test", None),
    "Accidents, test": ("benchmarks/accidents.test", None),
}
UNSEEN_MARKERS = Path(__file__).parent / "written" / "unseen-markers.txt"


def quality(title: str, corpora: Sources, trial: Trial) -> None:
    def row(label: str, texts: list[Extract]) -> str:
        report = bench.ordering(texts, trial.model)
        cells = interval(report, "kendall_tau"), f"{mean(report, 'perfect_match'):.1%}"
        return " | ".join([label, str(len(texts)), *cells])

    rows = (row(label, trial.bare(*source)) for label, source in corpora.items())
    table(f"{title}, text alone", "Corpus | Texts | Tau | Perfect match", rows)


def discrimination(trial: Trial) -> None:
    def row(name: str, title: Title) -> str:
        report = bench.discrimination(trial.read(f"benchmarks/{name}.test"), trial.model, title=title)
        return f"{name}, title {title} | {interval(report, 'accuracy')}"

    rows = [row("earthquakes", "keep"), row("earthquakes", "drop"), row("accidents", "none")]
    table("The original scores above its permutation", "Corpus | Accuracy", rows)


def cues(trial: Trial) -> None:
    texts = [line.split(" | ") for line in UNSEEN_MARKERS.read_text(encoding="utf-8").splitlines()]
    restored = mean(bench.ordering(texts, trial.model), "perfect_match")
    print(f"\nOf {len(texts)} model-written texts with cues, {restored:.0%} come back exactly.")


def topics(trial: Trial) -> None:
    openings = [text.sentences for text in trial.bare("open/wikinews.dev", 3) if len(text) == 3]
    mixed = shuffled([Extract([*first, *second]) for first, second in zip(*[iter(openings)] * 2, strict=False)])
    blocks = [
        set(result.order[:3]) in ({*text.references[0][:3]}, {*text.references[0][3:]})
        for text, result in zip(mixed, trial.model.order_many(mixed), strict=True)
    ]
    print(f"\nOf {len(mixed)} mixes of two news stories, {np.mean(blocks):.0%} come back as two blocks.")


def dates(trial: Trial) -> None:
    def row(name: str) -> str:
        texts = trial.read(f"benchmarks/{name}")
        ways = (trial.bare(f"benchmarks/{name}"), trial.model), (texts, trial.model), (texts, "chronological")
        reports = [bench.ordering(corpus, {"system": model}) for corpus, model in ways]
        cells = [f"{mean(each, 'kendall_tau'):.3f} | {mean(each, 'first_accuracy'):.0%}" for each in reports]
        return " | ".join([name, *cells])

    rows = map(row, ("multiling-abstracts", "timeline-backgrounds", "multiling-extracts"))
    table("Tau, and the first sentence", "Corpus | Text alone | | With sources | | Chronological | ", rows)


def confidence(trial: Trial) -> None:
    def row(label: str, texts: list[Extract]) -> str:
        texts = shuffled([text for text in texts if len(text) > 1])
        results = list(trial.model.order_many(texts))
        order, reference = padded([each.order for each in results]), padded([each.references[0] for each in texts])
        said, right = np.array([each.confidence for each in results], float), metrics.rouge_s(order, reference).numpy()
        thirds = np.array_split(said.argsort(kind="stable"), 3)
        return " | ".join([label, *(f"{said[each].mean():.2f} | {right[each].mean():.2f}" for each in thirds)])

    corpora = {label: trial.bare(*source) for label, source in DEV.items()}
    corpora["Three sentences from the middle of Wikinews"] = [
        Extract(text.sentences[2:]) for text in trial.bare("open/wikinews.dev", 5)
    ]
    corpora["MultiLing extracts, dated"] = trial.read("benchmarks/multiling-extracts")
    header = "Corpus | Least sure third | Right | Middle third | Right | Surest third | Right"
    table("The confidence, and the share of pairs that were right", header, (row(*each) for each in corpora.items()))


def decoders(trial: Trial) -> None:
    """On dev texts of up to 12 sentences, so that `exact` can take part."""
    model = trial.model
    for name in ("open/acl-abstracts.dev", "open/wikinews.dev"):
        texts = shuffled([text for text in trial.read(name) if len(text) <= 12])
        reference = padded([text.references[0] for text in texts])
        names = get_args(Decoder)
        orders = {each: padded([result.order for result in model.order_many(texts, decoder=each)]) for each in names}
        with torch.no_grad():
            batch = model.batch(texts).to(model.device)
            arguments = model.preferences(batch)[:3], batch.lengths
        weights, generator = model.weights[:3], torch.Generator().manual_seed(0)
        searches = {each: partial(getattr(ops, each), objective="likelihood") for each in ("beam", "exact", "top_k")}
        calls = {"greedy": ops.greedy, "consensus": ops.consensus, "sample": ops.sample} | searches
        orders["sample"] = ops.sample(*arguments, weights=weights, generator=generator).cpu()
        orders["top_k"] = searches["top_k"](*arguments, weights=weights).orders[:, 0].cpu()
        jobs = {each: (len(texts), partial(call, *arguments, weights=weights)) for each, call in calls.items()}
        whole = {f"{each}+": (len(texts), partial(order_all, model, texts, each)) for each in names}
        speed = rates({**jobs, **whole}, str(model.device), rounds=3)
        measures = (metrics.kendall_tau, metrics.perfect_match, metrics.continuity)
        rows = [
            " | ".join([each, *(f"{measure(order, reference).mean():.3f}" for measure in measures)])
            + f" | {speed[each]:,.0f} | {speed.get(f'{each}+', np.nan):,.0f}"
            for each, order in orders.items()
        ]
        header = "Decoder | Tau | Perfect match | Continuity | Decoding, texts/s | From text, texts/s"
        table(f"{name}, {len(texts)} texts; {machine(str(model.device))}", header, rows)


def order_all(model: Orderer, texts: list[Extract], decoder: Decoder) -> None:
    list(model.order_many(texts, decoder=decoder))


if __name__ == "__main__":
    splits = {"dev": DEV, "test": TEST, "long": LONG}
    parts = {name: partial(quality, name.capitalize(), corpora) for name, corpora in splits.items()}
    others = discrimination, cues, topics, dates, confidence, decoders
    run(__doc__, parts | {part.__name__: part for part in others})
