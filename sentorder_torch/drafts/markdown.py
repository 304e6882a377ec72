"""The block structure of Markdown, as markdown-it parses it: which stretches of a text are paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from .draft import BYTE_ORDER_MARK, LINE_BREAK, Lines

_TOML_FRONT_MATTER = re.compile(r"\+\+\+[ \t]*[\r\n].*?[\r\n]\+\+\+[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
# CommonMark takes these for text: directives, admonitions, templates, footnotes, definitions, formulas and grids;
# and headings and items that lack a plain space.
_OTHER_DIALECT = re.compile(
    r"(?:^|[\r\n])[ \t]*(?::::|!!! |\?\?\?\+? |=== \"|\{[%{:#]|\[\^[^\]]+\]:|: |\$\$|\\begin\{|\\\[|\||\+[-=]{2}|\.\. "
    r"|import .* from ['\"]|export (?:const|default) |>>> |##|[#*+>-]\xa0)"
)
# Jekyll's and Hugo's fences for code, which may run over blank lines.
_OTHER_FENCE = re.compile(
    r"(?<![^\r\n\ufeff])\{(?:%-?|\{<) ?(highlight|raw|comment)\b.*?\{(?:%-? ?end|\{< ?/ ?)\1", re.DOTALL
)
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


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    return parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False)


@cache
def _block_parser(has_indented_code: bool) -> MarkdownIt:
    parser = new_parser()
    parser.core.ruler.disable("inline")
    return parser if has_indented_code else parser.disable("code")


@cache
def _whole_parser() -> MarkdownIt:
    return new_parser()


def paragraphs_in(lines: Lines, definitions: Definitions, is_plain: bool) -> Iterator[Paragraph]:
    """Yield the paragraphs of prose outside quotations, and fill in the `definitions`.

    Args:
        is_plain: the text is not Markdown, so an indented first line starts a paragraph.
    """
    text = lines.text.removeprefix(BYTE_ORDER_MARK)
    if front_matter := _TOML_FRONT_MATTER.match(text):
        text = "\n" * len(LINE_BREAK.findall(front_matter[0])) + text[front_matter.end() :]
    fenced = [found.span() for found in _OTHER_FENCE.finditer(lines.text)]
    quotations = 0
    follows_paragraph = False
    for token, content in pairwise(_block_parser(not is_plain).parse(text, definitions)):
        if token.type in ("inline", "paragraph_close"):
            continue
        if token.tag == "blockquote":
            quotations += token.nesting
        if token.type != "paragraph_open" or quotations or token.map is None:
            follows_paragraph = False
            continue
        rows = range(*token.map)
        # The first line ends as the content's does, whatever list markers it starts with.
        begin = lines.filled_span(rows[0])[1] - len(content.content.partition("\n")[0].strip())
        end = lines.filled_span(rows[-1])[1]
        is_in_list = token.level > 0
        if marker := _BOX_OR_BULLET.match(lines.text, begin, end):
            begin = marker.end()
        is_set_off = (
            is_plain and not is_in_list and len(rows) > 1 and all(lines[at].startswith(_CODE_INDENT) for at in rows)
        )
        is_fenced = any(low <= begin < high for low, high in fenced)
        is_prose = not (is_set_off or is_fenced or _OTHER_DIALECT.search(lines.text[begin:end]))
        if is_prose:
            yield Paragraph(begin, end, is_in_list, follows_paragraph)
        follows_paragraph = is_prose and not is_in_list


def markup_of(source: str, definitions: Definitions) -> Counter[tuple[str, ...]]:
    """Count the blocks, links, code spans and other marks of a stretch of text, however its lines are wrapped."""
    unindented = [line.lstrip() for line in LINE_BREAK.split(source)]
    if all(line[:1].isalpha() for line in unindented) and not MAY_BE_INLINE_MARKUP.search(source):
        return Counter([("paragraph_open", ""), ("paragraph_close", "")])
    blocks = _whole_parser().parse("\n".join(unindented), {"references": dict(definitions.get("references", {}))})
    tokens = (token for block in blocks for token in (block.children if block.children is not None else [block]))
    return Counter(
        (token.type, str(token.attrs.get("href", "")), *token.content.split())
        for token in tokens
        if token.type not in ("text", "softbreak")
    )


def has_markup(text: str) -> bool:
    """Does a text hold anything but paragraphs of bare words?"""
    definitions: Definitions = {}
    blocks = _whole_parser().parse(text, definitions)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    is_bare = kinds <= {"paragraph_open", "inline", "text", "softbreak", "paragraph_close"}
    return not is_bare or bool(definitions) or bool(_TOML_FRONT_MATTER.match(text) or _OTHER_DIALECT.search(text))
