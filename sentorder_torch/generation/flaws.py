"""The flaws of an answer that need no model to be seen."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ..drafts.judged import Reading
from ..text.endings import ends_sentence
from ..text.words import scan

_STUCK_WORD = r"\b(?P<word>[^\W\d]++)(?:\s+(?P=word)\b){3}"
_STUTTER = re.compile(rf"([^\w\s=*-])\1{{7}}|{_STUCK_WORD}", re.IGNORECASE)
_STUTTER_IN_ASIDE = re.compile(rf"([^\s=*#_/─-])\1{{79}}|{_STUCK_WORD}(?:\s+(?P=word)\b){{4}}", re.IGNORECASE)
_LEAST_WORDS = 3
_RUN = 3
_MOST_REPEATED = 0.3
_SENTENCES_PER_REPEAT = 15  # the items of a long list may well share a sentence
_MOST_COPIES = 8  # of one line of code or of a table


class Answer(NamedTuple):
    sentences: tuple[str, ...]
    """The finished ones. Empty if there is nothing to score."""
    flaws: tuple[str, ...]
    is_in_another_language: bool = False


def examined(reading: Reading, min_sentences: int, is_in_another_language: bool) -> Answer:
    """Find an answer's flaws. In another language, which may have no spaces, its length is not judged."""
    finished = reading.sentences[: -1 if reading.ends_in_fragment else None]
    words = scan(finished)
    tokens = words.tokens.tolist()
    ends = words.counts.cumsum().tolist()
    spellings = [tuple(tokens[begin:end]) for begin, end in zip([0, *ends], ends, strict=False)]
    if not is_in_another_language and sum(len(each) >= _LEAST_WORDS for each in set(spellings)) < min_sentences:
        return Answer((), (f"it has fewer than {min_sentences} different finished sentences of {_LEAST_WORDS} words",))

    # Lines such as "For example:" and "It prints:" come again and again in a sound answer.
    stated = [each for each, text in zip(spellings, finished, strict=True) if each and not text.endswith(":")]
    runs = list(zip(*(tokens[start:] for start in range(_RUN)), strict=False))
    copies = Counter(line for line in reading.asides if len(line.split()) > 1)
    flaws = {
        # Some scripts, such as Thai, have no full stop.
        "it is cut off": reading.is_cut_off and (not is_in_another_language or any(map(ends_sentence, finished))),
        "it repeats a sentence": len(stated) - len(set(stated)) > len(stated) // _SENTENCES_PER_REPEAT
        or any(one == other for one, other in pairwise(stated)),
        "it repeats runs of words": len(set(runs)) < (1 - _MOST_REPEATED) * len(runs),
        "it repeats a line": any(count > max(_MOST_COPIES, copies.total() // 2) for count in copies.values()),
        "it stutters": any(map(_STUTTER.search, reading.sentences))
        or _STUTTER_IN_ASIDE.search("\n".join(reading.asides)) is not None,
        "it has more citations than words": reading.citations > len(tokens),
    }
    return Answer(tuple(finished), tuple(flaw for flaw, is_found in flaws.items() if is_found), is_in_another_language)
