"""The built-in model: its quality, its confidence, what it does to good input, and its decoders' quality and cost."""

import random
import warnings
from functools import partial
from typing import get_args

import numpy as np
import torch
from corpora import Corpora, interval, mean
from measuring import machine, rates, table

from sentorder_torch import Extract, Orderer, bench, metrics, ops
from sentorder_torch.models.settings import Decoder
from sentorder_torch.ops.padding import padded

TESTS = {
    "ACL abstracts": "open/acl-abstracts.test",
    "Wikinews": "open/wikinews.test",
    "NIPS": "benchmarks/nips.test",
    "ROCStories": "benchmarks/rocstories.dev",
    "Earthquakes": "benchmarks/earthquakes.test",
    "Accidents": "benchmarks/accidents.test",
}
THRESHOLDS = (0, 0.7, 0.8, 0.9)


def quality(corpora: Corpora, model: Orderer) -> None:
    def row(label: str, texts: list[Extract]) -> str:
        ordering, lowered = (bench.ordering(each, model) for each in (texts, map(lower_cased, texts)))
        cells = [interval(ordering, "kendall_tau"), f"{mean(lowered, 'kendall_tau'):.3f}"]
        cells += [f"{mean(ordering, 'perfect_match'):.3f}", interval(bench.discrimination(texts, model), "accuracy")]
        return " | ".join([label, *cells])

    rows = (row(label, corpora.read(name)) for label, name in TESTS.items())
    table("Quality", "Corpus | Tau | Lower-cased and tokenised | Perfect match | Discrimination", rows)
    untitled = bench.discrimination(corpora.read(TESTS["Earthquakes"]), model, title="drop")
    print(f"\nEarthquakes without titles, discrimination: {interval(untitled, 'accuracy')}")
    models = {"default": model, "chronological": Orderer.load("chronological")}
    report = bench.ordering(corpora.read("benchmarks/multiling-extracts"), models)
    rows = (
        f"{name} | {interval(report, 'kendall_tau', name)} | {interval(report, 'continuity', name)}" for name in models
    )
    table(f"MultiLing; paired p = {report.comparisons['kendall_tau'][0]['p']:.2f}", "Model | Tau | Continuity", rows)


def lower_cased(text: Extract) -> list[str]:
    spaced = str.maketrans({mark: f" {mark} " for mark in '.,;:!?()"'} | {"'": " '"})
    return [each.lower().replace("n't", " n\0t").translate(spaced).replace("\0", "'") for each in text.sentences]


def confidence(corpora: Corpora, model: Orderer) -> None:
    """The model is blind to input order, so one run tells what it does to right input and to shuffled input."""
    reliability, harm = [], []
    for label, name in (TESTS | {"MultiLing, dated": "benchmarks/multiling-extracts"}).items():
        texts = shuffled(corpora.read(name))
        results = list(model.order_many(texts))
        order, reference = padded([each.order for each in results]), padded([each.references[0] for each in texts])
        tau = metrics.kendall_tau(order, reference).numpy()
        said, right = np.array([each.confidence for each in results], float), (1 + tau) / 2
        thirds = np.array_split(said.argsort(kind="stable"), 3)
        reliability.append(
            " | ".join([label, *(f"{said[each].mean():.2f}: {right[each].mean():.2f}" for each in thirds)])
        )
        cells = [
            f"{(acts & (tau < 1)).mean():.0%} changed, {np.where(acts, tau, 1).mean():.2f} / {(acts * tau).mean():.2f}"
            for acts in (said >= least for least in THRESHOLDS)
        ]
        harm.append(" | ".join([label, *cells]))
    table("Confidence: pairs right", "Corpus | Least sure third | Middle third | Surest third", reliability)
    header = " | ".join(["Corpus", *map(str, THRESHOLDS)])
    table("By --min-confidence: right texts changed, their tau after / shuffled texts' tau after", header, harm)


def shuffled(texts: list[Extract]) -> list[Extract]:
    chance = random.Random(0)
    return [text.rearranged(chance.sample(range(len(text)), len(text))) for text in texts]


def decoders(corpora: Corpora, model: Orderer) -> None:
    """On dev texts of up to 12 sentences, so that `exact` can take part."""
    for name in ("open/acl-abstracts.dev", "open/wikinews.dev"):
        texts = shuffled([text for text in corpora.read(name) if len(text) <= 12])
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
        speed = rates({**jobs, **whole}, corpora.device, rounds=3)
        measures = (metrics.kendall_tau, metrics.perfect_match, metrics.continuity)
        rows = [
            " | ".join([each, *(f"{measure(order, reference).mean():.3f}" for measure in measures)])
            + f" | {speed[each]:,.0f} | {speed.get(f'{each}+', np.nan):,.0f}"
            for each, order in orders.items()
        ]
        header = "Decoder | Tau | Perfect match | Continuity | Decoding, texts/s | From text, texts/s"
        table(f"{name}, {len(texts)} texts; {machine(corpora.device)}", header, rows)


def order_all(model: Orderer, texts: list[Extract], decoder: Decoder) -> None:
    list(model.order_many(texts, decoder=decoder))


def main() -> None:
    parts = {"quality": quality, "confidence": confidence, "decoders": decoders}
    corpora = Corpora(__doc__, list(parts))
    warnings.filterwarnings("ignore", "at least one text is unlike")
    for name in corpora.parts:
        parts[name](corpora, Orderer.load(device=corpora.device))


if __name__ == "__main__":
    main()
