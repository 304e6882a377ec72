"""Measure `sentorder order` from file to file against its baselines and the other commands, and where its time goes.

Example: python scripts/benchmark_files.py --abstracts abstracts.jsonl.gz --extracts extracts.jsonl.gz --minilm
"""

import argparse
import gc
import json
import pickle
import resource
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import made_up
import numpy as np
import torch
from measuring import Job, job_for, machine, order_file, rates, table
from numpy.typing import NDArray
from text_baselines import WORD, FiveExperts, cached_lemma, only_tokenise, terms

from sentorder_torch import Orderer
from sentorder_torch.data.batch import Batch
from sentorder_torch.errors import SentorderWarning
from sentorder_torch.experts import Probabilistic
from sentorder_torch.io.formats import OutputFormat
from sentorder_torch.io.formats.arrow import pyarrow
from sentorder_torch.io.inputs import Input, ReadOptions
from sentorder_torch.jobs import job, running
from sentorder_torch.jobs.checking import check_files
from sentorder_torch.jobs.job import open_job
from sentorder_torch.jobs.workers import usable_cores
from sentorder_torch.models import presets
from sentorder_torch.ops.problem import Problem
from sentorder_torch.runtime.first_run import compile_from_now_on
from sentorder_torch.tasks.order import OrderTask
from sentorder_torch.tasks.repair import RepairTask
from sentorder_torch.tasks.score import ScoreTask
from sentorder_torch.tasks.summarize import SummarizeTask
from sentorder_torch.text.terms import _cache as document_cache

_COPIES = 10

Records = Sequence[dict[str, Any]]


def compared(jobs: dict[str, Job], device: str, rounds: int) -> Iterator[str]:
    rate = rates(jobs, device, rounds)
    ours = next(iter(rate.values()))
    return (f"{name} | {each:,.0f} | {ours / each:,.2f}x" for name, each in rate.items())


def abstracts(orderer: Orderer, records: Records, path: Path, with_minilm: bool, rounds: int) -> Iterator[str]:
    device, count = str(orderer.device), len(records)
    vocabulary = {word: 0 for each in records[:12_000] for text in each["sentences"] for word in WORD.findall(text)}
    parquet = path.with_suffix(".parquet")
    pyarrow().parquet.write_table(pyarrow().Table.from_pylist(records), parquet)
    prose = made_up.save(path.with_name("prose.jsonl"), map(as_running_text, records))
    from_field = ReadOptions(columns=(("sentences", "text"),))
    jobs: dict[str, Job] = {
        "`sentorder order`": (count, partial(order_file, orderer, path)),
        "The same from Parquet to Parquet": (
            count,
            partial(order_file, orderer, parquet, output_format=OutputFormat.PARQUET),
        ),
        "The same with running text in a field": (count, partial(order_file, orderer, prose, reading=from_field)),
        "The same on one core": (count, partial(order_file, orderer, path, workers=1)),
        "The same with `--cache`": (count, partial(order_file, orderer, path, cache=path.with_suffix(".cache"))),
        "Python that only parses and looks words up": (count, partial(only_tokenise, path, vocabulary)),
    }
    if with_minilm:
        from sentence_transformers import SentenceTransformer

        encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device=device)
        few = records[: 100 if device == "cpu" else 5000]
        sentences = [text for each in few for text in each["sentences"]]
        jobs["Encoding with all-MiniLM-L6-v2"] = (len(few), partial(encoder.encode, sentences))
    return compared(jobs, device, rounds)


def other_commands(orderer: Orderer, records: Records, folder: Path, rounds: int) -> Iterator[str]:
    """On one core, since `check` and drafts use no workers. Those two also load the model, as they do when run."""
    device, count = str(orderer.device), len(records)
    path = made_up.save(folder / "few.jsonl", records)
    draft = folder / "draft.md"
    draft.write_text("".join(f"{as_running_text(each)['text']}\n\n" for each in records), "utf-8")
    to_a_diff = job.Job(inputs=[str(draft)], output=str(folder / "draft.diff"), device=device)
    in_tens = ({"documents": [each["sentences"] for each in records[at : at + 10]]} for at in range(0, count, 10))
    clusters = made_up.save(folder / "clusters.jsonl", in_tens)
    on_one_core = partial(order_file, orderer, path, workers=1)
    commands: dict[str, Callable[[], object]] = {
        "`sentorder order`": on_one_core,
        "`sentorder order --repair`": partial(on_one_core, task=RepairTask),
        "`sentorder score`": partial(on_one_core, task=ScoreTask),
        "`sentorder summarize`, ten texts to a cluster": partial(
            order_file, orderer, clusters, SummarizeTask, reading=ReadOptions(clusters=True), workers=1
        ),
        "`sentorder check`": partial(check_files, [str(path)], str(folder / "findings.txt"), device=device),
        "`--repair --diff` on Markdown": partial(running.order_files, to_a_diff, repair=True, diff=True),
        "`check` on Markdown": partial(check_files, [str(draft)], str(folder / "findings.txt"), device=device),
    }
    return compared({name: (count, run) for name, run in commands.items()}, device, rounds)


def as_running_text(record: dict[str, Any]) -> dict[str, Any]:
    others = {name: value for name, value in record.items() if name != "sentences"}
    return others | {"text": " ".join(record["sentences"])}


def parents_share(orderer: Orderer, records: Records, path: Path, rounds: int) -> str:
    """Compare CPU times with two workers. Taking off those of a job a tenth as long leaves start-up out."""
    short = made_up.save(path.with_name("short.jsonl"), records[: len(records) // 10])

    def used() -> NDArray[np.float64]:
        return np.array([sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)])

    def cost(texts: Path) -> NDArray[np.float64]:
        texts.with_suffix(".out").unlink(missing_ok=True)
        before = used()
        order_file(orderer, texts, workers=2)
        return used() - before

    seconds = np.median([cost(path) - cost(short) for _ in range(rounds)], 0)
    parent, workers = 1e6 * seconds / (len(records) - len(records) // 10)
    return f"{parent:.2f} | {workers:.1f} | {parent / workers:.1%}"


def extracts(orderer: Orderer, fitted: Probabilistic, path: Path, rounds: int) -> Iterator[str]:
    lines, weights = path.read_text(encoding="utf-8").split("\n")[:-1], orderer.weights.tolist()

    def plainly(method: FiveExperts) -> list[list[int]]:
        cached_lemma.cache_clear()
        terms.cache_clear()
        return method.order_lines(lines)

    texts = [text for line in lines for document in json.loads(line)["documents"] for text in document["sentences"]]
    by_pair, by_step = (FiveExperts(fitted, texts, weights, remembers) for remembers in (False, True))
    ours = [result.order for result in orderer.order_many(map(json.loads, lines))]
    if (share := np.mean([a == b for a, b in zip(ours, plainly(by_step), strict=True)])) < 0.9:
        raise SystemExit(f"plain Python gives the same order for only {share:.0%} of extracts")
    copies = path.with_name("copies.jsonl")
    copies.write_bytes(path.read_bytes() * _COPIES)
    cached = partial(order_file, orderer, copies, cache=path.with_suffix(".cache"))
    jobs: dict[str, Job] = {
        "`sentorder order`": (_COPIES * len(lines), partial(order_file, orderer, copies)),
        "The same with `--cache`": (_COPIES * len(lines), cached),
        "Python, one pair at a time": (len(lines), partial(plainly, by_pair)),
        "Python that keeps each sentence's scores for a step": (len(lines), partial(plainly, by_step)),
    }
    return compared(jobs, str(orderer.device), rounds)


def stage_shares(orderer: Orderer, path: Path, rounds: int) -> Iterator[str]:
    """On one core. A stage's floor is one pass over as many bytes as it takes in."""
    run, device = OrderTask(orderer.ensemble), orderer.device
    gc.disable()  # as in a job, where it seldom runs
    with open_job(job_for(path)) as opened:
        stages = running.make_stages(opened, run)
        reads = list(map(stages.read, islice(opened.first.chunks(), 10)))
    inputs = list(map(stages.tokenise, reads))
    outputs = list(map(stages.compute, inputs))
    batches: list[Batch] = [each.batch.to(device) for of_chunk in inputs for each in of_chunk]

    def consult_experts() -> list[Problem]:
        return [run.ensemble.problem(batch, run.ensemble.run_experts(batch)) for batch in batches]

    problems = consult_experts()
    bodies = [stages.encode(*each).body for each in zip(reads, outputs, strict=True)]
    count = sum(len(each.extracts) for each in reads)
    with path.open("rb") as file:
        text = sum(map(len, islice(file, count)))
    tables = sum(each.size * each.width**2 * 4 * len(each.preferences) for each in problems)

    def tokenise() -> None:
        for each in reads:
            stages.tokenise(each)

    def write() -> None:
        with path.with_suffix(".out").open("wb") as file:
            file.writelines(stages.encode(*each).body for each in zip(reads, outputs, strict=True))

    work: dict[str, tuple[int, Callable[[], object]]] = {
        "Read, parse and check": (
            text,
            lambda: all(map(stages.read, islice(Input(str(path), ReadOptions()).chunks(), 10))),
        ),
        "Tokenise and batch": (text, tokenise),
        "Experts": (len(pickle.dumps(inputs)), consult_experts),
        "Decode": (tables, lambda: list(map(run.decode, problems))),
        "Encode and write": (sum(map(len, bodies)), write),
    }
    jobs: dict[str, Job] = {name: (count, step) for name, (_, step) in work.items()}
    jobs |= {f"{name} floor": (count, np.ones(size // 8, np.int64).sum) for name, (size, _) in work.items()}
    jobs["compute"] = (count, lambda: list(map(stages.compute, inputs)))
    times = {name: 1e6 / rate for name, rate in rates(jobs, str(device), rounds).items()}
    rest = max(0, times["compute"] - times["Experts"] - times["Decode"])
    total = rest + sum(times[name] for name in work)
    for name in work:
        yield f"{name} | {times[name]:,.1f} | {times[name] / total:.0%} | {times[name] / times[f'{name} floor']:,.0f}x"
    yield f"Confidence, checks and results | {rest:,.1f} | {rest / total:.0%} |"


def read(paths: Sequence[str]) -> list[dict[str, Any]]:
    return [each.fields for path in paths for each in Input(path, ReadOptions()).records()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abstracts", nargs="+", help="bare texts, repeated up to --texts; made up if not given")
    parser.add_argument("--extracts", nargs="+", help="extracts with their documents; made up if not given")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--minilm", action="store_true", help="also time all-MiniLM-L6-v2, which is downloaded")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    compile_from_now_on()
    document_cache.capacity = 0  # so that nothing is gained from repeating a file
    warnings.simplefilter("ignore", SentorderWarning)
    warnings.filterwarnings("error", ".*kernel is unusable")  # the fallback would be timed in its place
    texts = read(options.abstracts) if options.abstracts else list(made_up.like_abstracts(min(options.texts, 10_000)))
    texts = list(islice(cycle(texts), options.texts))
    sourced = read(options.extracts) if options.extracts else list(made_up.Writer().extracts(options.texts // 100))
    counts = Probabilistic().fit(document["sentences"] for each in sourced for document in each["documents"])
    five = Orderer(presets.five_experts(counts), presets.PAPER_WEIGHTS).to(options.device).eval()
    default, rounds = Orderer.load(device=options.device), options.rounds
    print(f"{machine(options.device)}, {usable_cores()} cores")
    with tempfile.TemporaryDirectory() as folder:
        bare, full = (
            made_up.save(Path(folder, "texts.jsonl"), texts),
            made_up.save(Path(folder, "extracts.jsonl"), sourced),
        )
        header = "Work | A second | Ours against it"
        table("The built-in model, from file to file", header, abstracts(default, texts, bare, options.minilm, rounds))
        shares = [parents_share(default, texts, bare, rounds)]
        table("CPU microseconds a text, with two workers", "Parent | Workers | The parent against them", shares)
        table("The five experts, from file to file", header, extracts(five, counts, full, rounds))
        torch.set_num_threads(1)
        few = texts[: max(1, len(texts) // 10)]
        table("The other commands, on one core", header, other_commands(default, few, Path(folder), rounds))
        with torch.no_grad():
            for title, orderer, path in (("the built-in model", default, bare), ("the five experts", five, full)):
                header = "Stage | Microseconds a text | Share | Against one read of its input"
                table(f"The stages of {title}, on one core", header, stage_shares(orderer, path, rounds))


if __name__ == "__main__":
    main()
