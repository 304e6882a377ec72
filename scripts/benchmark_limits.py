"""Measure the command's compiling and start-up, and its time and peak memory as the input grows. For Linux.

Example: python scripts/benchmark_limits.py
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import made_up
from measuring import machine, rates, table

COMMAND = [sys.executable, "-m", "sentorder_torch"]
# A process's peak starts from that of the one that made it, so a small one goes between.
_MEASURING = (
    "import resource, subprocess, sys; status = subprocess.run(sys.argv[1:]).returncode; "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status not in (0, 3))"  # 3: findings
)


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def usage(path: Path, *options: str, verb: str = "order") -> Usage:
    """The memory is the peak of the largest process, and the time includes start-up."""
    command = [*COMMAND, verb, str(path), "-o", str(path.with_suffix(".out")), *options]
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _MEASURING, *command], capture_output=True, text=True, check=True)
    return Usage(time.perf_counter() - began, int(done.stdout) / 1024)


def start_up(folder: Path) -> Iterator[str]:
    text = made_up.save(folder / "short.jsonl", made_up.Writer().texts(1))
    commands = {
        "`import torch`": [sys.executable, "-c", "import torch"],
        "`sentorder --help`": [*COMMAND, "--help"],
        "`sentorder order`, one short text": [*COMMAND, "order", str(text)],
    }
    run = partial(subprocess.run, capture_output=True, check=True)
    rate = rates({name: (1, partial(run, command)) for name, command in commands.items()}, "cpu")
    return (f"{name} | {1 / each:.2f} | {rate['`import torch`'] / each:.2f}x" for name, each in rate.items())


def compiling(folder: Path) -> Iterator[str]:
    """Order a file that is too large to do without kernels: with an empty cache of them, and then with a full one."""
    path = made_up.save(folder / "first.jsonl", made_up.like_abstracts(2000))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}

    def cpu_seconds() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*COMMAND, "order", str(path)], env=environment, capture_output=True, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    first, second = cpu_seconds(), cpu_seconds()
    yield f"{first:.1f} | {second:.1f} | {first - second:.1f}"


def growth(folder: Path, scale: float, device: str) -> Iterator[str]:
    writer = made_up.Writer(new_words=True)
    for model, records, count in (("default", writer.texts, 30_000), ("bollegala2005", writer.extracts, 10_000)):
        sizes = [int(count * scale), int(10 * count * scale)]
        paths = [made_up.save(folder / f"{size}.jsonl", records(size)) for size in sizes]
        small, large = (usage(path, "--model", model, "--device", device) for path in paths)
        yield (
            f"`{model}` | {sizes[0]:,}; {sizes[1]:,} | {small.megabytes:,.0f}; {large.megabytes:,.0f} "
            f"| {large.megabytes / small.megabytes - 1:+.1%} | {small.seconds:.1f}; {large.seconds:.1f}"
        )


def lengths(folder: Path, scale: float, device: str) -> Iterator[str]:
    writer = made_up.Writer()
    cases: dict[str, Iterator[dict[str, Any]]] = {
        f"{length:,}": writer.texts(max(2, int(count * scale)), length)
        for length, count in ((16, 30_000), (160, 1500), (1000, 40))
    }
    cases["6"] = writer.texts(int(30_000 * scale))
    cases["6, and one of 500"] = chain(writer.texts(1, 500), writer.texts(int(30_000 * scale)))
    for name, records in cases.items():
        listed = list(records)
        seconds, megabytes = usage(made_up.save(folder / "long.jsonl", listed), "--device", device)
        yield f"{name} | {len(listed):,} | {seconds:.1f} | {megabytes:,.0f}"


def drafts(folder: Path, scale: float, device: str) -> Iterator[str]:
    """Time repair and `check` on a Markdown draft, and the repair of a reversed list, each at two sizes."""

    def draft(count: int) -> Path:
        """Every other paragraph is a list out of order, so that the diff has many changes."""
        texts = (" ".join(each["sentences"]) for each in made_up.like_abstracts(count, 4))
        steps = "Step 2: drain pan {0}. Step 1: boil the rice. Step 3: serve it."
        path = folder / "draft.md"
        path.write_text("\n\n".join(steps.format(at) if at % 2 else text for at, text in enumerate(texts)), "utf-8")
        return path

    def reversed_list(count: int) -> Path:
        items = [f"Step {number}: turn the valve and wait." for number in range(count, 0, -1)]
        return made_up.save(folder / "list.jsonl", [{"sentences": items}])

    for name, make, count, verb, options in (
        ("`--repair --diff`, paragraphs", draft, 2000, "order", ["--repair", "--diff"]),
        ("`check`, paragraphs", draft, 2000, "check", []),
        ("`--repair`, items of a reversed list", reversed_list, 90, "order", ["--repair"]),
    ):
        sizes = [max(2, round(each * count * min(scale, 1))) for each in (1, 10)]
        small, large = (usage(make(size), *options, "--device", device, verb=verb) for size in sizes)
        yield (
            f"{name} | {sizes[0]:,}; {sizes[1]:,} | {small.seconds:.1f}; {large.seconds:.1f} "
            f"| {small.megabytes:,.0f}; {large.megabytes:,.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of records")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only-compiling", action="store_true", help="stop after the first table")
    options = parser.parse_args()
    print(f"{machine(options.device)}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as name:
        arguments = Path(name), options.scale, options.device
        table("CPU seconds of a large run of `default`", "First | Second | Compiling", compiling(Path(name)))
        if options.only_compiling:
            return
        table("Start-up", "Command | Seconds | Against `import torch`", start_up(Path(name)))
        table("Ten times the records", "Model | Records | Peak MB | Growth | Seconds", growth(*arguments))
        table("Long extracts, with the built-in model", "Sentences | Extracts | Seconds | Peak MB", lengths(*arguments))
        table("Repair and `check`, at ten times the size", "Work | Size | Seconds | Peak MB", drafts(*arguments))


if __name__ == "__main__":
    main()
