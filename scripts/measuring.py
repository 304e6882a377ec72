"""What the scripts share: timing, and printing tables."""

import platform
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import torch

from sentorder_torch import Orderer
from sentorder_torch.jobs import job, running
from sentorder_torch.models.ensemble import Ensemble
from sentorder_torch.tasks.order import OrderTask

Job = tuple[int, Callable[[], object]]


def rates(jobs: dict[str, Job], device: str, rounds: int = 7) -> dict[str, float]:
    """Items a second, as medians. The jobs take turns, so that a slow spell of the machine hits all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _, (name, (_, run)) in product(range(1 + rounds), jobs.items()):
        began = time.perf_counter()
        run()
        if device != "cpu":
            torch.cuda.synchronize(device)
        seconds[name].append(time.perf_counter() - began)
    return {name: jobs[name][0] / statistics.median(times[1:]) for name, times in seconds.items()}


def job_for(path: Path) -> job.Job:
    """The model is passed in loaded, as start-up is left out; the one named here costs nothing."""
    return job.Job(inputs=[str(path)], output=str(path.with_suffix(".out")), model="chronological")


def order_file(orderer: Orderer, path: Path, task: Callable[[Ensemble], Any] = OrderTask, **options: Any) -> None:
    orderer.ensemble.freeze()  # as a job does with the model that it loads
    with job.open_job(replace(job_for(path), **options)) as opened:
        running.run_job(opened, task(orderer.ensemble), {})


def machine(device: str) -> str:
    hardware = platform.machine() if device == "cpu" else torch.cuda.get_device_name(device)
    versions = f"PyTorch {torch.__version__}, Python {platform.python_version()}"
    return f"{hardware}, {torch.get_num_threads()} threads, {versions}"


def table(title: str, header: str, rows: Iterable[str]) -> None:
    """Print Markdown. The header and each row are cells joined by bars."""
    print(f"\n{title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print(f"| {row} |", flush=True)
