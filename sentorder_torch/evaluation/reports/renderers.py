"""A report for a terminal, a spreadsheet, Markdown or LaTeX. Names are the user's text, and stay text in each."""

import csv
import io
import re
from collections.abc import Callable

from rich.cells import cell_len

from ...text.spelling import printable
from .figures import Figures
from .tables import Table, footer, tables

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def _as_terminal(report: Figures) -> str:
    blocks = [[table.title, "", *_aligned(table)] for table in tables(report)]
    return _joined([*blocks, footer(report)])


def _aligned(table: Table) -> list[str]:
    rows = [list(map(printable, row)) for row in table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < table.labels else space + cell

    return ["   ".join(map(padded, range(len(row)), row)) for row in rows]


def _as_csv(report: Figures) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["system", "metric", "mean", "low", "high", "p_against_first", "anova_p", "signature"])
    for number, (system, metrics) in enumerate(report.results.items()):
        # The apostrophe stops a spreadsheet from running a name as a formula.
        name = re.sub(r"^(?=\s*[=+\-@])", "'", printable(system))
        for metric, result in metrics.items():
            p = report.comparisons[metric][number - 1]["p"] if number else None
            writer.writerow([name, metric, *result.values(), p, report.anova[metric]["p"], report.signature])
    return file.getvalue()


def _as_markdown(report: Figures) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", printable(text))

    blocks = []
    for table in tables(report):
        header, *body = ("| " + " | ".join(map(escaped, row)) + " |" for row in table.rows)
        rule = "|" + "---|" * table.labels + "--:|" * (len(table.rows[0]) - table.labels)
        blocks.append([f"**{escaped(table.title)}**", "", header, rule, *body])
    counts, signature = footer(report)
    return _joined([*blocks, [counts], [f"`{signature}`"]])


def _as_latex(report: Figures) -> str:
    def escaped(text: str) -> str:
        return printable(text).translate(str.maketrans(_LATEX))

    blocks = []
    for table in tables(report):
        header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in table.rows)
        columns = "l" * table.labels + "r" * (len(table.rows[0]) - table.labels)
        begin = [f"% {table.title}", rf"\begin{{tabular}}{{{columns}}}", r"\hline"]
        blocks.append([*begin, header, r"\hline", *body, r"\hline", r"\end{tabular}"])
    return _joined([*blocks, [f"% {line}" for line in footer(report)]])


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join(map("\n".join, blocks)) + "\n"


RENDERERS: dict[str, Callable[[Figures], str]] = {
    "table": _as_terminal,
    "csv": _as_csv,
    "markdown": _as_markdown,
    "latex": _as_latex,
}
