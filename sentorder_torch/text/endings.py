"""Whether a text stops at the end of a sentence."""

import re

_FINAL_MARKS = "!?。！？؟।"  # and the full stop, which each pattern treats in its own way

_LINE_ENDING = re.compile(rf"""[.…{_FINAL_MARKS}]["'”’»)\]」』]*\s*$""")
_FINISHED_ENDING = re.compile(
    rf"(?:(?<!\.)\.|[．{_FINAL_MARKS}])(?:[^\w.…]|_|\[\d+\]|https?://\S+(?!\S)){{0,24}}$|https?://\S+\s*$"
)


def ends_sentence(line: str) -> bool:
    """Does the line end in a final mark or an ellipsis, and then only closing quotes and brackets?"""
    return _LINE_ENDING.search(line) is not None


def is_finished(text: str) -> bool:
    """Does the text end in a link, or in a final mark and then only signs, citations and links?

    This is for generations, in which an ellipsis means that the text was cut off.
    """
    return _FINISHED_ENDING.search(text) is not None
