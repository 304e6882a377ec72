"""Plain counts of each sentence's words, and of those that its text has more than once."""

import torch
from torch import Tensor

from ..data.sentences import Pieces
from ..ops.hashes import MIXER, bigrams, index_in, keyed_by_extract
from ..runtime.backends import Computation
from ..text import tokeniser as columns
from .word_counts_numba import Lexicon


def _counts(text: Pieces, lexicon: Lexicon, size: int, width: int) -> Tensor:
    """Return `[B, n, COUNTS]`."""
    sentence, position = text.places()
    stems = text.values[:, columns.STEM]
    words = (stems != 0).nonzero()[:, 0]
    sentence, stems = sentence[words], stems[words]
    rows = index_in(lexicon.keys, text.values[words, columns.WORD])
    is_content = ~lexicon.common[rows]
    extract = sentence // width
    ends_run = torch.zeros_like(is_content)
    ends_run[2:] = sentence[2:] == sentence[:-2]
    runs = ((stems.roll(2) * MIXER + stems.roll(1)) * MIXER + stems) * MIXER
    counted = [
        torch.ones_like(is_content),
        rows < len(lexicon.keys),
        is_content,
        _recurs(keyed_by_extract(stems, extract, size), is_content),
        _recurs(keyed_by_extract(stems, sentence, size * width), is_content),
        ends_run,
        _recurs(keyed_by_extract(runs, extract, size), ends_run),
        index_in(lexicon.keys, bigrams(text.values[:, columns.WORD], position)[words]) < len(lexicon.keys),
    ]
    totals = stems.new_zeros(size * width, len(counted)).index_add_(0, sentence, torch.stack(counted, 1).long())
    return totals.view(size, width, len(counted))


def _recurs(keys: Tensor, counted: Tensor) -> Tensor:
    """Mark those of the `counted` keys, `[T]`, that are there more than once."""
    _, kinds = keys.unique(return_inverse=True)
    return counted & (torch.zeros_like(keys).index_add_(0, kinds, counted.long())[kinds] > 1)


def _example(like: Pieces, lexicon: Lexicon, *_: object) -> tuple[Pieces, Lexicon, int, int]:
    sentences = ["The kite flew and flew.", "So the kite flew.", "A kite!", ""]
    text = Pieces(*map(torch.from_numpy, columns.pieces(sentences))).to(like.values.device)
    return text, lexicon, 2, 2


WORDING = Computation("the count of repeated words", _counts, _example)
WORDING.register("numba", "sentorder_torch.networks.word_counts_numba:counts")
