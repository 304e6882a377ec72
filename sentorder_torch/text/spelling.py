"""The spellings under which text is analysed, compared and shown. Results always keep the original."""

import re
import unicodedata

# Soft hyphens and joiners are invisible, and must not make two spellings of one word.
_SPELLING = str.maketrans({"\u2019": "'", "\u02bc": "'", "\xad": None, "\u200c": None, "\u200d": None, "\u2060": None})
_RESPELT = re.compile(f"[{''.join(map(chr, _SPELLING))}]")


def normalise(text: str) -> str:
    """One spelling for text that differs only in case, accent encoding, width or apostrophe style."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).casefold()
    return text.translate(_SPELLING) if _RESPELT.search(text) else text


def squeezed(text: str) -> str:
    """`normalise` without any spaces: the form in which two sentences count as the same."""
    return "".join(normalise(text).split())


def printable(text: str) -> str:
    """For showing on one line: control characters become spaces."""
    return "".join(character if character.isprintable() else " " for character in text)
