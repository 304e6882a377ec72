"""A report as one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from html import escape

from ...text.spelling import printable
from .figures import Figures
from .plots import plots
from .tables import Table, footer, tables

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1e21; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
code { overflow-wrap: anywhere; color: #555 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); gap: 0 2rem }
img { width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #e2e4e8 }
thead th { border-bottom-color: #1c1e21 }
.label { text-align: left }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def as_html(report: Figures) -> str:
    counts, signature = map(escape, footer(report))
    title = f"Sentence ordering benchmark: {escape(report.protocol)}"
    figures = "".join(
        f'<section><h2>{escape(name)}</h2><img alt="{escape(name)}" '
        f'src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"></section>\n'
        for name, svg in plots(report)
    )
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n"
        f'<p>{counts}<br><code>{signature}</code></p>\n<div class="plots">\n{figures}</div>\n'
        f"{''.join(map(_table, tables(report)))}</body>\n</html>\n"
    )


def _cell(text: str) -> str:
    """An interval may wrap below its mean, but stays in one piece."""
    return escape(printable(text)).replace(", ", ",&nbsp;")


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        opening = [f'<{tag} class="label">'] * table.labels + [f"<{tag}>"] * (len(cells) - table.labels)
        pairs = zip(opening, cells, strict=True)
        return "<tr>" + "".join(f"{start}{_cell(cell)}</{tag}>" for start, cell in pairs) + "</tr>\n"

    body = "".join(row(cells, "td") for cells in table.rows[1:])
    return (
        f'<h2>{escape(table.title)}</h2>\n<div class="scroll"><table>\n'
        f"<thead>{row(table.rows[0], 'th')}</thead>\n<tbody>{body}</tbody></table></div>\n"
    )
