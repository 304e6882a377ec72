"""Morphological analysis, for a language that does not put spaces between its words."""

import threading
from typing import Any, Literal, get_args

from ..errors import check_choice, need

Analyser = Literal["japanese"]

_TERM_CLASSES = ("名詞", "動詞")  # nouns and verbs
_NUMERAL = "数詞"
_AUXILIARIES = ("為る", "居る", "有る", "成る")  # do, be, be, become
_local = threading.local()  # a tagger holds its last result, so threads cannot share one


def check_analyser(analyser: Analyser | None) -> None:
    if analyser is not None:
        check_choice("analyser", analyser, get_args(Analyser))
        _tagger()


def segmented(sentence: str) -> str:
    """With spaces between its words."""
    return " ".join(word.surface for word in _words(sentence))


def lemmas(sentence: str) -> list[str]:
    """The dictionary forms of its nouns and verbs, once each."""
    found = (
        word.feature.orthBase or word.surface
        for word in _words(sentence)
        if word.feature.pos1 in _TERM_CLASSES
        and word.feature.pos2 != _NUMERAL
        and word.feature.lemma not in _AUXILIARIES
    )
    return [each for each in dict.fromkeys(found) if any(map(str.isalpha, each))]


def _words(sentence: str) -> Any:
    # MeCab stops at a NUL, and cannot take a lone surrogate.
    return _tagger()(sentence.replace("\0", " ").encode(errors="replace").decode())


def _tagger() -> Any:
    if not hasattr(_local, "tagger"):
        folder = need("unidic_lite", "japanese").DICDIR
        _local.tagger = need("fugashi", "japanese").Tagger(f'-r "{folder}/mecabrc" -d "{folder}"')
    return _local.tagger
