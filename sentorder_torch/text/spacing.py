"""Where a space belongs between sentences, words and lines, and how wide text is. Chinese and Japanese have none."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from rich.cells import cell_len

from .endings import ends_sentence

LETTERS = r"\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
"""Han and kana, for a pattern's character class. Korean has spaces."""
_SIGNS = r"\u3001-\u3004\u3008-\u301f\u30fb\uff01-\uff65"
_LETTER, _SIGN = re.compile(f"[{LETTERS}]"), re.compile(f"[{_SIGNS}]")
_UNSPACED = re.compile(f"[{LETTERS}{_SIGNS}]")
_HANGUL = re.compile("[가-힣]")
_SHARED_SIGNS = "“”‘’…—·"
_SPACED_FROM_LATIN = re.compile(rf"[{LETTERS}] [!-~]|[!-~] [{LETTERS}]")
_LINE_BREAK = re.compile(r"(?<=\S)[^\S\r\n]*+[\r\n]\s*+(?=\S)")
_LAST_SENTENCE_SIGN = re.compile(rf"(?:[。．！？｡]|[{LETTERS}][」』）”]*[!?…」』])[^{LETTERS}가-힣]*$")
_TAIL = 200
_SMALL_KANA = "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ"


def columns(text: str) -> int:
    """Return how many columns the text takes in an editor: two for a wide character, and none for a combining mark."""
    return len(text) if text.isascii() else cell_len(text)


def count_words(text: str) -> int:
    """Two characters of a script without spaces count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(_LETTER.findall(text)) // 2)


def is_unspaced(character: str) -> bool:
    return _UNSPACED.match(character) is not None


def gap_after(sentence: str) -> str:
    """Return what parts a sentence from the next on its line: a space, or nothing after a Chinese or Japanese ending.

    >>> [gap_after(each) for each in ("It fell.", "“走吧。”", "落ちた。[1]", "그는 갔다.")]
    [' ', '', '', ' ']
    """
    if sentence.isascii() or not _LAST_SENTENCE_SIGN.search(tail := sentence[-_TAIL:]):
        return " "
    is_quoted_in_spaced_text = tail[-1] in ".!?" and not is_unspaced(tail.rstrip(".!?")[-1:])
    return " " if is_quoted_in_spaced_text or not (ends_sentence(tail) or tail[-1] in "」』") else ""


def run_together(sentences: Sequence[str]) -> str:
    """Join sentences on one line."""
    return "".join(each + gap_after(each) for each in sentences[:-1]) + "".join(sentences[-1:])


def spaces_every_sentence(sentences: Sequence[str], gaps: Sequence[str]) -> bool:
    """Did the writer put a space even after Chinese or Japanese sentences, as some do?"""
    return all(gaps) and any(gap == " " and not gap_after(each) for each, gap in zip(sentences, gaps, strict=False))


def spaces_latin(text: str) -> bool:
    """Did the writer put spaces between Han or kana and Latin words or numbers?"""
    return _SPACED_FROM_LATIN.search(text) is not None


def gap_at_break(before: str, after: str, is_latin_spaced: bool) -> str:
    """Return what a line break between these two characters stands for: a space, or nothing."""
    pair = before + after
    if pair.isascii() or _HANGUL.search(pair) or not _UNSPACED.search(pair):
        return " "
    is_tight = _SIGN.search(pair) or all(is_unspaced(each) or each in _SHARED_SIGNS for each in pair)
    return "" if is_tight or not is_latin_spaced else " "


def unwrapped(text: str) -> str:
    """Take the line breaks out of a sentence or a paragraph.

    >>> unwrapped("The bridge\\n  fell. 橋が\\n落ちた。")
    'The bridge fell. 橋が落ちた。'
    """
    if "\n" not in text and "\r" not in text:
        return text
    is_latin_spaced = spaces_latin(text)
    return _LINE_BREAK.sub(lambda at: gap_at_break(text[at.start() - 1], text[at.end()], is_latin_spaced), text.strip())


def inner_breaks(word: str) -> list[int]:
    """Return the offsets inside a stretch without spaces at which a line may break.

    They lie between two wide characters, but not after an opening sign, nor before a closing one or a small kana.
    """
    return [
        at
        for at, (before, after) in enumerate(pairwise("" if word.isascii() else word), 1)
        if is_unspaced(before)
        and is_unspaced(after)
        and unicodedata.category(before) != "Ps"
        and unicodedata.category(after) in ("Lo", "Ps")
        and after not in _SMALL_KANA
    ]
