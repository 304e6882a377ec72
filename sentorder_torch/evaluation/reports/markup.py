"""Tables for a terminal, Markdown or LaTeX. Names are the user's text, and stay text in each."""

import re
from collections.abc import Callable, Iterable, Sequence

from tabulate import TableFormat, simple_separated_format, tabulate

from ...text.spelling import printable
from .tables import Table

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
