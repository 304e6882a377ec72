"""Reports in their long form, for a terminal, a spreadsheet, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...text.spelling import printable
from .figures import ByCorpus
from .markup import document, latex_table, markdown_table, markdown_text, terminal_table
from .tables import Table, footer, tables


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
