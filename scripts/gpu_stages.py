"""The stages of gpu_check.py that run jobs: card against cores, a kill and a resume, and a profile."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import made_up
import torch
from measuring import machine, order_file, table

from sentorder_torch import Orderer
from sentorder_torch.jobs.journal import Checksum
from sentorder_torch.jobs.workers import usable_cores
from sentorder_torch.runtime.first_run import compile_from_now_on

_DIFFERENT_TEXTS = 10_000
_MOST_TEXTS = 3_000_000
_MOST_GROWTH = 8
_LEAST_AGREEMENT = {"default": 0.99, "accurate": 0.8}  # the card has bfloat16 where the CPU has int8


def lines_like_abstracts(length: int | None = None) -> list[bytes]:
    return [json.dumps(each).encode() + b"\n" for each in made_up.like_abstracts(_DIFFERENT_TEXTS, length)]


def saved(lines: Sequence[bytes], count: int, folder: Path) -> Path:
    path = folder / "texts.jsonl"
    with path.open("wb") as file:
        file.writelines(islice(cycle(lines), count))
    return path


def orders_in(path: Path) -> list[list[int]]:
    with path.open("rb") as file:
        return [json.loads(line)["order"] for line in islice(file, _DIFFERENT_TEXTS)]


def steady_rate(orderer: Orderer, lines: Sequence[bytes], folder: Path, seconds: float) -> tuple[int, float]:
    """Lengthen a job on all cores until it lasts `seconds`. Return its texts and their rate, with the model loaded."""
    count = 20 if orderer.device.type == "cpu" and orderer.ensemble.is_heavy else _DIFFERENT_TEXTS
    order_file(orderer, saved(lines, count, folder), workers=usable_cores())  # compiles
    while True:
        path = saved(lines, count, folder)
        path.with_suffix(".out").unlink()
        began = time.perf_counter()
        order_file(orderer, path, workers=usable_cores())
        taken = time.perf_counter() - began
        if taken >= seconds or count == _MOST_TEXTS:
            return count, count / taken
        count = min(_MOST_TEXTS, round(count * min(_MOST_GROWTH, 1.5 * seconds / taken)))


def card_against_cores(model: str, lines: Sequence[bytes], device: str, folder: Path, seconds: float) -> None:
    rates = []
    orders = []

    def rows() -> Iterator[str]:
        for each in (device, "cpu"):
            count, rate = steady_rate(Orderer.load(model, device=each), lines, folder, seconds)
            rates.append(rate)
            orders.append(orders_in(folder / "texts.out"))
            yield f"{each} | {count:,} | {rate:,.1f}"

    print(f"{machine(device)}, {usable_cores()} cores")
    table(f"`{model}`, from file to file", "Device | Texts | Texts a second", rows())
    same = [ours == theirs for ours, theirs in zip(*orders, strict=False)]
    print(f"\n{rates[0] / rates[1]:.2f} times the cores, with the same order for {sum(same):,} of {len(same):,} texts")
    if sum(same) < _LEAST_AGREEMENT[model] * len(same):
        sys.exit("too few orders agree")


def default(device: str, folder: Path, seconds: float) -> None:
    card_against_cores("default", lines_like_abstracts(), device, folder, seconds)


def accurate(device: str, folder: Path, seconds: float) -> None:
    card_against_cores("accurate", lines_like_abstracts(5), device, folder, seconds)


def resume(device: str, folder: Path, seconds: float) -> None:
    """Kill the command once it has written some chunks, and compare the resumed output with an unbroken run's."""
    path = saved(lines_like_abstracts(), round(seconds * (4000 if device == "cpu" else 40_000)), folder)
    output = folder / "resumed.jsonl"
    journal = folder / "resumed.jsonl.partial" / "journal"
    command = [sys.executable, "-m", "sentorder_torch", "order", str(path), "--device", device, "-o", str(output)]
    with subprocess.Popen(command) as job:
        while job.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") > 2):
            time.sleep(0.002)
        job.kill()
    if output.exists() or not journal.exists():
        sys.exit("the job ended before it could be killed")
    said = subprocess.run([*command, "--resume"], stderr=subprocess.PIPE, text=True, check=False).stderr
    print(said)
    order_file(Orderer.load(device=device), path)
    if "resumed after" not in said or Checksum.of_file(output) != Checksum.of_file(path.with_suffix(".out")):
        sys.exit("resuming did not end with the bytes of an unbroken run")
    print("Resuming ended with the bytes of an unbroken run.")


def profile(device: str, folder: Path, _: float) -> None:
    """List the costliest operations of each model, in one process."""
    lines = lines_like_abstracts()
    on_cpu = device == "cpu"
    for model, count in {"default": 8000, "accurate": 4 if on_cpu else 1000}.items():
        orderer = Orderer.load(model, device=device)
        path = saved(lines, count, folder)
        order_file(orderer, path, workers=1)
        with torch.profiler.profile() as profiler:
            order_file(orderer, path, workers=1)
        costliest = profiler.key_averages().table(f"self_{'cpu' if on_cpu else 'device'}_time_total", row_limit=15)
        print(f"`{model}`, {count:,} texts\n\n```\n{costliest}```\n")


STAGES: list[Callable[[str, Path, float], None]] = [default, accurate, resume, profile]


def main() -> None:
    stages = {stage.__name__: stage for stage in STAGES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=stages)
    parser.add_argument("--device", required=True)
    parser.add_argument("--seconds", type=float, required=True)
    options = parser.parse_args()
    compile_from_now_on()
    with tempfile.TemporaryDirectory() as folder:
        stages[options.stage](options.device, Path(folder), options.seconds)


if __name__ == "__main__":
    main()
