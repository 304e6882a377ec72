"""Tables 1 to 4 and Figures 1 and 2 of Bromberg 2006 on Earthquakes, with the paper's figures in brackets."""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from ...models.orderer import Orderer
from ...models.settings import ScoreMethod
from ...records.extract import Extract
from ...text.lexicon import is_content_word
from ...text.words import scan
from ...training import fit
from ...training.recipes.bromberg2006 import ORDERINGS
from ..protocols import Title, discrimination, lead, ordering
from ..reports.tables import Table, lead_histograms
from .data import read_corpora
from .findings import Plots, beside, interval, mean

_DIMENSIONS = (50, 100, 200)
_PAPER_TEXTS = 74
_TABLE_1: dict[tuple[ScoreMethod, Title], tuple[float, ...]] = {
    ("1A", "keep"): (64.8, 59.3, 58.3),
    ("1A", "drop"): (60.2, 53.0, 51.8),
    ("1B", "keep"): (51.9, 51.6, 51.4),
    ("1B", "drop"): (65.0, 62.5, 66.1),
}
_TABLE_2 = {"sum": (29, 34, 40), "mean": (14, 15, 16)}
_TABLE_3 = {"both": 25, "only_this": 15, "only_longest": 13, "neither": 21}
_TABLE_4 = {
    ("2A", "sum"): (-0.139, -0.126, -0.105),
    ("2A", "mean"): (-0.182, -0.176, -0.137),
    ("2B", "sum"): (-0.215, -0.197, -0.182),
    ("2B", "mean"): (-0.206, -0.215, -0.208),
    ("2C", "sum"): (-0.268, -0.277, -0.236),
    ("2C", "mean"): (-0.155, -0.171, -0.096),
}
_SIZES = list(map(str, _DIMENSIONS))
_TITLES: tuple[Title, ...] = ("keep", "drop")

_Models = dict[tuple[str, int], Orderer]
"""By pooling and dimensions."""


def experiments(folder: Path | None) -> Iterator[Table | Plots]:
    corpora = read_corpora(folder, ["reuters21578", "earthquakes.test"], optional=["wikinews.train"])
    news, test = corpora["reuters21578"] + corpora["wikinews.train"], corpora["earthquakes.test"]
    # As in the paper, the word list is that of the texts to be judged; their order plays no part in it.
    words = sorted({word for text in test for word in scan(text.sentences).types if is_content_word(word)})
    settings: dict[str, Any] = {"weighting": "counts", "scale": False, "words": words, "ordering": "2A"}
    models = {
        (pooling, size): fit(news, "bromberg2006", dimensions=size, pooling=pooling, **settings)
        for pooling, size in product(_TABLE_2, _DIMENSIONS)
    }
    yield _discrimination(models, test)
    yield from _leads(models, test)
    yield _orderings(models, test)
    yield from _positions(models, test)
    yield _defaults(fit(news, "bromberg2006"), test)


def _discrimination(models: _Models, test: list[Extract]) -> Table:
    rows = [["Score", "Title", *_SIZES]]
    for (method, title), published in _TABLE_1.items():
        reports = (discrimination(test, models["sum", size], method=method, title=title) for size in _DIMENSIONS)
        rows.append([method, title, *beside((100 * mean(each, "accuracy") for each in reports), published, ".1f")])
    return Table("Table 1: the original outscores a permutation, %", rows, 2)


def _leads(models: _Models, test: list[Extract]) -> Iterator[Table]:
    reports = {key: lead(test, model, title="keep") for key, model in models.items()}
    rows = [["Pooling", *_SIZES]]
    for pooling, counts in _TABLE_2.items():
        ours = (100 * mean(reports[pooling, size], "accuracy") for size in _DIMENSIONS)
        rows.append([pooling, *beside(ours, _percentages(counts), ".1f")])
    yield Table("Table 2: the lead is the most topical sentence, %", rows)

    cells = reports["sum", 200].details["system"]["against_longest"]
    row = beside(_percentages((cells[name] for name in _TABLE_3), len(test)), _percentages(_TABLE_3.values()), ".1f")
    yield Table(
        "Table 3: who finds the lead (sum, 200), %", [["Both", "Only topicality", "Only length", "Neither"], row], 0
    )


def _orderings(models: _Models, test: list[Extract]) -> Table:
    rows = [["Ordering", "Pooling", *_SIZES]]
    for (name, pooling), published in _TABLE_4.items():
        orderers = (Orderer([ORDERINGS[name](models[pooling, size].encoder)]) for size in _DIMENSIONS)
        ours = (mean(ordering(test, each, title="keep"), "kendall_tau") for each in orderers)
        rows.append([name, pooling, *beside(ours, published, "+.3f")])
    return Table("Table 4: Kendall's tau", rows, 2)


def _positions(models: _Models, test: list[Extract]) -> Iterator[Table | Plots]:
    report = lead(test, {pooling: models[pooling, 100] for pooling in _TABLE_2}, title="keep")
    histograms = lead_histograms(report)
    rows = [[pooling, *map(str, histograms[pooling].values())] for pooling in _TABLE_2]
    title = "Figures 1 and 2: texts by the position of the most topical sentence (the title is 0)"
    yield Table(title, [["Pooling", *histograms["sum"]], *rows])
    yield Plots("figures-1-2", report)


def _defaults(model: Orderer, test: list[Extract]) -> Table:
    rows = [
        [
            title,
            interval(discrimination(test, model, title=title), "accuracy"),
            interval(lead(test, model, title=title), "accuracy"),
            interval(ordering(test, model, title=title), "kendall_tau"),
        ]
        for title in _TITLES
    ]
    return Table("The recipe's defaults, with 95% intervals", [["Title", "Discrimination", "Lead", "Tau"], *rows])


def _percentages(counts: Iterable[int], total: int = _PAPER_TEXTS) -> list[float]:
    return [100 * count / total for count in counts]
