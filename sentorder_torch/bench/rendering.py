"""A report's tables as text, Markdown, LaTeX and HTML."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tabulate import TableFormat, simple_separated_format, tabulate

from ..text.spelling import printable
from .tables import SIGNIFICANCE, ByCorpus, Figures, Heading, Table, footer, heading_of, metrics_of, tables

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
