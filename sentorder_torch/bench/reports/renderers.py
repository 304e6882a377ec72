"""A report's tables as text, Markdown, LaTeX and HTML."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tabulate import TableFormat, simple_separated_format, tabulate

from ...text.spelling import printable
from .tables import ByCorpus, Table, footer, tables

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "τ": r"$\tau$",
        "ρ": r"$\rho$",
    }
)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", printable(text))


def latex_text(text: str) -> str:
    """tabulate's own escaping leaves `|`, and the `[` and `*` that a row's ending would take as its argument."""
    return printable(text).translate(_LATEX)


def laid_out(
    rows: Sequence[Sequence[str]], style: str | TableFormat, labels: int = 1, header: Sequence[str] = ()
) -> str:
    """Align cells that are already escaped: the first `labels` columns to the left, and figures to the right."""
    alignment = ["left"] * labels + ["right"] * (len(rows[0]) - labels)
    return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


def escaped(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    return [list(map(escape, row)) for row in table.rows]


def terminal_table(table: Table) -> str:
    rows = laid_out(escaped(table, printable), simple_separated_format("   "), table.labels)
    return f"{printable(table.title)}\n\n{rows}"


def markdown_table(table: Table) -> str:
    header, *body = escaped(table, markdown_text)
    return f"**{markdown_text(table.title)}**\n\n{laid_out(body, 'pipe', table.labels, header)}"


def latex_table(table: Table) -> str:
    header, *body = escaped(table, latex_text)
    return f"% {printable(table.title)}\n{laid_out(body, 'latex_raw', table.labels, header)}"


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(blocks) + "\n"


class _Style(NamedTuple):
    heading: Callable[[str], str]
    table: Callable[[Table], str]
    footer: str


STYLES = {
    "table": _Style(lambda corpus: f"== {printable(corpus)} ==", terminal_table, "{}\n{}"),
    "markdown": _Style(lambda corpus: f"### {markdown_text(corpus)}", markdown_table, "{}\n\n`{}`"),
    "latex": _Style(lambda corpus: f"% == {printable(corpus)} ==", latex_table, "% {}\n% {}"),
}


def as_long(reports: ByCorpus, format: str) -> str:
    style = STYLES[format]

    def blocks() -> Iterator[str]:
        for corpus, report in reports.items():
            if corpus:
                yield style.heading(corpus)
            yield from map(style.table, tables(report))
            yield style.footer.format(*footer(report))

    return document(blocks())


def as_csv(reports: ByCorpus) -> str:
    file = io.StringIO()
    columns = ["system", "metric", "mean", "low", "high", "p_against_first", "anova_p", "signature"]
    if any(reports):
        columns.insert(0, "corpus")
    writer = csv.DictWriter(file, columns, lineterminator="\n", extrasaction="ignore")
    writer.writeheader()
    for corpus, report in reports.items():
        for number, (system, metrics) in enumerate(report.results.items()):
            for metric, result in metrics.items():
                names = {"corpus": _as_text(corpus), "system": _as_text(system), "metric": _as_text(metric)}
                p = report.comparisons[metric][number - 1]["p"] if number else None
                tests = {"p_against_first": p, "anova_p": report.anova[metric]["p"]}
                writer.writerow({**names, **result, **tests, "signature": report.signature})
    return file.getvalue()


def _as_text(name: str) -> str:
    """The apostrophe stops a spreadsheet from running a name as a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", printable(name))
