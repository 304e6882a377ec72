"""The report that a benchmark returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, get_args

from ...errors import InputError, check_choice
from .metrics import with_only
from .tables import ByCorpus, Figures

ReportFormat = Literal["table", "json", "csv", "markdown", "latex", "html"]
Layout = Literal["long", "paper"]


@dataclass(frozen=True)
class Report(Figures):
    """Plain data, whose attributes `Figures` describes. `str(report)` is its terminal table."""

    def render(
        self, format: ReportFormat = "table", *, layout: Layout = "long", metrics: str | Sequence[str] = ()
    ) -> str:
        """As text in `format`. HTML is one self-contained page with plots.

        Args:
            layout: `"paper"` gives one table with a row for each system, as a paper prints it.
            metrics: only these, by name or by heading, such as `["tau", "pmr"]`.
        """
        return _rendered({"": self}, format, layout, metrics)

    def __str__(self) -> str:
        return self.render()


@dataclass(frozen=True)
class Reports:
    """Reports of one protocol, by the name of their corpus, to be written together."""

    by_corpus: Mapping[str, Report]

    def render(
        self, format: ReportFormat = "table", *, layout: Layout = "long", metrics: str | Sequence[str] = ()
    ) -> str:
        """Do as `Report.render` does. A paper's table has the corpora side by side."""
        if len(protocols := {report.protocol for report in self.by_corpus.values()}) != 1:
            raise InputError(f"the reports must be of one protocol, got {', '.join(sorted(protocols)) or 'none'}")
        return _rendered(self.by_corpus, format, layout, metrics)

    def __str__(self) -> str:
        return self.render()


def check_layout(format: ReportFormat, layout: Layout) -> None:
    check_choice("format", format, get_args(ReportFormat))
    check_choice("layout", layout, get_args(Layout))
    if layout == "paper" and format not in ("table", "markdown", "latex"):
        raise InputError(f"the paper layout is for the formats table, markdown and latex, not for {format}")


def _rendered(reports: ByCorpus, format: ReportFormat, layout: Layout, metrics: str | Sequence[str]) -> str:
    check_layout(format, layout)
    if metrics:
        names = [metrics] if isinstance(metrics, str) else metrics
        reports = {corpus: with_only(report, names) for corpus, report in reports.items()}
    if format == "json":
        data = {corpus: asdict(report) for corpus, report in reports.items()}
        return json.dumps(data[""] if list(data) == [""] else data, indent=2) + "\n"
    if format == "html":
        from .page import as_html

        return as_html(reports)
    if layout == "paper":
        from .paper import as_paper

        return as_paper(reports, format, only_usual=not metrics)
    from .renderers import as_csv, as_long

    return as_csv(reports) if format == "csv" else as_long(reports, format)
