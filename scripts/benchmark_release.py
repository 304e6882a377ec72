"""Time `sentorder order` beside that of another checkout, less its start-up, and compare their taus."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import made_up
from built_in import shuffled
from corpora import mean
from measuring import machine, table

from sentorder_torch import Extract, bench


def seconds(checkout: Path, model: str, path: Path) -> float:
    """The working folder decides which package is imported."""
    output = path.with_name("out.jsonl")
    output.unlink(missing_ok=True)
    command = [sys.executable, "-m", "sentorder_torch", "order", str(path), "-o", str(output), "--model", model]
    began = time.perf_counter()
    subprocess.run([*command, "--device", "cpu"], cwd=checkout, check=True, capture_output=True)
    return time.perf_counter() - began


def rows(checkouts: Sequence[Path], model: str, texts: Sequence[Extract], rounds: int) -> Iterator[str]:
    records = [{"sentences": list(text.sentences), "references": text.references} for text in shuffled(texts)]
    few = 1 + len(records) // 20
    times: dict[Path, list[float]] = {each: [] for each in checkouts}
    taus = {}
    with tempfile.TemporaryDirectory() as folder:
        short, whole = (made_up.save(Path(folder, f"{count}.jsonl"), records[:count]) for count in (few, len(records)))
        for checkout in checkouts:
            seconds(checkout, model, short)  # it may have kernels to compile
        for checkout in rounds * list(checkouts):
            start_up = seconds(checkout, model, short)
            times[checkout].append(seconds(checkout, model, whole) - start_up)
            taus[checkout] = mean(bench.evaluate({"system": Path(folder, "out.jsonl")}), "kendall_tau")
    rates = {checkout: (len(records) - few) / statistics.median(own) for checkout, own in times.items()}
    for checkout, rate in rates.items():
        yield f"{checkout.name} | {rate:,.1f} | {rates[checkouts[0]] / rate:.2f}x | {taus[checkout]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root of the other one")
    parser.add_argument("corpora", type=Path, nargs="+", help="texts in their right order")
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--texts", type=int, default=200, help="a corpus is cut or repeated to this many")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1], options.checkout]
    print(machine("cpu"))
    for corpus in options.corpora:
        texts = [Extract(text.right_text) for text in islice(cycle(bench.read_corpus(corpus)), options.texts)]
        header = "Checkout | Texts a second | The first against it | Tau"
        table(corpus.name, header, rows(checkouts, options.model, texts, options.rounds))


if __name__ == "__main__":
    main()
