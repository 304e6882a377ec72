"""Boundary precision and recall of sentence splitters, on corpora whose texts are joined back together.

The last column counts the awkward texts of the tests, in any language that a splitter takes, that it cuts rightly.
The other splitters are measured if they are installed: pip install pysbd blingfire syntok sentence-splitter
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate, islice
from pathlib import Path
from unittest.mock import patch

import sentencex
from measuring import table

from sentorder_torch import bench, split_sentences

AWKWARD = Path(__file__).parents[1] / "tests" / "fixtures" / "splitting.txt"

Splitter = Callable[[str], Sequence[str]]


def splitters(language: str) -> Iterator[tuple[str, Splitter]]:
    yield "split_sentences", lambda text: split_sentences(text, language=language)
    yield "sentencex", lambda text: sentencex.segment(language, text)
    if find_spec("blingfire"):
        yield "Bling Fire", lambda text: import_module("blingfire").text_to_sentences(text).split("\n")
    if find_spec("pysbd") and language in import_module("pysbd.languages").LANGUAGE_CODES:
        yield "pySBD", import_module("pysbd").Segmenter(language).segment
    if find_spec("sentence_splitter"):
        module = import_module("sentence_splitter")
        with suppress(module.SentenceSplitterException):  # for a language that it lacks
            yield "sentence-splitter", module.SentenceSplitter(language).split
    if find_spec("syntok"):
        yield "syntok", _syntok


def _syntok(text: str) -> list[str]:
    paragraphs = import_module("syntok.segmenter").analyze(text)
    return ["".join(map(str, sentence)) for paragraph in paragraphs for sentence in paragraph]


def boundaries(sentences: Sequence[str]) -> set[int]:
    """Return the letters and digits before each inner boundary, since some splitters respell spaces and marks."""
    ends = list(accumulate(sum(map(str.isalnum, each)) for each in sentences))
    return set(ends) - {0, *ends[-1:]}


def measured(split: Splitter, texts: Sequence[Sequence[str]]) -> str:
    split("It starts up.")
    joined = [" ".join(" ".join(text).split()) for text in texts]
    began = time.process_time()
    results = list(map(split, joined))
    seconds = time.process_time() - began
    pairs = list(zip(map(boundaries, results), map(boundaries, texts), strict=True))
    hits = sum(len(found & right) for found, right in pairs)
    precision = hits / sum(len(found) for found, _ in pairs)
    recall = hits / sum(len(right) for _, right in pairs)
    return f"{precision:.2%} | {recall:.2%} | {len(texts) / seconds:,.0f}"


def awkward_texts() -> dict[str, str]:
    """Return, for each splitter, how many of the awkward texts it cuts rightly and how many it takes."""
    right, taken = Counter[str](), Counter[str]()
    for line in AWKWARD.read_text("utf-8").splitlines():
        language, text = line.split(" ", 1)
        joined = text.replace("¦", "" if language in ("ja", "zh") else " ")
        for name, split in splitters(language):
            taken[name] += 1
            right[name] += [each.strip() for each in split(joined)] == text.split("¦")
    return {name: f"{right[name]} of {count}" for name, count in taken.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--language", default="en")
    parser.add_argument("--texts", type=int, default=300, help="how many to take from the start of each corpus")
    options = parser.parse_args()
    texts = [each.sentences for path in options.corpora for each in islice(bench.read_corpus(path), options.texts)]
    awkward = awkward_texts()
    rows = [f"{name} | {measured(split, texts)} | {awkward[name]}" for name, split in splitters(options.language)]
    with patch("sentorder_torch.text.splitting._plain", lambda *_: None):
        rows.insert(
            1, f"without the quick path for plain English | {measured(next(splitters(options.language))[1], texts)} | "
        )
    title = f"{len(texts):,} texts, {sum(map(len, texts)):,} sentences"
    table(title, "Splitter | Precision | Recall | Texts a CPU second | Awkward texts", rows)


if __name__ == "__main__":
    main()
