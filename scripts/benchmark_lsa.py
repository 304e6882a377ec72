"""Measure the truncated SVD against scikit-learn's, and how LSA's time and memory grow.

Example: python scripts/benchmark_lsa.py reuters21578.jsonl.gz
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, product
from multiprocessing import get_context
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import torch
from measuring import machine, rates, table

from sentorder_torch import bench
from sentorder_torch.encoders import LSA
from sentorder_torch.encoders.lsa import apply_weighting, count_words
from sentorder_torch.ops.svd import truncated_svd

RANK = 200
PAPER_WORDS, PAPER_DOCUMENTS = 3626, 806_799


def against_scikit_learn(corpus: Path, weighting: Any, device: str) -> str:
    from scipy.sparse.linalg import svds
    from sklearn.decomposition import TruncatedSVD

    _, matrix = count_words((text.sentences for text in bench.read_corpus(corpus)), None)
    apply_weighting(matrix, weighting)
    exact = np.sort(svds(matrix.astype(np.float64), RANK, return_singular_vectors=False))[::-1]
    # Both get the same float32 matrix.
    methods: dict[str, Callable[[], Any]] = {
        "ours": lambda: truncated_svd(matrix.T, RANK, 0, torch.device(device))[1].cpu().numpy(),
        "theirs": lambda: TruncatedSVD(RANK, random_state=0).fit(matrix).singular_values_,
    }
    ours, theirs = rates({name: (1, method) for name, method in methods.items()}, device, rounds=5).values()
    errors = [np.abs(method() - exact) / exact for method in methods.values()]
    cells = " | ".join(f"{error.mean():.2%}, {error.max():.1%}" for error in errors)
    shape = f"{matrix.shape[1]:,} x {matrix.shape[0]:,}"
    return f"{weighting} | {shape} | {1 / ours:.2f} s | {1 / theirs:.2f} s | {ours / theirs:.1f}x | {cells}"


def repeated(corpus: Path, times: int) -> Iterator[Any]:
    return chain.from_iterable(bench.read_corpus(corpus) for _ in range(times))


def paper_sized() -> Iterator[Any]:
    """Documents of 120 made-up words with Zipf's frequencies."""
    words = np.array(["zq" + "".join(letters) for letters in product(ascii_lowercase, repeat=3)][:PAPER_WORDS], object)
    frequencies = 1 / np.arange(1, PAPER_WORDS + 1)
    generator = np.random.default_rng(0)
    for begin in range(0, PAPER_DOCUMENTS, 10_000):
        rows = generator.choice(words, (min(10_000, PAPER_DOCUMENTS - begin), 120), p=frequencies / frequencies.sum())
        yield from ([" ".join(row)] for row in rows.tolist())


def fit_from_text(documents: Callable[[], Iterator[Any]], device: str) -> str:
    LSA(2).to(device).fit([["Warm the kernels."]])
    began = time.perf_counter()
    encoder = LSA(RANK).to(device).fit(documents())
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{len(encoder.words):,} | {seconds:.1f} s | {peak / 2**20:.2f} GB"


def in_a_new_process(documents: Callable[[], Iterator[Any]], device: str) -> str:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(fit_from_text, documents, device).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    corpus, device = options.corpus, options.device
    print(machine(device))
    # First, because on Linux a child's peak memory starts from its parent's.
    sizes: dict[str, Callable[[], Iterator[Any]]] = {
        "the corpus": partial(repeated, corpus, 1),
        "ten copies of it": partial(repeated, corpus, 10),
        f"{PAPER_DOCUMENTS:,} made-up documents": paper_sized,
    }
    rows = (f"{name} | {in_a_new_process(documents, device)}" for name, documents in sizes.items())
    table(f"Fitting from text at rank {RANK}", "Input | Words | Time | Peak host memory", rows)
    table(
        f"Truncated SVD at rank {RANK}; errors in the singular values are the mean and the worst, against SciPy's svds",
        "Weighting | Words x documents | Ours | scikit-learn | Ratio | Our error | Its error",
        (against_scikit_learn(corpus, weighting, device) for weighting in ("counts", "tf-idf", "log-entropy")),
    )


if __name__ == "__main__":
    main()
