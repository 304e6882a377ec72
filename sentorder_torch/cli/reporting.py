"""Writing a report where the user asked."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ..io.output import open_output

if TYPE_CHECKING:
    from ..evaluation.reports.report import Report, ReportFormat


@contextmanager
def reporting(format: "ReportFormat", page: Path | None, inputs: Sequence[str]) -> Iterator[Callable[["Report"], None]]:
    """The page is opened first, so that a bad path fails before the work and not after it."""
    with nullcontext() if page is None else open_output(str(page), *inputs) as file:

        def write(report: "Report") -> None:
            if file is not None:
                file.write(report.render("html").encode())
            sys.stdout.buffer.write(report.render(format).encode())
            sys.stdout.buffer.flush()

        yield write
