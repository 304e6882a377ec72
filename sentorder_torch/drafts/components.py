"""Block rules with which markdown-it reads the Markdown inside MDX components, such as `<Aside>` or `<Tabs.Tab>`."""

import re

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock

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
