"""Measure decoding and metrics, each against its baselines in the same run.

Example: python scripts/benchmark.py --device cuda
"""

import argparse
from functools import partial

import torch
from baselines import Tables, eager_greedy, python_greedy
from measuring import Job, machine, rates, table
from scipy.stats import kendalltau

from sentorder_torch import metrics, ops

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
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


if __name__ == "__main__":
    main()
