"""The block structure of Markdown, as markdown-it parses it: which stretches of a text are paragraphs."""

import re
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from .draft import BYTE_ORDER_MARK, LINE_BREAK, Lines, Reason, Span
from .regions import ELEMENT, component_tags, indented_children, wrapped_regions

_TOML_FRONT_MATTER = re.compile(r"\+\+\+[ \t]*[\r\n].*?[\r\n]\+\+\+[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
_IGNORE = re.compile(r"(?:<!--|\{/\*)\s*sentorder:\s*ignore\s*(?:-->|\*/\})[ \t]*(?![^\r\n])\s*", re.IGNORECASE)
_NOT_SHOWN = re.compile(r"<!--.*?(?:-->|\Z)|<(pre|script|style)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
# The indented text under an admonition, a tab, a footnote or a definition is code to CommonMark.
_HAS_INDENTED_BODY = re.compile(r"^(?:!!!|\?\?\?|===|\[\^|: )", re.MULTILINE)
_NEVER_MARKUP = ("fence", "code_block", "math_block", "math_block_label", "front_matter")
_DEEPEST = 100  # a list takes two levels
_FINAL_MARK = re.compile(r"[\w)\]`*\"'”’»] ?(?:[.!?…](?![\w\[./-])|\.\[|[。！？؟۔।։።])")
_BOX_OR_BULLET = re.compile(r"\[[ xX]\]\s+|[•◦▪‣]\s*")
_CODE_INDENT = ("    ", "\t")
MAY_BE_INLINE_MARKUP = re.compile(r"[*_`~$\[<\\&{]|==|  [\r\n]")

Definitions = dict[str, Any]
"""What markdown-it gathers from a whole text, which is its link definitions."""


class Paragraph(NamedTuple):
    begin: int
    end: int
    is_in_list: bool = False
    follows_paragraph: bool = False
    """No other block stands between it and the one before, and neither is in a list."""
    skipped_for: Reason | None = None


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    return parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False)


@cache
def _block_parser(has_indented_code: bool) -> MarkdownIt:
    parser = new_parser()
    parser.core.ruler.disable("inline")
    parser.options["maxNesting"] = 2 * _DEEPEST
    parser.block.ruler.before("table", "too_deep", _too_deep)
    parser.block.ruler.before("table", "indented_children", indented_children)
    parser.block.ruler.before("table", "component_tags", component_tags, {"alt": ["paragraph", "list", "blockquote"]})
    return parser if has_indented_code else parser.disable("code")


def _too_deep(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Nest no further. At its own limit, markdown-it drops the rest of the text."""
    return state.level >= _DEEPEST and paragraph(state, line, end_line, silent)


@cache
def _whole_parser() -> MarkdownIt:
    return new_parser()


def paragraphs_in(lines: Lines, definitions: Definitions, is_plain: bool) -> Iterator[Paragraph]:
    """Yield the paragraphs, marking those whose place forbids a change, and fill in the `definitions`.

    Args:
        is_plain: the text is not Markdown, so an indented first line starts a paragraph.
    """
    text = lines.text.removeprefix(BYTE_ORDER_MARK)
    if front_matter := _TOML_FRONT_MATTER.match(text):
        text = "\n" * len(LINE_BREAK.findall(front_matter[0])) + text[front_matter.end() :]
    tokens = _block_parser(not is_plain).parse(text, definitions)
    code = [_span(lines, token) for token in tokens if token.type in _NEVER_MARKUP]
    opaque, containers = wrapped_regions(lines.text, code)
    for each in _paragraphs(lines, tokens, is_plain):
        if each.skipped_for in (None, "component"):
            if each.begin in opaque or each.end in opaque:
                each = each._replace(skipped_for="markup")
            elif each.begin in containers:
                each = each._replace(skipped_for="component")
        yield each


def _paragraphs(lines: Lines, tokens: Sequence[Token], is_plain: bool) -> Iterator[Paragraph]:
    quotations = components = ignored_to = 0
    follows_paragraph = ignores_next = has_indented_body = False
    for index, token in enumerate(tokens):
        if token.tag == "blockquote":
            quotations += token.nesting
        if token.type in ("inline", "paragraph_close"):
            continue
        follows, follows_paragraph = follows_paragraph, token.type == "paragraph_open" and token.level == 0
        if token.map is None:
            continue
        components = token.meta.get("depth", components)
        begin, end = _span(lines, token)
        is_shown = token.type != "html_block" or has_a_sentence(_NOT_SHOWN.sub("", token.content))
        if ignores_next and is_shown and token.type != "component_tags":
            ignored_to, ignores_next = max(ignored_to, end), False
        reason: Reason | None = "component" if components else None
        if token.type == "paragraph_open":
            content = tokens[index + 1].content
            has_indented_body = _HAS_INDENTED_BODY.search(content) is not None
            begin = _start(lines, token.map[0], content)
            if marker := _BOX_OR_BULLET.match(lines.text, begin, end):
                begin = marker.end()
            if comment := _IGNORE.match(lines.text, begin, end):  # as MDX writes it, which CommonMark takes for text
                begin, ignored_to, ignores_next = comment.end(), max(ignored_to, end), comment.end() == end
            if token.level >= _DEEPEST:
                reason = "nesting"
            elif is_plain and token.level == 0 and _is_set_off(lines, range(*token.map)):
                reason = "markup"
        elif token.type == "component":
            element = ELEMENT.match(lines.text, _start(lines, token.map[0], token.content), end)
            begin, end = element.span("text") if element else (begin, end)
            end = begin + len(lines.text[begin:end].rstrip())
            reason = "component" if element else "markup"
        elif token.type == "html_block":
            has_indented_body = False
            ignores_next |= any(found.end() == len(token.content) for found in _IGNORE.finditer(token.content))
            if not is_shown:
                continue
            reason = "html"
        elif token.type == "code_block" and has_indented_body:
            reason = "markup"
        else:
            has_indented_body = False
            continue
        reason = "ignored" if begin < ignored_to else "quotation" if quotations else reason
        if begin < end:
            yield Paragraph(begin, end, token.level > 0, follows and follows_paragraph, reason)


def has_a_sentence(source: str) -> bool:
    """Is there a final mark after a word? A line of badges, or a lone tag, is not worth a user's notice."""
    return _FINAL_MARK.search(source) is not None


def _span(lines: Lines, token: Token) -> Span:
    first, after = token.map or (0, 1)
    return lines.begins[first], max(lines.begins[first], lines.filled_span(min(after, len(lines)) - 1)[1])


def _start(lines: Lines, row: int, content: str) -> int:
    """The first line ends as the content's does, whatever list markers it starts with."""
    return lines.filled_span(row)[1] - len(content.partition("\n")[0].strip())


def _is_set_off(lines: Lines, rows: range) -> bool:
    return len(rows) > 1 and all(lines[row].startswith(_CODE_INDENT) for row in rows)


def markup_of(source: str, definitions: Definitions) -> Counter[tuple[str, ...]]:
    """Count the blocks, links, code spans and other marks of a stretch of text, however its lines are wrapped."""
    unindented = [line.lstrip() for line in LINE_BREAK.split(source)]
    if all(line[:1].isalpha() for line in unindented) and not MAY_BE_INLINE_MARKUP.search(source):
        return Counter([("paragraph_open", ""), ("paragraph_close", "")])
    references = ChainMap({}, definitions.get("references", {}))  # the parser adds to them
    blocks = _whole_parser().parse("\n".join(unindented), {"references": references})
    tokens = (token for block in blocks for token in (block.children if block.children is not None else [block]))
    return Counter(
        (token.type, str(token.attrs.get("href", "")), *token.content.split())
        for token in tokens
        if token.type not in ("text", "softbreak")
    )


def has_markup(text: str) -> bool:
    """Does a text hold anything that the parser knows but paragraphs of bare words?"""
    definitions: Definitions = {}
    blocks = _whole_parser().parse(text, definitions)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    is_bare = kinds <= {"paragraph_open", "inline", "text", "softbreak", "paragraph_close"}
    return not is_bare or bool(definitions) or bool(_TOML_FRONT_MATTER.match(text))
