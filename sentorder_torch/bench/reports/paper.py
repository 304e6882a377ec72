"""Reports as the one table that a paper prints: a row for each system, and the corpora side by side."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from ...text.spelling import printable
from .metrics import Heading, heading_of
from .renderers import document, laid_out, latex_text, markdown_text, terminal_table
from .tables import SIGNIFICANCE, ByCorpus, Figures, Table, metrics_of

_DAGGER_NOTE = f"worse than the best (paired test, Holm's correction, p < {SIGNIFICANCE})."


class _Cell(NamedTuple):
    figure: str
    is_best: bool = False
    is_worse: bool = False
    """Significantly so, than the best."""


_NO_FIGURE = _Cell("n/a")


class _Column(NamedTuple):
    corpus: str
    label: str
    cells: dict[str, _Cell]


def as_paper(reports: ByCorpus, format: str, only_usual: bool) -> str:
    columns = [
        _Column(corpus, heading.label, _cells(report, metric, heading))
        for corpus, report in reports.items()
        for metric in metrics_of(report)
        if (heading := heading_of(report.protocol, metric)).is_usual or not only_usual
    ]
    signatures = [f"{printable(corpus)} {report.signature}".lstrip() for corpus, report in reports.items()]
    return _WRITERS[format](columns, signatures)


def _cells(report: Figures, metric: str, heading: Heading) -> dict[str, _Cell]:
    """Systems that print the same figure as the best share its mark."""
    means = {system: mean for system, each in report.results.items() if (mean := each[metric]["mean"]) is not None}
    figures = {
        system: f"{100 * mean:z.2f}" if heading.is_percentage else f"{mean:z.3f}" for system, mean in means.items()
    }
    if not heading.direction or len(means) < 2:
        return {system: _Cell(figure) for system, figure in figures.items()}
    best = max(means, key=lambda system: heading.direction * means[system])
    beaten = {
        pair["second"] if pair["first"] == best else pair["first"]
        for pair in report.comparisons[metric]
        if best in (pair["first"], pair["second"]) and pair["p_holm"] is not None and pair["p_holm"] < SIGNIFICANCE
    }
    return {
        system: _Cell(figure, figure == figures[best] and system not in beaten, system in beaten)
        for system, figure in figures.items()
    }


def _body(columns: list[_Column], escape: Callable[[str], str], plain: str, best: str, worse: str) -> list[list[str]]:
    """The last three are templates for a figure."""

    def marked(cell: _Cell) -> str:
        return (best if cell.is_best else worse if cell.is_worse else plain) % cell.figure

    systems = dict.fromkeys(system for column in columns for system in column.cells)
    return [[escape(system), *(marked(each.cells.get(system, _NO_FIGURE)) for each in columns)] for system in systems]


def _one_header(columns: list[_Column]) -> list[str]:
    has_several = len({column.corpus for column in columns}) > 1
    return ["System", *(f"{column.corpus} {column.label}" if has_several else column.label for column in columns)]


def _for_terminal(columns: list[_Column], signatures: list[str]) -> str:
    rows = [_one_header(columns), *_body(columns, str, "%s", "*%s", "†%s")]
    return document([terminal_table(Table(f"*: the best. †: {_DAGGER_NOTE}", rows)), "\n".join(signatures)])


def _in_markdown(columns: list[_Column], signatures: list[str]) -> str:
    header = list(map(markdown_text, _one_header(columns)))
    table = laid_out(_body(columns, markdown_text, "%s", "**%s**", "%s†"), "pipe", header=header)
    note = f"The best is in bold. †: {markdown_text(_DAGGER_NOTE)}"
    return document([table, note, "\n".join(f"    {signature}" for signature in signatures)])


def _in_latex(columns: list[_Column], signatures: list[str]) -> str:
    """It is written out, because tabulate has no headers that span columns, and its booktabs style escapes bold."""
    body = _body(columns, latex_text, "%s", r"\textbf{%s}", r"%s\rlap{$^\dagger$}")
    rows = [" & ".join([name, *(cell.replace("-", "$-$") for cell in cells)]) + r" \\" for name, *cells in body]
    header = " & ".join(["System", *(latex_text(column.label) for column in columns)]) + r" \\"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        *_corpora_over(columns),
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{The best is in bold. $\dagger$: {_DAGGER_NOTE.replace('p <', '$p<$')}}}",
        r"\end{table}",
        *(f"% {signature}" for signature in signatures),
    ]
    return document(["\n".join(lines)])


def _corpora_over(columns: list[_Column]) -> list[str]:
    """Return the lines of LaTeX that set each corpus's name over its columns."""
    if not any(column.corpus for column in columns):
        return []
    names, rules, first = [], [], 2
    for corpus, own in groupby(columns, lambda column: column.corpus):
        width = len(list(own))
        names.append(rf" & \multicolumn{{{width}}}{{c}}{{{latex_text(corpus)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    return ["".join(names) + r" \\", " ".join(rules)]


_WRITERS = {"table": _for_terminal, "markdown": _in_markdown, "latex": _in_latex}
