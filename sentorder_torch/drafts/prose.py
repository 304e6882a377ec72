"""What counts as plain prose, once the markup that the parser knows has been masked.

No list of the markup of all dialects can be whole, so this lists prose instead. Letters, digits and the punctuation of
any script are prose anywhere. The signs from which markup is made are prose only in the uses that are listed here.
"""

import re

from .draft import Span

MASK = "x"
"""Stands for each character of known markup, which so reads as a word."""

_USES = (
    r"\b(?:https?|ftp)://[^\s<>{}|\\^`\"\[\]]+",
    r"\b[A-Z]:(?:\\[\w.-]*)+",  # C:\Users
    r"(?<!\S):[\w+-]{1,40}:",  # :smile:
    r"\[(?:\^|-?@)?(?![/!#%:=]|\.\w|\w+(?: [\w-]+)?=[^\d ]|\]\s*$)|\]",  # [sic], [^1], [@doe99]
    r"(?<=\d)%(?!%)|(?<=\d\s)%(?!%)|%(?=\d)|(?<=[( ])%(?=\)| (?:of|sign)\b)",
    r"\$(?=\s?\.?\d|[A-Z_]{2})|(?<=[\dA-Z])\$(?!\$)|(?<=\d\s)\$(?!\$)",
    r"(?<=\w)(?:_+|::|[*|<^~@]|\^-)(?=\w)|(?<=\))[*^](?=[\w(])",  # snake_case, std::vec, 2*3, x^2, H~2~O
    r"(?<=[\s(/])@(?=[\w\s-])",
    r"(?<=\s)(?:[*~^=#]|[=!]==?|<-|<=?>|<<|>>|&&)(?=\s)",  # a * b, a == b
    r"~(?=[\d/$€£=])|(?<=\()\*(?= \d)|\^(?=\d+\.)",  # ~5, ~/bin, (* 1948), ^1.2
    r"(?<=[\w)])\+\+?(?!\+)|\+(?=[\d\s/)])",  # C++, +1, a + b
    r"[<>!]=|<(?=[\s\d$]|\.\d)|(?<![>%?/])>(?![>!])",
    r"(?<=\S)=(?=[^\s=]| )|=(?=[\d>])|&(?!&)|#(?=\w)|(?<=[A-G])#",  # key=value, #12, C#
    r"(?<![\s:]):(?!:)|:(?=\s|-?[)D])",
    r"(?<=\S)[,;!?]|[,;!?]++(?![^\s\"'»”).…])",  # not `!!spoiler!!`
    r"(?<=\S)/|/(?![/*])",
)
_SIGN = r"[#$%&*+/:<=>@\[\\\]^_`{|}~,;!?\u202a-\u202e\u2066-\u2069]"  # the last ones set the direction of a stretch
_USE_OR_SIGN = re.compile(rf"{'|'.join(_USES)}|(?P<sign>{_SIGN})", re.MULTILINE)
_HARMLESS_ALONE = ("*", "_", "$", "|")

STARTS_A_LINE = re.compile(r"""[\w"'(\[&]|[^\x00-\x7f]|[$#%~<+-]\d|\$[A-Z ]|~/|[./]\w|-{1,2}[A-Za-z]|\.\.\.|\.?\./""")
"""Matches what a line of prose may start with. Most dialects start their own lines with a sign."""

_LINE = re.compile(r"\S[^\n]*")
_SIGN_AFTER_A_SENTENCE = re.compile(r"(?<=[.!?])(?:\s+(?=[#*+/<=>^~|])|(?<=\w.)(?=(?:--|[/&=＊]+)(?!\S)))")
_COLUMNS = re.compile(r"[^\s.!?:](?: {3,}|\t+)\S")
# These start as prose may: a footnote, Leanpub's aside, and MDX's JavaScript.
_NOT_A_LINE_OF_PROSE = re.compile(
    r"""\[[^\]]*\]:|[A-Z]> |import (?:.* from\s*$|(?:.* from )?['"])|export (?:const|default) """
)
_METADATA = re.compile(r"[a-z][\w-]*: .*\n *[a-z][\w-]*:\s")

_BRACKETS = "「」『』【】《》〈〉〔〕［］｢｣⟦⟧‹›"
_CLOSERS = {
    "(": ")）",
    "（": ")）",
    "[": "]",
    '"': '"”',
    "“": '”"',
    "„": '“”"',
    "”": "”“",
    "›": "‹",
    "«": "»",
    "»": "«»",
    "'": "'’",
    "‘": "'’",
    "‚": "'‘’",
} | dict(zip(_BRACKETS[::2], _BRACKETS[1::2], strict=True))
_MARK = re.compile(
    r"(?P<plain>[\[(]-?\d[\d.]*, ?-?[\w.∞]+[\])]|(?<!\S):-?[()]|\s›\s|[א-ת]\"[א-ת]"  # [0, 1), :), menus, acronyms
    r"|(?<=[^\W\u3000-\u9fff])['’](?=\w)|(?<!\w)['‘](?:\d0s|\d\d|[nst]|em|tis|twas|til|cause)\b(?!['’]))"  # elisions
    rf"|[\[\]()（）\"“”„«»'‘’‚{_BRACKETS}]"
)


def unknown_sign(masked: str) -> int | None:
    """Return the offset of a sign that is not prose, if the paragraph has one."""
    for line in _LINE.finditer(masked):
        if not STARTS_A_LINE.match(line[0]) or _NOT_A_LINE_OF_PROSE.match(line[0]):
            return line.start()
    for gap in _SIGN_AFTER_A_SENTENCE.finditer(masked):
        if not (gap[0] and STARTS_A_LINE.match(masked, gap.end())):
            return gap.end()
    if layout := _METADATA.match(masked) or _COLUMNS.search(masked):
        return layout.start()
    signs = [found for found in _USE_OR_SIGN.finditer(masked) if found["sign"]]
    if not signs or (len(signs) == 1 and signs[0][0] in _HARMLESS_ALONE and masked.count(signs[0][0]) == 1):
        return None
    return signs[0].start()


def enclosed_spans(masked: str) -> list[Span] | None:
    """Return the outermost quotations and brackets, or None if one begins or ends outside the paragraph."""
    spans = []
    opened: list[int] = []
    for found in _MARK.finditer(masked):
        mark, at = found[0], found.start()
        if found["plain"]:
            continue
        before, after = masked[max(at - 1, 0) : at], masked[at + 1 : at + 2]
        if opened and mark in _CLOSERS[masked[opened[-1]]]:
            begin = opened.pop()
            if not opened:
                spans.append((begin, at + 1))
        elif mark in "'’":
            if before and before in ".!?":
                return None
            if mark == "'" and not before.isalnum() and after.strip():
                opened.append(at)
        elif mark in ")）" or (mark in '"”' and before.isdigit()):  # an item's label, or inches
            if before and before in ".!?" and not opened:
                return None
        elif mark in _CLOSERS:
            opened.append(at)
        else:
            return None
    return None if opened else spans
