"""A report as one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from html import escape
from itertools import starmap

from ...text.spelling import printable
from .figures import ByCorpus, Figures
from .markup import escaped, laid_out
from .plots import plots
from .tables import Table, footer, tables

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
    heading = f'<h2 class="corpus">{_text(corpus)}</h2>\n' if corpus else ""
    figures = "".join(
        f'<section><h2>{_text(name)}</h2><img alt="{_text(name)}" '
        f'src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"></section>\n'
        for name, svg in plots(report)
    )
    return (
        f'{heading}<p>{counts}<br><code>{signature}</code></p>\n<div class="plots">\n{figures}</div>\n'
        f"{''.join(map(_table, tables(report)))}"
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _table(table: Table) -> str:
    # An interval may wrap below its mean, but stays in one piece.
    header, *body = escaped(table, lambda cell: _text(cell).replace(", ", ",&nbsp;"))
    rows = laid_out(body, "unsafehtml", table.labels, header)
    return f'<h2>{_text(table.title)}</h2>\n<div class="scroll">{rows}</div>\n'
