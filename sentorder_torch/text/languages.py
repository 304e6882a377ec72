"""Naming a text's language, and telling a real one from gibberish."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import Any

# Common in English, and no common word of another language. Filler text is no language, though it looks like Latin.
_ENGLISH = re.compile(
    r"\b(?:[Tt]h(?:e|at|is|ey|eir|ere|ese)|and|with|from|were|[Ii]t|its|[Yy]ou|your|have|been|not|which|would|[Ss]he"
    r"|his|what|when|who|Lorem|ipsum)\b"
)
_CHARACTERS_PER_ENGLISH_WORD = 100  # English has one in about 35
_NOISE = "zxx"  # the identifier's class for what is no language
_LATIN = re.compile(r"[A-Za-z\xc0-\u024f\u1e00-\u1eff]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_A-Za-z\xc0-\u024f\u1e00-\u1eff]")
_KANJI = re.compile(r"[\u4e00-\u9fff]")
_SMALL_WORD = re.compile(r"\b[a-z]\w+")
_ASCII_WORD = re.compile(r"[!-~]{2,} ?")
_SYLLABIC = ("zh", "wuu", "yue", "ja", "ko")
_STANDARD_OF = {"wuu": "zh", "yue": "zh", "ms": "id", "ary": "ar", "arz": "ar", "ext": "es"}
"""The identifier often takes a short text in a standard language for one of these relatives."""
_SAMPLE, _SAMPLES = 240, 3

# In nats. A language's fit is its lead over the median language, for each byte.
_LEAD = 2.5  # over English and noise, for each square root of a byte, as the identifier calibrates its chances
_FIT_IN_LATIN, _FIT_IN_SYLLABLES, _FIT_IN_KANA, _SURE_FIT = 0.95, 2.7, 3.7, 4.4
_FIT_LOST_IN_LATIN, _FIT_LOST = 0.55, 0.22


def language_of(sentences: Sequence[str]) -> str:
    """Return the ISO 639 code of the language of most of a text. Random letters, in any script, count as English.

    >>> [language_of([text]) for text in ("Verletzt wurde niemand.", "Nobody was hurt.", "Xkq zzv wqpl fjk.")]
    ['de', 'en', 'en']
    """
    text = " ".join(sentences)
    few = max(1, len(text) // _CHARACTERS_PER_ENGLISH_WORD)
    if text.count(" the ") + text.count(" and ") > few or len(_ENGLISH.findall(text)) > few:
        return "en"  # which spares nearly all English the identifier; counting is the quicker of the two
    count = min(_SAMPLES, len(text) // _SAMPLE + 1)
    starts = (len(text) * number // count for number in range(count))
    others = Counter(filter(None, (_other_language(text[start : start + _SAMPLE]) for start in starts)))
    return others.most_common(1)[0][0] if 2 * others.total() > count else "en"


def _other_language(sample: str) -> str | None:
    """The identifier names a language for anything. A real one fits well, and fits much worse when read backwards."""
    if 8 * len(_ENGLISH.findall(sample)) >= max(sample.count(" ") + 1, len(sample) // 6):
        return None
    is_latin = len(_LATIN.findall(sample)) > 3 * len(_OTHER_SCRIPT.findall(sample))
    words = sample.lower().split()
    if 5 * len(set(words)) < 2 * len(words):
        return None
    data = (sample if is_latin else _ASCII_WORD.sub("", sample)).strip().encode(errors="replace")
    if not data:
        return None
    scores = _scores(data.decode())
    language = max(scores, key=scores.__getitem__)
    lead = scores[language] - max(scores["en"], scores[_NOISE])
    if language == "pcm" or lead < _LEAD * math.sqrt(len(data)):  # Nigerian Pidgin is mostly English words
        return None
    fit = (scores[language] - median(scores.values())) / len(data)

    def lost() -> float:
        backwards = _scores(data.decode()[::-1])
        return fit - (backwards[language] - median(backwards.values())) / len(data)

    if language in _SYLLABIC:  # the identifier sees these a character at a time, and so in no direction
        is_real = fit >= (_FIT_IN_KANA if language == "ja" and not _KANJI.search(sample) else _FIT_IN_SYLLABLES)
    elif is_latin:
        is_real = fit >= _FIT_IN_LATIN and lost() >= _FIT_LOST_IN_LATIN and not _is_english_but_for_names(sample)
    else:
        is_real = fit >= _SURE_FIT or (fit >= 2 * _FIT_IN_LATIN and lost() >= _FIT_LOST)
    return _STANDARD_OF.get(language, language) if is_real else None


def _is_english_but_for_names(sample: str) -> bool:
    return bool(_identifier().classify(f" {' '.join(_SMALL_WORD.findall(sample))} ")[0] == "en")


def is_noise(text: str) -> bool:
    """Is it three or more words in small letters that are of no language, as when a keyboard is struck at random?"""
    words = [word for word in text.split() if word.isalpha() and word[1:].islower()]
    if len(words) < 3 or _ENGLISH.search(text):
        return False
    sample = " ".join(words)[:_SAMPLE]
    scores = _scores(sample)
    return scores.pop(_NOISE) - max(scores.values()) > math.sqrt(len(sample))


def _scores(sample: str) -> dict[str, float]:
    """Return the log-likelihood of each language."""
    return dict(_identifier().rank(sample))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
