"""The checked texts as one HTML page that needs no other file and runs no script.

A text is a grid. Its sentences take the even rows and its joins the odd ones, and a move is a bracket in the margin
from a sentence's row to that of the join where it should go.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape

from ..drafts.draft import Skipped, skipped_summary
from ..drafts.remarks import Remark, shortened
from ..text.direction import as_html_text, direction_of, isolated
from .findings import Examined, Listing, place_name

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1e21; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
header li, header p { overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font: 600 .85rem ui-monospace, monospace; margin: 2rem 0 0; overflow-wrap: anywhere }
small { font-weight: 400; color: #5b6068 }
.text { display: grid; grid-template-columns: 3rem minmax(0, 1fr) }
.text p { grid-column: 2; margin: 0; padding: .2rem .6rem; overflow-wrap: anywhere }
.found { background: #fff6dc }
.note { display: block; font-size: .85rem; color: #6b4a00 }
.join { grid-column: 2; height: .4rem; margin: .1rem 0; border-radius: .2rem }
.key { display: inline-block; width: 2rem }
.move { grid-column: 1; position: relative; border: 2px solid #1f5fbf; border-right: 0; border-radius: .6rem 0 0 .6rem }
.move::after { content: ""; position: absolute; right: -6px; border: 6px solid transparent;
  border-left: 9px solid #1f5fbf; border-right: 0 }
.up { margin: .25rem 6px .9rem 0 }
.up::after { top: -7px }
.down { margin: .9rem 6px .25rem 0 }
.down::after { bottom: -7px }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LANES = 4
_WEAK = 0.5


class Page(Listing):
    header = (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>What a reader would stumble on</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n"
    ).encode()

    def __init__(self) -> None:
        self._sections: list[str] = []
        self._findings: list[str] = []
        self._kinds = Counter[str]()

    def body(self, text: Examined) -> bytes:
        """The findings come first, and so the texts are held until the footer."""
        anchor = f"text-{len(self._sections) + 1}"
        self._findings += (_listed(text, remark, anchor) for remark in text.remarks)
        self._kinds.update(remark.kind for remark in text.remarks)
        title = _place(text.file, text.line) + ("" if text.id is None else f" ({isolated(str(text.id))})")
        coherence = text.checked.coherence
        score = f" <small>coherence {coherence:.2f}</small>" if coherence >= 0 else ""  # NaN, for a text without words
        rows = "\n".join([*_rows(text), *_moves(text)])
        heading = f"<h2>{title}{score}</h2>"
        self._sections.append(f'<section id="{anchor}">\n{heading}\n<div class="text">\n{rows}\n</div>\n</section>\n')
        return b""

    def footer(self, skipped: Sequence[tuple[str, Skipped]]) -> bytes:
        findings = f"<ol>\n{''.join(self._findings)}</ol>\n" if self._findings else ""
        unchecked = f"<p>{escape(skipped_summary(skipped, 'unchecked', most=None))}.</p>\n" if skipped else ""
        found = ", ".join(f"{kind} {count:,}" for kind, count in self._kinds.most_common()) or "none"
        strong, middling, weak = (f'<span class="join key" style="{_shade(each)}"></span>' for each in (1, _WEAK, 0))
        return (
            "<header>\n<h1>What a reader would stumble on</h1>\n"
            f"<p>Texts checked: {len(self._sections):,}. Findings: {found}.</p>\n{findings}{unchecked}"
            f"<p><small>The bar between two sentences shows their join: {strong} strong, {middling} doubtful, "
            f"{weak} weak. An arrow shows where a sentence should go.</small></p>\n</header>\n"
            f"{''.join(self._sections)}</body>\n</html>\n"
        ).encode()


def _listed(text: Examined, remark: Remark, anchor: str) -> str:
    place = _place(text.file, remark.line, remark.column)
    return f'<li><a href="#{anchor}">{place}</a> {_message(text, remark)}</li>\n'


def _place(file: str, line: int | None, column: int | None = None) -> str:
    return as_html_text(place_name(file, line, column)).replace(as_html_text(file), isolated(file), 1)


def _message(text: Examined, remark: Remark) -> str:
    """The message is English, and the sentences that it quotes each run their own way."""
    message = as_html_text(remark.message)
    for quoted in {shortened(text.checked.sentences[at]) for at in (remark.index, remark.other) if at is not None}:
        message = message.replace(as_html_text(f'"{quoted}"'), f"&quot;{isolated(quoted)}&quot;")
    return f"<b>{remark.kind}</b>: {message}"


def _rows(text: Examined) -> Iterator[str]:
    joins = [None, *text.checked.joins, None]
    for index, strength in enumerate(joins):
        shade = "" if strength is None else f';{_shade(strength)}" title="join {strength:.2f}'
        yield f'<div class="join" style="grid-row:{_row_before(index)}{shade}"></div>'
        if index < len(text.checked.sentences):
            yield _sentence(text, index, [remark for remark in text.remarks if remark.index == index])


def _sentence(text: Examined, index: int, remarks: list[Remark]) -> str:
    sentence, row = text.checked.sentences[index], _row_before(index) + 1
    found = ' class="found"' * bool(remarks)
    note = "".join(f'<span class="note" dir="ltr">{_message(text, remark)}</span>' for remark in remarks)
    return f'<p dir="{direction_of(sentence)}"{found} style="grid-row:{row}">{as_html_text(sentence)}{note}</p>'


def _moves(text: Examined) -> Iterator[str]:
    for number, remark in enumerate(each for each in text.remarks if each.kind == "misplaced"):
        source = _row_before(remark.index) + 1
        target = _row_before(0 if remark.other is None else remark.other + 1)
        direction = "up" if target < source else "down"
        rows = f"{min(source, target)}/{max(source, target) + 1}"
        yield f'<div class="move {direction}" style="grid-row:{rows};margin-left:{8 * (number % _LANES)}px"></div>'


def _row_before(index: int) -> int:
    return 2 * index + 1


def _shade(strength: float) -> str:
    """From pale green to dark red. The lightness alone tells them apart, too."""
    return f"background:hsl({130 * strength**2:.0f},{75 - 35 * strength:.0f}%,{42 + 48 * strength:.0f}%)"
