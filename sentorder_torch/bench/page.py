"""A report as one HTML page, with its plots."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import escape
from itertools import starmap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..text.direction import as_html_text, isolated
from ..text.spelling import printable
from .rendering import escaped, laid_out
from .tables import ByCorpus, Figures, Table, expert_weights, footer, lead_histograms, metrics_of, tables

_PLOT_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sentorder",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MARKERS = "osD^vP"
_ONE_MAIN_METRIC = ("ordering", "discrimination", "lead")

Series = Mapping[str, Mapping[str, float]]


def plots(report: Figures) -> Iterator[tuple[str, str]]:
    """Each plot's title and SVG. A system has one colour throughout."""
    details, metrics = report.details, metrics_of(report)
    numbers = {system: number for number, system in enumerate(details)}

    def plot(draw: Callable[[Axes, Series, Mapping[str, int]], list[Any]], series: Series, x: str, y: str) -> str:
        def with_legend(axes: Axes) -> None:
            axes.set(xlabel=x, ylabel=y)
            # The space keeps matplotlib from hiding a name that starts with an underscore.
            names = [f" {_shortened(system)}" for system in series]
            axes.figure.legend(draw(axes, series, numbers), names, loc="outside upper center", ncols=2, frameon=False)

        return _svg(with_legend)

    for metric in metrics[:1] if report.protocol in _ONE_MAIN_METRIC else metrics:
        yield f"{metric}, with 95% intervals", _svg(partial(_intervals, report, metric))
    if report.protocol == "ordering":
        runs = {system: each["precision_by_k"] for system, each in details.items()}
        yield "Runs of k sentences shared with the reference", plot(_lines, runs, "k", "P_k")
        taus = {
            system: {size: at["mean"] for size, at in each["tau_by_length"].items()} for system, each in details.items()
        }
        yield "Kendall's tau by length", plot(_lines, taus, "sentences in the text", "mean tau")
    if report.protocol == "lead":
        yield "Which sentence is chosen", plot(_bars, lead_histograms(report), "position in the text, from 0", "texts")
    if report.protocol in _ONE_MAIN_METRIC and (weights := expert_weights(report)):
        yield "Expert weights", plot(_bars, weights, "", "weight")


def _svg(draw: Callable[[Axes], None]) -> str:
    # A name may use glyphs that only the reader's browser has.
    with matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(6, 4), layout="constrained")
        draw(figure.add_subplot())
        file = io.StringIO()
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _intervals(report: Figures, metric: str, axes: Axes) -> None:
    """Draw a named bar for each system, since there may be more systems than colours."""
    systems = len(report.results)
    means, lows, highs = np.array([list(each[metric].values()) for each in report.results.values()], float).T
    axes.barh(range(systems), means, color=[f"C{number}" for number in range(systems)])
    axes.hlines(range(systems), lows, highs, color="black")
    axes.set_yticks(range(systems), list(map(_shortened, report.results)))
    axes.set(xlabel=_shortened(metric), ylim=(systems - 0.5, -0.5))


def _lines(axes: Axes, series: Series, numbers: Mapping[str, int]) -> list[Any]:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return [
        axes.plot(
            list(map(int, points)),
            list(points.values()),
            color=f"C{numbers[system]}",
            marker=_MARKERS[numbers[system] % 6],
            markersize=4,
        )[0]
        for system, points in series.items()
    ]


def _bars(axes: Axes, series: Series, numbers: Mapping[str, int]) -> list[Any]:
    names, width = list(dict.fromkeys(name for heights in series.values() for name in heights)), 0.8 / len(series)
    axes.set_xticks(range(len(names)), list(map(_shortened, names)))
    return [
        axes.bar(
            [names.index(name) - 0.4 + (slot + 0.5) * width for name in heights],
            list(heights.values()),
            0.9 * width,
            color=f"C{numbers[system]}",
        )
        for slot, (system, heights) in enumerate(series.items())
    ]


def _shortened(name: str) -> str:
    return printable(name if len(name) <= 32 else "…" + name[-31:])


_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1e21; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
.corpus { font-size: 1.5rem; margin-top: 3rem; border-bottom: 2px solid }
code { overflow-wrap: anywhere; color: #555 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); gap: 0 2rem }
img { width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: left; border-bottom: 1px solid #e2e4e8 }
thead th { border-bottom-color: #1c1e21 }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def as_html(reports: ByCorpus) -> str:
    title = f"Sentence ordering benchmark: {escape(next(iter(reports.values())).protocol)}"
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
        f"{''.join(starmap(_section, reports.items()))}</body>\n</html>\n"
    )


def _section(corpus: str, report: Figures) -> str:
    counts, signature = map(escape, footer(report))
    heading = f'<h2 class="corpus">{isolated(corpus)}</h2>\n' if corpus else ""
    figures = "".join(
        f'<section><h2>{isolated(name)}</h2><img alt="{as_html_text(name)}" '
        f'src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"></section>\n'
        for name, svg in plots(report)
    )
    return (
        f'{heading}<p>{counts}<br><code>{signature}</code></p>\n<div class="plots">\n{figures}</div>\n'
        f"{''.join(map(_table, tables(report)))}"
    )


def _table(table: Table) -> str:
    # An interval may wrap below its mean, but stays in one piece.
    header, *body = escaped(table, lambda cell: isolated(cell).replace(", ", ",&nbsp;"))
    rows = laid_out(body, "unsafehtml", table.labels, header)
    return f'<h2>{isolated(table.title)}</h2>\n<div class="scroll">{rows}</div>\n'
