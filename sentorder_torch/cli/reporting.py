"""Writing reports where and how the user asked."""

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..errors import InputError
from ..io.blocks import STANDARD_STREAM
from ..io.output import open_output
from ..io.paths import expanded

if TYPE_CHECKING:
    from ..bench.report import Layout, Report, ReportFormat


@dataclass(frozen=True)
class Output:
    format: "ReportFormat"
    page: Path | None
    layout: "Layout"
    metrics: Sequence[str]

    @contextmanager
    def writing(self, inputs: Sequence[str]) -> Iterator[Callable[[Mapping[str, "Report"]], None]]:
        """Yield what writes the reports, by corpus. A bad option or path fails before the work and not after it."""
        from ..bench.report import Reports, check_layout

        check_layout(self.format, self.layout)
        with nullcontext() if self.page is None else open_output(str(self.page), *expanded(inputs)) as file:

            def write(by_corpus: Mapping[str, "Report"]) -> None:
                is_alone = len(by_corpus) == 1 and self.layout == "long"
                reports = next(iter(by_corpus.values())) if is_alone else Reports(by_corpus)
                if file is not None:
                    file.write(reports.render("html", metrics=self.metrics).encode())
                with open_output(STANDARD_STREAM) as output:
                    output.write(reports.render(self.format, layout=self.layout, metrics=self.metrics).encode())

            yield write


def output_options(
    as_json: Annotated[bool, typer.Option("--json", help="The same as --output-format json.")] = False,
    output_format: Annotated[
        Literal["table", "json", "csv", "markdown", "latex"], typer.Option(help="How to write the results.")
    ] = "table",
    page: Annotated[
        Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    layout: Annotated[
        Literal["long", "paper"], typer.Option(help="paper: one table with a row for each system, as a paper has it.")
    ] = "long",
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show only this metric, such as tau or pmr. Repeatable.")
    ] = None,
) -> Output:
    metrics = [name.strip() for names in metric or () for name in names.split(",")]
    return Output("json" if as_json else output_format, page, layout, metrics)


def labelled(arguments: Sequence[str]) -> dict[str, str]:
    """Name each `LABEL=PATH` or bare path. A path that exists, or a glob that matches, is not cut at its `=`."""
    paths: dict[str, str] = {}
    for argument in arguments:
        label, _, path = argument.partition("=")
        is_found = Path(argument).exists() or glob.glob(argument, recursive=True)  # noqa: PTH207
        if is_found or not (label and path):
            label = path = argument
        if paths.setdefault(label, path) != path:
            raise InputError(f"the name {label!r} is given to both {paths[label]} and {path}")
    return paths
