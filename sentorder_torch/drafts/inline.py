"""The inside of a paragraph: what a reader sees of it, and where in its source the markup lies."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .markdown import MAY_BE_INLINE_MARKUP, Definitions, new_parser
from .prose import MASK

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_EMPTY_TAG = re.compile(r"<(?:br|img|input|wbr)\b|<[A-Za-z].*/>\Z", re.DOTALL | re.IGNORECASE)
_VERBATIM = ("code_inline", "math_inline", "other_dialect")
# CommonMark takes these for text: highlights, wiki links, and a template's values (but not its tags).
_OTHER_DIALECT = re.compile(
    r"==(?=\w)[^=]{1,999}(?<=\S)==|\[\[(?!\d)[^\[\]]+\]\](?![(\[])"
    r"|\{\{ *(?!(?:else|end\w*)\b)\.?[A-Za-z_][\w.]* *(?:\|[^{}]+)?\}\}"
)
_BRACKETS_AND_QUOTES = frozenset('()[]“”„«»"')


class Run(NamedTuple):
    """A stretch of a paragraph's source: bare text, a link, a code span, a tag, or marks of emphasis.

    Attributes:
        reading: what a reader sees of it. For bare text it is as long as the source. Line feeds stay.
        is_enclosed: it is part of an emphasis, or lies between a tag and its closing one.
        is_unknown: it is a comment, or a tag that opens or closes something outside the paragraph.
    """

    begin: int
    end: int
    reading: str
    is_bare: bool
    is_verbatim: bool
    is_enclosed: bool
    is_unknown: bool = False


def runs_in(text: str, begin: int, end: int, definitions: Definitions) -> list[Run]:
    """Cut a paragraph of `text` into runs that cover it."""
    source = _with_line_feeds(text[begin:end])
    if not MAY_BE_INLINE_MARKUP.search(source):  # parsing takes longer than ordering
        return [Run(begin, end, source, is_bare=True, is_verbatim=False, is_enclosed=False)]
    tokens: list[Token] = []
    starts: list[tuple[int, int]] = []
    parser = _inline_parser()
    parser.inline.parse(source, parser, {**definitions, "tokens": tokens, "starts": starts}, tokens)
    depths = [0, *accumulate(_nestings(tokens))]
    runs = []
    for (low, first), (high, last) in pairwise([*starts, (len(source), len(tokens))]):
        own = tokens[first:last]
        is_bare = all(token.type in ("text", "softbreak") for token in own)
        reading = source[low:high] if is_bare else "".join(map(_reading, own))
        is_verbatim = any(token.type in _VERBATIM for token in own[:1])
        is_enclosed = depths[first] > 0 or depths[last] > 0
        is_unknown = any(
            token.type == "html_inline" and depths[at] == depths[at + 1] and not _EMPTY_TAG.match(token.content)
            for at, token in enumerate(own, first)
        )
        runs.append(Run(begin + low, begin + high, reading, is_bare, is_verbatim, is_enclosed, is_unknown))
    return runs


def masked(text: str, runs: Sequence[Run]) -> str:
    """Return the source of the runs with known markup masked, character for character."""
    parts = []
    for run in runs:
        source = _with_line_feeds(text[run.begin : run.end])
        if run.is_bare or (source[0] == "\\" and source == run.reading):  # a backslash that escapes nothing
            parts.append(source)
        elif source[0] in "\\&" and run.reading in _BRACKETS_AND_QUOTES:  # `\(` may open a formula
            parts.append(run.reading.rjust(len(source), MASK))
        elif run.reading.isspace() and "\n" in source:
            parts.append(source.replace("\\", " "))
        else:
            parts.append(MASK * len(source))
    return "".join(parts)


def _with_line_feeds(source: str) -> str:
    """Every offset is kept."""
    return source.replace("\r\n", "\n ").replace("\r", "\n")


@cache
def _inline_parser() -> MarkdownIt:
    parser = new_parser()
    parser.inline.ruler.before("text", "note_start", _note_start)
    parser.inline.ruler.after("text", "other_dialect", _other_dialect)
    parser.inline.ruler2.disable("fragments_join")  # which would renumber the tokens
    return parser


def _note_start(state: StateInline, silent: bool) -> bool:
    """Tokens have no offsets. This rule is tried before each is made, and notes the offset and the token's index."""
    if not silent and state.level == 0 and state.tokens is state.env["tokens"]:  # not in a link, or an image's text
        if state.pending:
            state.pushPending()
        state.env["starts"].append((state.pos, len(state.tokens)))
    return False


def _other_dialect(state: StateInline, silent: bool) -> bool:
    found = None if silent else _OTHER_DIALECT.match(state.src, state.pos, state.posMax)
    if found is not None:
        state.push("other_dialect", "", 0).content = found[0][2:-2].replace("\n", " ").strip()
        state.pos = found.end()
    return found is not None


def _nestings(tokens: Sequence[Token]) -> Iterator[int]:
    """Yield 1 for each token that opens something, and -1 for each that closes it. An unpaired tag does neither."""
    open_tags: dict[str, list[int]] = {}
    paired: dict[int, int] = {}
    for index, token in enumerate(tokens):
        if token.type == "html_inline" and (tag := _TAG.match(token.content)):
            waiting = open_tags.setdefault(tag[2].lower(), [])
            if not tag[1]:
                waiting.append(index)
            elif waiting:
                paired |= {waiting.pop(): 1, index: -1}
    return (paired.get(index, token.nesting) for index, token in enumerate(tokens))


def _reading(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    return token.content if token.type in ("text", "text_special", *_VERBATIM) else ""
