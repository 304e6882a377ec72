"""A sentence's end: a final mark, and the closing signs and citations that stay with it."""

import re

_FINAL_MARKS = (
    "!?‼⁇⁈⁉。．！？｡؟۔।॥։።፧။។"  # and the full stop and the ellipsis, which each pattern treats in its own way
)
COLONS = (":", "：")
_LINK = r"https?://\S+(?!\S)"
_NUMBERS = r"\d{1,4}[a-z]?(?:\s?[,;:–-]\s?\d{1,4}[a-z]?){0,20}"
_SOURCE = r"(?i:sources?|doc(?:ument)?s?|refs?|cite|citation|note)(?![a-z])"

CITATION = "|".join(
    [
        rf"\[(?:{_NUMBERS}|\^[\w-]{{1,40}}|{_SOURCE}[^\[\]]{{0,80}})\](?:\([^\s()]{{1,500}}\))?",
        rf"\[\[{_NUMBERS}\]\](?:\([^\s()]{{1,500}}\))?",
        r"\(\[[^\[\]]{1,80}\]\([^\s()]{1,500}\)\)",
        r"(?<=[.\]])\[[a-z]{1,2}\]",
        r"【\d[^【】]{0,80}】",
        r"<sup>[^<>]{1,40}</sup>",
        r"[⁰¹²³⁴-⁹]{1,4}(?!\w)",
    ]
)
"""A pattern for `[1, 2]`, `[^1]`, `[Source 3]`, `[1](link)` and their like."""

_CREDIT = rf"\((?:[A-Z][^()!?]{{1,80}} (?:1[5-9]|20)\d\d[a-z]?(?:, pp?\. ?[\d–-]+)?|{_SOURCE}[^()]{{0,80}})\)"
_EMOJI = "[\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff][\u200d\ufe0f]*"
# A sign that can also open the next sentence closes this one only if no word follows it at once.
_CLOSER = (
    r"""[)\]）」』】》”’]|(?![“‘«‹]\w)["'“‘«»›‹*_~`]++(?![A-Za-zÀ-ɏ])|</\w{1,8}>|[ \xa0\u202f](?:[»”)]|'')(?!\w)"""
)
_TRAILER = (
    rf"(?:[.…{_FINAL_MARKS}]|{_CLOSER}|[^\S\n]?(?:{CITATION}|{_CREDIT}|{_LINK})|[^\S\n]?{_EMOJI}(?! ?\w*[:*])){{0,24}}+"
)
_LAST_SIGNS = r"[^\w.…,;]{0,24}\s*$"
_TAIL = 2000

TRAILER = re.compile(_TRAILER)
"""Matches, from just after a final mark, all that still belongs to its sentence."""

_ANY_ENDING = re.compile(rf"[.…{_FINAL_MARKS}]{_TRAILER}{_LAST_SIGNS}")
_ELLIPSIS = re.compile(r"\.\.(?![.!?])|…(?![!?])")
_ENDS_IN_A_LINK = re.compile(rf"{_LINK}\s*$")


def ends_sentence(line: str) -> bool:
    """Does the line end in a final mark or an ellipsis, and then only closing signs, citations and links?"""
    return _ending(line) is not None


def is_finished(text: str) -> bool:
    """Does the text end a sentence without an ellipsis, or end in a link?

    This is for generations, in which an ellipsis means that the text was cut off.
    """
    ending = _ending(text)
    if ending is not None and not _ELLIPSIS.search(ending[0][:8]):
        return True
    return _ENDS_IN_A_LINK.search(text[-_TAIL:]) is not None


def _ending(text: str) -> re.Match[str] | None:
    return _ANY_ENDING.search(text.rstrip()[-_TAIL:])
