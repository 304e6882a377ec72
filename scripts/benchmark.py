"""Measure decoding, metrics and the whole path from records, each against its baselines in the same run.

Example: python scripts/benchmark.py --device cuda
"""

import argparse
import random
from collections import deque
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from baselines import Tables, eager_greedy, python_greedy
from measuring import Job, machine, rates, table
from scipy.stats import kendalltau

from sentorder_torch import Orderer, fit, metrics, ops
from sentorder_torch.io.reader import Input, ReadOptions
from sentorder_torch.text import tokens

WEIGHTS = [0.33, 0.05, 0.07, 0.19, 0.36]


def require_agreement(name: str, ours: torch.Tensor, theirs: torch.Tensor) -> None:
    """The baselines have no tolerances, so a near-tie may fall the other way; more would be another task."""
    share = (ours[: len(theirs)].cpu() == theirs.cpu()).all(1).float().mean()
    if share < 0.9:
        raise SystemExit(f"{name} gives the same order for only {share:.0%} of extracts")


def decoding(width: int, device: str) -> str:
    cells = 1 << (24 if device == "cpu" else 28)
    size = cells // width**2
    tables = Tables.random(size, width, device)
    few = list(zip(*(table.tolist() for table in tables.head(max(4, 100_000 // width**3))), strict=True))
    fused = partial(ops.greedy, tables.preferences(), weights=WEIGHTS)
    # The eager loop is credited with whichever batch size suits it best.
    parts = {f"eager {part}": tables.head(size // part) for part in ((16, 64, 256) if device == "cpu" else (4, 16, 64))}
    jobs: dict[str, Job] = {
        "fused": (size, fused),
        "python": (len(few), lambda: [python_greedy(extract, WEIGHTS) for extract in few]),
        "read": (size, lambda: [table.sum() for table in tables]),
        **{name: (len(part.start), partial(eager_greedy, part, WEIGHTS)) for name, part in parts.items()},
    }
    require_agreement("the eager loop", fused(), eager_greedy(tables.head(200), WEIGHTS))
    require_agreement("plain Python", fused(), torch.tensor([python_greedy(extract, WEIGHTS) for extract in few]))
    rate = rates(jobs, device)
    ours, eager = rate["fused"], max(rate[name] for name in parts)
    return (
        f"{width} | {ours:,.0f} | {eager:,.0f} | {ours / eager:,.1f}x | {rate['python']:,.0f} "
        f"| {ours / rate['python']:,.0f}x | {rate['read']:,.0f}"
    )


def scoring(width: int, device: str) -> str:
    size = (1 << (19 if device == "cpu" else 25)) // width
    order, reference = torch.rand(
        2, size, width, generator=torch.Generator(device).manual_seed(0), device=device
    ).argsort(2)
    few = list(zip(order[:200].argsort(1).cpu().numpy(), reference[:200].argsort(1).cpu().numpy(), strict=True))
    paper = [
        metrics.kendall_tau,
        metrics.spearman_rho,
        metrics.weighted_kendall,
        metrics.continuity,
        metrics.average_continuity,
    ]
    jobs: dict[str, Job] = {
        "tau": (size, partial(metrics.kendall_tau, order, reference)),
        "all": (size, lambda: [metric(order, reference) for metric in paper]),
        "scipy": (len(few), lambda: [kendalltau(*pair) for pair in few]),
    }
    tau, every, scipy = rates(jobs, device).values()
    return f"{width} | {scipy:,.0f} | {tau:,.0f} | {tau / scipy:,.0f}x | {every:,.0f} | {every / scipy:,.0f}x"


def made_up_records(count: int) -> list[dict[str, Any]]:
    """Eight sentences from four dated documents of fifteen, in made-up words with Zipf's frequencies."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(20_000)]
    frequencies = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def document(name: int) -> dict[str, Any]:
        sentences = [" ".join(chance.choices(words, cum_weights=frequencies, k=12)) for _ in range(15)]
        return {"id": name, "date": f"2024-03-{chance.randint(1, 9):02}", "sentences": sentences}

    def extracted() -> list[dict[str, int]]:
        return [{"doc": row // 15, "index": row % 15} for row in chance.sample(range(60), 8)]

    return [{"documents": list(map(document, range(4))), "sentences": extracted()} for _ in range(count)]


def whole_path(corpus: Path | None, device: str) -> list[str]:
    records = (
        made_up_records(2048)
        if corpus is None
        else [each.fields for each in Input(str(corpus), ReadOptions()).records()]
    )
    models = {name: Orderer.load(name, device=device) for name in ("chronological", "bollegala2005")}
    models["fitted"] = fit(records, "bollegala2005", device=device)

    def run(orderer: Orderer) -> None:
        tokens._cache.clear()
        deque(orderer.order_many(records), 0)

    rows = []
    for name, orderer in models.items():
        batch = orderer.batch(records).to(device)
        with torch.no_grad():
            jobs = {"records": partial(run, orderer), "tensors": partial(orderer, batch)}
            rate = rates({stage: (len(records), job) for stage, job in jobs.items()}, device)
        rows.append(f"{name} | {rate['records']:,.0f} | {rate['tensors']:,.0f}")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--corpus", type=Path, help="a corpus for the whole path; made-up records if not given")
    options = parser.parse_args()
    device, widths = options.device, (5, 16, 64)
    print(machine(device))
    table(
        "Decoding five experts, extracts a second",
        "n | Fused | Eager PyTorch | Ratio | Plain Python | Ratio | One read of the tables",
        [decoding(width, device) for width in widths],
    )
    table(
        "Metrics, texts a second",
        "n | SciPy's `kendalltau` | `kendall_tau` | Ratio | The paper's five | Ratio",
        [scoring(width, device) for width in widths],
    )
    table(
        "The whole path, extracts a second", "Model | From records | From a `Batch`", whole_path(options.corpus, device)
    )


if __name__ == "__main__":
    main()
