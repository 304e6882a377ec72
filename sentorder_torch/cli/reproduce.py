"""`sentorder reproduce`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..io.blocks import STANDARD_STREAM
from ..io.output import open_output


def reproduce(
    paper: Annotated[Literal["bollegala2005", "bromberg2006"], typer.Argument(help="Whose experiments to run.")],
    data: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="The corpora. Leave it out to see which are needed.")
    ] = None,
    output_format: Annotated[
        Literal["table", "markdown", "latex"], typer.Option(help="How to write the tables.")
    ] = "table",
    figures: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write pages with the plots.")] = None,
) -> None:
    """Run a paper's experiments on the nearest public corpora. The paper's own figures are in brackets.

    Example: sentorder reproduce bromberg2006 corpora --figures plots
    """
    from ..bench.papers import Plots, bollegala2005, bromberg2006
    from ..bench.rendering import STYLES

    experiments = {"bollegala2005": bollegala2005, "bromberg2006": bromberg2006}[paper]
    if figures is not None:
        figures.mkdir(parents=True, exist_ok=True)
    for finding in experiments(data):
        if not isinstance(finding, Plots):
            with open_output(STANDARD_STREAM) as file:
                file.write(f"{STYLES[output_format].table(finding)}\n\n".encode())
        elif figures is not None:
            with open_output(str(figures / f"{paper}-{finding.name}.html")) as file:
                file.write(finding.report.render("html").encode())
