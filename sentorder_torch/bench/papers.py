"""The experiments of both papers, run again."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..data.extract import Extract
from ..errors import InputError, SentorderWarning
from ..experts import Probabilistic
from ..io.corpora import read_corpus
from ..models.presets import PAPER_WEIGHTS
from ..models.settings import ScoreMethod
from ..orderer import Orderer
from ..text.terms import is_content_word
from ..text.tokeniser import split_words
from ..training import fit
from ..training.paper_recipes import ORDERINGS
from .protocols import Title, discrimination, lead, ordering
from .report import Report
from .systems import CrossValidation, System
from .tables import Table, lead_histograms, p_value, with_interval

_BARZILAY = "of the Earthquakes corpus of Barzilay and Lapata 2005 (people.csail.mit.edu/regina/coherence)"
_SOURCES = {
    "multiling-extracts": (
        "the English summaries of the TAC 2011 MultiLing Pilot, by Giannakopoulos et al. (tac.nist.gov/2011), with "
        "each sentence replaced by the nearest of its dated articles, and the cluster as the group"
    ),
    "earthquakes.train": f"the training split {_BARZILAY}",
    "earthquakes.test": f"the test split, with its permutations, {_BARZILAY}",
    "reuters21578": "the articles of Reuters-21578, by Lewis (the UCI Machine Learning Repository)",
    "wikinews.train": "articles of English Wikinews (dumps.wikimedia.org/enwikinews)",
}


def read_corpora(folder: Path | None, needed: Sequence[str], optional: Sequence[str] = ()) -> dict[str, list[Extract]]:
    """Read them all before any work. A missing optional corpus is empty."""
    paths = {name: None if folder is None else _path_of(name, folder) for name in (*needed, *optional)}
    if missing := [name for name in needed if paths[name] is None]:
        lack = "name a folder of corpora, with" if folder is None else f"{folder} lacks"
        listed = "; ".join(f"{name}, {_SOURCES[name]}" for name in missing)
        raise InputError(f"{lack} {listed}. Save each under that name, in any format that is read, such as NAME.jsonl")
    for name in optional:
        if paths[name] is None:
            message = f"going on without {name}, {_SOURCES[name]}, so the figures will differ from the manual's"
            warnings.warn(message, SentorderWarning, stacklevel=2)
    return {name: [] if path is None else list(read_corpus(path)) for name, path in paths.items()}


def _path_of(name: str, folder: Path) -> Path | None:
    """Look in the folder, and then in those inside it."""
    for depth in ("", "*/"):
        found = sorted([*folder.glob(f"{depth}{name}"), *folder.glob(f"{depth}{name}.*")])
        if len(found) > 1:
            raise InputError(f"both {found[0]} and {found[1]} could be {name}; keep one")
        if found:
            return found[0]
    return None


class Plots(NamedTuple):
    """A report whose page holds one of the paper's figures."""

    name: str
    report: Report


def mean(report: Report, metric: str, system: str = "system") -> float:
    """NaN if it is undefined."""
    value = report.results[system][metric]["mean"]
    return float("nan") if value is None else value


def interval(report: Report, metric: str, system: str = "system") -> str:
    return with_interval(report.results[system][metric])


def beside(ours: Iterable[float], theirs: Iterable[float], style: str) -> list[str]:
    return [f"{our:{style}} ({their:{style}})" for our, their in zip(ours, theirs, strict=True)]


_METRICS = ("spearman_rho", "kendall_tau", "continuity", "weighted_kendall", "average_continuity")
_TABLE_2 = {
    "RO": (-0.267, -0.160, -0.118, -0.003, 0.024),
    "PO": (0.062, 0.040, 0.187, 0.013, 0.029),
    "CO": (0.774, 0.735, 0.629, 0.688, 0.511),
    "LO": (0.783, 0.746, 0.706, 0.717, 0.546),
}
_SYSTEMS = {"RO": "random"} | {name: name for name in ("PO", "CO", "LO", "paper's weights")}
_LAPATA_TAU = 0.48


def bollegala2005(folder: Path | None) -> Iterator[Table | Plots]:
    corpora = read_corpora(folder, ["multiling-extracts", "reuters21578", "earthquakes.train", "earthquakes.test"])
    news = corpora["reuters21578"]
    systems: dict[str, System] = {
        # Source order would hand this expert a share of chronology's answer.
        "PO": Orderer([Probabilistic().fit(news)], keep_source_order=False),
        "CO": Orderer.load("chronological"),
        "LO": CrossValidation("bollegala2005", folds=10, background=news),
        "paper's weights": Orderer.load("bollegala2005"),
    }
    report = ordering(corpora["multiling-extracts"], systems)
    weights = report.details["LO"]["weights"]
    row = beside(weights.values(), PAPER_WEIGHTS, ".3f")
    yield Table("Table 1: weights, as the mean of 10 folds by group", [list(weights), row], 0)
    yield _against_the_human_order(report)
    yield _tests(report)
    runs = {label: report.details[system]["precision_by_k"] for label, system in _SYSTEMS.items()}
    rows = [[label, *(f"{value:.3f}" for value in each.values())] for label, each in runs.items()]
    yield Table("Figure 4: P_k against k", [["Order", *runs["RO"]], *rows])
    yield Plots("figure-4", report)
    yield _probabilistic_alone(corpora["earthquakes.train"], corpora["earthquakes.test"])


def _against_the_human_order(report: Report) -> Table:
    rows = [["Order", *_METRICS]]
    for label, system in _SYSTEMS.items():
        ours = [mean(report, metric, system) for metric in _METRICS]
        cells = beside(ours, _TABLE_2[label], ".3f") if label in _TABLE_2 else [f"{each:.3f}" for each in ours]
        rows.append([label, *cells])
    return Table("Table 2: against the human order, HO, which is 1 throughout", rows)


def _tests(report: Report) -> Table:
    (pair,) = (each for each in report.comparisons["kendall_tau"] if (each["first"], each["second"]) == ("CO", "LO"))
    rows = [["ANOVA", p_value(report.anova["kendall_tau"]["p"])], ["CO against LO, paired", p_value(pair["p"])]]
    return Table("Tests of Kendall's tau", [["Test", "p"], *rows])


def _probabilistic_alone(train: list[Extract], test: list[Extract]) -> Table:
    untitled = [text.right_text[1:] for text in train]
    with_title = ordering(test, Orderer([Probabilistic().fit(train)]), title="keep")
    without = ordering(test, Orderer([Probabilistic().fit(untitled)]), title="drop")
    row = [interval(with_title, "kendall_tau"), interval(without, "kendall_tau"), str(_LAPATA_TAU)]
    header = ["With the title", "Without", "Lapata's model"]
    return Table("The probabilistic expert alone on Earthquakes, tau", [header, row], 0)


_DIMENSIONS = (50, 100, 200)
_PAPER_TEXTS = 74
_TABLE_1: dict[tuple[ScoreMethod, Title], tuple[float, ...]] = {
    ("1A", "keep"): (64.8, 59.3, 58.3),
    ("1A", "drop"): (60.2, 53.0, 51.8),
    ("1B", "keep"): (51.9, 51.6, 51.4),
    ("1B", "drop"): (65.0, 62.5, 66.1),
}
_LEADS_IN_THE_PAPER = {"sum": (29, 34, 40), "mean": (14, 15, 16)}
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


def bromberg2006(folder: Path | None) -> Iterator[Table | Plots]:
    corpora = read_corpora(folder, ["reuters21578", "earthquakes.test"], optional=["wikinews.train"])
    news, test = corpora["reuters21578"] + corpora["wikinews.train"], corpora["earthquakes.test"]
    # As in the paper, the word list is that of the texts to be judged; their order plays no part in it.
    sentences = split_words([sentence for text in test for sentence in text.sentences])
    words = sorted({word for sentence in sentences for word in sentence if is_content_word(word)})
    settings: dict[str, Any] = {"weighting": "counts", "scale": False, "words": words, "ordering": "2A"}
    models = {
        (pooling, size): fit(news, "bromberg2006", dimensions=size, pooling=pooling, **settings)
        for pooling, size in product(_LEADS_IN_THE_PAPER, _DIMENSIONS)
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
    for pooling, counts in _LEADS_IN_THE_PAPER.items():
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
    report = lead(test, {pooling: models[pooling, 100] for pooling in _LEADS_IN_THE_PAPER}, title="keep")
    histograms = lead_histograms(report)
    rows = [[pooling, *map(str, histograms[pooling].values())] for pooling in _LEADS_IN_THE_PAPER]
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
