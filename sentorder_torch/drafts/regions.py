"""Markup that spans paragraphs, such as comments, templates' blocks and MDX components."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock

from .draft import Span

_CODE_SPAN = re.compile(r"(?<![`\\])(`++)(?:[^`\n]|\n(?![ \t]*\n)|(?!\1(?!`))`++){1,999}?\1(?!`)")
# Nothing inside these is markup, and one that is never closed runs to the end.
_RAW = r"%%|<!--|<!\[CDATA\[|<(?i:pre|script|style|textarea|xmp)(?=[\s>])(?![^<>]*/>)"
_RAW_ENDS = {"%%": "%%", "<!--": "-->", "<![CDATA[": r"\]\]>"}
# For each family, what opens and what closes. A group, if there is one, holds the name that the two must share.
_PAIRS = {
    "liquid": (r"\{%[-+]?\s*(?!end)(\w+)", r"\{%[-+]?\s*(?:end|/)(\w+)"),
    "hugo": (r"\{\{[<%]\s*(\w[\w-]*)", r"\{\{[<%]\s*/\s*(\w[\w-]*)"),
    "mustache": (r"\{\{?~?[#^]\s*(\w+)", r"\{\{?~?/\s*(\w+)"),
    "go": (r"\{\{-?\s*(?:if|range|with|define|block)\b", r"\{\{-?\s*end\b"),
    "erb": (r"<%-?\s*(?:if|unless|for|[^%\n]{1,200}\bdo)\b", r"<%-?\s*(?:end\b|\})"),
    "kramdown": (r"\{::\w", r"\{:/"),
    "latex": (r"\\begin\{([\w*]+)", r"\\end\{([\w*]+)"),
    "tex": (r"\\if[a-z]{2,}", r"\\fi\b"),
    "formula": (r"\\\[", r"\\\]"),
    "org": (r"#\+(?i:begin)_(\w+)", r"#\+(?i:end)_(\w+)"),
    "bbcode": (r"\[(\w+)[\] =]", r"\[/(\w+)\]"),
    "server": (r"<[%?]", r"[%?]>"),
    "comment": (r"(?<!\S)/\*", r"\*/(?!\S)"),
    "script": (r"[={(]\s*` *(?m:$)", r"(?m:^)[ \t]*`[;})]"),
    "braces": (r"\{", r"\}"),
    "html": (r"<([A-Za-z][\w.:-]*)(?=[\s>])(?![^<>]*/>)", r"</([A-Za-z][\w.:-]*)"),
    "directive": (r"(?m:^)[ \t]*(?::{2,}[{A-Za-z]|:{3,} +\S|/{3,} *\w)", r"(?m:^)[ \t]*(?::{2,}|/{3,})[ \t]*(?m:$)"),
}
_EDGES = {family: re.compile(f"({close})|{open}") for family, (open, close) in _PAIRS.items()}
_TOGGLES = (re.compile(r"\$\$"), re.compile(r"(?m)^(?:-+8<-+|/{4,}|\+{4,}|\.{4,})[ \t]*$"))
_HTML_AROUND_PROSE = re.compile(
    r"a|article|aside|b|body|center|d[dlt]|details|div|em|figure|font|footer|header|html|i|li|main|[ou]l|p|section|small"
    r"|span|strong|su[bp]|t(?:able|body|[dhr])",
    re.IGNORECASE,
)


class Regions:
    """Stretches of a text, which may overlap."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._begins: list[int] = []
        self._ends: list[int] = []
        for begin, end in sorted(spans):
            if self._ends and begin < self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
            else:
                self._begins.append(begin)
                self._ends.append(end)

    def __contains__(self, offset: int) -> bool:
        """Is the place before this character strictly inside one?"""
        index = bisect_right(self._begins, offset - 1) - 1
        return index >= 0 and offset < self._ends[index]


def wrapped_regions(text: str, code: Iterable[Span]) -> tuple[Regions, Regions]:
    """Return the stretches that may not be prose at all, and those in a component or a directive, which hold prose.

    Args:
        code: the blocks in which nothing is markup, in order.
    """
    text = _blanked(text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " "), code)
    text = _blanked(text, (found.span() for found in _CODE_SPAN.finditer(text)))
    opaque = list(_raw_spans(text))
    text = _blanked(text, opaque)
    containers = []
    for family, edges in _EDGES.items():
        for name, span in _paired(edges, text):
            if family == "directive" or (family == "html" and name[0].isupper() and not name.isupper()):
                containers.append(span)
            elif family != "html" or not _HTML_AROUND_PROSE.fullmatch(name):
                opaque.append(span)
    for toggle in _TOGGLES:
        marks = [found.start() for found in toggle.finditer(text)]
        opaque += zip(marks[::2], marks[1::2], strict=False)
    return Regions(opaque), Regions(containers)


def _blanked(text: str, spans: Iterable[Span]) -> str:
    parts = []
    at = 0
    for begin, end in spans:
        parts += [text[at:begin], " " * (end - begin)]
        at = end
    return "".join([*parts, text[at:]])


def _raw_spans(text: str) -> Iterator[Span]:
    at = 0
    while opening := re.compile(_RAW).search(text, at):
        closer = re.compile(_RAW_ENDS.get(opening[0], f"</{opening[0][1:]}"), re.IGNORECASE)
        closing = closer.search(text, opening.end())
        at = closing.end() if closing else len(text)
        yield opening.start(), at


def _paired(edges: re.Pattern[str], text: str) -> Iterator[tuple[str, Span]]:
    opened = defaultdict[str, list[int]](list)
    for found in edges.finditer(text):
        closing, *names = found.groups()
        name = "".join(filter(None, names))
        waiting = opened[name.lower()]
        if closing is None:
            waiting.append(found.start())
        elif waiting:
            yield name, (waiting.pop(), found.end())


_EXPRESSION = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_ATTRIBUTES = rf"""(?:\s(?:"[^"<]*+"|'[^'<]*+'|{_EXPRESSION}|[^<>"'{{}}/])*+)?"""
_HTML_NAME = "|".join([*block_names, "a", "b", "br", "code", "i", "img", "pre", "script", "style", "textarea"]).upper()
_NAME = rf"(?!(?:{_HTML_NAME})\b)[A-Z][\w.]*+"
_TAG = re.compile(rf"<(?P<closes>/)?(?:{_NAME}{_ATTRIBUTES})?(?P<is_empty>/)?>[ \t]*")
_END_OF_LINE = re.compile(r"\n|\Z")
_DEEPEST_INDENT = 200

ELEMENT = re.compile(
    rf"<({_NAME}){_ATTRIBUTES}>\s?(?P<text>\S(?:(?!</?\1\b|\n[ \t]*\n).)*+)</\1>[ \t]*(?![^\r\n])", re.DOTALL
)
"""A component whose tags share their lines with its text."""


def component_tags(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Read a line of tags, or an `ELEMENT`, as a token whose `meta` says how many components are open after it."""
    begin = at = state.bMarks[line] + state.tShift[line]
    if state.is_code_block(line):
        return False
    depth = state.env.get("open_components", 0)
    kind = "component_tags"
    limit = state.eMarks[end_line - 1]
    while tag := _TAG.match(state.src, at, limit):
        depth = max(depth - 1, 0) if tag["closes"] else depth + (not tag["is_empty"])
        at = tag.end()
    if at == begin:
        return False
    if not _END_OF_LINE.match(state.src, at):
        element = ELEMENT.match(state.src, begin, limit)
        if element is None or (silent and not state.env.get("open_components")):  # it may be part of a sentence
            return False
        kind, at, depth = "component", element.end(), state.env.get("open_components", 0)
    if not silent:
        state.line = line + 1 + state.src.count("\n", begin, at)
        token = state.push(kind, "", 0)
        token.map, token.content = [line, state.line], state.src[begin:at]
        token.meta["depth"] = state.env["open_components"] = depth
    return True


def indented_children(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Inside a component, read indented lines as Markdown, and not as code."""
    if not (state.env.get("open_components") and state.is_code_block(line) and state.sCount[line] < _DEEPEST_INDENT):
        return False
    outer, state.blkIndent = state.blkIndent, state.sCount[line]
    state.md.block.tokenize(state, line, end_line)
    state.blkIndent = outer
    return True
