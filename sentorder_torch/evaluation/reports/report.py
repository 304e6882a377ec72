"""The report that a benchmark returns."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, get_args

from ...errors import check_choice
from .figures import Figures

ReportFormat = Literal["table", "json", "csv", "markdown", "latex", "html"]


@dataclass(frozen=True)
class Report(Figures):
    """Plain data, whose attributes `Figures` describes. `str(report)` is its terminal table."""

    def render(self, format: ReportFormat = "table") -> str:
        """As text in `format`. HTML is one self-contained page with plots."""
        check_choice("format", format, get_args(ReportFormat))
        if format == "json":
            return json.dumps(asdict(self), indent=2) + "\n"
        if format == "html":
            from .page import as_html

            return as_html(self)
        from .renderers import RENDERERS

        return RENDERERS[format](self)

    def __str__(self) -> str:
        return self.render()
