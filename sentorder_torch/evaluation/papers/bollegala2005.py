"""Tables 1 and 2 and Figure 4 of Bollegala et al. 2005 on MultiLing, with the paper's figures in brackets."""

from collections.abc import Iterator
from pathlib import Path

from ...experts import Probabilistic
from ...models.orderer import Orderer
from ...models.presets import PAPER_WEIGHTS
from ...records.extract import Extract
from ..folds import CrossValidation
from ..protocols import ordering
from ..reports.report import Report
from ..reports.tables import Table, p_value
from ..systems import System
from .data import read_corpora
from .findings import Plots, beside, interval, mean

_METRICS = ("spearman_rho", "kendall_tau", "continuity", "weighted_kendall", "average_continuity")
_TABLE_2 = {
    "RO": (-0.267, -0.160, -0.118, -0.003, 0.024),
    "PO": (0.062, 0.040, 0.187, 0.013, 0.029),
    "CO": (0.774, 0.735, 0.629, 0.688, 0.511),
    "LO": (0.783, 0.746, 0.706, 0.717, 0.546),
}
_SYSTEMS = {"RO": "random"} | {name: name for name in ("PO", "CO", "LO", "paper's weights")}
_LAPATA_TAU = 0.48


def experiments(folder: Path | None) -> Iterator[Table | Plots]:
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
