"""Telling when a text is in a language that the network was not trained on."""

from torch import Tensor

_WORDS_TO_JUDGE_BY = 12


def is_unfamiliar(counts: Tensor) -> Tensor:
    """Judge each text by its `[B, 3]` counts of words, known words and known pairs of words. Returns `[B]` bool.

    Another language shares names and some words with ours, but next to no pairs of words.
    """
    words, known_words, known_pairs = counts.T
    lacks_pairs = (words >= _WORDS_TO_JUDGE_BY) & (known_words < 0.7 * words) & (known_pairs < 0.08 * words)
    lacks_words = (words >= _WORDS_TO_JUDGE_BY // 3) & (known_words < 0.2 * words)
    unfamiliar: Tensor = lacks_pairs | lacks_words
    return unfamiliar
