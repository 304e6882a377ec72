"""A text as the lines that its reader sees: prose, list items, headings, table rows and code, without their markup."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..text.endings import ends_sentence
from ..text.spacing import columns, unwrapped
from ..text.splitting import is_torn, is_wrapped

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["prose", "item", "heading", "row", "code"]

_FORMATTING = "p|br|div|span|b|i|u|em|strong|code|kbd|mark|small|sub|a|[uo]l|li|h[1-6]|details|summary|blockquote"
_HTML_TAG = re.compile(rf"</?(?:{_FORMATTING})(?: [a-z-]+=\"[^\"\s]*\"){{0,4}} ?/?>")
_HTML_BREAK = re.compile(r"</?(?:p|br|div|[uo]l|li|h[1-6]|details|summary)\b")
_MAY_BE_MARKUP = re.compile(
    r"[*_`~|<\\]|\$\$|\]\(|&#?\w+;|^[ \t]*(?:[-+•◦▪‣–>#=]|\d{1,9}[.)](?:\s|$))|^(?: {4}|\t)", re.MULTILINE
)
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣–][ \t]*", re.MULTILINE)
_ITEM = re.compile(r"(?:\d{1,3}[.)]|[a-z]\)|\[[ xX]\])(?:\s+|$)")
_FORMULA = re.compile(
    r"^[ \t]*(?:\\\[[^\n]{0,2000}?\\\]|\\\[(?s:.){0,2000}?\\\]|\\begin\{(\w+\*?)\}(?s:.){0,2000}?\\end\{\1\})[ \t]*$",
    re.MULTILINE,
)
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)+\1:?")
_STRAY_BOLD = re.compile(r"^\*\*(?=\w)|(?<=[.!?])\*\*$")
_CLOSES_MARKUP = re.compile(r"(?:[^\s*]\*\*|[^\s`]`|\]\([^\s()]+\)|\\[)\]])$")
_SIGN_OF_CODE = re.compile(r"[={}$_/<>]|\w\(| --?\w|^\s+[a-z]\w*(?: \S+){0,4}$")
_DEEPEST = 40


class Line(NamedTuple):
    kind: Kind
    text: str
    is_whole: bool | None = None
    """Whether its markup shows that it was written to its end; None if it shows neither."""


def lines_of(text: str) -> list[Line]:
    """Read Markdown or plain text. Lines that were only wrapped to a width come as one. No word is left out."""
    text = textwrap.dedent(re.sub(r"\r\n?|\u2029", "\n", text))
    wrapped = is_wrapped(text.split("\n"))
    if _MAY_BE_MARKUP.search(text):
        source = _HTML_TAG.sub(_in_place_of_tag, text)
        source = _BULLET.sub(r"\1- ", _FORMULA.sub(lambda formula: f"```\n{formula[0].strip()}\n```", source))
        tokens = _parser().parse(source)
        if all(token.level < _DEEPEST - 1 for token in tokens):  # the parser drops what lies deeper
            return list(_parsed_lines(tokens, source.split("\n"), wrapped))
    paragraphs = ([Line("prose", each) for each in part.split("\n")] for part in re.split(r"\n\s*\n", text))
    return [line for paragraph in paragraphs for line in _unwrapped(paragraph, wrapped) if line.text]


def _in_place_of_tag(tag: re.Match[str]) -> str:
    """A tag that is spoken of stays: one in code, or that of a block in the middle of a sentence."""
    before = tag.string[max(0, tag.start() - 2) : tag.start()]
    is_block = _HTML_BREAK.match(tag[0]) is not None
    if before.endswith("`") or (is_block and before[:1].isalpha() and before.endswith(" ")):
        return tag[0]
    return "\n\n" if is_block else ""


@cache
def _parser() -> "MarkdownIt":
    """Front matter, HTML and link definitions would hide text, and in a generation an indent seldom means code."""
    from .markdown import new_parser  # the parser would slow every start

    parser = new_parser().disable(["front_matter", "html_block", "html_inline", "reference", "code", "lheading"])
    parser.options["maxNesting"] = _DEEPEST
    return parser


def _parsed_lines(tokens: Sequence["Token"], source: Sequence[str], wrapped: bool) -> Iterator[Line]:
    for at, token in enumerate(tokens):
        own = source[slice(*token.map)] if token.map else []
        if token.type == "fence" or token.type.startswith("math_block"):
            code = f"{token.info}\n{token.content}".split("\n")
            is_closed = token.type != "fence" or (len(own) > 1 and own[-1].rstrip().endswith(token.markup))
            yield from (Line("code", line.strip(), is_closed) for line in code)
        elif token.type == "table_open":
            # From the source, since the parser drops the cells that the header has no column for.
            for row in (own[0], *own[2:]):
                cells = (_shown(_parser().parseInline(cell.strip())[0]) for cell in row.split("|"))
                yield Line("row", "|".join(cells), row.count("|") >= own[0].count("|"))
        elif token.type == "heading_open":
            yield Line("heading", _shown(tokens[at + 1]))
        elif token.type == "list_item_open" and tokens[at + 1].type == "list_item_close":
            yield Line("item", "", False)
        elif token.type == "paragraph_open":
            is_indented = not token.level and all(line.startswith(("    ", "\t")) for line in own)
            if is_indented and not ends_sentence(own[-1]) and any(map(_SIGN_OF_CODE.search, own)):
                yield from (Line("code", line.strip(), True) for line in own)
            else:
                yield from _paragraph(tokens[at + 1], at > 0 and tokens[at - 1].type == "list_item_open", wrapped)


def _paragraph(inline: "Token", is_item: bool, wrapped: bool) -> list[Line]:
    shown = _shown(inline).split("\n")
    written = [line.strip() for line in inline.content.split("\n")]
    if len(written) != len(shown):  # a span of code ran over a line's end
        written = [*[""] * (len(shown) - 1), written[-1]]
    lines = []
    has_open_formula = inline.content.count("$$") == 1
    for number, (text, source) in enumerate(zip(shown, written, strict=True)):
        marker = _ITEM.match(text)
        kind: Kind = "item" if marker or (is_item and not number) else "prose"
        if _BOLD_LINE.fullmatch(source) and not (is_item and not number):
            kind = "heading"
        is_whole = True if _CLOSES_MARKUP.search(source) else None
        if (source.startswith("**") and source.count("**") == 1) or has_open_formula:
            is_whole = None if ends_sentence(text) else False
        lines.append(Line(kind, _STRAY_BOLD.sub("", text[marker.end() if marker else 0 :]), is_whole))
    return _unwrapped(lines, wrapped)


def _shown(inline: "Token") -> str:
    """Return the words of a span: of a link its text and title, and of a picture its description."""
    parts = []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif child.type.startswith("math_inline"):
            parts.append(f"${child.content}$")
        else:
            parts += [child.content, f"{child.attrs['title']} " if "title" in child.attrs else ""]
    return "".join(parts)


def _unwrapped(lines: Sequence[Line], wrapped: bool) -> list[Line]:
    runs: list[list[Line]] = []
    for line in lines:
        last = runs[-1][-1] if runs else None
        may_go_on = last is not None and last.kind != "heading" and line.kind == "prose"
        if last is not None and may_go_on and columns(last.text) > 24 and (wrapped or is_torn(last.text, line.text)):
            runs[-1].append(line)
        else:
            runs.append([line])
    texts = (unwrapped("\n".join(each.text.strip() for each in run)) for run in runs)
    return [Line(run[0].kind, text, run[-1].is_whole) for run, text in zip(runs, texts, strict=True)]
